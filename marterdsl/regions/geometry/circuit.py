"""Clauses as arrays, to be judged at many points at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marterdsl.model.graph import Graph
from marterdsl.model.linear import Linear
from marterdsl.regions.geometry.formula import Curve, Formula, Gate, Row
from marterdsl.regions.geometry.translate import excess_of
from marterdsl.support.arrays import Bools, Floats, Ints

FAR = 10.0
"""The shortfall of a curve where it is undefined, and the most that one can count for."""


class Gates(NamedTuple):
    first: Ints
    """[gate + 1]: where its parts begin."""
    parts: Ints
    every: Bools
    """[gate]: whether it needs all of its parts, or else any."""


class Circuit:
    """Nodes are the rows, then the curves, then the gates; the last gate requires every clause."""

    def __init__(self, graph: Graph, variables: Sequence[int], clauses: Sequence[Formula]) -> None:
        self.graph = graph
        self.position = {variable: index for index, variable in enumerate(variables)}
        nodes: dict[Formula, None] = {}
        _children_first(Gate(True, tuple(clauses)), nodes)
        self.rows = [node for node in nodes if isinstance(node, Row)]
        self.curves = [node for node in nodes if isinstance(node, Curve)]
        gates = [node for node in nodes if isinstance(node, Gate)]
        number = {node: n for n, node in enumerate([*self.rows, *self.curves, *gates])}
        self.matrix, self.offsets = dense([row.form for row in self.rows], self.position)
        self.gates = Gates(
            np.cumsum([0, *(len(gate.parts) for gate in gates)], dtype=np.int64),
            np.array([number[part] for gate in gates for part in gate.parts], np.int64),
            np.array([gate.every for gate in gates]),
        )
        self.atoms: list[Row | Curve] = [*self.rows, *self.curves]
        self.strict = np.array([atom.strict for atom in self.atoms], np.bool_)
        self._if_undefined = np.array([FAR if c.if_undefined else -FAR for c in self.curves])
        self._sparse = sparse(self.matrix)
        # A `for` rule gives many curves of one shape, which are evaluated together.
        shapes: dict[tuple[int, int], list[int]] = {}
        for index, curve in enumerate(self.curves):
            shapes.setdefault((curve.left, curve.right), []).append(index)
        self._shapes = [(shape, found, self._leaves(found)) for shape, found in shapes.items()]

    def _leaves(self, members: list[int]) -> dict[int, tuple[Floats, Floats]]:
        inputs = [dict(self.curves[member].inputs) for member in members]
        return {leaf: dense([forms[leaf] for forms in inputs], self.position) for leaf in inputs[0]}

    @property
    def root(self) -> int:
        return len(self.atoms) + len(self.gates.every) - 1

    def is_choice(self, node: int) -> bool:
        """Whether the node is an OR."""
        return node >= len(self.atoms) and not self.gates.every[node - len(self.atoms)]

    def parts(self, node: int) -> list[int]:
        """Of a node that is a gate."""
        first, parts, _ = self.gates
        gate = node - len(self.atoms)
        return list(parts[first[gate] : first[gate + 1]].tolist())

    def curve_excess(self, points: Floats) -> Floats:
        """[curve, point]: what each holds by, at `points[variable, point]`."""
        excess = np.empty((len(self.curves), points.shape[1]))
        for shape, members, leaves in self._shapes:
            values = {leaf: m @ points + offsets[:, None] for leaf, (m, offsets) in leaves.items()}
            excess[members] = excess_of(self.graph, *shape, values)
        return np.where(np.isnan(excess), self._if_undefined[:, None], excess)

    def shortfall(self, points: Floats) -> Floats:
        """How far each point is from the clauses; 0 where they hold."""
        from marterdsl.kernels.polytope.region_sampling import shortfalls

        excess = self.curve_excess(points)
        just_fails = self.strict[len(self.rows) :, None] & (excess == 0)
        curves = np.where(just_fails, FAR, np.clip(-excess, 0, FAR))
        found = np.empty(points.shape[1])
        work = np.empty((len(self.rows) + len(curves) + len(self.gates.every), 256))
        points = np.ascontiguousarray(points)
        shortfalls(*self._sparse, self.offsets, curves, *self.gates, points, work, found)
        return found


def dense(forms: Sequence[Linear], position: dict[int, int]) -> tuple[Floats, Floats]:
    matrix = np.zeros((len(forms), len(position)))
    for row, form in zip(matrix, forms, strict=True):
        for variable, coefficient in form.coefficients.items():
            row[position[variable]] = coefficient
    return matrix, np.array([form.offset for form in forms], np.float64)


def sparse(matrix: Floats) -> tuple[Ints, Ints, Floats]:
    """Where each row's entries begin, their columns and their values."""
    rows, columns = np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return starts, np.ascontiguousarray(columns), matrix[rows, columns]


def _children_first(formula: Formula, nodes: dict[Formula, None]) -> None:
    if isinstance(formula, Gate):
        for part in formula.parts:
            _children_first(part, nodes)
    nodes[formula] = None
