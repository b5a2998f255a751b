"""The 95% limits of quantities, by the best method that the design and the cost allow."""

from enum import Enum

import numpy as np

from marterdsl.fitting.estimation import Estimation
from marterdsl.fitting.optimum import ascend
from marterdsl.inference.identification.parts import Part
from marterdsl.inference.intervals import drift
from marterdsl.inference.intervals.curvature import Curvature, variances
from marterdsl.inference.intervals.design_effects import Dependence
from marterdsl.inference.intervals.profile import Profile
from marterdsl.inference.intervals.quadratic import quadratic_steps
from marterdsl.inference.intervals.targets import Target, slots_of
from marterdsl.likelihood.problem import Problem
from marterdsl.results.fit import Estimate
from marterdsl.stats.distributions import NORMAL
from marterdsl.stats.robust_variance import DesignEffect, unwidened
from marterdsl.support.arrays import Bools, Floats

TRIFLING, AFFORDABLE = 0.05, 4.0
"""Nominal seconds. Profiles are always taken up to the first cost, and never past the second."""
LARGE_SAMPLE = 1000
WELL_INSIDE = 4.0
"""Half-widths from its bounds at which a large sample's likelihood is as good as quadratic."""


class Route(Enum):
    QUADRATIC = "observed information, in Wilson's form"
    WHOLE = "profile likelihood"
    OWN = "each participant's profile likelihood"
    DRIFT = "profile likelihood under a chain, which allows for drift"


