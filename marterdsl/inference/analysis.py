"""Fitting several models to one data set, with all that is reported of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.fitting.estimation import Estimation
from marterdsl.inference import remarks
from marterdsl.inference.comparison import weighted
from marterdsl.inference.fits import Errors, Fits
from marterdsl.inference.fitted import Fitted
from marterdsl.inference.hypotheses.nesting import is_special_case
from marterdsl.inference.hypotheses.significance import (
    calibrated,
    goodness_of_fit,
    likelihood_ratio,
    with_p_of,
)
from marterdsl.inference.intervals.estimates import intervals_of
from marterdsl.inference.matrices import fitted_matrices
from marterdsl.inference.plan import Options, plan_for
from marterdsl.inference.tables import fitted_tables
from marterdsl.model.components import LatentStates, Region
from marterdsl.model.model import Model
from marterdsl.results.fit import AsWritten, Fit, NestedTest, Test, criteria
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import UsageError

UNUSED = 0.5
"""A state that is expected to have been visited less often than this is unused."""


@dataclass(frozen=True)
class Analysis:
    fits: list[Fit]
    nested: list[NestedTest]
    estimated: dict[str, tuple[Model, Floats]]
    """By name, each model with states as it was fitted, and its parameter values, for decoding."""


class Analyst:
    def __init__(
        self, models: Sequence[Model], dataset: Dataset, group: dict[str, str], options: Options
    ) -> None:
        self._models, self._dataset, self._group, self._options = models, dataset, group, options
        self._fits = Fits(models, dataset, options.method)

    def analyse(self, *, compare: bool) -> Analysis:
        fits = {model.name: self.fit(model) for model in self._models}
        nested = [
            NestedTest(group=self._group, model=model.name, test=replace(test, against=larger.name))
            for model, larger in permutations(self._models, 2)
            if is_special_case(model, larger)
            and (test := self._nested_test(model, larger, fits[model.name]))
        ]
        shown = {m.name: self.shown(m) for m in self._models if m.components_of(LatentStates)}
        return Analysis(
            weighted(list(fits.values())) if compare else list(fits.values()),
            nested,
            {name: (f.estimation.binding.model, f.estimation.theta) for name, f in shown.items()},
        )

    def shown(self, model: Model) -> Fitted:
        """The fit whose estimates are reported."""
        differ = plan_for(model, self._dataset, self._options).people == "differ"
        return self._fits.of(model, self._fits.identifiable(model) if differ else Errors.AS_WRITTEN)

    def tested(self, model: Model) -> Fitted:
        """The fit that tests use. A likelihood ratio does not need its parameters identified."""
        same = plan_for(model, self._dataset, self._options).people == "same"
        return self._fits.of(model, Errors.AS_WRITTEN if same else Errors.SPREAD_AND_GUESSING)

    def fit(self, model: Model) -> Fit:
        if model.components_of(Region):
            return self._fit_binary(model)
        dataset, plan = self._dataset, plan_for(model, self._dataset, self._options)
        fitted, written = self.shown(model), self._fits.of(model).estimation
        estimation, component = fitted.estimation, fitted.estimation.binding.component
        visits = _visits(estimation)
        unused = visits < UNUSED
        intervals = intervals_of(
            fitted, self.tested(model), unused, plan.intervals, self._options.resampling
        )
        gof, versus_parent = self._tests(model, model.parent, check_fit=True)
        assert gof is not None
        relied_on = [self.tested(one) for one in (model, model.parent) if one]
        converged = all(one.estimation.found.best.converged for one in (fitted, *relied_on))
        return Fit(
            model=model.name,
            hash=model.hash,
            group=self._group,
            description=remarks.description(component),
            choices=[choice.name for choice in model.choices],
            states=[state.name for state in component.states],
            n_participants=dataset.n_participants,
            n_sessions=dataset.n_sessions,
            n_responses=dataset.n_responses,
            criterion="chi2" if self._options.method.criterion.pearson else "g",
            **criteria(estimation.loglik, fitted.rank, dataset.sample_size),
            converged=converged,
            starts=estimation.found.starts,
            starts_agreeing=estimation.found.agreeing,
            unidentified=intervals.unidentified,
            unused_states=[
                state.name for state, flag in zip(component.states, unused, strict=True) if flag
            ],
            parameters=intervals.estimates,
            optimum={
                copy.name: float(value)
                for copy, value in zip(
                    written.binding.expansion.copies, estimation.theta, strict=False
                )
                if copy.name
            },
            interval_method=intervals.method,
            plan=plan,
            as_written=(
                None
                if estimation is written
                else AsWritten(loglik=written.loglik, G=written.misfit.g)
            ),
            gof=gof,
            versus_parent=versus_parent,
            matrices=fitted_matrices(estimation.binding, estimation.theta, intervals.estimates),
            tables=fitted_tables(estimation),
            notes=[
                *remarks.on_method(estimation, converged),
                *remarks.on_people(plan, fitted, self.tested(model), versus_parent),
                *remarks.on_identification(fitted, intervals, unused),
                *remarks.on_smaller_model(estimation.binding, visits / visits.sum()),
            ],
        )

    def _nested_test(self, model: Model, larger: Model, fit: Fit) -> Test | None:
        if model.parent and model.parent.hash == larger.hash:
            return fit.versus_parent
        if model.components_of(Region):
            return None
        return self._tests(model, larger, check_fit=False)[1]

    def _tests(
        self, model: Model, larger: Model | None, *, check_fit: bool
    ) -> tuple[Test | None, Test | None]:
        """Goodness of fit and the test against a larger model.

        Each has the G of the fits that are shown, and the p-value of the fits that are tested.
        """
        null, other = self.tested(model), self.tested(larger) if larger else None
        gof, nested = calibrated(
            goodness_of_fit(null) if check_fit else None,
            likelihood_ratio(null, other) if other else None,
            null,
            other,
            self._options.resampling,
        )
        if gof and self.shown(model) is not null:
            plain = goodness_of_fit(self.shown(model))
            gof = with_p_of(gof, plain) if gof.resamples else plain
        if nested and larger and self.shown(model) is self._fits.of(model) is not null:
            nested = with_p_of(nested, likelihood_ratio(self.shown(model), self._fits.of(larger)))
        return gof, nested

    def _fit_binary(self, model: Model) -> Fit:
        from marterdsl.inference.binary.estimate import fit_binary

        if not self._options.method.criterion.is_likelihood:
            message = (
                f"--criterion and --partition are for patterns, and {model.name} is a binary model"
            )
            raise UsageError(message)
        return fit_binary(model, self._dataset, self._group, self._options.resampling)


def _visits(estimation: Estimation) -> Floats:
    """[state]: the expected number of epochs spent there, given the data."""
    binding = estimation.binding
    if binding.process.clock != "trial":
        return estimation.visits
    weights = binding.values(estimation.theta)[binding.expansion.versions(binding.process.start)[1]]
    return np.asarray(weights.mean(axis=0) * binding.design.n_responses)
