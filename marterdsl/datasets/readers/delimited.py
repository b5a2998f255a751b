"""Delimited text files, such as CSV and TSV, as grids."""

import csv
import io
import re
from codecs import lookup
from contextlib import suppress
from functools import cached_property
from itertools import islice

import polars as pl

from marterdsl.datasets.readers.quoting import row_lines, standard_quotes, widest_row
from marterdsl.datasets.readers.sheets import HEAD_ROWS, Body, Sheet
from marterdsl.support.diagnostics import DataError, Span
from marterdsl.support.encodings import Decoded, decode_text

_HEAD_BYTES, _FEWEST_ROWS = 2**18, 25
"""The search for a header stops after this many bytes, once it has this many rows."""
_UTF8_LETTER = re.compile(
    rb"\A\xef\xbb\xbf|[\xc2\xc3\xd0\xd1][\x80-\xbf]|\xe2[\x80-\x82][\x80-\xbf]"
)
"""Sequences that are common in UTF-8, and nonsense in Windows-1252."""
_NOT_TEXT = "save it as CSV in UTF-8 or as xlsx, or name its encoding, as in --encoding shift_jis"


def _decoded(name: str, content: bytes, encoding: str | None) -> Decoded:
    try:
        if encoding:
            return Decoded(content.decode(encoding).removeprefix("\ufeff"), lookup(encoding).name)
        if (decoded := decode_text(content)) is None:
            message = "this is neither a text file nor a workbook, or its encoding is not known"
            raise DataError(message, Span(name), _NOT_TEXT)
        if not decoded.is_unicode and _UTF8_LETTER.search(content):
            content.decode()  # One stray byte must not change every other letter of the file.
        return decoded
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding or "utf-8", "replace").count("\n") + 1
        message = f"the byte 0x{content[error.start]:02X} in this line is not {encoding or 'UTF-8'}"
        hint = "type that letter again and save the file, or name its encoding with --encoding"
        raise DataError(message, Span(name, line), hint) from None


def delimited_sheets(name: str, content: bytes, encoding: str | None) -> list[Sheet]:
    """One sheet for each separator that the text may have, the likeliest first."""
    if encoding or not content.isascii():  # ASCII is already UTF-8, so it needs no copy.
        decoded = _decoded(name, content, encoding)
        content = decoded.text.encode(errors="replace")
        encoding = None if decoded.is_unicode else decoded.encoding
    head = content[:_HEAD_BYTES]
    if b"\0" in head:
        raise DataError("this is neither a text file nor a workbook", Span(name), _NOT_TEXT)
    if head.count(b"\r") > 2 * head.count(b"\n"):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separators = sorted(",\t;|", key=lambda mark: -head.count(mark.encode()))
    used = [mark for mark in separators if mark.encode() in head] or [","]
    return [TextSheet(name, content, mark, encoding) for mark in used + [" "] * (b" " in head)]


class TextSheet(Sheet):
    def __init__(self, name: str, content: bytes, separator: str, encoding: str | None) -> None:
        self.name = name
        self.separator = separator
        self.encoding = encoding
        self._raw = content

    def _tidied(self, content: bytes) -> bytes:
        if self.separator != " ":
            return content
        return re.sub(rb"(?m)^ | (?=\r?$)", b"", re.sub(rb"[ \t]+", b" ", content))

    @cached_property
    def _head(self) -> tuple[list[list[str]], list[int]]:
        """The first rows, titles included, and the line on which each and the next one begin."""
        stream = io.BytesIO(self._raw)
        lines = (self._tidied(line).decode().replace("\r", "") for line in stream)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        rows, starts = [], [1]
        with suppress(csv.Error):  # A title may open a quotation that it never closes.
            for record in islice(reader, HEAD_ROWS):
                rows.append([cell.strip() for cell in record])
                starts.append(reader.line_num + 1)
                if stream.tell() > _HEAD_BYTES and len(rows) >= _FEWEST_ROWS:
                    break
        return rows, starts

    @property
    def head(self) -> list[list[str]]:
        return self._head[0]

    def line(self, row: int) -> int:
        return self._head[1][row]

    def body(self, first_row: int, width: int, *, standardise: bool) -> Body:
        content, first = self._tidied(self._raw), self.line(first_row)
        cells = width + 1
        if standardise or f'{self.separator} "'.encode() in content[:_HEAD_BYTES]:
            content = standard_quotes(content, self.separator, self.name, first)
            cells = max(cells, widest_row(content, self.separator, self.name, first))
        rows = pl.scan_csv(
            content,
            has_header=False,
            separator=self.separator,
            skip_lines=first - 1,
            schema={str(i): pl.String for i in range(cells)},
            missing_columns="insert",
            raise_if_empty=False,
        )
        if cells > width + 1:
            extra = (
                pl.col(str(i)).str.strip_chars().replace("", None) for i in range(width, cells)
            )
            rows = rows.with_columns(pl.coalesce(extra))
        return Body(rows, row_lines(content, first))
