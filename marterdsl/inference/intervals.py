"""An estimate and a 95% interval for every quantity that a model reports."""

from dataclasses import dataclass, replace

import numpy as np

from marterdsl import progress
from marterdsl.arrays import Bools, Floats
from marterdsl.dependence import Widening
from marterdsl.fitting.estimation import Estimation
from marterdsl.fitting.optimum import ascend
from marterdsl.inference import drift
from marterdsl.inference.curvature import Curvature, curvatures
from marterdsl.inference.identification import Blind, Identification
from marterdsl.inference.parts import Part
from marterdsl.inference.profile import Profile
from marterdsl.inference.quadratic import quadratic_steps
from marterdsl.inference.targets import Target, slots_of, targets_of
from marterdsl.inference.widening import widening_of
from marterdsl.likelihood.problem import Problem
from marterdsl.results.fit import Estimate

NORMAL = 1.959963984540054
TRIFLING, AFFORDABLE = 0.1, 4.0
"""Nominal seconds. Profiles are always taken up to the first cost, and never past the second."""
WELL_INSIDE = 4.0
"""Half-widths from its bounds at which a large sample's likelihood is as good as quadratic."""
PROFILE, QUADRATIC = "profile likelihood", "observed information, in Wilson's form"


@dataclass(frozen=True)
class Intervals:
    estimates: dict[str, Estimate]
    method: str


def intervals_of(
    estimation: Estimation, identification: Identification, unused: Bools
) -> Intervals:
    whole = targets_of(estimation.binding, estimation.theta, unused)
    found = {name: target.bare() for name, target in whole.items()}
    if not identification.examined:
        return Intervals(found, "none, as the model has too many parameters")
    parts = identification.parts
    methods: list[str] = []
    done: set[str] = set()
    with progress.task("Finding intervals", len(parts) if len(parts) > 1 else None) as advance:
        for part, blind, curvature in zip(
            parts, identification.at_estimate(), curvatures(parts), strict=True
        ):
            targets = (
                whole
                if len(parts) == 1
                else targets_of(part.frame.binding, part.frame.theta, unused)
            )
            fresh = {name: target for name, target in targets.items() if name not in done}
            done |= fresh.keys()
            assessor = _Assessor(estimation, part, curvature)
            found |= assessor.estimates(fresh, blind)
            methods += assessor.methods
            advance(1)
    return Intervals(found, "; ".join(dict.fromkeys(methods)) or "none")


