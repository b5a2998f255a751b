"""Files, workbooks and data frames as grids of text. Nothing here knows what a column means."""

import csv
import io
import os
import re
import sys
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from marterdsl.arrays import Ints
from marterdsl.datasets import limits
from marterdsl.datasets.options import Source
from marterdsl.datasets.wording import listed
from marterdsl.diagnostics import DataError, Span, UsageError, did_you_mean
from marterdsl.files import decode_text

FRAME = "data frame"
_HEAD_BYTES = 2**18
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Body(NamedTuple):
    """The rows under a header."""

    cells: pl.LazyFrame
    """Text columns "0", "1", ..., with one more than the header has, to catch overlong rows."""
    lines: int | Ints
    """Where each row begins, or only the first if each takes one line."""


class Sheet(ABC):
    name: str
    separator: str = ""
    tab: str | None = None
    """Its name within a workbook."""

    @property
    @abstractmethod
    def head(self) -> list[list[str]]:
        """The first rows."""

    @abstractmethod
    def body(self, first_row: int, width: int) -> Body: ...

    def line(self, row: int) -> int:
        return row + 1

    def verify(self) -> None:  # noqa: B027
        """Raise the error that explains why the body could not be read, if there is one."""


class GridSheet(Sheet):
    def __init__(self, name: str, grid: pl.DataFrame, names: list[str] | None = None) -> None:
        """`names` stand as a first row, above the grid."""
        self.name = name
        self._grid = grid
        self._above = [] if names is None else [names]

    @cached_property
    def head(self) -> list[list[str]]:
        rows = self._grid.head(limits.HEADER_LINES).select(pl.all().cast(pl.String).fill_null(""))
        return self._above + [[cell.strip() for cell in row] for row in rows.iter_rows()]

    def body(self, first_row: int, width: int) -> Body:
        rows = self._grid.lazy().slice(max(first_row - len(self._above), 0))
        # Cells beyond the header are side notes here: they cannot have shifted the others.
        present = min(width, self._grid.width)
        columns = [pl.nth(i) if i < present else pl.lit(None) for i in range(width + 1)]
        named = [column.cast(pl.String).alias(str(i)) for i, column in enumerate(columns)]
        return Body(rows.select(named), first_row + 1)


