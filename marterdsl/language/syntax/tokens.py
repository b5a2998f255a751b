"""The lexer. It keeps every character for the formatter, invalid ones as "stray" tokens."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

Kind = Literal["space", "newline", "comment", "string", "number", "name", "symbol", "stray"]

OPERATOR_WORDS = frozenset({"and", "or", "not", "implies", "in", "where", "when", "by", "vs"})
"""These, and `for`, can never be names."""

_TOKEN = re.compile(
    r"""(?P<newline>\n)
      | (?P<space>(?:[^\S\n]|[\ufeff\u200b])+)
      | (?P<comment>\#[^\n]*)
      | (?P<string>"(?:[^"\\\n]|\\.)*")
      | (?P<number>(?:[0-9?]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | (?P<name>[^\W\d](?:\w|[\u0300-\u1fff\u3099\u309a])*)
      | (?P<symbol><->|->|\.\.|[<>=!]=|[-+*/^<>=.,;:()\[\]{}])
      | (?P<stray>"[^\n]*|\u201c[^\n\u201d]{0,200}\u201d|'[^\n']*'|&&|\|\||.)""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokenize(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        yield Token(cast(Kind, match.lastgroup), match.group(), match.start())


def quote(word: str) -> str:
    """A name as a spec must write it."""
    if word.isidentifier() and word not in OPERATOR_WORDS and word != "for":
        return word
    return string(word)


def string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquote(quoted: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", quoted[1:-1])
