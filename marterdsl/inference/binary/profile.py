"""Profile-likelihood limits within a region, from constrained fits and Brent's method."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from marterdsl.regions.mle.solver import Solution, Solver
from marterdsl.regions.mle.tangent import response_variance
from marterdsl.support.arrays import Floats, Ints

FAR_OUT = 2.25
"""Deviances are found exactly up to this multiple of the critical one."""
UNBOUNDED = 1e4
"""An interval that reaches this far from the estimate is taken to have no end."""


@dataclass(frozen=True)
class RegionProfile:
    """The profile likelihood of one variable, on one side of its estimate.

    Each point is the best fit with the variable at least that far out. The deviance then only
    rises, even where the region has gaps, so Brent's method finds the outermost crossing.
    """

    solver: Solver
    counts: Ints
    best: Solution
    index: int
    sign: int
    critical: float

    def limit(self) -> float | None:
        """None if the variable is unbounded and the data do not bound it either.

        Nonlinear rules are followed from a nearby point, which can miss a better ridge. So a limit
        stands only if a fit from many starts finds nothing acceptable beyond it.
        """
        bound, inside = float(self.solver.limits[self.index, int(self.sign > 0)]), self.best
        while (distance := self._crossing(inside, self._distance(bound))) < self._distance(bound):
            rival = self._fit(distance + 10 * self._tolerance, None)
            if rival is None or self._deviance(rival) >= self.critical:
                return float(self.best.point[self.index] + self.sign * distance)
            inside = rival
        return bound if math.isfinite(bound) else None

    def _crossing(self, inside: Solution, room: float) -> float:
        """The distance at which the ridge through `inside` reaches the critical deviance."""
        near = self._distance(inside.point[self.index])
        fits: dict[float, Solution | None] = {near: inside}

        def excess(distance: float) -> float:
            """On the scale of square roots, where the profile is nearly a straight line."""
            if distance not in fits:
                fits[distance] = self._fit(distance, inside.point)
            return math.sqrt(self._deviance(fits[distance])) - math.sqrt(self.critical)

        far = min(near + self._step, room)
        while excess(far) < 0:
            if far >= room or far > UNBOUNDED:
                return room
            near, far, inside = far, min(1.5 * far, room), fits[far] or inside
        return float(brentq(excess, near, far, xtol=self._tolerance))

    def _fit(self, distance: float, near: Floats | None) -> Solution | None:
        """None if the deviance would be past FAR_OUT, which lets the search stop early."""
        limits = self.solver.limits.copy()
        value = self.best.point[self.index] + self.sign * distance
        limits[self.index, int(self.sign < 0)] = np.clip(value, *limits[self.index])
        floor = self.best.loglik - FAR_OUT * self.critical / 2
        return self.solver.solve(self.counts, limits, floor, near)

    def _deviance(self, fit: Solution | None) -> float:
        return max(2 * (self.best.loglik - fit.loglik), 0.0) if fit else FAR_OUT * self.critical

    def _distance(self, value: float) -> float:
        return float(self.sign * (value - self.best.point[self.index]))

    @cached_property
    def _step(self) -> float:
        """A first guess at the distance to the limit."""
        trials, variance = self.counts[self.index].sum(), response_variance(self.counts)[self.index]
        return math.sqrt(self.critical * variance / trials) if trials else 0.1

    @property
    def _tolerance(self) -> float:
        return 1e-4 * self._step