class _Assessor:
    """The intervals of one part's quantities."""

    def __init__(self, estimation: Estimation, part: Part, curvature: Curvature) -> None:
        self._estimation, self._part, self._curvature = estimation, part, curvature
        self._binding = part.frame.binding
        self._split = self._binding is not estimation.binding
        self._profiles: dict[str, tuple[Profile, dict[str, int]]] = {}
        self.methods: list[str] = []

    def estimates(self, targets: dict[str, Target], blind: Blind) -> dict[str, Estimate]:
        frame, lift = self._part.frame, self._part.lift
        distinct = {target.slot: target for target in targets.values() if target.estimable}
        gradients = lift(frame.project(self._binding.jacobian(frame.theta, list(distinct))))
        hidden = blind.hides(gradients)
        settled = _settled(list(distinct.values()), gradients, lift(frame.equalities()))
        results = {
            slot: Estimate(estimate=None) for slot in np.array(list(distinct))[hidden].tolist()
        }
        wanted = ~hidden & ~settled
        chosen = [target for target, flag in zip(distinct.values(), wanted, strict=True) if flag]
        if chosen:
            results |= self._with_limits(chosen, gradients[wanted])
        return {
            name: target.present(results.get(target.slot)) if target.estimable else target.bare()
            for name, target in targets.items()
        }

    def _with_limits(self, targets: list[Target], gradients: Floats) -> dict[int, Estimate]:
        part, curvature = self._part, self._curvature
        values = np.array([target.value for target in targets])
        ranges = np.array([target.range for target in targets])
        variance = np.maximum(((gradients @ curvature.covariance) * gradients).sum(axis=1), 0.0)
        chained = drift.applies(self._binding) and any(self._drifts(target) for target in targets)
        widening = Widening(np.ones(len(targets)), np.inf, "")
        if not chained:
            likelihood = part.problem if self._split else self._estimation.likelihood
            widening = widening_of(part, likelihood, gradients, curvature.covariance)
        if self._split:
            widening = replace(
                widening, factor=np.where([t.own for t in targets], widening.factor, 0.0)
            )
        critical = _criticals(targets, widening, values, variance)
        steps = np.stack(
            [
                quadratic_steps(values, ranges, gradients, curvature, c)[:, side]
                for side, c in enumerate(critical.T)
            ],
            1,
        )
        errors = np.sqrt(variance * np.maximum(widening.factor, 1.0))
        profiled = self._worth_profiling(targets, steps, np.abs(ranges - values[:, None]))
        # A person's profile holds the shared parameters still; their uncertainty is put back.
        known = ((gradients @ curvature.own_covariance) * gradients).sum(axis=1)
        inflation = np.where(known > 0, variance / np.maximum(known, 1e-300), 1.0).clip(1.0)
        found = {}
        for at, target in enumerate(targets):
            lower, upper, method = values[at] - steps[at, 0], values[at] + steps[at, 1], QUADRATIC
            if chained and self._drifts(target):
                lower, upper = self._limits(
                    "drift", target, 1.5 * steps[at], critical[at] * inflation[at]
                )
                errors[at], method = max(errors[at], (upper - lower) / (2 * NORMAL)), drift.METHOD
            elif profiled[at]:
                route = "own" if self._split and target.own else "whole"
                factor = inflation[at] if route == "own" else 1.0
                lower, upper = self._limits(route, target, steps[at], critical[at] * factor)
                method = PROFILE
            self.methods.append(", ".join(filter(None, [method, widening.method])))
            se = float(errors[at]) if variance[at] > 0 and not target.at_bound else None
            limits = min(lower, target.value), max(upper, target.value)
            found[target.slot] = Estimate(
                estimate=target.value, se=se, lower=limits[0], upper=limits[1]
            )
        return found

    def _drifts(self, target: Target) -> bool:
        return target.of_states and (target.own or not self._split)

    def _worth_profiling(self, targets: list[Target], steps: Floats, rooms: Floats) -> Bools:
        def cost(problem: Problem) -> float:
            return 5 * (problem.cost * (10 + min(problem.binding.coordinates.count, 100)) + 5e-5)

        own, whole = cost(self._part.problem), cost(self._estimation.problem)
        costs = np.array([own if target.own else whole for target in targets])
        if costs.sum() <= TRIFLING:
            return np.ones(len(targets), np.bool_)
        near = (rooms < WELL_INSIDE * steps.max(axis=1, keepdims=True)).any(axis=1)
        needy = (
            near | (self._estimation.problem.size < 1000) | bool(len(self._binding.penalties.slots))
        )
        return np.asarray(needy & (costs[needy].sum() <= AFFORDABLE))

    def _limits(
        self, route: str, target: Target, steps: Floats, critical: Floats
    ) -> tuple[float, float]:
        profile, slots = self._profile(route)
        slot = slots[target.name]
        usable = np.where(np.isfinite(steps) & (steps > 1e-9), steps, max(abs(target.value), 0.1))
        return (
            profile.limit(slot, -float(usable[0]), target.range[0], float(critical[0])),
            profile.limit(slot, float(usable[1]), target.range[1], float(critical[1])),
        )

    def _profile(self, route: str) -> tuple[Profile, dict[str, int]]:
        if route not in self._profiles:
            binding, theta = self._binding, self._part.frame.theta
            if route == "drift":
                profile = drift.profile_under_drift(binding, theta, own_only=self._split)
            elif route == "own":
                coordinates = binding.coordinates
                chart = coordinates.holding(binding.owners < 0, theta)
                x = coordinates.locate(coordinates.shares(theta), 1e-12)
                profile = Profile(
                    self._part.problem, ascend(self._part.problem, x, 1e-7, chart=chart), chart
                )
            else:
                profile = Profile(self._estimation.problem, self._estimation.found.best)
            self._profiles[route] = profile, slots_of(profile.problem.binding)
        return self._profiles[route]


def _settled(targets: list[Target], gradients: Floats, ties: Floats) -> Bools:
    """[quantity]: whether the spec alone settles it, as equalities can."""
    fixed = np.array([target.fixed for target in targets], np.bool_)
    if not len(ties):
        return fixed
    free = gradients - gradients @ np.linalg.pinv(ties) @ ties
    lengths = np.linalg.norm(gradients, axis=1)
    return np.asarray(fixed | ((np.linalg.norm(free, axis=1) < 1e-9 * lengths) & (lengths > 0)))


def _criticals(
    targets: list[Target], widening: Widening, values: Floats, variance: Floats
) -> Floats:
    """[quantity, 2]: the deviance at the lower and the upper limit.

    A state that was hardly seen shows nothing of how it clusters, so for its upper limit it is
    taken to cluster like the others.
    """
    critical = np.repeat(widening.critical()[:, None], 2, axis=1)
    states = np.array([target.kind == "prob" for target in targets], np.bool_)
    unseen = states & (values <= 2 * NORMAL * np.sqrt(variance) + 1e-6)
    if (states & ~unseen).any():
        critical[unseen, 1] = np.maximum(
            critical[unseen, 1], np.median(critical[states & ~unseen, 1])
        )
    return critical