class Limits:
    """For the quantities of one part."""

    def __init__(
        self, estimation: Estimation, part: Part, curvature: Curvature, dependence: Dependence
    ) -> None:
        self._estimation, self._part, self._curvature = estimation, part, curvature
        self._binding, self._dependence = part.tangent.binding, dependence
        self._split = self._binding is not estimation.binding
        self._profiles: dict[Route, tuple[Profile, dict[str, int]]] = {}
        self.methods: list[str] = []

    def around(self, targets: list[Target], gradients: Floats) -> dict[int, Estimate]:
        """By slot, from [quantity, column] gradients."""
        found: dict[int, Estimate] = {}
        for own in sorted({target.own for target in targets}):
            alike = [at for at, target in enumerate(targets) if target.own == own]
            found |= self._around([targets[at] for at in alike], gradients[alike])
        return found

    def _around(self, targets: list[Target], gradients: Floats) -> dict[int, Estimate]:
        values = np.array([target.value for target in targets])
        ranges = np.array([target.range for target in targets])
        variance = variances(gradients, self._curvature.covariance)
        design_effect = self._design_effect(targets, gradients)
        critical = _criticals(targets, design_effect, variance)
        steps = quadratic_steps(values, ranges, gradients, self._curvature, critical)
        errors = np.sqrt(variance * np.maximum(design_effect.factor, 1.0))
        # A person's profile holds the shared parameters still; their uncertainty is put back.
        alone = variances(gradients, self._curvature.own_covariance)
        inflation = np.where(alone > 0, variance / alone.clip(1e-300), 1.0).clip(1.0)
        routes = self._routes(targets, steps, np.abs(ranges - values[:, None]))
        found = {}
        for at, (target, route) in enumerate(zip(targets, routes, strict=True)):
            if target.stepwise:
                found[target.slot] = Estimate(estimate=target.value)
                continue
            lower, upper = target.value - steps[at, 0], target.value + steps[at, 1]
            if route is not Route.QUADRATIC:
                factor = 1.0 if route is Route.WHOLE else inflation[at]
                lower, upper = self._profiled(route, target, steps[at], critical[at] * factor)
            if route is Route.DRIFT:
                errors[at] = max(errors[at], (upper - lower) / (2 * NORMAL))
            found[target.slot] = Estimate(
                estimate=target.value,
                se=errors[at] if variance[at] > 0 and not target.at_bound else None,
                lower=min(lower, target.value),
                upper=max(upper, target.value),
            )
            self.methods.append(", ".join(filter(None, [route.value, design_effect.method])))
        return found

    def _design_effect(self, targets: list[Target], gradients: Floats) -> DesignEffect:
        if drift.applies(self._binding) and any(map(self._drifts, targets)):
            return unwidened(len(targets))
        find = self._dependence.of_own if targets[0].own else self._dependence.of_shared
        return find(self._part, gradients, self._curvature.covariance)

    def _drifts(self, target: Target) -> bool:
        return target.of_states and (target.own or not self._split)

    def _routes(self, targets: list[Target], steps: Floats, rooms: Floats) -> list[Route]:
        chained, routes = drift.applies(self._binding), []
        for target, profiled in zip(targets, self._worth(targets, steps, rooms), strict=True):
            route = Route.OWN if self._split and target.own else Route.WHOLE
            route = route if profiled else Route.QUADRATIC
            routes.append(Route.DRIFT if chained and self._drifts(target) else route)
        return routes

    def _worth(self, targets: list[Target], steps: Floats, rooms: Floats) -> Bools:
        """[quantity]: whether a profile would differ from the quadratic, and is affordable."""
        own, whole = _profile_cost(self._part.problem), _profile_cost(self._estimation.problem)
        costs = np.array([own if target.own else whole for target in targets])
        if costs.sum() <= TRIFLING:
            return np.ones(len(targets), np.bool_)
        needy = (rooms < WELL_INSIDE * steps.max(axis=1, keepdims=True)).any(axis=1)
        needy |= self._part.problem.size < LARGE_SAMPLE or len(self._binding.penalties.slots) > 0
        return np.asarray(needy & (costs[needy].sum() <= AFFORDABLE))

    def _profiled(
        self, route: Route, target: Target, steps: Floats, critical: Floats
    ) -> tuple[float, float]:
        if route not in self._profiles:
            profile = self._profile(route)
            self._profiles[route] = profile, slots_of(profile.problem.binding)
        profile, slots = self._profiles[route]
        usable = np.isfinite(steps) & (steps > 1e-9 * (abs(target.value) or target.unit))
        down, up = np.where(usable, steps, abs(target.value) or 0.1 * target.unit).tolist()
        return (
            profile.limit(slots[target.name], -down, target.range[0], float(critical[0])),
            profile.limit(slots[target.name], up, target.range[1], float(critical[1])),
        )

    def _profile(self, route: Route) -> Profile:
        binding, theta = self._binding, self._part.tangent.theta
        if route is Route.DRIFT:
            return drift.profile_under_drift(binding, theta, own_only=self._split)
        if route is Route.WHOLE:
            return Profile(self._estimation.problem, self._estimation.found.best)
        problem, coordinates = self._part.problem, binding.coordinates
        transform = coordinates.holding(binding.owners < 0, theta)
        x = coordinates.locate(coordinates.shares(theta), 1e-12)
        return Profile(problem, ascend(problem, x, 1e-7, transform=transform), transform)


def _profile_cost(problem: Problem) -> float:
    return 5 * (problem.cost * (10 + min(problem.binding.coordinates.count, 100)) + 5e-5)


def _criticals(targets: list[Target], design_effect: DesignEffect, variance: Floats) -> Floats:
    """[quantity, 2]: the deviance at the lower and the upper limit.

    A state that was hardly seen shows nothing of how it clusters, so for its upper limit it is
    taken to cluster like the others.
    """
    critical = np.repeat(design_effect.critical()[:, None], 2, axis=1)
    states = np.array([target.kind == "prob" for target in targets], np.bool_)
    values = np.array([target.value for target in targets])
    unseen = states & (values <= 2 * NORMAL * np.sqrt(variance) + 1e-6)
    if (states & ~unseen).any():
        usual = np.median(critical[states & ~unseen, 1])
        critical[unseen, 1] = np.maximum(critical[unseen, 1], usual)
    return critical
