"""Constrained fits within a region, for the profile likelihood of one of its variables."""

import math
from dataclasses import dataclass

import numpy as np

from marterdsl.regions.mle.solver import Solution, Solver
from marterdsl.regions.mle.tangent import response_variance
from marterdsl.stats.profile import LimitSearch, Point, Tolerances
from marterdsl.support.arrays import Floats, Ints

TOLERANCES = Tolerances(
    deviance=2e-3, relative=0.0, absolute=1e-4, most_fits=100, most_ridges=20, horizon=1e4
)
"""These are tighter than for models with states, because the fits are exact."""
FAR_OUT = 2.25
"""Past this multiple of the critical deviance, branch and bound may give up a fit."""


def profile_limit(
    solver: Solver, counts: Ints, best: Solution, index: int, sign: int, critical: float
) -> float:
    """The limit on one side. It is infinite if neither the model nor the data bound it."""
    trials, variance = counts[index].sum(), response_variance(counts)[index]
    step = math.sqrt(critical * variance / trials) if trials else 0.1
    centre, bound = float(best.point[index]), float(solver.limits[index, int(sign > 0)])
    room = sign * (bound - centre)
    search = _Search(critical, step, room, TOLERANCES, solver, counts, best, index, sign)
    distance = search.distance(Point(0.0, 0.0, best), best)
    return bound if distance >= room else centre + sign * distance


@dataclass(frozen=True)
class _Search(LimitSearch[Solution]):
    """Each point is the best fit with the variable at least that far out.

    The deviance then only rises, even where the region has gaps, so the crossing is the outermost.
    """

    solver: Solver
    counts: Ints
    best: Solution
    index: int
    sign: int

    def fit_at(self, aim: float, start: Solution, slope: float, misses: int) -> Point[Solution]:
        return self._beyond(aim, start.point)

    def refit_at(self, distance: float) -> Point[Solution]:
        return self._beyond(distance, None)

    def _beyond(self, distance: float, near: Floats | None) -> Point[Solution]:
        limits, best = self.solver.limits.copy(), self.best
        value = best.point[self.index] + self.sign * distance
        limits[self.index, int(self.sign < 0)] = np.clip(value, *limits[self.index])
        floor = best.loglik - FAR_OUT * self.critical / 2
        fit = self.solver.solve(self.counts, limits, floor, near)
        deviance = max(2 * (best.loglik - fit.loglik), 0.0) if fit else math.inf
        return Point(distance, deviance, fit or best)
