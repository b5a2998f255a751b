"""Profile-likelihood limits of any quantity.

A spring pulls the quantity towards a target while everything else is refitted. Wherever it comes
to rest is a point of the profile, and the spring's tension is the profile's slope there.
"""

from dataclasses import dataclass

import numpy as np

from marterdsl.arrays import Floats
from marterdsl.fitting.optimum import Optimum, Pull, ascend
from marterdsl.kernels.chart import Chart
from marterdsl.likelihood.problem import Problem

TOLERANCE = 1e-5
MOST_STEPS = 16
STIFFNESS = 10.0
"""In units of the profile's own curvature."""


@dataclass(frozen=True)
class Profile:
    problem: Problem
    peak: Optimum
    chart: Chart | None = None

    def limit(self, slot: int, first_step: float, bound: float, critical: float) -> float:
        """Where the deviance reaches `critical`, on the side of `first_step`, or else the bound."""
        centre = float(self.problem.binding.values(self.peak.theta)[slot])
        sign = float(np.sign(first_step))
        room = sign * (bound - centre)
        if room <= 1e-9:
            return bound
        x, multipliers = self._loosened(self.peak.theta), self.peak.multipliers
        inner, outer, power = 0.0, np.inf, 2.0
        aim = min(abs(first_step), room)
        for _ in range(MOST_STEPS):
            stiffness = STIFFNESS * critical / aim**2
            target = aim + 0.5 * power * critical / aim / stiffness
            pull = Pull(slot, centre + sign * target, stiffness)
            end = ascend(
                self.problem,
                x,
                TOLERANCE,
                500,
                pull=pull,
                multipliers=multipliers,
                chart=self.chart,
            )
            if not np.isfinite(end.value):
                aim = outer = (inner + aim) / 2
                continue
            reached = sign * (float(self.problem.binding.values(end.theta)[slot]) - centre)
            tension = stiffness * (target - reached)
            deviance = max(2 * (self.peak.value - end.value) - tension * (target - reached), 1e-9)
            x, multipliers = end.x, end.multipliers
            if deviance < critical:
                if room - reached < 1e-3 * room:
                    return bound
                if reached - inner < 1e-3 * (aim - inner) and aim - inner > 0.05 * aim:
                    return centre + sign * max(reached, inner)  # A constraint stops it.
                inner = max(inner, reached)
            else:
                outer = min(outer, reached)
            # The deviance grows as a power of the distance: 2 inside the range, 1 from a bound.
            power = float(np.clip(2 * tension * reached / deviance, 0.5, 8.0))
            aim = max(reached, 1e-3 * aim) * min((critical / deviance) ** (1 / power), 10.0)
            if abs(deviance / critical - 1) < 0.03:
                return centre + sign * min(aim, room)
            if not inner < aim < outer:
                aim = (inner + outer) / 2 if np.isfinite(outer) else 2 * max(inner, aim)
            aim = min(aim, room)
        return bound if np.isinf(outer) else centre + sign * outer

    def _loosened(self, theta: Floats) -> Floats:
        """Just inside the bounds, where a coordinate can feel the spring."""
        coordinates = self.problem.binding.coordinates
        return coordinates.locate(coordinates.shares(theta), 0.1 / (self.problem.size + 100))
