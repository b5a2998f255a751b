"""Which rows count: those that hold data, and that --where asks for."""

from collections.abc import Callable

import numpy as np

from marterdsl.arrays import Bools
from marterdsl.datasets.header import MARGINS
from marterdsl.datasets.numbers import numbers_of
from marterdsl.datasets.table import Table
from marterdsl.datasets.values import Values
from marterdsl.datasets.wording import listed

_REMARK = r"^#|^//|\pL{2}.*[\s:]"


def data_rows(table: Table) -> tuple[Table, int]:
    """Without empty rows, repeated headers, remarks and totals; and how many were not empty."""
    table = _without(table, _empty, None)
    filled = len(table)
    table = _without(table, _headers, "that repeat the header")
    table = _without(table, _remarks, "of remarks or totals")
    if not len(table):
        raise table.error("there are no rows of data under the header")
    return table, filled


def _without(
    table: Table, find: Callable[[Table, list[Values]], Bools | None], note: str | None
) -> Table:
    # A design may have no roles. The name of a row's file does not make it a row of data.
    keys = [key for key in table.roles.values() if key in table.samples] or list(table.samples)
    found = find(table, [table[key] for key in keys])
    return table if found is None else table.keeping(~found, note)


def _all_of(columns: list[Values], marks: list[Bools]) -> Bools | None:
    """The rows that are marked in every column; None if the levels show that there are none."""
    if not all(mark.any() for mark in marks):
        return None
    rows: Bools = np.logical_and.reduce([c.spread(m) for c, m in zip(columns, marks, strict=True)])
    return rows


def _empty(table: Table, columns: list[Values]) -> Bools | None:
    return _all_of(columns, [column.among([""]) for column in columns])


def _headers(table: Table, columns: list[Values]) -> Bools | None:
    if not table.headers[0].written:
        return None
    return _all_of(columns, [column.among([column.name]) for column in columns])


def _remarks(table: Table, columns: list[Values]) -> Bools | None:
    """Rows with words in their first cell and nothing else, or "Total" and some counts."""
    first_key = next(iter(table.names))
    first = table[first_key] if first_key in table.roles.values() else None
    rest = [column for column in columns if column is not first]
    if first is None or not first.is_text:
        return None
    counts = [
        table[table.roles[role]]
        for role in ("count", "chose_first", "chose_second")
        if role in table.roles
    ]
    keys = [column for column in rest if not any(column is count for count in counts)]
    remarks = _all_of(
        [first, *rest],
        [first.text.str.contains(_REMARK).to_numpy(), *(c.among([""]) for c in rest)],
    )
    totals = _all_of([first, *keys], [first.among(MARGINS), *(c.among([""]) for c in keys)])
    if remarks is None or totals is None:
        return totals if remarks is None else remarks
    return remarks | totals


def selected_rows(table: Table) -> Table:
    for name, wanted in table.options.where:
        column = table[table.require(name, "--where")]
        marks = np.logical_or.reduce([_matching(table, column, value) for value in wanted])
        table = table.keeping(
            column.spread(marks), f"where {column.name} is not {' or '.join(wanted)}"
        )
    return table


def _matching(table: Table, column: Values, value: str) -> Bools:
    """[level]: the value as typed, or else in another letter case, or else the same number."""
    marks = (column.text == value).to_numpy()
    if not marks.any():
        marks = column.among([value])
    if not marks.any() and value.removeprefix("-").replace(".", "", 1).isdecimal():
        marks = numbers_of(table, column) == float(value)
    if not marks.any():
        hint = f"its values are {listed(column.text.head(30), 20)}"
        raise table.error(f"--where: no row has {column.name} = {value}", hint=hint)
    return marks
