"""A formula as a Boolean circuit in arrays, so that it can be evaluated at many points at once."""

from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np

from marterdsl.model.evaluate import evaluate
from marterdsl.model.graph import Graph, GraphBuilder, Op
from marterdsl.model.linear import Linear
from marterdsl.regions.geometry.formula import Formula, Gate, HalfSpace, Nonlinear
from marterdsl.regions.geometry.translate import difference
from marterdsl.support.arrays import Bools, Floats, Ints

MOST_VIOLATION = 10.0
"""The cap on a nonlinear inequality's violation, and its violation where it is undefined."""


class Gates(NamedTuple):
    first: Ints
    """[gate + 1]: where its parts begin."""
    parts: Ints
    every: Bools
    """[gate]: whether it needs all of its parts, or else any."""


class Circuit:
    """Nodes are numbered: linear inequalities, nonlinear ones, then gates with the root last."""

    def __init__(self, graph: Graph, variables: Sequence[int], clauses: Sequence[Formula]) -> None:
        self.graph = graph
        self.position = {variable: index for index, variable in enumerate(variables)}
        nodes: dict[Formula, None] = {}
        _children_first(Gate(True, tuple(clauses)), nodes)
        self.rows = [node for node in nodes if isinstance(node, HalfSpace)]
        self.nonlinear = [node for node in nodes if isinstance(node, Nonlinear)]
        gates = [node for node in nodes if isinstance(node, Gate)]
        number = {node: n for n, node in enumerate([*self.rows, *self.nonlinear, *gates])}
        self.matrix, self.offsets = dense([row.form for row in self.rows], self.position)
        self.gates = Gates(
            np.cumsum([0, *(len(gate.parts) for gate in gates)], dtype=np.int64),
            np.array([number[part] for gate in gates for part in gate.parts], np.int64),
            np.array([gate.every for gate in gates]),
        )
        self.atoms: list[HalfSpace | Nonlinear] = [*self.rows, *self.nonlinear]
        self.strict = np.array([atom.strict for atom in self.atoms], np.bool_)
        self._if_undefined = np.array(
            [MOST_VIOLATION if c.if_undefined else -MOST_VIOLATION for c in self.nonlinear]
        )
        self._sparse = sparse(self.matrix)
        self._sides = _Sides(graph, self.nonlinear, self.position)

    @property
    def root(self) -> int:
        return len(self.atoms) + len(self.gates.every) - 1

    def is_or(self, node: int) -> bool:
        """Whether the node is an OR gate."""
        return node >= len(self.atoms) and not self.gates.every[node - len(self.atoms)]

    def parts(self, node: int) -> list[int]:
        """The nodes that a gate combines."""
        first, parts, _ = self.gates
        gate = node - len(self.atoms)
        return list(parts[first[gate] : first[gate + 1]].tolist())

    def nonlinear_slack(self, points: Floats) -> Floats:
        """[nonlinear inequality, point]: left side less right, at `points[variable, point]`."""
        slack = difference(*self._sides.at(points))
        return np.where(np.isnan(slack), self._if_undefined[:, None], slack)

    def violation(self, points: Floats) -> Floats:
        """[point]: a penalty that is 0 inside the region and grows with the distance from it."""
        from marterdsl.kernels.polytope.region_sampling import violations

        slack = self.nonlinear_slack(points)
        just_fails = self.strict[len(self.rows) :, None] & (slack == 0)
        nonlinear = np.where(just_fails, MOST_VIOLATION, np.clip(-slack, 0, MOST_VIOLATION))
        found = np.empty(points.shape[1])
        work = np.empty((len(self.rows) + len(nonlinear) + len(self.gates.every), 256))
        points = np.ascontiguousarray(points)
        violations(*self._sparse, self.offsets, nonlinear, *self.gates, points, work, found)
        return found


class _Sides:
    """Both sides of every nonlinear inequality, as one graph in which they share subexpressions.

    A `for` rule gives many inequalities of one shape. They are the rows of that shape's arrays.
    """

    def __init__(self, graph: Graph, atoms: Sequence[Nonlinear], position: dict[int, int]) -> None:
        shapes: dict[tuple[int, int], list[int]] = {}
        for index, atom in enumerate(atoms):
            shapes.setdefault((atom.left, atom.right), []).append(index)
        builder, self._roots = GraphBuilder(), []
        leaves: dict[tuple[Linear, ...], int] = {}
        for shape, members in shapes.items():
            inputs, new = [dict(atoms[member].inputs) for member in members], dict[int, int]()
            for at in graph.needed_by(shape):
                op, arguments, payload = graph.nodes[at]
                if at in inputs[0]:
                    forms = tuple(one[at] for one in inputs)
                    op, payload = Op.PARAMETER, leaves.setdefault(forms, len(leaves))
                new[at] = builder.add(op, *(new[a] for a in arguments), payload=payload)
            self._roots += [new[side] for side in shape]
        self._graph, self._count = builder.freeze(), len(atoms)
        self._members = [np.array(members) for members in shapes.values()]
        self._matrix, self._offsets = dense([form for forms in leaves for form in forms], position)
        self._rows = list(starmap(slice, pairwise(accumulate(map(len, leaves), initial=0))))

    def at(self, points: Floats) -> Floats:
        """[side, inequality, point]."""
        leaves = self._matrix @ points + self._offsets[:, None]
        values = evaluate(self._graph, self._roots, lambda leaf: leaves[self._rows[leaf.payload]])
        sides = np.empty((2, self._count, points.shape[1]))
        for number, value in enumerate(values):
            sides[number % 2, self._members[number // 2]] = value
        return sides


def dense(forms: Sequence[Linear], position: dict[int, int]) -> tuple[Floats, Floats]:
    matrix = np.zeros((len(forms), len(position)))
    for row, form in zip(matrix, forms, strict=True):
        for variable, coefficient in form.coefficients.items():
            row[position[variable]] = coefficient
    return matrix, np.array([form.offset for form in forms], np.float64)


def sparse(matrix: Floats) -> tuple[Ints, Ints, Floats]:
    """Compressed sparse rows: where each row's entries begin, their columns and their values."""
    rows, columns = np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return starts, np.ascontiguousarray(columns), matrix[rows, columns]


def _children_first(formula: Formula, nodes: dict[Formula, None]) -> None:
    if isinstance(formula, Gate):
        for part in formula.parts:
            _children_first(part, nodes)
    nodes[formula] = None
