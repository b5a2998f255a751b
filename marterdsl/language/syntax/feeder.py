"""Feeding one statement's tokens to Lark's parser, and turning its tree into ours."""

import unicodedata
from functools import cache

import lark

from marterdsl.language.syntax.grammar import parser
from marterdsl.language.syntax.tokens import Token, unquote
from marterdsl.language.syntax.tree import Source, Tree
from marterdsl.model import limits

_LEAVES = ("NAME", "NUMBER", "STRING")


@cache
def _names() -> dict[str, str]:
    """Lark's name for each keyword and symbol."""
    return {terminal.pattern.value: terminal.name for terminal in parser().terminals}


class Feeder:
    """A terminal is a keyword or symbol as written, or else NAME, NUMBER, STRING or _END."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._parser = parser().parse_interactive("")

    def takes_keyword(self, word: str) -> bool:
        return _names().get(word) in self._parser.choices()  # type: ignore[no-untyped-call]

    def expected(self) -> set[str]:
        words = {name: word for word, name in _names().items()}
        return {words.get(name, name) for name in self._parser.accepts()}  # type: ignore[no-untyped-call]

    def feed(self, terminal: str, token: Token) -> bool:
        """False if it cannot come here."""
        try:
            self._parser.feed_token(
                lark.Token(_names().get(terminal, terminal), token.text, token.start)
            )
        except lark.UnexpectedToken:
            return False
        return True

    def statement(self) -> Tree:
        """Built bottom up, so that a deep one is refused before anything recurses into it."""
        root = self._parser.feed_eof().children[0]  # type: ignore[no-untyped-call]
        done: dict[int, Tree] = {}
        for rule in root.iter_subtrees():
            items = [
                done.pop(id(child)) if isinstance(child, lark.Tree) else self._leaf(child)
                for child in rule.children
                if isinstance(child, lark.Tree) or child.type != "_END"
            ]
            done[id(rule)] = self._branch(str(rule.data), items)
        return done[id(root)]

    def _leaf(self, token: lark.Token) -> Tree | Token:
        start = token.start_pos or 0
        if token.type not in _LEAVES:
            return Token("symbol", token.value, start)
        word = unicodedata.normalize(
            "NFC", unquote(token.value) if token.type == "STRING" else token.value
        )
        return Tree(token.type.lower(), (self._source, start, start + len(token)), word=word)

    def _branch(self, kind: str, items: list[Tree | Token]) -> Tree:
        parts = tuple(item for item in items if isinstance(item, Tree))
        marks = tuple(item.text for item in items if isinstance(item, Token))
        tree = Tree(kind, (self._source, items[0].start, items[-1].end), parts, marks)
        if tree.depth > limits.NESTING:
            message = f"this is nested more than {limits.NESTING} levels deep"
            raise tree.error(message, "name some of its parts in a derived block")
        return tree
