"""Which rows count: those that hold data, and that --where asks for."""

import numpy as np

from marterdsl.datasets.readers.header import MARGINS
from marterdsl.datasets.readers.numbers import numbers_of
from marterdsl.datasets.readers.table import SourceTable
from marterdsl.datasets.readers.values import Values, marked_in_all
from marterdsl.support.arrays import Bools
from marterdsl.support.wording import listed

_REMARK = r"^#|^//|^[`=*]{3}|\pL{2}.*[\s:]"


def data_rows(table: SourceTable) -> tuple[SourceTable, int]:
    """Without empty rows, repeated headers, remarks and totals; and how many were not empty."""
    if (filled := table.filled()) is not None:
        table = table.keeping(filled)
    rows = len(table)
    for find, note in (
        (_headers, "repeating the header"),
        (_remarks, "of remarks"),
        (_totals, "of totals"),
    ):
        # The name of a row's file does not make it a row of data.
        columns = [table[key] for key in table.samples if key in table.roles.values()]
        if len(table) and columns and (found := find(table, columns)) is not None:
            table = table.keeping(~found, note)
    if not len(table):
        raise table.error("there are no rows of data under the header")
    return table, rows


def _headers(table: SourceTable, columns: list[Values]) -> Bools | None:
    if not table.headers[0].written or not all(column.is_text for column in columns):
        return None
    return marked_in_all([(column, column.among([column.name])) for column in columns])


def _remarks(table: SourceTable, columns: list[Values]) -> Bools | None:
    """Rows with nothing in the columns that have roles, but for words in the first of them."""
    first, *rest = columns
    marks = (
        first.text.str.contains(_REMARK).to_numpy() if first.is_text else np.zeros(len(first), bool)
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
    found = first.spread(marks)
    return found if (np.diff(files, append=-1) != 0)[found].all() else None


def selected_rows(table: SourceTable) -> SourceTable:
    for name, wanted in table.options.where:
        column = table[table.require(name, "--where")]
        marks = np.logical_or.reduce([_matching(table, column, value) for value in wanted])
        table = table.keeping(
            column.spread(marks), f"where {column.name} is not {' or '.join(wanted)}"
        )
    return table


def _matching(table: SourceTable, column: Values, value: str) -> Bools:
    """[level]: the value as typed, or else in another letter case, or else the same number."""
    marks = (column.text == value).to_numpy()
    if not marks.any():
        marks = column.among([value])
    if not marks.any() and value.removeprefix("-").replace(".", "", 1).isdecimal():
        marks = numbers_of(table, column) == float(value)
    if not marks.any():
        hint = f"its values are {listed(column.texts, 20)}"
        raise table.error(f"--where: no row has {column.name} = {value}", hint=hint)
    return marks
