"""Maximising the binomial likelihood subject to a formula."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from marterdsl.regions.geometry.circuit import Circuit
from marterdsl.regions.geometry.feasible_region import FEWER_STIMULI, FeasibleRegion
from marterdsl.regions.geometry.formula import Formula, conjuncts, variables_of
from marterdsl.regions.geometry.variables import Counts
from marterdsl.support.arrays import Floats, Ints

MOST_BRANCHES = 2_000_000
EDGE = 1e-4
"""Divided by the number of responses, this is the first lower bound on an observed response's
probability. The bound falls to LEAST_CHANCE if the optimum reaches it.
"""
LEAST_CHANCE = 1e-10


@dataclass(frozen=True)
class Solution:
    loglik: float
    """The log-likelihood of the responses to the solver's variables only."""
    point: Floats
    converged: bool


class Solver:
    """Its variables are those that the formula mentions, and those listed in `also`."""

    def __init__(
        self, feasible: FeasibleRegion, formula: Formula, also: frozenset[int] = frozenset()
    ) -> None:
        self.feasible, chances = feasible, feasible.layout.n_probabilities
        self.variables = sorted(variables_of(formula) | also)
        self.circuit = Circuit(feasible.model.graph, self.variables, conjuncts(formula))
        parameters = feasible.model.parameters
        ranges = [(0.0, 1.0)] * chances + [(p.lower, p.upper) for p in parameters]
        self.limits = np.array([ranges[v] for v in self.variables]).reshape(-1, 2)
        values = [0.5] * chances + [math.nan if p.value is None else p.value for p in parameters]
        middles = np.clip(self.limits, -1, 1).mean(axis=1)
        given = np.array([values[v] for v in self.variables])
        self.start = np.where(np.isnan(given), middles, given)

    def solve(
        self,
        counts: Ints | Floats,
        limits: Floats | None = None,
        floor: float = -math.inf,
        near: Floats | None = None,
    ) -> Solution | None:
        """Fit `counts[variable, response]` within the limits. None if no point beats the floor.

        If a point `near` the optimum is given, nonlinear rules start there instead of at random.
        """
        limits = self.limits if limits is None else limits
        seen, trials = counts > 0, counts.sum(axis=1)
        start = np.where(trials > 0, counts[:, 0] / np.maximum(trials, 1), self.start)
        found = None
        for edge in (max(EDGE / max(trials.sum(), 1), LEAST_CHANCE), LEAST_CHANCE):
            lower = np.maximum(limits[:, 0], np.where(seen[:, 0], edge, -np.inf))
            upper = np.minimum(limits[:, 1], np.where(seen[:, 1], 1 - edge, np.inf))
            found = self._solve(counts.astype(np.float64), lower, upper, start, floor, near)
            if found is None and floor > -math.inf:
                break
            if found and not (seen & (abs(found.point[:, None] - [0, 1]) < 2 * edge)).any():
                break
        return found

    def by_variable(self, counts: Counts) -> Counts:
        """From `[choice, response]` to `[variable, response]`, for the solver's variables."""
        return self.feasible.layout.by_variable(counts)[self.variables]

    def probabilities(self, point: Floats) -> Floats:
        """[choice]: the chance of response 1 at a point, with the pinned ones put in."""
        known, values = self.feasible.known, np.zeros(len(self.feasible.layout.names))
        values[self.variables] = point
        values[list(known)] = [float(form.offset) for form in known.values()]
        return self.feasible.layout.by_choice(values)

    def _solve(
        self,
        counts: Floats,
        lower: Floats,
        upper: Floats,
        start: Floats,
        floor: float,
        near: Floats | None,
    ) -> Solution | None:
        if (lower > upper).any():
            return None
        if self.circuit.nonlinear:
            from marterdsl.regions.mle.nonlinear import nonlinear_optimum

            found = nonlinear_optimum(self.circuit, counts, lower, upper, start, floor, near)
            return None if found is None else Solution(*found)
        from marterdsl.kernels.polytope.region_optimum import search

        rows, box = _arrays(self)
        box, point = box.copy(), np.empty(len(start))
        box[:, -1] = np.concatenate([-lower, upper])
        arguments = (rows, box, *self.circuit.gates, counts, start, floor, MOST_BRANCHES, point)
        loglik, ended = search(*arguments)
        if not ended:
            reason = f"splits into more than {MOST_BRANCHES:,} cases to search"
            raise self.feasible.refusal(reason, FEWER_STIMULI)
        return Solution(loglik, np.clip(point, lower, upper), True) if loglik > floor else None


@lru_cache(maxsize=32)
def _arrays(solver: Solver) -> tuple[Floats, Floats]:
    """The linear inequalities and the bounds, as matrices with the offsets in the last column."""
    from marterdsl.kernels.polytope.region_optimum import MARGIN

    circuit, size = solver.circuit, len(solver.variables)
    rows = np.column_stack([circuit.matrix, circuit.offsets - MARGIN * circuit.strict])
    return np.ascontiguousarray(rows), np.vstack([np.eye(size, size + 1), -np.eye(size, size + 1)])


@lru_cache(maxsize=32)
def solver_of(feasible: FeasibleRegion) -> Solver:
    layout = feasible.layout
    wanted = {*layout.variable_of, *range(layout.n_probabilities, len(layout.names))}
    return Solver(feasible, feasible.formula, frozenset(wanted - feasible.known.keys()))
