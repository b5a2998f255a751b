"""The sheets of an xlsx, xlsb, xls or ods workbook, as grids of what they show."""

import io
import zipfile
import zlib
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from xml.etree.ElementTree import ParseError

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from marterdsl.datasets import limits
from marterdsl.datasets.readers.isolation import read_in_child
from marterdsl.datasets.readers.sheets import GridSheet, Sheet
from marterdsl.datasets.readers.worksheet_xml import Cell, Range, ods_markup, uncomputed_in_xlsx
from marterdsl.support.diagnostics import DataError, Span
from marterdsl.support.wording import listed

_DAY_ZERO = datetime(1899, 12, 31)
_DAMAGE = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, ParseError),
    *(EOFError, LookupError, OverflowError, OSError, RuntimeError, ValueError),
)


def worksheets(name: str, content: bytes, wanted: str | None) -> list[Sheet]:
    """An xlsx file is checked before the library reads it, so only the others need a child."""
    read = partial(_worksheets, name, content, wanted)
    return read() if b"xl/workbook.xml" in content else read_in_child(name, "workbook", read)


def _worksheets(name: str, content: bytes, wanted: str | None) -> list[Sheet]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        parts = {part.filename: part.file_size for part in archive.infolist()} if archive else {}
        limits.verify_bytes(name, sum(parts.values()))
        ods = ods_markup(name, archive) if archive and "content.xml" in parts else None
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visibility = {one.name: one.visible for one in book.sheets_metadata}
        sheets: list[Sheet] = []
        for tab in _picked(name, book.sheet_names, wanted):
            broken, merged = ods[tab] if ods else ({}, [])
            if archive and "xl/workbook.xml" in parts:
                broken = uncomputed_in_xlsx(name, archive, tab)
            cells = book.get_sheet_by_name(tab, load_merged_cells=not ods)
            if cells.end:
                limits.verify_span(name, tab, cells.end, cells.height * cells.width)
            rows = cells.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
            columns = [list(map(_text, column)) for column in zip(*rows, strict=True)]
            grid = _as_shown(columns, broken, merged if ods else cells.merged_cell_ranges)
            sheet = GridSheet(name, grid)
            sheet.tab = tab
            sheet.hidden = wanted is None and visibility[tab] != SheetVisibleEnum.Visible
            sheets.append(sheet)
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0] or "it is damaged"
        hint = "save it again as xlsx, without a password, or as CSV"
        raise DataError(f"cannot read the workbook: {reason}", Span(name), hint) from None
    return sheets


def _text(cell: object) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return _number_text(cell)
    if isinstance(cell, time):  # With a day, it can be read as a time, as dates are.
        return str(datetime.combine(_DAY_ZERO, cell))
    if isinstance(cell, timedelta):
        return str(_DAY_ZERO + cell)
    return cell.value if isinstance(cell, CellError) else str(cell).lower()


@lru_cache(2**12)
def _number_text(number: float) -> str:
    """Whole numbers have no point, and the sum of 0.1 and 0.2 is 0.3, as a spreadsheet shows it."""
    short = round(number, 9)
    shown = short if short == float(f"{number:.15g}") else number
    return f"{Decimal(repr(shown + 0.0)):f}".removesuffix(".0")


def _as_shown(
    columns: list[list[str | None]], broken: dict[Cell, str], merged: list[Range]
) -> pl.DataFrame:
    """The grid with its broken cells spelt out, and a merged cell's text in all its places."""
    height = max([0, *map(len, columns), *(row + 1 for row, _ in broken)])
    width = max([len(columns), *(column + 1 for _, column in broken)])
    columns = columns + [[] for _ in range(width - len(columns))]
    columns = [column + [None] * (height - len(column)) for column in columns]
    for (row, column), text in broken.items():
        columns[column][row] = text
    edge = next((position for position, texts in enumerate(columns) if any(texts)), 0)
    for (top, left), (bottom, right) in merged:
        if top < height and left < width:
            rows = min(bottom + 1, height) - top
            # A range that runs across from the left edge is a title or a remark, and is said once.
            for texts in columns[left : (left if left == edge else right) + 1]:
                texts[top : top + rows] = [columns[left][top]] * rows
    return pl.DataFrame([pl.Series(str(i), texts, pl.String) for i, texts in enumerate(columns)])


def _picked(name: str, tabs: list[str], wanted: str | None) -> list[str]:
    if wanted is None:
        return tabs
    if named := [tab for tab in tabs if tab.casefold() == wanted.casefold()]:
        return named
    if wanted.isdecimal() and 1 <= int(wanted) <= len(tabs):
        return [tabs[int(wanted) - 1]]
    raise DataError(f"there is no sheet called {wanted}", Span(name), f"it has {listed(tabs)}")
