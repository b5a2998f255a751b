"""Selecting the rows that hold data and that --where asks for."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from marterdsl.datasets.headers.broken_cells import are_broken, broken_cell
from marterdsl.datasets.headers.roles import position_of, replicate_roles
from marterdsl.datasets.headers.shapes import MARGINS
from marterdsl.datasets.options import Filter
from marterdsl.datasets.tables.numbers import numbers_of
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values, marked_in_all
from marterdsl.support.arrays import Bools
from marterdsl.support.wording import listed

_REMARK = r"^#|^//|^[`=*]{3}|\pL{2}.*[\s:]"


def data_rows(table: SourceTable) -> tuple[SourceTable, int]:
    """Drop empty rows, repeated headers, remarks and totals; also count the rows not empty."""
    empty = [(column, column.among([""])) for column in table.written_columns().values()]
    if (found := marked_in_all(empty)) is not None:
        table = table.keeping(~found)
    rows, keys = len(table), {*table.roles.values(), *chain(*table.joined.values())}
    for find, note in (
        (_headers, "repeating the header"),
        (_remarks, "of remarks"),
        (_totals, "of totals"),
    ):
        columns = [column for key, column in table.written_columns().items() if key in keys]
        plain = bool(columns) and columns[0].codes.ndim == 1
        if len(table) and plain and (found := find(table, columns)) is not None:
            table = table.keeping(~found, note)
    if table.wide and (found := _unanswered(table)) is not None:
        table = table.keeping(~found, "with no answers")
    if not len(table):
        raise table.error("there are no rows of data under the header")
    return table, rows


def _unanswered(table: SourceTable) -> Bools | None:
    """Rows of a wide file with nothing in any column that has a role."""
    columns = [c for key, c in table.written_columns().items() if key in table.roles.values()]
    return marked_in_all([(column, column.among([""])) for column in columns])


def _headers(table: SourceTable, columns: list[Values]) -> Bools | None:
    if not table.headers[0].written or not all(column.is_text for column in columns):
        return None
    named = [column for column in columns if column.codes.ndim == 1]
    return marked_in_all([(column, column.among([column.name])) for column in named])


def _remarks(table: SourceTable, columns: list[Values]) -> Bools | None:
    """Mark the rows that are comments: words in the first column with a role, and no more."""
    first, *rest = columns
    marks = np.zeros(len(first), bool)
    if first.is_text:
        marks = first.text.str.contains(_REMARK).to_numpy() & ~are_broken(
            first.text, worksheet=True
        )
    # Where rows are known only by their order, a blank one is a session that was missed.
    if table.layout != "sessions" or table.roles.keys() & {"participant", "session"}:
        marks = marks | first.among([""])
    return marked_in_all([(first, marks), *((column, column.among([""])) for column in rest)])


def _totals(table: SourceTable, columns: list[Values]) -> Bools | None:
    """A file's last row, if it alone begins with "Total"."""
    first = columns[0]
    if not first.is_text or not (marks := first.among(MARGINS)).any():
        return None
    files = table.origins(slice(None))[:, 0]
    found = first.by_row(marks)
    return found if (np.diff(files, append=-1) != 0)[found].all() else None


def selected_rows(table: SourceTable, filters: Iterable[Filter]) -> SourceTable:
    for name, values, keeps in filters:
        key = table.require(name, "--where")
        verify_unbroken(table, [key], values)
        column = table[key]
        marks = np.logical_or.reduce([_matching(table, column, value) for value in values])
        spelt = " or ".join(value or "empty" for value in values)
        note = f"where {column.name} is {'not ' * keeps}{spelt}"
        table = table.keeping(column.by_row(marks == keeps), note)
    if not len(table):
        raise table.error("--where leaves no rows")
    return table


def _matching(table: SourceTable, column: Values, value: str) -> Bools:
    """[level]: whether it equals the value exactly, or failing that in any case or as a number."""
    marks = (column.text == value).to_numpy()
    if not marks.any():
        marks = column.among([value])
    if not marks.any() and value.removeprefix("-").replace(".", "", 1).isdecimal():
        marks = numbers_of(table, column) == float(value)
    if not marks.any():
        hint = f"its values are {listed(column.texts, 20)}"
        raise table.error(f"--where: no row has {column.name} = {value}", hint=hint)
    return marks


def verify_unbroken(table: SourceTable, keys: Iterable[str], allowed: Iterable[str]) -> None:
    """Stop at the first spreadsheet error in these columns, unless the user has named it."""
    worksheet, faults = any(header.sheet.tab for header in table.headers), []
    for key in keys:
        if (column := table[key]).is_text:
            broken = are_broken(column.text, worksheet=worksheet) & ~column.among(allowed)
            if (row := column.first_row(broken)) is not None:
                faults.append((row, table.heading(column, row), column.at(row), key))
    if faults:
        row, name, text, key = min(faults, key=lambda fault: fault[0])
        ((file, line),) = table.origins(slice(row, row + 1))
        header, answers = table.headers[file], ("response", "chosen", *replicate_roles(table.roles))
        answer = key in map(table.roles.get, answers)
        raise broken_cell(
            text, header, int(line), position_of(name, header.names) or 0, answer=answer
        )
