"""Inference for models with latent states."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.fitting.estimation import Estimation
from marterdsl.inference import remarks
from marterdsl.inference.findings import Findings
from marterdsl.inference.fits import Errors, Fits
from marterdsl.inference.fitted import Fitted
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
from marterdsl.model.model import Model
from marterdsl.results.fit import AsWritten, Test
from marterdsl.results.plan import Plan
from marterdsl.support.arrays import Floats

UNUSED = 0.5
"""A state that is expected to have been visited less often than this is unused."""


class StateInference:
    def __init__(self, models: Sequence[Model], dataset: Dataset, options: Options) -> None:
        self._dataset, self._options = dataset, options
        self._fits = Fits(models, dataset, options.method)

    def shown(self, model: Model) -> Fitted:
        """The fit whose estimates are reported."""
        differ = plan_for(model, self._dataset, self._options).people == "differ"
        return self._fits.of(model, self._fits.identifiable(model) if differ else Errors.AS_WRITTEN)

    def tested(self, model: Model) -> Fitted:
        """The fit that tests use. A likelihood ratio does not need its parameters identified."""
        same = plan_for(model, self._dataset, self._options).people == "same"
        return self._fits.of(model, Errors.AS_WRITTEN if same else Errors.SPREAD_AND_GUESSING)

    def maximum_loglik(self, model: Model) -> float:
        return self._fits.of(model).estimation.loglik

    def findings(self, model: Model, plan: Plan, gof: Test, versus_parent: Test | None) -> Findings:
        fitted, written = self.shown(model), self._fits.of(model).estimation
        estimation, component = fitted.estimation, fitted.estimation.binding.component
        visits = _visits(estimation)
        unused = visits < UNUSED
        intervals = intervals_of(
            fitted, self.tested(model), unused, plan.intervals, self._options.resampling
        )
        relied_on = [self.tested(one) for one in (model, model.parent) if one]
        converged = all(one.estimation.search.best.converged for one in (fitted, *relied_on))
        return Findings(
            description=remarks.description(component),
            loglik=estimation.loglik,
            rank=fitted.rank,
            converged=converged,
            intervals=intervals,
            optimum={
                copy.name: float(value)
                for copy, value in zip(
                    written.binding.expansion.copies, estimation.theta, strict=False
                )
                if copy.name
            },
            tables=fitted_tables(estimation),
            notes=[
                *remarks.on_method(estimation, converged),
                *remarks.on_people(plan, fitted, self.tested(model), versus_parent),
                *remarks.on_identification(fitted, intervals, unused),
                *remarks.on_smaller_model(estimation.binding, visits / visits.sum()),
            ],
            states=[state.name for state in component.states],
            details={
                "starts": estimation.search.starts,
                "starts_agreeing": estimation.search.agreeing,
                "unused_states": [state.name for state in compress(component.states, unused)],
                "as_written": (
                    None
                    if estimation is written
                    else AsWritten(loglik=written.loglik, G=written.misfit.g)
                ),
                "matrices": fitted_matrices(
                    estimation.binding, estimation.theta, intervals.estimates
                ),
            },
        )

    def tests(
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


def _visits(estimation: Estimation) -> Floats:
    """[state]: the expected number of epochs spent there, given the data."""
    binding = estimation.binding
    if binding.process.clock != "trial":
        return estimation.visits
    weights = binding.values(estimation.theta)[binding.expansion.versions(binding.process.start)[1]]
    return np.asarray(weights.mean(axis=0) * binding.design.n_responses)