class TextSheet(Sheet):
    def __init__(self, name: str, content: bytes, separator: str) -> None:
        self.name = name
        self.separator = separator
        self._raw = content

    def _tidied(self, content: bytes) -> bytes:
        if self.separator != " ":
            return content
        return re.sub(rb"(?m)^ | (?=\r?$)", b"", re.sub(rb"[ \t]+", b" ", content))

    def _records(self, content: bytes, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
        """Each record with the line on which it begins."""
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", "replace", newline="\n")
        cleaned = (line.replace("\r", "") for line in lines)
        reader = csv.reader(cleaned, delimiter=self.separator, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for record in reader:
                yield line, record
                line = reader.line_num + 1
        except csv.Error as error:
            if strict:
                message = f"a quotation mark in this row is out of place or never closed ({error})"
                hint = 'quote the whole cell, and write each " inside it as ""'
                raise DataError(message, Span(self.name, line), hint) from None

    @cached_property
    def _head(self) -> list[tuple[int, list[str]]]:
        records = self._records(self._tidied(self._raw[:_HEAD_BYTES]), strict=False)
        return list(islice(records, limits.HEADER_LINES))

    @cached_property
    def head(self) -> list[list[str]]:
        return [[cell.strip() for cell in record] for _, record in self._head]

    def line(self, row: int) -> int:
        if row < len(self._head):
            return self._head[row][0]
        return self._raw.count(b"\n") + 2

    def body(self, first_row: int, width: int) -> Body:
        content, first = self._tidied(self._raw), self.line(first_row)
        cells = self._scan(content, first, width, '"')
        if b'"' not in content or self._plainly_quoted(content, cells, first, width):
            return Body(cells, first)
        # Only a record-by-record reader can tell on which line each row begins.
        found = [item for item in self._records(content, strict=True) if item[0] >= first]
        columns = {
            str(i): [record[i] if i < len(record) else None for _, record in found]
            for i in range(width + 1)
        }
        frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
        return Body(frame.lazy(), np.array([line for line, _ in found], np.int32))

    def _plainly_quoted(self, content: bytes, cells: pl.LazyFrame, first: int, width: int) -> bool:
        """Whether each row takes one line, and its quotes stand right after a separator."""
        if f'{self.separator} "'.encode() in content[:_HEAD_BYTES]:
            return False
        try:
            lines = self._scan(content, first, width, None).select(pl.len()).collect().item()
            return bool(cells.select(pl.len()).collect().item() == lines)
        except pl.exceptions.PolarsError:
            return False

    def _scan(self, content: bytes, first: int, width: int, quote: str | None) -> pl.LazyFrame:
        return pl.scan_csv(
            content,
            has_header=False,
            separator=self.separator,
            quote_char=quote,
            skip_lines=first - 1,
            schema={str(i): pl.String for i in range(width + 1)},
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        )

    def verify(self) -> None:
        for _ in self._records(self._tidied(self._raw), strict=True):
            pass


def readings_of(source: Source, tab: str | None) -> list[Sheet]:
    """The grids that a source may be meant as: one for each separator, or for each worksheet."""
    if not isinstance(source, str | os.PathLike):
        return [_frame_sheet(source)]
    name = os.fspath(source)
    content = _read_bytes(name)
    if content.startswith(_WORKBOOK_MARKS):
        return _worksheets(name, content, tab)
    if not content.isascii():  # ASCII is the same in all the encodings, so it needs no copy.
        content = (decode_text(content) or "\0").encode()
    head = content[:_HEAD_BYTES]
    if b"\0" in head:
        hint = "save it as CSV in UTF-8, or as xlsx"
        raise DataError("this is neither a text file nor a workbook", Span(name), hint)
    if head.count(b"\r") > 2 * head.count(b"\n"):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separators = sorted(",\t;|", key=lambda mark: -head.count(mark.encode()))
    used = [mark for mark in separators if mark.encode() in head] or [","]
    return [TextSheet(name, content, mark) for mark in used + [" "] * (b" " in head)]


def _read_bytes(name: str) -> bytes:
    try:
        if name == "-":
            content = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        elif Path(name).is_file():
            _check_size(name, Path(name).stat().st_size)
            content = Path(name).read_bytes()
        else:
            with open(name, "rb") as stream:
                content = stream.read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        folder = Path(name).parent
        hint = did_you_mean(Path(name).name, os.listdir(folder)) if folder.is_dir() else None
        raise DataError("there is no such data file", Span(name), hint) from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise DataError(f"cannot read the data file: {reason}", Span(name)) from None
    _check_size(name, len(content))
    return content


def _check_size(name: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        message = f"the file holds more than the limit of {limits.FILE_BYTES // 2**30} GB"
        raise DataError(message, Span(name), "leave out columns that are not needed, or split it")


def _worksheets(name: str, content: bytes, wanted: str | None) -> list[Sheet]:
    import fastexcel

    try:
        _check_workbook(name, content)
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


def _worksheet_cells(book: Any, tab: str) -> pl.DataFrame:
    """As text. The library rounds numbers to nine decimals, so those it cut are read again."""

    def cells(dtype: str) -> pl.DataFrame:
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


def _check_workbook(name: str, content: bytes) -> None:
    """A sheet is read as a full rectangle, so one far-off cell can ask for any amount of memory."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_size(name, sum(part.file_size for part in archive.infolist()))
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


def _frame_sheet(frame: Any) -> Sheet:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        names, columns = frame.columns, frame.get_columns()
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        names, columns = _pandas_columns(frame)
    else:
        message = f"data must be a path, or a pandas or polars frame, not {type(frame).__name__}"
        raise UsageError(message)
    grid = pl.DataFrame([_flat(column).alias(str(i)) for i, column in enumerate(columns)])
    numbered = names == grid.columns
    automatic = numbered or all(re.fullmatch(r"column_[0-9]+", name) for name in names)
    return GridSheet(FRAME, grid, None if automatic else [name.strip() for name in names])


def _flat(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(
            [None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String
        )
    return column.fill_nan(None) if column.dtype.is_float() else column


def _pandas_columns(frame: Any) -> tuple[list[str], list[pl.Series]]:
    """Converted column by column, which needs no pyarrow."""
    named = [(str(name), frame.iloc[:, i]) for i, name in enumerate(frame.columns)]
    square = all(re.fullmatch("[12]+", str(label)) for label in frame.index[:9])
    crosstab = square and all(re.fullmatch("[12]+|All", name) for name, _ in named)
    for level, name in enumerate(frame.index.names):
        if crosstab or (name is not None and name not in frame.columns):
            named.insert(level, (str(name or ""), frame.index.get_level_values(level)))
    columns = []
    for _, values in named:
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
            columns.append(pl.Series(values.to_numpy()))
        else:
            codes, distinct = (values.map(str) if _unhashable(values) else values).factorize()
            texts = pl.Series([*map(str, distinct), None], dtype=pl.String)
            columns.append(texts.gather(codes))
    return [name for name, _ in named], columns


def _unhashable(values: Any) -> bool:
    return values.dtype == object and any(cell.__hash__ is None for cell in values)
