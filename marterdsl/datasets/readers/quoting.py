"""What polars' CSV parser lacks: tolerance of quotes as people type them, and line numbers."""

import re

import numpy as np

from marterdsl.datasets import limits
from marterdsl.support.arrays import Ints
from marterdsl.support.diagnostics import DataError, Span

_CELL_WITH_QUOTES = (
    rb'(?<![^,\n])(?: *(?P<quoted>(?:"[^"]*+")++)[ \r]*?(?=,|\n|\Z)'
    rb'| *"'
    rb'|(?P<bare>[^,\n"]*+"[^,\r\n]*))'
)
_ORDINARY = bytes(set(range(256)) - set(b'"\n'))


def standard_quotes(content: bytes, separator: str, file: str, first: int) -> bytes:
    """Rewrite cells such as `24" wide` and ` "a" ` as RFC 4180 has them, from line `first` on."""
    *titles, rows = content.split(b"\n", first - 1)

    def rewrite(cell: re.Match[bytes]) -> bytes:
        if not cell.lastgroup:
            message = "a quotation mark in this row is out of place or never closed"
            hint = 'quote the whole cell, and write each " inside it as ""'
            raise DataError(message, Span(file, first + rows.count(b"\n", 0, cell.start())), hint)
        return cell["quoted"] or b'"%b"' % cell["bare"].replace(b'"', b'""')

    cells = _CELL_WITH_QUOTES.replace(b",", re.escape(separator.encode()))
    return b"\n".join([*titles, re.sub(cells, rewrite, rows)])


def row_lines(content: bytes, first: int) -> int | Ints:
    """Find the line on which each row begins. Without quotes, `first` says all that is needed."""
    if b'"' not in content:
        return first
    marks = content.translate(None, _ORDINARY).split(b"\n", first - 1)[-1].replace(b'""', b"")
    codes = np.frombuffer(b"\n" + marks, np.uint8)
    in_quotes = np.logical_xor.accumulate(codes == ord('"'))[codes == ord("\n")]
    return np.flatnonzero(~in_quotes).astype(np.int32) + first


def widest_row(content: bytes, separator: str, file: str, first: int) -> int:
    """The most cells in any row from line `first` on. The quotes must be standard."""
    rows = re.sub(rb'"[^"]*"', b"", content.split(b"\n", first - 1)[-1]).split(b"\n")
    widths = np.array([row.count(separator.encode()) + 1 for row in rows])
    if widths.max() > limits.COLUMNS:
        lines, row = row_lines(content, first), int(widths.argmax())
        line = lines + row if isinstance(lines, int) else lines[row]
        message = f"this row has more than the limit of {limits.COLUMNS:,} cells"
        raise DataError(message, Span(file, int(line)))
    return int(widths.max())
