"""The limits on the size of data. Each is checked before the memory is asked for."""

from marterdsl.datasets.cells import cell_name
from marterdsl.support.diagnostics import DataError, Span

FILE_BYTES = 2 * 2**30
"""Of one file; of a workbook, once unpacked."""
WORKBOOK_CELLS = 100_000_000
EMPTY_CELLS, EMPTY_TO_FILLED = 5_000_000, 20
"""A worksheet may span the first number of cells, and the second more for each filled one."""
COLUMNS = 10_000
RESPONSE_CELLS = 1_000_000_000
"""Sessions times replicates times choices."""
GROUPS = 100_000
COUNT = 10**12
SESSION_NUMBER = 2**31 - 1
HEADER_LINES = 200
"""How far down the header is looked for."""
REPEATED_COLUMNS, REPEATED_CELLS = 300, 50_000_000
"""How much of a wide file's unused columns is kept. Each is copied once for each question."""


def verify_bytes(name: str, size: int) -> None:
    if size > FILE_BYTES:
        message = f"the file holds more than the limit of {FILE_BYTES // 2**30} GB"
        raise DataError(message, Span(name), "leave out columns that are not needed, or split it")


def verify_span(name: str, tab: str, last: tuple[int, int], filled: int) -> None:
    """`last` is the sheet's lowest row and its rightmost column, both counted from 0."""
    row, column = last
    spanned = (row + 1) * (column + 1)
    most = min(WORKBOOK_CELLS, EMPTY_CELLS + EMPTY_TO_FILLED * filled)
    if spanned > most:
        message = (
            f"the sheet {tab} spans {spanned:,} cells, past the limit of {most:,} for one with "
            f"{filled:,} filled"
        )
        hint = f"clear the far-off cells, out to {cell_name(row + 1, column)}"
        raise DataError(message, Span(name), hint)


def verify_cells(rows: int, replicates: int, choices: int) -> None:
    if rows * replicates * choices > RESPONSE_CELLS:
        message = (
            f"{rows:,} rows of {replicates:,} replicates and {choices:,} choices are more than "
            f"the limit of {RESPONSE_CELLS:,} possible responses"
        )
        raise DataError(message, hint="keep some choices with --choices, or some rows with --where")
