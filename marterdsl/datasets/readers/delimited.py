"""CSV and its kin, as grids."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from marterdsl.datasets.checks import limits
from marterdsl.datasets.readers.sheets import Body, Sheet
from marterdsl.support.diagnostics import DataError, Span
from marterdsl.support.encodings import decode_text

_HEAD_BYTES = 2**18


def delimited_sheets(name: str, content: bytes) -> list[Sheet]:
    """One for each separator that the text may have, the likeliest first."""
    if not content.isascii():  # ASCII is the same in all the encodings, so it needs no copy.
        decoded = decode_text(content)
        content = decoded.text.encode() if decoded else b"\0"
    head = content[:_HEAD_BYTES]
    if b"\0" in head:
        hint = "save it as CSV in UTF-8, or as xlsx"
        raise DataError("this is neither a text file nor a workbook", Span(name), hint)
    if head.count(b"\r") > 2 * head.count(b"\n"):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separators = sorted(",\t;|", key=lambda mark: -head.count(mark.encode()))
    used = [mark for mark in separators if mark.encode() in head] or [","]
    return [TextSheet(name, content, mark) for mark in used + [" "] * (b" " in head)]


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
