"""Telling the parts of a spec or a diagnostic apart, for colour."""

import re
from collections.abc import Iterator

_COLOURED = {"keyword", "number", "string", "comment"}
_DIAGNOSTIC = re.compile(
    r"(?P<error>^error:|(?<=[| ] )\^+$)|(?P<warning>^warning:)|(?P<help>(?<=^  )help:)", re.M
)


def pieces(text: str, language: str) -> Iterator[tuple[str, str]]:
    """(kind, text) for each stretch of the text, in order. The kind of ordinary text is ""."""
    if language == "marter":
        from marterdsl.language.highlight import highlight

        yield from ((kind if kind in _COLOURED else "", piece) for kind, piece in highlight(text))
        return
    done = 0
    for match in _DIAGNOSTIC.finditer(text):
        yield "", text[done : match.start()]
        yield match.lastgroup or "", match[0]
        done = match.end()
    yield "", text[done:]
