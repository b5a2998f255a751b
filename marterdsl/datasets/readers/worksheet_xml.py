"""What a worksheet's XML says that the workbook library does not pass on.

The library gives an empty cell or a zero for a formula that was never computed, and in an ods file
it knows neither errors nor merged cells. It also reads a sheet as a full rectangle, so that one
far-off cell can ask for any amount of memory.
"""

import zipfile
from string import ascii_letters, digits
from xml.etree import ElementTree

import polars as pl

from marterdsl.datasets import limits
from marterdsl.datasets.cells import UNCOMPUTED

Cell = tuple[int, int]
"""A row and a column, both counted from 0."""
Range = tuple[Cell, Cell]
Markup = tuple[dict[Cell, str], list[Range]]
"""The error that each broken cell shows, or UNCOMPUTED; and the merged ranges."""

_TAG = r"(?:\w+:)?"
_FILLED = rf"<{_TAG}c [^>]*[^/]>\s*<[^/]"
_ADDRESS = r"""\br=["']([A-Za-z]+)([0-9]+)"""
_FORMULA = rf"<{_TAG}c [^>]*[^/]>\s*<{_TAG}f\b(?s:.*?)</{_TAG}c>"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"


def uncomputed_in_xlsx(file: str, archive: zipfile.ZipFile, tab: str) -> dict[Cell, str]:
    """Find the formulas that have no stored value, and refuse a sheet that spans too many cells."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    xml = pl.Series([archive.read(_part(archive, book, tab)).decode(errors="replace")])
    _verify_span(file, tab, xml)
    # Libraries that write formulas store a 0 for each, and ask for them to be computed on loading.
    stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    cells = xml.str.extract_all(_FORMULA)[0]
    kind = cells.str.extract(r"""^[^>]*\bt=["'](\w+)""").fill_null("n")
    value = cells.str.extract(rf"<{_TAG}v>([^<]*)").fill_null("")
    unset = cells.filter((kind == "n") & value.is_in(["", "0"] if stale else [""]))
    addresses = unset.str.extract_groups(_ADDRESS).struct.unnest().drop_nulls().rows()
    return {_cell(letters, row): UNCOMPUTED for letters, row in addresses}


def _part(archive: zipfile.ZipFile, book: ElementTree.Element, tab: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sheets = {sheet.get("name"): sheet for sheet in book.iterfind(".//{*}sheet")}
    (link,) = (value for key, value in sheets[tab].items() if key.endswith("}id"))
    return "xl/" + targets[link].removeprefix("/").removeprefix("xl/")


def _cell(letters: str, row: str) -> Cell:
    column = sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters.upper())))
    return int(row) - 1, column - 1


def _verify_span(file: str, tab: str, xml: pl.Series) -> None:
    cells = xml.str.extract_all(_FILLED)[0]
    addresses = cells.str.extract_all(_ADDRESS).explode(empty_as_null=False).str.slice(3)
    if addresses.is_empty():
        return
    columns = addresses.str.strip_chars_end(digits).unique()
    rows = addresses.str.strip_chars_start(ascii_letters).cast(pl.Int64, strict=False)
    # A row number too long to parse counts as the largest there is.
    bottom = str(rows.fill_null(2**63 - 1).max())
    limits.verify_span(file, tab, max(_cell(letters, bottom) for letters in columns), len(cells))


def ods_markup(file: str, archive: zipfile.ZipFile) -> dict[str, Markup]:
    """The markup of each sheet, by its name. A sheet that spans too many cells is refused."""
    tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
    return {table.get(f"{_TABLE}name", ""): _ods_table(file, table) for table in tables}


def _ods_table(file: str, table: ElementTree.Element) -> Markup:
    """An ods file writes a run of equal rows or cells once, with the number of its repeats."""
    runs: list[tuple[range, range, str]] = []
    merged: list[Range] = []
    rows, last, filled = range(0), (0, 0), 0
    for row in table.iter(f"{_TABLE}table-row"):
        rows, columns = range(rows.stop, rows.stop + _number(row, "rows-repeated")), range(0)
        for cell in row:
            columns = range(columns.stop, columns.stop + _number(cell, "columns-repeated"))
            down, across = _number(cell, "rows-spanned") - 1, _number(cell, "columns-spanned") - 1
            if cell.get(_CALC_TYPE) == "error":
                runs.append((rows, columns, cell.findtext("{*}p") or "#VALUE!"))
            elif cell.get(f"{_TABLE}formula") and not (cell.get(_VALUE_TYPE) or len(cell)):
                runs.append((rows, columns, UNCOMPUTED))
            elif not cell.get(_VALUE_TYPE):
                continue
            last, filled = (rows[-1], max(last[1], columns[-1])), filled + 1
            limits.verify_span(file, table.get(f"{_TABLE}name", ""), last, filled)
            if down or across:
                merged += [((r, columns[0]), (r + down, columns[0] + across)) for r in rows]
    return {(r, c): text for rows, columns, text in runs for r in rows for c in columns}, merged


def _number(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
