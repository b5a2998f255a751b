"""Profile-likelihood limits of any quantity.

A spring pulls the quantity towards a target while everything else is refitted. Wherever it comes
to rest is a point of the profile, and the spring's tension is the profile's slope there.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marterdsl.fitting.optimum import Optimum, Pull, ascend
from marterdsl.kernels.optimize.transform import ParameterTransform
from marterdsl.likelihood.problem import Problem
from marterdsl.support.arrays import Floats

TOLERANCE = 1e-5
MOST_STEPS = 24
STEEP = 8.0
STIFFNESS = 10.0
"""In units of the profile's own curvature."""


@dataclass(frozen=True)
class Profile:
    problem: Problem
    peak: Optimum
    transform: ParameterTransform | None = None

    def limit(self, slot: int, first_step: float, bound: float, critical: float) -> float:
        """Where the deviance reaches `critical`, on the side of `first_step`, or else the bound."""
        centre = float(self.problem.binding.values(self.peak.theta)[slot])
        sign = float(np.sign(first_step))
        room = sign * (bound - centre)
        if room <= 1e-7 * abs(first_step):
            return bound
        # Distances from the estimate: `inner` is known to be in the interval, `outer` not.
        inner, outer, aim = 0.0, np.inf, min(abs(first_step), room)
        last, force = replace(self.peak, x=self._loosened), critical / aim
        for _ in range(MOST_STEPS):
            stiffness = STIFFNESS * critical / aim**2
            target = aim + force / stiffness
            end = self._pulled(last, Pull(slot, centre + sign * target, stiffness))
            if not np.isfinite(end.value):
                aim = outer = (inner + aim) / 2
                continue
            last = end
            reached = sign * (float(self.problem.binding.values(end.theta)[slot]) - centre)
            tension = stiffness * (target - reached)
            deviance = max(2 * (self.peak.value - end.value) - tension * (target - reached), 1e-9)
            # The deviance grows as a power of the distance: 2 inside the range, 1 from a bound, and
            # ever higher against the edge of what the model allows.
            power = max(2 * tension * reached / deviance, 0.5)
            onward = max(reached, 1e-3 * aim) * min((critical / deviance) ** (1 / power), 10.0)
            if deviance < critical and room - reached < 1e-3 * room:
                return bound
            tangent_gap = abs(critical - deviance) / max(2 * tension, 1e-300)
            near = tangent_gap < 1e-4 * max(reached, 1e-5 * abs(first_step))
            if abs(deviance / critical - 1) < 0.03 or near:
                return centre + sign * min(
                    onward if reached > 1e-3 * aim else max(reached, 0), room
                )
            inner, outer = (max(inner, reached), outer) if deviance < critical else (inner, reached)
            if not inner < onward < outer:
                onward = (inner + outer) / 2 if np.isfinite(outer) else 2 * max(inner, aim)
            aim = min(onward, room)
            force = min(power, STEEP) * critical / (2 * aim)
            if power > STEEP and deviance < critical:
                force = max(force, 10 * tension)
        return bound if np.isinf(outer) else centre + sign * outer

    def _pulled(self, last: Optimum, pull: Pull) -> Optimum:
        return ascend(
            self.problem,
            last.x,
            TOLERANCE,
            500,
            pull=pull,
            multipliers=last.multipliers,
            transform=self.transform,
        )

    @cached_property
    def _loosened(self) -> Floats:
        """The peak, just inside the bounds, where a coordinate can feel the spring."""
        coordinates = self.problem.binding.coordinates
        margin = 0.1 / (self.problem.size + 100)
        return coordinates.locate(coordinates.shares(self.peak.theta), margin)
