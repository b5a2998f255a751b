"""A square table of counts, rewritten as pattern counts."""

import numpy as np
import polars as pl

from marterdsl.datasets.headers.broken_cells import are_broken, broken_cell
from marterdsl.datasets.headers.header import Header
from marterdsl.datasets.headers.roles import Roles
from marterdsl.datasets.headers.shapes import MARGINS, pattern_label
from marterdsl.datasets.readers.sheets import Body
from marterdsl.support.diagnostics import DataError, Span
from marterdsl.support.wording import counted

NAMES = ["rows", "columns", "cells"]
ROLES = Roles({"replicate1": 0, "replicate2": 1, "count": 2})


def melted(header: Header, notes: list[str]) -> Body:
    """A row for each cell, without the margins."""
    names, width = header.names, len(header.names)
    labelled = [i for i in range(1, width) if names[i] and names[i].casefold() not in MARGINS]
    body = header.sheet.body(header.first_row, width, standardise=True)
    grid = body.cells.select(pl.all().str.strip_chars().fill_null("")).collect()
    cells, origins = [], []
    for line, row in zip(body.row_lines(grid.height).tolist(), grid.iter_rows(), strict=True):
        label = pattern_label(row[labelled[0] - 1])
        filled = any(row[i] for i in labelled)
        remark = not filled and len(label) != len(pattern_label(names[labelled[0]]))
        if remark or label.casefold() in MARGINS:
            continue
        short = header.sheet.separator and _is_short(header, line, labelled[-1])
        if row[width] or short:
            message = f"this row has {'fewer' if short else 'more'} cells than the header"
            raise DataError(message, Span(header.sheet.name, line))
        if _unlabelled_counts(names, labelled, row):
            message = "this row has a count in a column with no pattern above it"
            raise DataError(message, Span(header.sheet.name, line))
        for at in np.flatnonzero(are_broken(pl.Series(row), worksheet=True)).tolist():
            if at in labelled:
                raise broken_cell(row[at], header, line, at)
        cells += [(label, pattern_label(names[i]), row[i], None) for i in labelled]
        origins += [line] * len(labelled)
    frame = pl.DataFrame(cells, schema=dict.fromkeys("0123", pl.String), orient="row")
    return Body(_zeros_filled(frame, notes).lazy(), np.array(origins, np.int32))


def _zeros_filled(cells: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Read blank cells as zeros if the table looks like a pivot table, which writes no zeros."""
    blank = pl.col("2") == ""
    whole_line = blank.all().over("0") | blank.all().over("1")
    explicit = (pl.col("2") == "0") | whole_line
    suspect, blanks = cells.select(suspect=explicit.any(), blanks=blank.sum()).row(0)
    if suspect or not blanks:
        return cells
    notes.append(f"Took {counted(blanks, 'blank cell')} of the crosstab as zero.")
    return cells.with_columns(pl.col("2").replace("", "0"))


def _unlabelled_counts(names: list[str], labelled: list[int], row: tuple[str, ...]) -> bool:
    """Whether the row has a count under no pattern, other than the row's own total."""
    total = str(sum(int(row[i]) for i in labelled if row[i].isdecimal() and len(row[i]) < 20))
    spare = [row[i] for i in range(labelled[0], len(names)) if not names[i]]
    return any(cell.isdecimal() and cell != total for cell in spare)


def _is_short(header: Header, line: int, last: int) -> bool:
    """Whether a row lacks a cell, which would move its later counts to the wrong columns."""
    row = header.first_row + line - header.sheet.line(header.first_row)
    return row < len(header.sheet.head) and len(header.sheet.head[row]) <= last
