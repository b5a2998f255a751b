"""Observed against fitted frequencies, shaded by their residuals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from marterdsl.render import html
from marterdsl.render.cells import format_cell
from marterdsl.results.fit import Fit, FittedTable
from marterdsl.support.wording import group_label

MOST_GROUPS = 4
"""With more groups than this, their tables are added up."""
NOTABLE = 2.0
LEAST_FITTED = 5.0
"""Below this a Pearson residual is far from normal, so a large one is not marked."""

_KEY = (
    "Each cell has the observed count, the fitted count, and the Pearson residual, "
    f"(observed - fitted) / sqrt(fitted). Residuals beyond {NOTABLE:g} are marked where the fitted "
    f"count is at least {LEAST_FITTED:g}."
)


def residual_tables(fits: Sequence[Fit]) -> Iterator[str]:
    if len(fits) > MOST_GROUPS:
        tables = list(_summed(fits))
    else:
        tables = [
            replace(table, title=", ".join(filter(None, [table.title, group_label(fit.group)])))
            for fit in fits
            for table in fit.tables
        ]
    yield from map(_table, tables)
    if tables:
        yield f'<p class="note">{html.text(_KEY)}</p>'


def _summed(fits: Sequence[Fit]) -> Iterator[FittedTable]:
    alike: dict[tuple[str, ...], list[FittedTable]] = {}
    for table in (table for fit in fits for table in fit.tables):
        alike.setdefault((table.title, *table.rows, "", *table.columns), []).append(table)
    for tables in alike.values():
        if len(tables) > 1:
            yield replace(
                tables[0],
                title=f"{tables[0].title}, summed over {len(tables)} groups",
                observed=np.sum([table.observed for table in tables], axis=0).tolist(),
                fitted=np.sum([table.fitted for table in tables], axis=0).tolist(),
            )


def _table(table: FittedTable) -> str:
    head = "".join(f'<th class="number">{html.text(name)}</th>' for name in table.columns)
    rows = (
        f"<tr><th>{html.text(name)}</th>{''.join(map(_cell, observed, fitted))}</tr>"
        for name, observed, fitted in zip(table.rows, table.observed, table.fitted, strict=True)
    )
    return (
        f'<div class="table residuals"><p class="title">Observed and fitted: '
        f"{html.text(table.title)}</p><table><thead><tr><th></th>{head}</tr></thead>"
        f"<tbody>{''.join(rows)}</tbody></table></div>"
    )


def _cell(observed: float, fitted: float) -> str:
    residual = (observed - fitted) / math.sqrt(fitted) if fitted > 1e-9 else None
    mark = ""
    if residual is not None and abs(residual) > NOTABLE and fitted >= LEAST_FITTED:
        mark = " over" if residual > 0 else " under"
    below = f"{fitted:.1f} ({format_cell(residual, '+z.1f')})"
    return f'<td class="number{mark}">{observed:.0f}<small>{below}</small></td>'
