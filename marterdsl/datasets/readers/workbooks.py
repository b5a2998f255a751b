"""A workbook's sheets, as grids."""

import io
import logging
import re
import zipfile

import fastexcel
import polars as pl

from marterdsl.datasets.checks import limits
from marterdsl.datasets.readers.sheets import GridSheet, Sheet
from marterdsl.support.diagnostics import DataError, Span
from marterdsl.support.wording import listed

# The reader logs a complaint of each sheet that is only a chart, which Python would print.
logging.getLogger("calamine").addHandler(logging.NullHandler())


def worksheets(name: str, content: bytes, wanted: str | None) -> list[Sheet]:
    try:
        _verify_size(name, content)
        book = fastexcel.read_excel(content)
        sheets: list[Sheet] = []
        for tab in _picked(name, book.sheet_names, wanted):
            sheets.append(GridSheet(name, _worksheet_cells(book, tab)))
            sheets[-1].tab = tab
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        reason = str(error).splitlines()[0]
        hint = "save it again as xlsx, without a password, or as CSV"
        raise DataError(f"cannot read the workbook: {reason}", Span(name), hint) from None
    return sheets


def _worksheet_cells(book: fastexcel.ExcelReader, tab: str) -> pl.DataFrame:
    """As text. The library rounds numbers to nine decimals, so those it cut are read again."""

    def cells(dtype: fastexcel.DType) -> pl.DataFrame:
        sheet = book.load_sheet(tab, header_row=None, skip_rows=0, dtypes=dtype)
        return pl.DataFrame(sheet.to_polars())

    texts = cells("string")
    if not any(column.str.contains(r"\.[0-9]{6}|^-?0$").any() for column in texts):
        return texts
    columns = []
    for text, number in zip(texts, cells("float"), strict=True):
        cut = (number.abs() < 1e6) & (
            text.cast(pl.Float64, strict=False) != number.round_sig_figs(15)
        )
        columns.append(number.cast(pl.String).zip_with(cut.fill_null(False), text))
    return pl.DataFrame(columns)


def _verify_size(name: str, content: bytes) -> None:
    """A sheet is read as a full rectangle, so one far-off cell can ask for any amount of memory."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.verify_bytes(name, sum(part.file_size for part in archive.infolist()))
        for part in archive.namelist():
            with archive.open(part) as stream:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)([0-9]+)"', stream.read(4096))
            if corner:
                width = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > limits.WORKBOOK_CELLS:
                    message = (
                        f"a sheet spans more than the limit of {limits.WORKBOOK_CELLS:,} cells"
                    )
                    hint = f"clear the cells out to {(corner[1] + corner[2]).decode()}"
                    raise DataError(message, Span(name), hint)


def _picked(name: str, tabs: list[str], wanted: str | None) -> list[str]:
    if wanted is None:
        return tabs
    if named := [tab for tab in tabs if tab.casefold() == wanted.casefold()]:
        return named
    if wanted.isdecimal() and 1 <= int(wanted) <= len(tabs):
        return [tabs[int(wanted) - 1]]
    raise DataError(f"there is no sheet called {wanted}", Span(name), f"it has {listed(tabs)}")
