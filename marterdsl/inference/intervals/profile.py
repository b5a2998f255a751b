"""Profile-likelihood limits of any quantity.

A quadratic penalty pulls the quantity towards a target, like a spring, while everything else is
refitted. Wherever it comes to rest is a point of the profile, and the spring's tension is the
profile's slope there. The search follows those points outwards to the critical deviance.

Following one ridge can miss a better one. So the search sets out from the farthest optimum that
lies within the critical deviance, and a limit is confirmed by constrained fits from other starts.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marterdsl.fitting.optimum import Optimum, Pull, ascend
from marterdsl.fitting.search import default_starts
from marterdsl.fitting.starts import Starts
from marterdsl.kernels.optimize.transform import ParameterTransform
from marterdsl.likelihood.problem import Problem
from marterdsl.support.arrays import Floats

TOLERANCE, ROUGH = 2e-4, 2e-3
MOST_STEPS, MOST_RIDGES, MOST_STARTS = 30, 4, 5
CLOSE = 0.03
"""A deviance within this share of the critical one is near enough to extrapolate from."""
STEEP = 8.0
STIFFNESS, MOST_STIFFNESS = 30.0, 1e10
"""In units of the profile's own curvature. The spring is stiffened whenever it misses its aim."""
NARROW = 0.05
"""A ridge that passes this near the estimate, in the quantity's units, leads up to an optimum that
the fit's own starts have found, so only those rivals need trying."""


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
class _Point:
    """A point of the profile, at a distance from the estimate."""

    distance: float
    deviance: float
    tension: float
    fit: Optimum


