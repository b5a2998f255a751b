"""Fitting a binary model: the order-constrained maximum likelihood, its intervals and its tests."""

import math
from dataclasses import replace

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.inference.binary.intervals import RegionProfile, widening
from marterdsl.inference.binary.significance import likelihood_ratio_tests
from marterdsl.model.components import Region, Rule
from marterdsl.model.graph import GraphBuilder, Op, Reference
from marterdsl.model.model import Model, Parameter, Quantity
from marterdsl.regions.geometry.feasible_region import feasible_region
from marterdsl.regions.geometry.variables import choice_labels
from marterdsl.regions.mle.binomial import expected_counts
from marterdsl.regions.mle.maximum import BinaryOptimum, maximize
from marterdsl.regions.mle.solver import solver_of
from marterdsl.regions.mle.tangent import tangent_space
from marterdsl.results.fit import Estimate, Fit, FittedTable, criteria
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.arrays import Floats, Ints


def fit_binary(
    model: Model,
    dataset: Dataset,
    group: dict[str, str],
    resampling: Resampling = Resampling(),  # noqa: B008 (it is frozen)
) -> Fit:
    """One set of probabilities for all of the dataset's participants together."""
    counts = dataset.choice_counts().sum(axis=0)
    optimum = maximize(model, counts)
    estimates, method = _estimates(model, dataset, counts, optimum)
    gof, versus_parent, notes = likelihood_ratio_tests(model, dataset, optimum, resampling)
    unidentified = [name for name, found in estimates.items() if found.estimate is None]
    if unidentified:
        notes.append(
            f"The responses do not settle {', '.join(unidentified)}: "
            "many values fit equally well, so none is shown."
        )
    if dataset.n_participants > 1:
        notes.append(
            "This fit is to the participants' average choice probabilities. People who each obey "
            "a model can violate it on average, as in Condorcet's paradox, and an average can "
            "hide violations: use --by participant or bayes."
        )
    return Fit(
        model=model.name,
        hash=model.hash,
        group=group,
        description="binary choice probabilities",
        choices=[choice.name for choice in model.choices],
        states=[],
        n_participants=dataset.n_participants,
        n_sessions=dataset.n_sessions,
        n_responses=dataset.n_responses,
        **criteria(optimum.loglik, optimum.n_free, dataset.sample_size),
        converged=optimum.converged,
        unidentified=unidentified,
        parameters=estimates,
        interval_method=method,
        gof=gof,
        versus_parent=versus_parent,
        tables=[_table(model, counts, optimum.probabilities)],
        notes=notes,
    )


def _table(model: Model, counts: Ints, probabilities: Floats) -> FittedTable:
    return FittedTable(
        title="Responses to each choice",
        rows=[choice.name for choice in model.choices],
        columns=list(model.scale.digits),
        observed=counts.astype(np.float64).tolist(),
        fitted=expected_counts(counts, probabilities).tolist(),
    )


def _estimates(
    model: Model, dataset: Dataset, counts: Ints, optimum: BinaryOptimum
) -> tuple[dict[str, Estimate], str]:
    profiles = _Profiles(model, dataset, counts, optimum)
    layout, estimates = feasible_region(model, "estimate").layout, {}
    for variable, parameter in enumerate(model.parameters, layout.n_probabilities):
        estimates[parameter.name] = profiles.estimate(variable, "declared")
    for quantity in model.quantities:
        if quantity.kind == "derived":
            larger = _with_unknown(model, quantity)
            own = _Profiles(larger, dataset, counts, maximize(larger, counts))
            estimates[quantity.name] = own.estimate(len(layout.names), "derived")
    for label, form in zip(choice_labels(model), layout.choices, strict=True):
        found = profiles.estimate(min(form.coefficients), "choice")
        estimates[label] = _complement(found) if form.offset else found
    return estimates, profiles.method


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
    def __init__(
        self, model: Model, dataset: Dataset, counts: Ints, optimum: BinaryOptimum
    ) -> None:
        self.feasible = feasible_region(model, "estimate")
        self.solver, self.best = solver_of(self.feasible), optimum.solution
        self.counts = self.solver.by_variable(counts)
        self.tangent = tangent_space(self.solver, self.counts, self.best.point)
        influence = np.zeros((len(self.counts), len(self.feasible.layout.names)))
        influence[:, self.solver.variables] = self.tangent.influence
        self.widened, self.plain = widening(self.feasible.layout, dataset, influence)
        self.critical = self.widened.critical()
        self.method = ", ".join(filter(None, ["profile likelihood", self.widened.method]))

    def estimate(self, variable: int, kind: str) -> Estimate:
        if variable in self.feasible.known:
            return Estimate(
                estimate=float(self.feasible.known[variable].offset), kind=kind, fixed=True
            )
        index = self.solver.variables.index(variable)
        if not self.tangent.identified[index]:
            return Estimate(estimate=None, kind=kind)
        critical = float(self.critical[index])
        lower, upper = (
            RegionProfile(self.solver, self.counts, self.best, index, sign, critical).limit()
            for sign in (-1, 1)
        )
        se = math.sqrt(self.plain[index] * max(self.widened.factor[index], 1.0))
        estimate = float(self.best.point[index])
        return Estimate(
            estimate=estimate,
            se=se or None,
            lower=lower,
            upper=upper,
            kind=kind,
            method=self.method,
        )
