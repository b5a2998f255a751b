"""The 95% limits of quantities, by profile likelihood with a design-adjusted critical value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from marterdsl.fitting.estimation import Estimation
from marterdsl.fitting.optimum import ascend
from marterdsl.fitting.search import local_optima
from marterdsl.fitting.starts import Starts
from marterdsl.inference.identification.parts import Part
from marterdsl.inference.intervals.curvature import Curvature, variances
from marterdsl.inference.intervals.design_effects import DesignEffects
from marterdsl.inference.intervals.interval import PROFILE, interval_estimate
from marterdsl.inference.intervals.profile import Profile, Side
from marterdsl.inference.intervals.quadratic import quadratic_steps
from marterdsl.inference.intervals.targets import Target
from marterdsl.results.fit import Estimate
from marterdsl.support.arrays import Floats

OWN_PROFILE = "the participant's profile likelihood"
QUADRATIC = "a quadratic approximation to the likelihood"
MOSTLY_OWN = 1.1
"""A participant's quantity is profiled on their own responses, which takes a small part of the
time, where the shared parameters multiply its variance by less than this. The critical deviance is
raised by the same factor, so the two profiles agree where they meet."""


@dataclass(frozen=True)
class Limits:
    """The limits of the quantities in one part of a fit."""

    estimation: Estimation
    whole_targets: dict[str, Target]
    part: Part
    curvature: Curvature
    effects: DesignEffects
    profiled: bool

    def around(self, targets: list[Target], gradients: Floats) -> list[Estimate]:
        """The estimates with their limits, given the [quantity, column] gradients."""
        if not targets:
            return []
        values = np.array([target.value for target in targets])
        ranges = np.array([target.range for target in targets])
        variance = variances(gradients, self.curvature.covariance)
        factors, critical, methods = self.effects.of(self.part, targets, gradients, self.curvature)
        steps = quadratic_steps(values, ranges, gradients, self.curvature, critical)
        found = [(QUADRATIC, (low, high)) for low, high in values[:, None] + steps * [-1, 1]]
        if self.profiled:
            tasks = list(zip(targets, gradients, steps, critical, strict=True))
            workers = self.estimation.method.workers
            found = list(workers.map(self._profile_limits, tasks, "Profiling"))
        return [
            interval_estimate(one.value, limits, one.range, robust, (method, widening), one.unit)
            for one, robust, widening, (method, limits) in zip(
                targets, variance * factors, methods, found, strict=True
            )
        ]

    def _profile_limits(
        self, task: tuple[Target, Floats, Floats, Floats]
    ) -> tuple[str, tuple[float, float]]:
        target, gradient, steps, critical = task
        split = self.part.tangent.binding is not self.estimation.binding
        inflation = self._inflation(target, gradient) if split else np.inf
        if inflation < MOSTLY_OWN:
            method, profile, critical = OWN_PROFILE, self._own_profile, critical * inflation
        else:
            method, profile, target = PROFILE, self._whole_profile, self.whole_targets[target.name]
        usable = np.isfinite(steps) & (steps > 1e-9 * (abs(target.value) or target.unit))
        steps = np.where(usable, steps, abs(target.value) or 0.1 * target.unit) * [-1, 1]
        limits = []
        for bound, cut, step in zip(target.range, critical.tolist(), steps.tolist(), strict=True):
            guess = None if split else self._guess(gradient, step)
            limits.append(profile.limit(Side(target.slot, bound, cut, target.unit, step, guess)))
        return method, (limits[0], limits[1])

    def _inflation(self, target: Target, gradient: Floats) -> float:
        """A quantity's variance, over what it would be were the shared parameters known."""
        if not target.own or self._tied_to_shared:
            return np.inf
        total, alone = (
            float(variances(gradient[None], covariance)[0])
            for covariance in (self.curvature.covariance, self.curvature.own_covariance)
        )
        if alone > 0:
            return max(total / alone, 1.0)
        return np.inf if target.of_shared else 1.0

    def _guess(self, gradient: Floats, step: float) -> Floats | None:
        """The likeliest parameters at which the quantity has moved this far, by the curvature."""
        direction = self.curvature.covariance @ gradient
        if len(self.estimation.binding.penalties.slots) or not direction @ gradient > 0:
            return None
        return self.part.tangent.moved_by(direction * step / (direction @ gradient))

    @cached_property
    def _tied_to_shared(self) -> bool:
        """Whether a constraint lets a participant's parameter move only if a shared one does."""
        binding = self.estimation.binding
        model = binding.model
        for constraint in dict.fromkeys(binding.constraints):
            among = constraint.node < len(model.graph.nodes)
            unknowns = model.graph.parameters_of([constraint.node]) if among else set()
            if len({"participant" in model.parameters[at].columns for at in unknowns}) > 1:
                return True
        return False

    @cached_property
    def _whole_profile(self) -> Profile:
        problem, found = self.estimation.problem, self.estimation.search
        return Profile(problem, found.best, local_optima(problem, found))

    @cached_property
    def _own_profile(self) -> Profile:
        problem, theta = self.part.problem, self.part.tangent.theta
        binding = problem.binding
        transform = binding.coordinates.holding(binding.owners < 0, theta)
        peak = ascend(problem, Starts(binding).near(theta, 1e-12), 1e-7, transform=transform)
        return Profile(problem, peak, (), transform)