@dataclass(frozen=True)
class Profile:
    problem: Problem
    peak: Optimum
    rivals: tuple[Optimum, ...] = ()
    """Other local optima."""
    transform: ParameterTransform | None = None

    def limit(self, side: Side) -> float:
        """Where the deviance reaches the critical value, or else the bound."""
        sign, centre = float(np.sign(side.step)), self._value(self.peak, side)
        room = sign * (side.bound - centre)
        if room <= 1e-7 * abs(side.step):
            return side.bound
        optima = [self._optimum(one, side) for one in (self.peak, *self.rivals)]
        inner = max((p for p in optima if p.deviance < side.critical), key=lambda p: p.distance)
        for _ in range(MOST_RIDGES):
            distance = self._follow(side, inner, room)
            restarts = [point.fit for point in optima[1:] if point.deviance < 3 * side.critical]
            restarts += self._afresh if distance > NARROW * side.unit else []
            if distance >= room or not restarts:
                break
            inner = self._best_at(side, distance, restarts)
            if not (inner.deviance < (1 - CLOSE) * side.critical and inner.distance > distance / 2):
                break
        return side.bound if distance >= room else centre + sign * distance

    def _follow(self, side: Side, inner: _Point, room: float) -> float:
        """The distance at which the ridge through `inner` reaches the critical deviance."""
        critical, outer, start = side.critical, np.inf, inner.fit
        aim = min(max(abs(side.step), 1.1 * inner.distance), room)
        if side.guess is not None and inner.fit.theta is self.peak.theta:
            start = replace(start, x=self._starts.near(side.guess, self._margin))
        force, stiffness = critical / aim, STIFFNESS
        for _ in range(MOST_STEPS):
            point = self._pulled(side, start, aim, force, stiffness * critical / aim**2)
            if not np.isfinite(point.deviance):
                outer = aim if start is inner.fit else outer
                aim, start = min(aim, (inner.distance + outer) / 2), inner.fit
                continue
            reached, deviance = point.distance, max(point.deviance, 1e-9)
            if deviance < critical and room - reached < 1e-4 * room:
                return room
            # The deviance grows as a power of the distance: 2 inside the range, 1 from a bound, and
            # ever higher against the edge of what the model allows.
            power = max(2 * point.tension * reached / deviance, 0.5)
            onward = max(reached, 1e-3 * aim) * min((critical / deviance) ** (1 / power), 10.0)
            gap = abs(critical - deviance) / max(2 * point.tension, 1e-300)
            if power > STEEP and gap < 1e-4 * max(reached, 1e-5 * abs(side.step)):
                return min(onward, room) if reached > 1e-3 * aim else max(reached, 0.0)
            if abs(deviance / critical - 1) < CLOSE and abs(onward - reached) < 2 * CLOSE * reached:
                return min(onward, room)
            if abs(reached - aim) > min(aim - inner.distance, outer - aim) / 4:
                stiffness = min(10 * stiffness, MOST_STIFFNESS)
            if deviance >= critical:
                outer = min(outer, reached)
            elif reached > inner.distance:
                # A point beyond the bracket shows that its outer end lay on a worse ridge.
                inner, outer = point, outer if reached < outer else np.inf
            if outer - inner.distance < 1e-3 * outer + 1e-9 * abs(side.step):
                return max(outer, inner.distance)
            if not inner.distance < onward < outer:
                halfway = (inner.distance + outer) / 2
                onward = halfway if np.isfinite(outer) else 2 * max(inner.distance, aim)
            aim = min(onward, room)
            force = min(power, STEEP) * critical / (2 * aim)
            start = point.fit if abs(reached - aim) < aim - inner.distance else inner.fit
        # A quantity that kept up with the spring has no limit. One that fell behind is at its end.
        if np.isinf(outer):
            return room if inner.distance > aim / 100 and np.isinf(room) else inner.distance
        return outer

    def _best_at(self, side: Side, distance: float, starts: list[Optimum]) -> _Point:
        """The best constrained fit at this distance, from any of the starts."""
        stiffness = 3 * STIFFNESS * side.critical / max(distance, 1e-3 * abs(side.step)) ** 2
        force = side.critical / max(distance, 1e-3 * abs(side.step))
        points = [self._pulled(side, fit, distance, force, stiffness, ROUGH) for fit in starts]
        # Each is carried along its slope to the distance itself.
        return min(points, key=lambda p: p.deviance + 2 * p.tension * (distance - p.distance))

    def _pulled(
        self,
        side: Side,
        start: Optimum,
        aim: float,
        force: float,
        stiffness: float,
        tolerance: float = TOLERANCE,
    ) -> _Point:
        """`force` is the profile's expected slope, which the spring must hold at the aim."""
        sign, target = float(np.sign(side.step)), aim + force / stiffness
        centre = self._value(self.peak, side)
        end = ascend(
            self.problem,
            start.x,
            tolerance,
            1000,
            pull=Pull(side.slot, centre + sign * target, stiffness),
            multipliers=start.multipliers,
            transform=self.transform,
        )
        if not (np.isfinite(end.value) and end.violation < 1e-4):
            return _Point(aim, np.inf, 0.0, end)
        reached = sign * (self._value(end, side) - centre)
        tension = stiffness * (target - reached)
        deviance = 2 * (self.peak.value - end.value) - tension * (target - reached)
        return _Point(reached, deviance, tension, end)

    def _optimum(self, fit: Optimum, side: Side) -> _Point:
        distance = np.sign(side.step) * (self._value(fit, side) - self._value(self.peak, side))
        return _Point(float(distance), 2 * (self.peak.value - fit.value), 0.0, self._loosened(fit))

    def _value(self, fit: Optimum, side: Side) -> float:
        return float(self.problem.binding.values(fit.theta)[side.slot])

    def _loosened(self, fit: Optimum) -> Optimum:
        """Just inside the bounds, where a coordinate can feel the spring."""
        return replace(fit, x=self._starts.near(fit.theta, self._margin))

    @property
    def _margin(self) -> float:
        return 0.1 / (self.problem.size + 100)

    @cached_property
    def _starts(self) -> Starts:
        return Starts(self.problem.binding)

    @cached_property
    def _afresh(self) -> list[Optimum]:
        defaults = default_starts(self.problem)[:MOST_STARTS]
        return [replace(self.peak, x=x, multipliers=None) for x in defaults]
