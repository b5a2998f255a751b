"""The order-constrained maximum likelihood of a binary model."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from marterdsl.model.model import Model
from marterdsl.regions.geometry.feasible_region import FeasibleRegion, feasible_region
from marterdsl.regions.geometry.variables import choice_labels
from marterdsl.regions.mle.binomial import expected_counts, log_likelihood
from marterdsl.regions.mle.solver import Solution, solver_of
from marterdsl.regions.mle.tangent import tangent_space
from marterdsl.stats.divergence import g_and_pearson
from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.diagnostics import DataError


@dataclass(frozen=True)
class BinaryOptimum:
    feasible: FeasibleRegion
    counts: Ints
    """[choice, response]"""
    solution: Solution
    probabilities: Floats
    """[choice]: the chance of response 1."""
    loglik: float

    @property
    def converged(self) -> bool:
        return self.solution.converged

    @property
    def statistics(self) -> tuple[float, float]:
        """G and Pearson's chi-square, against the observed proportions."""
        expected = expected_counts(self.counts, self.probabilities)
        g, pearson = g_and_pearson(self.counts.ravel(), expected.ravel())
        return float(g), float(pearson)

    @property
    def deviance(self) -> float:
        return self.statistics[0]

    @property
    def parameters(self) -> dict[str, float]:
        """The value of each parameter that is not pinned."""
        layout, variables = self.feasible.layout, solver_of(self.feasible).variables
        values = zip(variables, self.solution.point.tolist(), strict=True)
        return {layout.names[v]: value for v, value in values if v >= layout.n_probabilities}

    @cached_property
    def n_free(self) -> int:
        """The dimension of the region's projection on the choices that have responses.

        Nonlinear equations can lose rank at the estimate, as when a utility is infinite or a slope
        is zero. So it is taken at a random point of the region, as for models with states.
        """
        solver = solver_of(self.feasible)
        counts, point = solver.by_variable(self.counts), self.solution.point
        if solver.circuit.nonlinear:
            lower, upper = np.clip(solver.start + np.array([[-1], [1]]), *solver.limits.T)
            near = lower + (upper - lower) * np.random.default_rng(0).uniform(0.2, 0.8, len(point))
            point = (solver.solve(0 * counts, near=near) or self.solution).point
        return tangent_space(solver, counts, point).dimension


def maximize(model: Model, counts: Ints, near: Floats | None = None) -> BinaryOptimum:
    """Fit `counts[choice, response]`. Under linear rules the maximum found is the global one."""
    feasible = feasible_region(model, "estimate")
    solver = solver_of(feasible)
    solution = solver.solve(solver.by_variable(counts), near=near)
    if solution is None:
        raise feasible.refusal("has no probabilities under which these responses could occur")
    probabilities = solver.probabilities(solution.point)
    loglik = log_likelihood(counts, probabilities)
    if not math.isfinite(loglik):
        choice = np.flatnonzero(counts * (probabilities[:, None] == [0, 1]))[0] // 2
        pin = f"{choice_labels(feasible.model)[choice]} at {probabilities[choice]:g}"
        raise DataError(
            f"{feasible.model.name} pins {pin}, and some responses contradict that", feasible.place
        )
    return BinaryOptimum(feasible, counts, solution, probabilities, loglik)
