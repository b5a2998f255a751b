"""What an xlsx worksheet's XML says that the workbook library does not pass on.

The library gives an empty cell for an error, for a formula that was never computed, and for all
but the first of some merged cells. It also reads a sheet as a full rectangle, so that one far-off
cell can ask for any amount of memory.
"""

import re
import zipfile
from dataclasses import dataclass
from string import ascii_letters, digits
from typing import NamedTuple
from xml.etree import ElementTree

import polars as pl

from marterdsl.datasets import limits
from marterdsl.datasets.cells import UNCOMPUTED, cell_name
from marterdsl.support.diagnostics import DataError, Span

_TAG = r"(?:\w+:)?"
_FILLED = rf"<{_TAG}c [^>]*[^/]>\s*<[^/]"
_ADDRESS = r"""\br=["']([A-Za-z]+)([0-9]+)"""
_ERROR_OR_FORMULA = (
    rf"""<{_TAG}c [^>]*\bt=["']e["'][^>/]*>(?s:.*?)</{_TAG}c>"""
    rf"|<{_TAG}c [^>]*[^/]>\s*<{_TAG}f\b(?s:.*?)</{_TAG}c>"
)
_MERGED = rf"""<{_TAG}mergeCell ref=["']([A-Z]{{1,3}})([0-9]+):([A-Z]{{1,3}})([0-9]+)"""


class Cell(NamedTuple):
    """Rows and columns count from 0."""

    row: int
    column: int


@dataclass(frozen=True)
class Markup:
    broken: dict[Cell, str]
    """The error that each cell shows, or UNCOMPUTED."""
    merged: list[tuple[Cell, Cell]]
    """The first and last cell of each range."""


def markup_of(file: str, archive: zipfile.ZipFile, tab: str) -> Markup:
    """Also refuses a sheet that spans too many cells."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    text = archive.read(_part(archive, book, tab)).decode(errors="replace")
    xml = pl.Series([text])
    _verify_span(file, tab, xml)
    # Libraries that write formulas store a 0 for each, and ask for them to be computed on loading.
    stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    merged = [
        (_cell(a, b), _cell(c, d))
        for a, b, c, d in re.findall(_MERGED, text[text.rfind("sheetData>") :])
    ]
    return Markup(_broken(xml, stale), merged)


def _part(archive: zipfile.ZipFile, book: ElementTree.Element, tab: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sheets = {sheet.get("name"): sheet for sheet in book.iterfind(".//{*}sheet")}
    (link,) = (value for key, value in sheets[tab].items() if key.endswith("}id"))
    return "xl/" + targets[link].removeprefix("/").removeprefix("xl/")


def _cell(letters: str, row: str) -> Cell:
    column = sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters.upper())))
    return Cell(int(row) - 1, column - 1)


def _verify_span(file: str, tab: str, xml: pl.Series) -> None:
    cells = xml.str.extract_all(_FILLED)[0]
    addresses = cells.str.extract_all(_ADDRESS).explode(empty_as_null=False).str.slice(3)
    if addresses.is_empty():
        return
    columns = addresses.str.strip_chars_end(digits).unique()
    rows = addresses.str.strip_chars_start(ascii_letters).cast(pl.Int64, strict=False)
    # A row number too long to parse counts as the largest there is.
    bottom = str(rows.fill_null(2**63 - 1).max())
    last = max((_cell(letters, bottom) for letters in columns), key=lambda cell: cell.column)
    spanned = (last.row + 1) * (last.column + 1)
    most = min(limits.WORKBOOK_CELLS, limits.EMPTY_CELLS + limits.EMPTY_TO_FILLED * len(cells))
    if spanned > most:
        message = (
            f"the sheet {tab} spans {spanned:,} cells, past the limit of {most:,} for one with "
            f"{len(cells):,} filled"
        )
        hint = f"clear the far-off cells, out to {cell_name(last.row + 1, last.column)}"
        raise DataError(message, Span(file), hint)


def _broken(xml: pl.Series, stale: bool) -> dict[Cell, str]:
    cells = xml.str.extract_all(_ERROR_OR_FORMULA)[0]
    kind = cells.str.extract(r"""^[^>]*\bt=["'](\w+)""").fill_null("n")
    value = cells.str.extract(rf"<{_TAG}v>([^<]*)").fill_null("")
    unset = (kind == "n") & value.is_in(["", "0"] if stale else [""])
    found = cells.str.extract_groups(_ADDRESS).struct.unnest().with_columns(kind=kind, value=value)
    return {
        _cell(letters, row): (shown or "#VALUE!") if code == "e" else UNCOMPUTED
        for letters, row, code, shown in found.filter(unset | (kind == "e")).drop_nulls().rows()
    }
