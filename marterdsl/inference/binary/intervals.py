"""The estimates of a binary model, with limits that are widened for drift and for clustering."""

import math
from dataclasses import replace

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.inference.binary.design_effects import design_effects
from marterdsl.inference.binary.profile import profile_limit
from marterdsl.inference.findings import Intervals
from marterdsl.inference.intervals.interval import PROFILE, interval_estimate, reported
from marterdsl.model.components import Region, Rule
from marterdsl.model.graph import GraphBuilder, Op, Reference
from marterdsl.model.model import Model, Parameter, Quantity
from marterdsl.regions.geometry.variables import choice_labels
from marterdsl.regions.mle.maximum import BinaryOptimum, maximize
from marterdsl.regions.mle.solver import solver_of
from marterdsl.regions.mle.tangent import tangent_space
from marterdsl.results.fit import Estimate


def intervals_of(model: Model, optimum: BinaryOptimum, dataset: Dataset, method: str) -> Intervals:
    """The parameters, the derived quantities and the choice probabilities, by the plan's method."""
    profiles, layout = _Profiles(optimum, dataset, method), optimum.feasible.layout
    estimates = {
        parameter.name: profiles.estimate(variable, "declared")
        for variable, parameter in enumerate(model.parameters, layout.n_probabilities)
    }
    for quantity in model.quantities:
        if quantity.kind == "derived":
            own = _Profiles(
                maximize(_with_unknown(model, quantity), optimum.counts), dataset, method
            )
            estimates[quantity.name] = own.estimate(len(layout.names), "derived")
    for label, form in zip(choice_labels(model), layout.choices, strict=True):
        found = profiles.estimate(min(form.coefficients), "choice")
        estimates[label] = _complement(found) if form.offset else found
    return Intervals.of(estimates)


def _with_unknown(model: Model, quantity: Quantity) -> Model:
    """A derived quantity is profiled as one more parameter, tied to its expression."""
    (region,) = model.components_of(Region)
    builder = GraphBuilder(model.graph)
    unknown = builder.add(Op.PARAMETER, payload=Reference(len(model.parameters)))
    rule = Rule(0, builder.add(Op.EQUAL, unknown, quantity.node), quantity.name)
    return replace(
        model,
        graph=builder.freeze(),
        parameters=(*model.parameters, Parameter(quantity.name, None, -math.inf, math.inf)),
        components=(replace(region, rules=(*region.rules, rule)),),
    )


def _complement(found: Estimate) -> Estimate:
    estimate, lower, upper = (
        None if value is None else 1 - value for value in (found.estimate, found.upper, found.lower)
    )
    return replace(found, estimate=estimate, lower=lower, upper=upper)


class _Profiles:
    def __init__(self, optimum: BinaryOptimum, dataset: Dataset, method: str) -> None:
        self.feasible, self.profiled = optimum.feasible, method == "profile"
        self.solver, self.best = solver_of(self.feasible), optimum.solution
        self.counts = self.solver.by_variable(optimum.counts)
        self.tangent = tangent_space(self.solver, self.counts, self.best.point)
        influence = np.zeros((len(self.counts), len(self.feasible.layout.names)))
        influence[:, self.solver.variables] = self.tangent.influence
        self.widened, self.plain = design_effects(self.feasible.layout, dataset, influence)
        self.critical = self.widened.critical()

    def estimate(self, variable: int, kind: str) -> Estimate:
        if variable in self.feasible.known:
            return Estimate(
                estimate=float(self.feasible.known[variable].offset), kind=kind, fixed=True
            )
        index = self.solver.variables.index(variable)
        if not self.tangent.identified[index]:
            return Estimate(estimate=None, kind=kind)
        estimate, critical = float(self.best.point[index]), float(self.critical[index])
        if not self.profiled:
            return Estimate(estimate=estimate, kind=kind)
        lower, upper = (
            profile_limit(self.solver, self.counts, self.best, index, sign, critical)
            for sign in (-1, 1)
        )
        variance = self.plain[index] * max(self.widened.factor[index], 1.0)
        bounds, methods = tuple(self.solver.limits[index]), (PROFILE, self.widened.method)
        return reported(
            interval_estimate(estimate, (lower, upper), bounds, variance, methods), kind
        )
