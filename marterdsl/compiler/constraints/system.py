"""A group of constraints as a numerical function of their unknowns."""

from collections.abc import Iterable, Sequence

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
        algebra, self._context = context.algebra, context
        self._steps_before = context.problems.steps
        self._roots = [constraint.node for constraint in constraints]
        below = algebra.nodes_below(self._roots)
        self._column = {node: at for at, node in enumerate(n for n in below if n.op in LEAVES)}
        self.lower, self.upper, self._given = (
            np.array([self._box(leaf) for leaf in self._column], float).reshape(-1, 3).T
        )
        self.equality = np.array([constraint.equality for constraint in constraints], bool)
        levelled = np.array([self._has_levels(constraint) for constraint in constraints], bool)
        self.has_levels = bool(levelled.any())
        self.counted = self.equality & ~levelled
        """The equalities that hold whatever the data's levels."""
        self._forms = [algebra.linear(root) for root in self._roots]
        self.curved = [at for at, form in enumerate(self._forms) if form is None]
        self._implied = [
            at
            for at, constraint in enumerate(constraints)
            if constraint.subject and not constraint.equality
        ]
        curved = algebra.nodes_below(self._roots[at] for at in self.curved)
        self._bending = [self._column[node] for node in curved if node.op in LEAVES]
        self._operations = sum(1 + len(node.arguments) for node in curved)
        self._solves = solving_steps(curved)
        rows, columns = len(constraints), len(self._column)
        self._algebra_steps = (
            100 + rows * columns * min(rows, columns) // 5_000 + rows * columns // 200
        )
        self.cost = self._steps(2 * len(self._bending)) + self._algebra_steps
        """The steps that one Jacobian takes."""
        self._matrix: Floats | None = None
        self.margin: Floats = np.zeros(rows)
        """How much room each constraint must leave."""

    @property
    def spent(self) -> int:
        return self._context.problems.steps - self._steps_before

    def _steps(self, points: int) -> int:
        return self._operations * (1 + points // 1000) + self._solves * points

    def _has_levels(self, constraint: PendingConstraint) -> bool:
        references = self._context.algebra.references_below([constraint.node])
        return any(reference.level is not None for reference in references)

    def _box(self, leaf: Node) -> tuple[float, float, float | None]:
        if leaf.op is not Op.PARAMETER:
            return (-np.inf, np.inf, None) if leaf.op is Op.COVARIATE else (0.0, 1.0, None)
        parameter = self._context.parameters[leaf.payload.parameter]
        return parameter.lower, parameter.upper, parameter.value

    def _linear(self) -> Floats:
        """[constraint, unknown and then the offset]; zero where a constraint is not linear."""
        if self._matrix is None:
            self._matrix = np.zeros((len(self._roots), len(self._column) + 1))
            for row, form in zip(self._matrix, self._forms, strict=True):
                if form is not None:
                    row[
                        [
                            self._column[self._context.algebra.nodes[leaf]]
                            for leaf in form.coefficients
                        ]
                    ] = list(form.coefficients.values())
                    row[-1] = form.offset
        return self._matrix

    def _curves(self, points: Floats) -> Floats:
        self._context.problems.spend(self._steps(len(points)))
        roots = [self._roots[at] for at in self.curved]
        values = evaluate(
            self._context.algebra.view(), roots, lambda leaf: points[:, self._column[leaf]]
        )
        return np.array([np.broadcast_to(value, len(points)) for value in values]).T

    def values(self, points: Floats) -> Floats:
        """[point, constraint]"""
        values: Floats = points @ self._linear()[:, :-1].T + self._linear()[:, -1]
        if self.curved:
            values[:, self.curved] = self._curves(points)
        return values

    def misses(self, points: Floats) -> Floats:
        """As `values`, but zero for an inequality that holds and infinite where undefined."""
        values = self.values(points) - self.margin
        return np.where(
            np.isnan(values), np.inf, np.where(self.equality, values, np.minimum(values, 0))
        )

    def jacobian(self, point: Floats) -> Floats:
        """[constraint, unknown]; zero for an unknown that is pinned."""
        self._context.problems.spend(self._algebra_steps)
        slopes = self._linear()[:, :-1].copy()
        if self._bending:
            directions = np.zeros((len(self._bending), len(point)))
            directions[np.arange(len(self._bending)), self._bending] = 1
            rise, run = self._differences(point, directions)
            slopes[np.ix_(self.curved, self._bending)] = rise.T / np.maximum(
                run.sum(axis=1), 1e-300
            )
        slopes[~np.isfinite(slopes) | (self.lower == self.upper)] = 0
        return np.asarray(slopes)

    def _differences(self, point: Floats, directions: Floats) -> tuple[Floats, Floats]:
        step = _STEP * directions * np.maximum(np.abs(point), 0.01)
        ahead, behind = (np.clip(point + sign * step, self.lower, self.upper) for sign in (1, -1))
        return self._curves(ahead) - self._curves(behind), ahead - behind

    def sketch(self, rng: np.random.Generator) -> Floats:
        """Slopes along just enough random directions to show the rank, at a random point."""
        self._context.problems.spend(self._algebra_steps)
        point = self.draw(rng)
        count = min(len(self._roots), len(point)) + 1
        directions: Floats = rng.normal(size=(count, len(point))) * (self.lower < self.upper)
        if not self.curved:
            return self._linear()[:, :-1] @ directions.T
        rise, run = self._differences(point, directions)
        slopes = self._linear()[:, :-1] @ run.T
        slopes[self.curved] = rise.T
        return np.asarray(np.nan_to_num(slopes, posinf=0, neginf=0) / _STEP)

    def draw(self, rng: np.random.Generator) -> Floats:
        """A random point inside the bounds, with its probabilities shrunk until they fit in 1."""
        floor = np.where(np.isfinite(self.lower), self.lower, np.minimum(self.upper, 1) - 2)
        width = np.where(np.isfinite(self.upper), self.upper - floor, 2)
        above = width * rng.uniform(0.1, 0.9, len(floor))
        for row in self._linear()[self._implied]:
            room, used = row[:-1] @ floor + row[-1], -row[:-1] @ above
            if 0 < room < 1.1 * used:
                above[row[:-1] < 0] *= rng.uniform(0.7, 0.9) * room / used
        return np.asarray(floor + above)

    def given(self, rng: np.random.Generator) -> Floats:
        """The parameters' own values, where they have them."""
        return np.where(
            np.isnan(self._given), self.draw(rng), np.clip(self._given, self.lower, self.upper)
        )
