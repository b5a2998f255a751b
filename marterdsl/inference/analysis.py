"""Fitting several models to one data set, with all that is reported of each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from marterdsl.arrays import Floats
from marterdsl.datasets.dataset import Dataset
from marterdsl.diagnostics import UsageError
from marterdsl.fitting.estimation import Estimation, Method, estimate
from marterdsl.inference import remarks
from marterdsl.inference.identification import Identification
from marterdsl.inference.intervals import intervals_of
from marterdsl.inference.nesting import is_special_case
from marterdsl.inference.significance import Ranked, Resampling, nested_test, tests_of
from marterdsl.inference.tables import fitted_matrices, fitted_tables
from marterdsl.model.model import Model
from marterdsl.results.fit import Fit, NestedTest

UNUSED = 0.5
"""A state that is expected to have been visited less often than this is unused."""


@dataclass(frozen=True)
class Analysis:
    fits: list[Fit]
    nested: list[NestedTest]


class Analyst:
    """Each model, a parent included, is fitted once however many tests need it."""

    def __init__(
        self, dataset: Dataset, group: dict[str, str], method: Method, resampling: Resampling
    ) -> None:
        self._dataset, self._group, self._method, self._resampling = (
            dataset,
            group,
            method,
            resampling,
        )
        self._estimations: dict[str, Estimation] = {}
        self._identifications: dict[str, Identification] = {}

    def compare(self, models: Sequence[Model]) -> Analysis:
        pairs = [pair for pair in permutations(models, 2) if is_special_case(*pair)]
        self.estimate_all(models)
        fits = dict(zip((model.name for model in models), map(self.fit, models), strict=True))
        nested = []
        for model, larger in pairs:
            test = fits[model.name].versus_parent
            if not (model.parent and model.parent.hash == larger.hash):
                test = (
                    None
                    if model.region
                    else nested_test(self._ranked(model), self._ranked(larger), self._resampling)
                )
            if test is not None:
                nested.append(
                    NestedTest(
                        group=self._group, model=model.name, test=replace(test, against=larger.name)
                    )
                )
        return Analysis(_weighted(list(fits.values())), nested)

    def estimate_all(self, models: Sequence[Model]) -> None:
        """Special cases go first, so that each can lend its optimum to the larger models."""
        wanted = {m.hash: m for model in models for m in (model.parent, model) if m and m.process}
        cases = {
            key: [m for m in wanted.values() if is_special_case(m, model)]
            for key, model in wanted.items()
        }
        for key in sorted(wanted, key=lambda key: len(cases[key])):
            if key not in self._estimations:
                lent = [
                    self._estimations[m.hash] for m in cases[key] if m.hash in self._estimations
                ]
                self._estimations[key] = estimate(wanted[key], self._dataset, self._method, lent)

    def estimation(self, model: Model) -> Estimation:
        self.estimate_all([model])
        return self._estimations[model.hash]

    def fit(self, model: Model) -> Fit:
        if model.process is None:
            return self._fit_binary(model)
        estimation, dataset = self.estimation(model), self._dataset
        fitted, parent = self._ranked(model), self._ranked(model.parent) if model.parent else None
        identification = self._identifications[model.hash]
        visits = _visits(estimation)
        unused = visits < UNUSED
        intervals = intervals_of(estimation, identification, unused)
        gof, versus_parent = tests_of(fitted, parent, self._resampling)
        converged = all(one.estimation.found.best.converged for one in (fitted, parent) if one)
        sessions = None if dataset.unit == "response" else int(dataset.weights.sum())
        size, loglik = sessions or dataset.n_responses, estimation.loglik
        return Fit(
            model=model.name,
            hash=model.hash,
            group=self._group,
            description=remarks.description(model),
            choices=[choice.name for choice in model.choices],
            states=[state.name for state in model.states],
            n_participants=dataset.n_participants,
            n_sessions=sessions,
            n_responses=dataset.n_responses,
            criterion="chi2" if self._method.criterion.pearson else "g",
            loglik=loglik,
            n_free=fitted.rank,
            aic=2 * fitted.rank - 2 * loglik,
            bic=math.log(size) * fitted.rank - 2 * loglik,
            bic_n=size,
            converged=converged,
            starts=estimation.found.starts,
            starts_agreeing=estimation.found.agreeing,
            unidentified=intervals.unidentified,
            unused_states=[
                state.name for state, flag in zip(model.states, unused, strict=True) if flag
            ],
            parameters=intervals.estimates,
            interval_method=intervals.method,
            gof=gof,
            versus_parent=versus_parent,
            matrices=fitted_matrices(estimation, intervals.estimates),
            tables=fitted_tables(estimation),
            notes=[
                *remarks.on_method(estimation, converged),
                *remarks.on_identification(estimation.binding, identification, intervals, unused),
                *remarks.on_smaller_model(estimation.binding, visits / visits.sum()),
            ],
        )

    def _ranked(self, model: Model) -> Ranked:
        estimation = self._estimations[model.hash]
        if model.hash not in self._identifications:
            self._identifications[model.hash] = Identification(estimation)
        return Ranked(estimation, self._identifications[model.hash].rank)

    def _fit_binary(self, model: Model) -> Fit:
        from marterdsl.binary.estimate import fit_binary

        if not self._method.criterion.is_likelihood:
            message = (
                f"--criterion and --partition are for patterns, and {model.name} is a binary model"
            )
            raise UsageError(message)
        r = self._resampling
        return fit_binary(
            model, self._dataset, self._group, bootstrap=r.requested, seed=r.seed, workers=r.workers
        )


def _visits(estimation: Estimation) -> Floats:
    """[state]: the expected number of epochs spent there, given the data."""
    binding = estimation.binding
    if binding.process.clock != "trial":
        return np.asarray(estimation.likelihood.visits(estimation.theta).sum(axis=0))
    weights = binding.values(estimation.theta)[binding.expansion.versions(binding.process.start)[1]]
    return np.asarray(weights.mean(axis=0) * binding.design.n_responses)


def _weighted(fits: list[Fit]) -> list[Fit]:
    scores = np.array([[fit.aic, fit.bic] for fit in fits])
    weights = np.exp(-(scores - scores.min(axis=0)) / 2)
    rows = (weights / weights.sum(axis=0)).tolist()
    return [
        replace(fit, weight_aic=a, weight_bic=b) for fit, (a, b) in zip(fits, rows, strict=True)
    ]
