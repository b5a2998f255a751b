"""The search for one limit of a profile-likelihood interval, for models of every kind.

The limit is the distance from the estimate at which the deviance of a constrained fit reaches a
critical value. It is found by Newton's method where each fit also gives the profile's slope, and
by the secant method where it does not. Both are safeguarded by bisection, as a profile can be flat,
or jump, or end where the model's constraints allow no more.

Each fit starts from an earlier one, so the search follows one ridge of the likelihood and can miss
a higher one. A limit therefore stands only if fits from other starts do no better there.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

Fit = TypeVar("Fit")

STEEP = 8.0
"""A deviance that grows faster than this power of the distance is near the edge of the model."""


class Tolerances(NamedTuple):
    deviance: float
    """A deviance within this fraction of the critical one is near enough to extrapolate from."""
    relative: float
    absolute: float
    """Bisection stops at these fractions of the distance and of the first step."""
    most_fits: int
    most_ridges: int
    horizon: float = math.inf
    """An interval that reaches this far from the estimate is taken to have no end."""


@dataclass(frozen=True)
class Point(Generic[Fit]):
    """A point of the profile. Its deviance is infinite if the constrained fit failed."""

    distance: float
    deviance: float
    fit: Fit
    slope: float | None = None
    """The derivative of the deviance by the distance, if the fit gives it."""


@dataclass(frozen=True)
class LimitSearch(ABC, Generic[Fit]):
    """One side of the profile of one quantity. A subclass supplies the constrained fits."""

    critical: float
    step: float
    """A first guess at the distance to the limit."""
    room: float
    """The distance to the quantity's bound, which may be infinite."""
    tolerances: Tolerances

    @abstractmethod
    def fit_at(self, aim: float, start: Fit, slope: float, misses: int) -> Point[Fit]:
        """The best fit near `start` with the quantity at about the distance `aim`.

        A method that cannot hold the quantity exactly there can use the expected `slope`, and the
        number of earlier fits on this ridge that ended too far from their aim.
        """

    @abstractmethod
    def refit_at(self, distance: float) -> Point[Fit] | None:
        """The best fit at this distance from other starts, or None if there are none to try."""

    def distance(self, inner: Point[Fit], start: Fit) -> float:
        """How far out the limit lies, or `room` if there is none. `inner` is in the interval."""
        if self.room <= 1e-7 * self.step:
            return self.room
        acceptable = (1 - self.tolerances.deviance) * self.critical
        for _ in range(self.tolerances.most_ridges):
            distance = self._crossing(inner, start)
            rival = self.refit_at(distance) if distance < self.room else None
            if not (rival and rival.deviance < acceptable and rival.distance > distance / 2):
                break
            inner, start = rival, rival.fit
        return distance

    def _crossing(self, inner: Point[Fit], start: Fit) -> float:
        """The distance at which the ridge through `inner` reaches the critical deviance."""
        critical, room, tolerances = self.critical, self.room, self.tolerances
        aim = min(max(self.step, 1.1 * inner.distance), room)
        previous, outer, slope, misses = inner, math.inf, 2 * critical / aim, 0
        for _ in range(tolerances.most_fits):
            if (
                outer - inner.distance
                < tolerances.relative * outer + tolerances.absolute * self.step
            ):
                return max(outer, inner.distance)
            point = self.fit_at(aim, start, slope, misses)
            reached = point.distance
            if not math.isfinite(point.deviance):
                # The failure may be the start's fault, unless that start is known to be good.
                outer = aim if start is inner.fit else outer
                aim, start = min(aim, (inner.distance + outer) / 2), inner.fit
                continue
            if point.deviance < critical and reached > min((1 - 1e-4) * room, tolerances.horizon):
                return room
            if point.slope is None:
                onward, previous, power = self._secant(previous, point), point, 2.0
            else:
                onward, power = self._newton(point, point.slope, aim)
                gap = abs(critical - point.deviance) / max(point.slope, 1e-300)
                if power > STEEP and gap < 1e-4 * max(reached, 1e-5 * self.step):
                    return min(onward, room) if reached > 1e-3 * aim else max(reached, 0.0)
            near_critical = abs(point.deviance / critical - 1) < tolerances.deviance
            if near_critical and abs(onward - reached) < 2 * tolerances.deviance * reached:
                return min(onward, room)
            misses += abs(reached - aim) > min(aim - inner.distance, outer - aim) / 4
            if point.deviance >= critical:
                outer = min(outer, reached)
            elif reached > inner.distance:
                # A point beyond the bracket shows that its outer end lay on a lower ridge.
                inner, outer = point, outer if reached < outer else math.inf
            if not inner.distance < onward < outer:
                halfway = (inner.distance + outer) / 2
                onward = halfway if math.isfinite(outer) else 2 * max(inner.distance, aim)
            aim = min(onward, room)
            slope = min(power, STEEP) * critical / max(aim, 1e-300)
            start = point.fit if abs(reached - aim) < aim - inner.distance else inner.fit
        if math.isfinite(outer):
            return outer
        # A quantity that followed every aim has no limit. One that fell behind can go no further.
        return room if inner.distance > aim / 100 and math.isinf(room) else inner.distance

    def _newton(self, point: Point[Fit], slope: float, aim: float) -> tuple[float, float]:
        """The next distance, if the deviance grows as a power of the distance, and that power.

        It is 2 for an estimate inside its range, 1 for one on a bound, and higher near an edge.
        """
        deviance = max(point.deviance, 1e-9)
        power = max(slope * point.distance / deviance, 0.5)
        growth = min((self.critical / deviance) ** (1 / power), 10.0)
        return max(point.distance, 1e-3 * aim) * growth, power

    def _secant(self, previous: Point[Fit], point: Point[Fit]) -> float:
        """The next distance, from the square root of the deviance, which is nearly linear."""
        before, root, goal = map(math.sqrt, (previous.deviance, point.deviance, self.critical))
        run = (point.distance - previous.distance) / (root - before) if root != before else math.nan
        return min(point.distance + (goal - root) * run, 2 * point.distance)
