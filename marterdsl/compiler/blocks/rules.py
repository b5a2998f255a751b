"""Applying an edge's condition and value to all pairs of states at once.

Only a few terms of a rule depend on the pair: distances and tests of membership. These are worked
out as arrays, and the expression is then compiled once for each combination of their values.
"""

from collections.abc import Mapping

import numpy as np

from marterdsl.compiler.blocks.scope import Scope
from marterdsl.compiler.blocks.weights import FREE
from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.translate import terms
from marterdsl.compiler.problems import follow_on
from marterdsl.language.syntax import ast
from marterdsl.model import limits
from marterdsl.model.patterns import ONE, Rows, to_rows
from marterdsl.support.arrays import Bools, Ints

_PAIRS_AT_ONCE = 1 << 20


def verify_edges(count: int, place: ast.Node) -> None:
    if count > limits.EDGES:
        message = f"this makes more than {limits.EDGES:,} edges"
        raise place.error(message, "link only neighbours: s -> t where distance(s, t) == 1: p")


class PairRule:
    """`variables` gives each variable's end: 0 for the source, 1 for the target."""

    def __init__(self, context: Context, entry: ast.Edge, variables: Mapping[str, int]) -> None:
        self._context, self._entry, self._variables = context, entry, variables
        self._states, self._condition = context.states, entry.condition
        self._lowered: dict[tuple[ast.Expression, tuple[int, ...]], int] = {}
        self.faulty = False

    def apply(self, sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
        """The edges that meet the condition, as source * states + target, and the node of each."""
        cells, nodes, count = [], [], 0
        step = max(_PAIRS_AT_ONCE // max(len(targets), 1), 1)
        for block in (sources[at : at + step] for at in range(0, max(len(sources), 1), step)):
            ends = block[:, None], targets[None, :]
            chosen = ends[0] != ends[1]
            if self._condition:
                chosen &= self._over(self._condition, ends) == self._context.algebra.one
            rows, columns = np.nonzero(chosen)
            count += len(rows)
            verify_edges(count, self._entry)
            self._context.problems.spend(100 + chosen.size // 100 + len(rows), self._entry)
            pairs = block[rows], targets[columns]
            cells.append(pairs[0] * len(self._states) + pairs[1])
            nodes.append(np.full(len(rows), self._over(self._entry.value, pairs)))
        return np.concatenate(cells), np.concatenate(nodes)

    def _over(self, tree: ast.Expression, ends: tuple[Ints, Ints]) -> Ints:
        """An expression's node for each pair. The arrays of sources and targets broadcast."""
        paired = [term for term in terms(tree, self._variables) if _is_about_states(term)]
        if not paired:
            return np.array(self._lower(tree, paired, ()))
        shape = np.broadcast_shapes(ends[0].shape, ends[1].shape)
        values = [self._term(term, ends) for term in paired]
        if 0 in shape:
            return np.array(self._lower(tree, paired, None))
        kinds, table = np.zeros(shape, np.int32), [tuple[int, ...]()]
        for value in values:
            self._context.problems.spend(len(table) + kinds.size // 100, tree)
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
            self._lower(tree, paired, row) if used else 0
            for row, used in zip(table, real, strict=True)
        ]
        return np.asarray(np.array(nodes, np.int32)[kinds])

    def _lower(
        self, tree: ast.Expression, paired: list[ast.Expression], values: tuple[int, ...] | None
    ) -> int:
        """`values` are those of the terms that depend on the pair. With none, this only checks."""
        if ast.is_name(tree, "free") and tree is not self._condition:
            return FREE
        scope, algebra = Scope(self._context), self._context.algebra
        if values is None:
            scope.known.update(dict.fromkeys(paired, algebra.faulty))
            return scope.lower(tree)
        if (tree, values) not in self._lowered:
            scope.known.update(zip(paired, map(algebra.constant, values), strict=True))
            node = scope.truth(tree) if tree is self._condition else scope.lower(tree)
            self.faulty |= node == algebra.faulty
            if tree is self._condition and node not in (algebra.zero, algebra.one, algebra.faulty):
                hint = "ask only of the states: distance(s, t) == 1, t in intransitive"
                raise tree.error("a rule's condition cannot depend on parameters or data", hint)
            self._lowered[tree, values] = node
        return self._lowered[tree, values]

    def _term(self, term: ast.Expression, ends: tuple[Ints, Ints]) -> Ints:
        match term:
            case ast.Call(arguments=[first, second]):
                return _distance(self._rows(first, ends) == ONE, self._rows(second, ends) == ONE)
            case ast.Call():
                raise term.error("distance takes two states", "write distance(s, t)")
            case ast.Membership():
                inside = self._inside(ast.ungrouped(term.subject), term.collection, ends)
                return np.asarray(inside != isinstance(term, ast.NonMembership), np.int32)
            case ast.Comparison(operators=["=" | "==" | "!=" as operator]):
                left, right = map(ast.ungrouped, term.parts)
                sides = (left, right) if ast.is_name(left, *self._variables) else (right, left)
                return np.asarray(self._inside(*sides, ends) != (operator == "!="), np.int32)
        raise term.error("states have no order", "write t == 111, t != 111 or t in a set")

    def _end(self, tree: ast.Node, ends: tuple[Ints, Ints]) -> Ints | None:
        """The states that a variable stands for; None if the tree is no variable."""
        if isinstance(tree, ast.Name) and tree.word in self._variables:
            return ends[self._variables[tree.word]]
        return None

    def _inside(self, variable: ast.Node, wanted: ast.Node, ends: tuple[Ints, Ints]) -> Bools:
        state, other = self._end(variable, ends), self._end(wanted, ends)
        if state is None:
            raise follow_on()
        if other is not None:
            return np.asarray(state == other)
        if isinstance(wanted, ast.Hull) or not isinstance(wanted, ast.PatternSet):
            hint = "write t in transitive, or t == 111"
            raise wanted.error(f"{wanted.brief} is not a set of states", hint)
        return np.isin(state, self._states.matching(wanted))

    def _rows(self, tree: ast.Expression, ends: tuple[Ints, Ints]) -> Rows:
        states = self._states
        if (end := self._end(tree, ends)) is not None:
            return states.rows[end]
        if isinstance(tree, ast.Number) and ast.is_one_pattern(tree):
            return to_rows([states.sets.template(tree)], states.sets.width)
        if isinstance(tree, ast.Word) and tree.word in states.named:
            return states.rows[[states.named[tree.word]]]
        raise follow_on()


def _is_about_states(term: ast.Expression) -> bool:
    is_distance = isinstance(term, ast.Call) and term.function.word == "distance"
    return is_distance or isinstance(term, ast.Membership | ast.Comparison)


def _distance(first: Bools, second: Bools) -> Ints:
    """The Hamming distance over the last axis. A grid of pairs is one matrix product."""
    if first.ndim == second.ndim == 3 and first.shape[:2] != second.shape[:2]:
        rows, columns = (
            (first, second) if first.shape[1] == second.shape[0] == 1 else (second, first)
        )
        signs = [np.where(side, 1, -1).astype(np.float32) for side in (rows[:, 0], columns[0])]
        return np.asarray((first.shape[2] - signs[0] @ signs[1].T) / 2, np.int32)
    return np.asarray((first != second).sum(axis=-1), np.int32)
