"""A formula as a Boolean circuit in arrays, so that it can be evaluated at many points at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marterdsl.model.graph import Graph
from marterdsl.model.linear import Linear
from marterdsl.regions.geometry.formula import Formula, Gate, HalfSpace, Nonlinear
from marterdsl.regions.geometry.translate import slack_of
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
        # A `for` rule gives many inequalities of one shape, which are evaluated together.
        shapes: dict[tuple[int, int], list[int]] = {}
        for index, atom in enumerate(self.nonlinear):
            shapes.setdefault((atom.left, atom.right), []).append(index)
        self._shapes = [(shape, found, self._leaves(found)) for shape, found in shapes.items()]

    def _leaves(self, members: list[int]) -> dict[int, tuple[Floats, Floats]]:
        inputs = [dict(self.nonlinear[member].inputs) for member in members]
        return {leaf: dense([forms[leaf] for forms in inputs], self.position) for leaf in inputs[0]}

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
        """[nonlinear inequality, point]: its left side less its right, at `points[variable,
        point]`.
        """
        slack = np.empty((len(self.nonlinear), points.shape[1]))
        for shape, members, leaves in self._shapes:
            values = {leaf: m @ points + offsets[:, None] for leaf, (m, offsets) in leaves.items()}
            slack[members] = slack_of(self.graph, *shape, values)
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
