"""The syntax tree, and the places in a file that its nodes come from."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from marterdsl.support.diagnostics import Span, SpecError

_LONGEST_EXCERPT = 240
CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Source:
    """The text of one file, with Unix line ends."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def span(self, start: int, end: int) -> Span:
        line = bisect_right(self._line_starts, start)
        first, last = self._line_starts[line - 1], self._line_starts[line] - 1
        last = min(last, first + _LONGEST_EXCERPT)
        excerpt = CONTROL.sub("\ufffd", self.text[first:last]) if start <= last else ""
        return Span(self.file, line, start - first + 1, max(min(end, last) - start, 1), excerpt)


class Tree:
    """One use of a rule in the grammar, or a "name", "number" or "string" with its `word`."""

    __slots__ = ("_text", "depth", "end", "kind", "marks", "parts", "source", "start", "word")

    def __init__(
        self,
        kind: str,
        place: tuple[Source, int, int],
        parts: tuple["Tree", ...] = (),
        marks: tuple[str, ...] = (),
        word: str = "",
    ) -> None:
        self.kind = kind
        self.source, self.start, self.end = place
        self.parts = parts
        self.marks = marks
        """The rule's own keywords, operators and punctuation, in order."""
        self.word = word
        self._text: str | None = None
        self.depth: int = 1 + max((part.depth for part in parts), default=0)

    @property
    def span(self) -> Span:
        return self.source.span(self.start, self.end)

    @property
    def text(self) -> str:
        """As written, on one line and without comments."""
        if self._text is None:
            written = self.source.text[self.start : self.end]
            self._text = " ".join(re.sub(r'("(?:[^"\\\n]|\\.)*")|#.*', r"\1", written).split())
        return self._text

    @property
    def brief(self) -> str:
        """The text, short enough to quote in a message."""
        text = self.text
        return text if len(text) <= 80 else text[:77] + "..."

    @property
    def place(self) -> tuple[Source, int, int]:
        return self.source, self.start, self.end

    @property
    def is_one_pattern(self) -> bool:
        """Where a set is due: whether it is written as digits, with no ? among them."""
        return self.kind == "number" and "?" not in self.word

    def is_name(self, *words: str) -> bool:
        return self.kind == "name" and self.word in words

    def find(self, kind: str) -> "Tree | None":
        return next((part for part in self.parts if part.kind == kind), None)

    def every(self, kind: str) -> list["Tree"]:
        return [part for part in self.parts if part.kind == kind]

    def walk(self) -> Iterator["Tree"]:
        """This node and all below it, in the order written."""
        pending = [self]
        while pending:
            tree = pending.pop()
            yield tree
            pending += tree.parts[::-1]

    def error(self, message: str, hint: str | None = None) -> SpecError:
        return SpecError(message, self.span, hint)


def shape(trees: Iterable[Tree]) -> list[object]:
    """All that the trees say, without where they say it."""
    return [(n.kind, n.word, n.marks, len(n.parts)) for tree in trees for n in tree.walk()]
