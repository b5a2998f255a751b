"""The symbol table, which links each use of a name to its definition."""

from collections.abc import Container, Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from marterdsl.language.syntax import ast
from marterdsl.support.diagnostics import SpecError

Unit = ast.Node | type[ast.Statement]
"""What is compiled as a whole: a derived name, a constraint, or a kind of block."""

RESERVED = ("free", "rest", "inf")
BUILT_IN_SETS = ("all", "transitive", "intransitive")
INDEXED: Mapping[str, Unit] = {
    "prob": ast.Process,
    "error": ast.Errors,
    "move": ast.Process,
    "stay": ast.Process,
    "start": ast.Process,
    "response": ast.Errors,
}
"""The built-in names that take an index, each with the block that gives its value."""


class Kind(Enum):
    PARAMETER = auto()
    DERIVED = auto()
    STATE = auto()
    STIMULUS = auto()
    CHOICE = auto()
    THEORY = auto()
    ARGUMENT = auto()
    STATE_VARIABLE = auto()
    STIMULUS_VARIABLE = auto()
    BUILT_IN = auto()
    UNRESOLVED = auto()
    """The reason has been reported, so later passes skip the name without a message."""


class Symbol(NamedTuple):
    kind: Kind
    name: str
    definition: ast.Node | None = None
    """The entry that defines it, or a variable's first mention.

    None for a built-in name, and for a stimulus or choice that the data must supply.
    """


class Symbols(NamedTuple):
    definitions: Mapping[Kind, Mapping[str, Symbol]] = {}
    """The names that the whole spec can see, inherited ones included."""
    uses: Mapping[ast.Node, Symbol] = {}
    """The symbol behind each name in the tree, also where it is defined."""
    needs: Mapping[Unit, Mapping[ast.Node, Unit]] = {}
    """The dependency graph, which has no cycles: what each unit uses, by the place of the use."""
    errors: tuple[SpecError, ...] = ()

    def kind(self, tree: ast.Node) -> Kind | None:
        return self.uses[tree].kind if tree in self.uses else None

    def definition(self, tree: ast.Node) -> ast.Node | None:
        return self.uses[tree].definition if tree in self.uses else None

    def in_order(self, roots: Iterable[Unit], done: Container[Unit] = ()) -> list[Unit]:
        """A depth-first topological order of the roots and all that they need, less those done."""
        order: dict[Unit, None] = {}
        pending = list(roots)[::-1]
        while pending:
            needs = self.needs.get(pending[-1], {}).values()
            if missing := [need for need in needs if need not in order and need not in done]:
                pending += missing[::-1]
            else:
                order[pending.pop()] = None
        return [unit for unit in order if unit not in done]
