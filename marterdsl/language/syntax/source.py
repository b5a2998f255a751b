"""The text of a spec, and the conversion of offsets in it to lines and columns."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from marterdsl.support.diagnostics import Span

_LONGEST_EXCERPT = 240
CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Source:
    """The text of one file, with Unix line ends.

    `code_page` is the encoding that was assumed if it is not Unicode. For `pin`, see `Span.pin`.
    """

    def __init__(
        self, file: str, text: str, *, code_page: str | None = None, pin: str | None = None
    ) -> None:
        self.file, self.code_page, self.pin = file, code_page, pin
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    @cached_property
    def _printable(self) -> str:
        return CONTROL.sub("\ufffd", self.text)

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def span(self, start: int, end: int) -> Span:
        line, column = self._position(start)
        first = self._line_starts[line - 1]
        last = min(self._line_starts[line] - 1, first + _LONGEST_EXCERPT)
        excerpt = self._printable[first:last] if start <= last else ""
        length = max(min(end, last) - start, 1)
        return Span(self.file, line, column, length, excerpt, self._position(end), self.pin)
