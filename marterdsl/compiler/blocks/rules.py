"""Applying an edge's condition and value to all pairs of states at once.

Only a few terms of a rule depend on the pair: distances and tests of membership. These are worked
out as arrays, and the expression is then compiled once for each combination of their values.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from marterdsl.compiler.blocks.weights import FREE
from marterdsl.compiler.expressions.scope import Scope
from marterdsl.compiler.expressions.translate import ungrouped
from marterdsl.compiler.problems import unknown
from marterdsl.compiler.workspace import Workspace
from marterdsl.language.syntax.tree import Tree
from marterdsl.model import limits
from marterdsl.model.patterns import ONE, Rows, to_rows
from marterdsl.support.arrays import Ints

_PAIRS_AT_ONCE = 1 << 20


def verify_edges(count: int, place: Tree) -> None:
    if count > limits.EDGES:
        message = f"this makes more than {limits.EDGES:,} edges"
        raise place.error(message, "link only neighbours: s -> t where distance(s, t) == 1: p")


class PairRule:
    """`variables` gives each variable's end: 0 for the source, 1 for the target."""

    def __init__(self, work: Workspace, entry: Tree, variables: Mapping[str, int]) -> None:
        self._work, self._entry, self._variables = work, entry, variables
        condition = entry.find("condition")
        self._condition = condition.parts[0] if condition else None
        self._lowered: dict[tuple[Tree, tuple[int, ...]], int] = {}
        self.faulty = False

    def apply(self, sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
        """The edges that meet the condition, as source * states + target, and the node of each."""
        cells, nodes, count = [], [], 0
        for block in np.array_split(sources, 1 + len(sources) * len(targets) // _PAIRS_AT_ONCE):
            ends = block[:, None], targets[None, :]
            chosen = ends[0] != ends[1]
            if self._condition:
                chosen &= self._over(self._condition, ends) == self._work.algebra.one
            rows, columns = np.nonzero(chosen)
            count += len(rows)
            verify_edges(count, self._entry)
            self._work.problems.spend(100 + chosen.size // 100 + len(rows), self._entry)
            pairs = block[rows], targets[columns]
            cells.append(pairs[0] * len(self._work.states) + pairs[1])
            nodes.append(np.broadcast_to(self._over(self._entry.parts[-1], pairs), len(rows)))
        return np.concatenate(cells), np.concatenate(nodes)

    def _over(self, tree: Tree, ends: tuple[Ints, Ints]) -> Ints:
        """The node of an expression for each pair; the ends broadcast."""
        terms = list(self._terms(tree))
        shape = np.broadcast_shapes(ends[0].shape, ends[1].shape)
        values = [self._term(term, ends) for term in terms]
        if not terms or 0 in shape:
            return np.array(self._lower(tree, terms, None if terms else ()))
        kinds, table = np.zeros(shape, np.int32), [tuple[int, ...]()]
        for value in values:
            self._work.problems.spend(len(table) + kinds.size // 100, tree)
            radix = int(value.max()) + 1
            codes = kinds * radix + value
            present = np.bincount(codes.ravel()) > 0
            table = [
                (*table[code // radix], code % radix) for code in np.flatnonzero(present).tolist()
            ]
            kinds = (np.cumsum(present, dtype=np.int32) - 1)[codes]
        # A state paired with itself is no edge, so what the rule says of it need have no value.
        real = np.bincount(kinds[ends[0] != ends[1]], minlength=len(table))
        nodes = [
            self._lower(tree, terms, row) if used else 0
            for row, used in zip(table, real, strict=True)
        ]
        return np.asarray(np.array(nodes, np.int32)[kinds])

    def _lower(self, tree: Tree, terms: list[Tree], values: tuple[int, ...] | None) -> int:
        """With no values, the expression is only checked."""
        if tree.is_name("free") and tree is not self._condition:
            return FREE
        scope, algebra = Scope(self._work), self._work.algebra
        if values is None:
            scope.known = dict.fromkeys(terms, algebra.faulty)
            return scope.lower(tree)
        if (tree, values) not in self._lowered:
            scope.known = dict(zip(terms, map(algebra.constant, values), strict=True))
            node = scope.truth(tree) if tree is self._condition else scope.lower(tree)
            self.faulty |= node == algebra.faulty
            if tree is self._condition and node not in (algebra.zero, algebra.one, algebra.faulty):
                hint = "ask only of the states: distance(s, t) == 1, t in intransitive"
                raise tree.error("a rule's condition cannot depend on parameters or data", hint)
            self._lowered[tree, values] = node
        return self._lowered[tree, values]

    def _terms(self, tree: Tree) -> Iterator[Tree]:
        is_distance = tree.kind == "call" and tree.parts[0].word == "distance"
        compares = tree.kind == "comparison" and any(
            p.is_name(*self._variables) for p in tree.parts
        )
        if is_distance or compares or tree.kind == "membership":
            yield tree
        elif tree.is_name(*self._variables) and tree.word not in self._work.spec.parameters:
            raise tree.error(
                f"{tree.word} is a state, not a number", "use it in distance(s, t) or t in a set"
            )
        elif tree.kind not in ("index", "member"):
            for part in tree.parts:
                yield from self._terms(part)

    def _term(self, term: Tree, ends: tuple[Ints, Ints]) -> Ints:
        if term.kind == "call":
            if len(term.parts) != 3:
                raise term.error("distance takes two states", "write distance(s, t)")
            first, second = (self._rows(part, ends) == ONE for part in term.parts[1:])
            return _distance(first, second)
        if term.kind == "comparison" and term.marks not in (("=",), ("==",), ("!=",)):
            raise term.error("states have no order", "write t == 111, t != 111 or t in a set")
        subject, wanted = map(ungrouped, term.parts)
        if term.kind == "comparison" and subject.word not in self._variables:
            subject, wanted = wanted, subject
        if not subject.is_name(*self._variables):
            raise unknown(
                subject, "a variable of this rule", self._variables, "write s -> t where t in ..."
            )
        state = ends[self._variables[subject.word]]
        if wanted.is_name(*self._variables):
            inside = state == ends[self._variables[wanted.word]]
        else:
            inside = np.isin(state, self._work.states.matching(_as_set(wanted, term)))
        return np.asarray(inside != ("not" in term.marks or "!=" in term.marks), np.int32)

    def _rows(self, tree: Tree, ends: tuple[Ints, Ints]) -> Rows:
        states = self._work.states
        if tree.is_name(*self._variables):
            return states.rows[ends[self._variables[tree.word]]]
        if tree.is_one_pattern:
            return to_rows([self._work.sets.template(tree)], states.rows.shape[1])
        if tree.word not in states.named:
            raise unknown(
                tree,
                "a state or a variable of this rule",
                [*self._variables, *states.named],
                "write distance(s, t)",
            )
        return states.rows[[states.named[tree.word]]]


def _as_set(tree: Tree, term: Tree) -> Tree:
    if tree.kind == "hull" or (term.kind == "comparison" and tree.parts):
        raise tree.error(
            f"{tree.brief} is not a set of states", "write t in transitive, or t == 111"
        )
    return tree


def _distance(first: np.typing.NDArray[np.bool_], second: np.typing.NDArray[np.bool_]) -> Ints:
    """Over the last axis. A grid of pairs is one matrix product."""
    if first.ndim == second.ndim == 3 and first.shape[:2] != second.shape[:2]:
        rows, columns = (
            (first, second) if first.shape[1] == second.shape[0] == 1 else (second, first)
        )
        signs = [np.where(side, 1, -1).astype(np.float32) for side in (rows[:, 0], columns[0])]
        return np.asarray((first.shape[2] - signs[0] @ signs[1].T) / 2, np.int32)
    return np.asarray((first != second).sum(axis=-1), np.int32)
