"""A workbook's sheets, as grids."""

import io
import logging
import zipfile
import zlib
from collections import defaultdict
from xml.etree.ElementTree import ParseError

import fastexcel
import polars as pl

from marterdsl.datasets import limits
from marterdsl.datasets.readers.sheets import GridSheet, Sheet
from marterdsl.datasets.readers.worksheet_xml import Markup, markup_of
from marterdsl.support.diagnostics import DataError, Span
from marterdsl.support.wording import listed

# The reader logs a complaint of each sheet that is only a chart, which Python would print.
logging.getLogger("calamine").addHandler(logging.NullHandler())

_DAMAGE = (
    *(fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError),
    *(EOFError, LookupError, OSError, RuntimeError, ValueError),  # All raised by zipfile.
)


def worksheets(name: str, content: bytes, wanted: str | None) -> list[Sheet]:
    try:
        archive = _xlsx_archive(name, content)
        book = fastexcel.read_excel(content)
        sheets: list[Sheet] = []
        for tab in _picked(name, book.sheet_names, wanted):
            markup = markup_of(name, archive, tab) if archive else Markup({}, [])
            cells, visible = _worksheet_cells(book, tab)
            sheets.append(GridSheet(name, _as_shown(cells, markup)))
            sheets[-1].tab, sheets[-1].hidden = tab, not visible and wanted is None
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0] or "it is damaged"
        hint = "save it again as xlsx, without a password, or as CSV"
        raise DataError(f"cannot read the workbook: {reason}", Span(name), hint) from None
    return sheets


def _xlsx_archive(name: str, content: bytes) -> zipfile.ZipFile | None:
    """None for the other formats that the library reads: xls, xlsb and ods."""
    if not content.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    limits.verify_bytes(name, sum(part.file_size for part in archive.infolist()))
    return archive if "xl/workbook.xml" in archive.namelist() else None


def _worksheet_cells(book: fastexcel.ExcelReader, tab: str) -> tuple[dict[int, pl.Series], bool]:
    """The text of each column, by its position in the sheet, and whether the sheet is visible."""
    sheet = book.load_sheet(tab, header_row=None, skip_rows=0, dtypes="string")
    texts = pl.DataFrame(sheet.to_polars()).get_columns()
    # The library's text has nine decimals at most, so the numbers that it cut are read again.
    if any(text.str.contains(r"\.[0-9]{6}|^-?0$").any() for text in texts):
        numbers = book.load_sheet(tab, header_row=None, skip_rows=0, dtypes="float").to_polars()
        texts = list(map(_with_all_decimals, texts, pl.DataFrame(numbers)))
    positions = [column.absolute_index for column in sheet.selected_columns]
    return dict(zip(positions, texts, strict=True)), sheet.visible == "visible"


def _with_all_decimals(text: pl.Series, number: pl.Series) -> pl.Series:
    cut = (number.abs() < 1e6) & (text.cast(pl.Float64, strict=False) != number.round_sig_figs(15))
    return number.cast(pl.String).zip_with(cut.fill_null(False), text)


def _as_shown(columns: dict[int, pl.Series], markup: Markup) -> pl.DataFrame:
    """The grid from cell A1, with errors spelt out and a merged cell's text in all its places."""
    height = max([0, *map(len, columns.values()), *(row + 1 for row, _ in markup.broken)])
    width = max([-1, *columns, *(column for _, column in markup.broken)]) + 1
    changed: defaultdict[int, dict[int, str | None]] = defaultdict(dict)
    for (row, column), text in markup.broken.items():
        changed[column][row] = text
    for (top, left), (bottom, right) in markup.merged:
        if left in columns and top < len(columns[left]):
            merged = changed[left].get(top, columns[left][top])
            # A range that runs across from the left edge is a title or a remark, and is said once.
            last = left if left == min(columns) else min(right, width - 1)
            for column in range(left, last + 1):
                changed[column].update(dict.fromkeys(range(top, min(bottom + 1, height)), merged))
    grid = {}
    for column in range(width):
        texts = columns.get(column, pl.Series(dtype=pl.String))
        texts = texts.extend_constant(None, height - len(texts))
        if cells := changed[column]:
            texts = texts.scatter(list(cells), pl.Series(list(cells.values()), dtype=pl.String))
        grid[str(column)] = texts
    return pl.DataFrame(grid)


def _picked(name: str, tabs: list[str], wanted: str | None) -> list[str]:
    if wanted is None:
        return tabs
    if named := [tab for tab in tabs if tab.casefold() == wanted.casefold()]:
        return named
    if wanted.isdecimal() and 1 <= int(wanted) <= len(tabs):
        return [tabs[int(wanted) - 1]]
    raise DataError(f"there is no sheet called {wanted}", Span(name), f"it has {listed(tabs)}")
