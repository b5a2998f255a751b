"""A system of constraints as a numerical function, with its Jacobian.

Linear constraints are rows of a matrix. Nonlinear ones are evaluated on the expression graph and
differentiated by central differences.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.pending import PendingConstraint
from marterdsl.model.evaluate import LEAVES, evaluate
from marterdsl.model.graph import Node, Op
from marterdsl.support.arrays import Floats

_STEP = 1e-6


def solving_steps(nodes: Iterable[Node]) -> int:
    """What the stationary distributions among the nodes cost at one point."""
    chains = (node for node in nodes if node.op is Op.STATIONARY)
    return sum(20 + len(n.arguments) // 4 + n.payload.n_states**3 // 50_000 for n in chains)


class System:
    """Points are arrays [point, unknown]. An indexed copy of a parameter is a separate unknown."""

    def __init__(self, context: Context, constraints: Sequence[PendingConstraint]) -> None:
        algebra = self._algebra = context.algebra
        self._problems, self._steps_before = context.problems, context.problems.steps
        self._roots = [constraint.node for constraint in constraints]
        below = algebra.nodes_below(self._roots)
        self._column = {node: at for at, node in enumerate(n for n in below if n.op in LEAVES)}
        boxes = np.array([_box(context, leaf) for leaf in self._column], float)
        self.lower, self.upper, self._given = boxes.reshape(-1, 3).T
        self.equality = np.array([constraint.equality for constraint in constraints], bool)
        references = map(algebra.references_below, ([root] for root in self._roots))
        levelled = np.array([any(r.level for r in found) for found in references], bool)
        self.has_levels = bool(levelled.any())
        self.counted = self.equality & ~levelled
        """The equalities that hold whatever the data's levels."""
        self._forms = [algebra.linear(root) for root in self._roots]
        self.nonlinear = [at for at, form in enumerate(self._forms) if form is None]
        self._implied = [at for at, c in enumerate(constraints) if c.subject and not c.equality]
        nonlinear = algebra.nodes_below(self._roots[at] for at in self.nonlinear)
        self._nonlinear_columns = [self._column[node] for node in nonlinear if node.op in LEAVES]
        self._operations = sum(1 + len(node.arguments) for node in nonlinear)
        self._solves = solving_steps(nonlinear)
        rows, columns = len(constraints), len(self._column)
        cells = rows * columns
        self._matrix_steps = 100 + cells * min(rows, columns) // 5_000 + cells // 200
        self.cost = self._steps(2 * len(self._nonlinear_columns)) + self._matrix_steps
        """The steps that one Jacobian takes."""
        self.margin: Floats = np.zeros(rows)
        """How much room each constraint must leave."""

    @property
    def spent(self) -> int:
        return self._problems.steps - self._steps_before

    def _steps(self, points: int) -> int:
        return self._operations * (1 + points // 1000) + self._solves * points

    @cached_property
    def _matrix(self) -> Floats:
        """[constraint, unknown and then the offset]; zero where a constraint is not linear."""
        matrix = np.zeros((len(self._roots), len(self._column) + 1))
        for row, form in zip(matrix, self._forms, strict=True):
            if form is not None:
                columns = [self._column[self._algebra.nodes[leaf]] for leaf in form.coefficients]
                row[[*columns, -1]] = [*form.coefficients.values(), form.offset]
        return matrix

    def _nonlinear_values(self, points: Floats) -> Floats:
        self._problems.spend(self._steps(len(points)))
        roots = [self._roots[at] for at in self.nonlinear]
        values = evaluate(self._algebra.view(), roots, lambda leaf: points[:, self._column[leaf]])
        return np.array([np.broadcast_to(value, len(points)) for value in values]).T

    def values(self, points: Floats) -> Floats:
        """[point, constraint]"""
        values: Floats = points @ self._matrix[:, :-1].T + self._matrix[:, -1]
        if self.nonlinear:
            values[:, self.nonlinear] = self._nonlinear_values(points)
        return values

    def residuals(self, points: Floats) -> Floats:
        """As `values`, but zero for an inequality that holds and infinite where undefined."""
        values = self.values(points) - self.margin
        residuals = np.where(self.equality, values, np.minimum(values, 0))
        return np.where(np.isnan(values), np.inf, residuals)

    def jacobian(self, point: Floats) -> Floats:
        """[constraint, unknown]; zero for an unknown that is pinned."""
        self._problems.spend(self._matrix_steps)
        slopes = self._matrix[:, :-1].copy()
        if columns := self._nonlinear_columns:
            directions = np.equal.outer(columns, np.arange(len(point))).astype(float)
            rise, run = self._differences(point, directions)
            slopes[np.ix_(self.nonlinear, columns)] = rise.T / run.sum(axis=1).clip(1e-300)
        slopes[~np.isfinite(slopes) | (self.lower == self.upper)] = 0
        return np.asarray(slopes)

    def _differences(self, point: Floats, directions: Floats) -> tuple[Floats, Floats]:
        step = _STEP * directions * np.maximum(np.abs(point), 0.01)
        ahead, behind = (np.clip(point + sign * step, self.lower, self.upper) for sign in (1, -1))
        return self._nonlinear_values(ahead) - self._nonlinear_values(behind), ahead - behind

    def sketch(self, rng: np.random.Generator) -> Floats:
        """The Jacobian at a random point times a Gaussian matrix: smaller, with the same rank."""
        self._problems.spend(self._matrix_steps)
        point = self.draw(rng)
        count = min(len(self._roots), len(point)) + 1
        directions: Floats = rng.normal(size=(count, len(point))) * (self.lower < self.upper)
        if not self.nonlinear:
            return self._matrix[:, :-1] @ directions.T
        rise, run = self._differences(point, directions)
        slopes = self._matrix[:, :-1] @ run.T
        slopes[self.nonlinear] = rise.T
        return np.asarray(np.nan_to_num(slopes, posinf=0, neginf=0) / _STEP)

    def draw(self, rng: np.random.Generator) -> Floats:
        """A random point inside the bounds, with probabilities scaled to sum to less than 1."""
        floor = np.where(np.isfinite(self.lower), self.lower, np.minimum(self.upper, 1) - 2)
        width = np.where(np.isfinite(self.upper), self.upper - floor, 2)
        above = width * rng.uniform(0.1, 0.9, len(floor))
        for row in self._matrix[self._implied]:
            room, used = row[:-1] @ floor + row[-1], -row[:-1] @ above
            if 0 < room < 1.1 * used:
                above[row[:-1] < 0] *= rng.uniform(0.7, 0.9) * room / used
        return np.asarray(floor + above)

    def given(self, rng: np.random.Generator) -> Floats:
        """The parameters' own values, where they have them."""
        inside = np.clip(self._given, self.lower, self.upper)
        return np.where(np.isnan(self._given), self.draw(rng), inside)


def _box(context: Context, leaf: Node) -> tuple[float, float, float | None]:
    """An unknown's bounds, and its value if it has one."""
    if leaf.op is not Op.PARAMETER:
        return (-np.inf, np.inf, None) if leaf.op is Op.COVARIATE else (0.0, 1.0, None)
    parameter = context.parameters[leaf.payload.parameter]
    return parameter.lower, parameter.upper, parameter.value
