"""Running the LALR(1) table that `generate.py` makes from the grammar."""

import json
import unicodedata
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from marterdsl.model import limits
from marterdsl.syntax.tokens import Token, unquote
from marterdsl.syntax.tree import Source, Tree

TABLE = Path(import_module("marterdsl.grammar").__path__[0], "table.json")
_LEAVES = ("NAME", "NUMBER", "STRING")


class _Rule(NamedTuple):
    name: str
    length: int
    kind: str
    """The kind of its tree. One that starts with _ makes none, and hands its parts up."""
    transparent: bool
    """Whether it makes none when it has a single part."""


class _State(NamedTuple):
    shifts: dict[str, int]
    gotos: dict[str, int]
    reductions: dict[str, _Rule]


@cache
def _rows() -> list[str]:
    return TABLE.read_text("utf-8").splitlines()[1:-1]


@cache
def _state(number: int) -> _State:
    shifts, gotos, reductions = json.loads(_rows()[number].removesuffix(","))
    rules = {ahead: _Rule(*rule) for ahead, *rule in reductions}
    return _State(
        shifts, gotos, {word: rule for ahead, rule in rules.items() for word in ahead.split()}
    )


class Automaton:
    """Takes one terminal at a time: a keyword or symbol, NAME, NUMBER, STRING or _END."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._states = [_state(0)]
        self._values: list[list[Tree | Token]] = []

    def accepts(self, terminal: str) -> bool:
        return terminal in self._states[-1].shifts or terminal in self._states[-1].reductions

    def expected(self) -> set[str]:
        return {*self._states[-1].shifts, *filter(self._could_shift, self._states[-1].reductions)}

    def _could_shift(self, terminal: str) -> bool:
        """A state's lookaheads serve every place it is used in; this tries one here."""
        states = self._states[-200:]
        while (rule := states[-1].reductions.get(terminal)) and rule.length < len(states):
            del states[-rule.length :]
            states.append(_state(states[-1].gotos[rule.name]))
        return terminal in states[-1].shifts

    def feed(self, terminal: str, token: Token) -> bool:
        """False if it cannot come here."""
        while rule := self._states[-1].reductions.get(terminal):
            self._reduce(rule)
        if terminal not in self._states[-1].shifts:
            return False
        self._states.append(_state(self._states[-1].shifts[terminal]))
        if terminal in _LEAVES:
            word = unicodedata.normalize(
                "NFC", unquote(token.text) if terminal == "STRING" else token.text
            )
            self._values.append(
                [Tree(terminal.lower(), (self._source, token.start, token.end), word=word)]
            )
        else:
            self._values.append([] if terminal == "_END" else [token])
        return True

    def statement(self) -> Tree:
        """The first one, once its _END has been fed."""
        tree = self._values[0][0]
        assert isinstance(tree, Tree)
        return tree

    def _reduce(self, rule: _Rule) -> None:
        items, *others = self._values[-rule.length :]
        for more in others:
            items += more
        del self._states[-rule.length :], self._values[-rule.length :]
        self._states.append(_state(self._states[-1].gotos[rule.name]))
        hands_up = rule.kind[0] == "_" or (rule.transparent and len(items) == 1)
        self._values.append(items if hands_up else [self._tree(rule.kind, items)])

    def _tree(self, kind: str, items: list[Tree | Token]) -> Tree:
        parts = tuple(item for item in items if isinstance(item, Tree))
        marks = tuple(item.text for item in items if isinstance(item, Token))
        tree = Tree(kind, (self._source, items[0].start, items[-1].end), parts, marks)
        if tree.depth > limits.NESTING:
            message = f"this is nested more than {limits.NESTING} levels deep"
            raise tree.error(message, "name some of its parts in a derived block")
        return tree
