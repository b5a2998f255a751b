"""Constrained fits of a model with states, for the profile likelihood of any quantity.

The quantity need not be a parameter, so it is held near its aim by a quadratic penalty while all
parameters are refitted. The penalised optimum is an exact point of the profile, though not exactly
at the aim, and the penalty's derivative there is the profile's slope.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marterdsl.fitting.optimum import Optimum, Penalty, ascend
from marterdsl.fitting.search import default_starts
from marterdsl.fitting.starts import Starts
from marterdsl.kernels.optimize.transform import ParameterTransform
from marterdsl.likelihood.problem import Problem
from marterdsl.stats.profile import LimitSearch, Point, Tolerances
from marterdsl.support.arrays import Floats

TOLERANCES = Tolerances(deviance=0.03, relative=1e-3, absolute=1e-9, most_fits=30, most_ridges=4)
FINE, ROUGH = 2e-4, 2e-3
"""The optimiser's tolerance along a ridge, and for the fits that confirm a limit."""
MOST_STARTS = 5
WEIGHT, MOST_WEIGHT = 30.0, 1e10
"""The penalty's weight over the profile's curvature. Each fit that misses its aim multiplies it."""
NARROW, NARROW_DERIVED = 0.05, 0.005
"""A ridge that passes this near the estimate, in the quantity's units, leads up to an optimum that
the fit's own starts have found, so the default starts need not be tried again. A function of the
parameters can take nearly the same value at distant points, so it has the smaller margin."""


@dataclass(frozen=True)
class Side:
    """One limit to find."""

    slot: int
    bound: float
    critical: float
    unit: float
    """The quantity's natural size."""
    step: float
    """A guess at the way from the estimate to the limit. Its sign gives the side."""
    guess: Floats | None = None
    """The parameters at the limit, if the likelihood is quadratic."""


@dataclass(frozen=True)
class Profile:
    """What the profiles of all quantities of one fit have in common."""

    problem: Problem
    peak: Optimum
    rivals: tuple[Optimum, ...] = ()
    """Other local optima."""
    transform: ParameterTransform | None = None

    def limit(self, side: Side) -> float:
        """The search sets out from the farthest optimum that lies within the critical deviance."""
        sign, centre = float(np.sign(side.step)), self.value(self.peak, side)
        optima = [
            Point(
                sign * (self.value(one, side) - centre),
                2 * (self.peak.value - one.value),
                self._start_at(one, one.theta),
            )
            for one in (self.peak, *self.rivals)
        ]
        inner = max((p for p in optima if p.deviance < side.critical), key=lambda p: p.distance)
        start = inner.fit
        if side.guess is not None and inner is optima[0]:
            start = self._start_at(start, side.guess)
        rivals = [point.fit for point in optima[1:] if point.deviance < 3 * side.critical]
        room = sign * (side.bound - centre)
        search = _Search(side.critical, abs(side.step), room, TOLERANCES, self, side, rivals)
        distance = search.distance(inner, start)
        return side.bound if distance >= room else centre + sign * distance

    def value(self, fit: Optimum, side: Side) -> float:
        return float(self.problem.binding.values(fit.theta)[side.slot])

    @cached_property
    def default_starts(self) -> list[Optimum]:
        other_levels = self._starts.other_levels(self.peak.theta)
        defaults = [*other_levels, *default_starts(self.problem)[:MOST_STARTS]]
        return [replace(self.peak, x=x, multipliers=None) for x in defaults]

    def _start_at(self, fit: Optimum, theta: Floats) -> Optimum:
        """A start is moved just inside the bounds, because a coordinate's gradient is 0 on them."""
        return replace(fit, x=self._starts.near(theta, 0.1 / (self.problem.size + 100)))

    @cached_property
    def _starts(self) -> Starts:
        return Starts(self.problem.binding)


@dataclass(frozen=True)
class _Search(LimitSearch[Optimum]):
    profile: Profile
    side: Side
    rivals: list[Optimum]

    def fit_at(self, aim: float, start: Optimum, slope: float, misses: int) -> Point[Optimum]:
        weight = min(WEIGHT * 10**misses, MOST_WEIGHT) * self.critical / aim**2
        return self._penalised(aim, start, slope, weight, FINE)

    def refit_at(self, distance: float) -> Point[Optimum] | None:
        narrow = NARROW if self.side.slot < len(self.profile.peak.theta) else NARROW_DERIVED
        fresh = self.profile.default_starts if distance > narrow * self.side.unit else []
        scale = max(distance, 1e-3 * self.step)
        slope, weight = 2 * self.critical / scale, 3 * WEIGHT * self.critical / scale**2
        points = [self._penalised(distance, x, slope, weight, ROUGH) for x in self.rivals + fresh]
        # The fits end at different distances, so each is extrapolated to the one that was asked.
        return min(
            points,
            key=lambda p: p.deviance + (p.slope or 0) * (distance - p.distance),
            default=None,
        )

    def _penalised(
        self, aim: float, start: Optimum, slope: float, weight: float, tolerance: float
    ) -> Point[Optimum]:
        """The penalty is centred beyond the aim, so that it balances the expected slope there."""
        profile, side = self.profile, self.side
        sign, centre = float(np.sign(side.step)), profile.value(profile.peak, side)
        target = aim + slope / 2 / weight
        end = ascend(
            profile.problem,
            start.x,
            tolerance,
            1000,
            penalty=Penalty(side.slot, centre + sign * target, weight),
            multipliers=start.multipliers,
            transform=profile.transform,
        )
        if not (np.isfinite(end.value) and end.violation < 1e-4):
            return Point(aim, np.inf, end)
        reached = sign * (profile.value(end, side) - centre)
        derivative = weight * (target - reached)
        deviance = 2 * (profile.peak.value - end.value) - derivative * (target - reached)
        return Point(reached, deviance, end, 2 * derivative)
