"""Fitting several models to one data set, with all that is reported of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.fitting.estimation import Estimation, Method, estimate
from marterdsl.inference import remarks
from marterdsl.inference.comparison import weighted
from marterdsl.inference.hypotheses.nesting import is_special_case
from marterdsl.inference.hypotheses.significance import Ranked, nested_test, tests_of
from marterdsl.inference.identification.rank import Identification
from marterdsl.inference.intervals.estimates import intervals_of
from marterdsl.inference.matrices import fitted_matrices
from marterdsl.inference.tables import fitted_tables
from marterdsl.model.components import LatentStates, Region
from marterdsl.model.model import Model
from marterdsl.results.fit import Fit, NestedTest, Test, criteria
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import UsageError

UNUSED = 0.5
"""A state that is expected to have been visited less often than this is unused."""


@dataclass(frozen=True)
class Analysis:
    fits: list[Fit]
    nested: list[NestedTest]
    thetas: dict[str, Floats]
    """By name, the parameter values of each model with states: all that decoding needs."""


class Analyst:
    """Each model, a parent included, is fitted once however many tests need it."""

    def __init__(
        self, dataset: Dataset, group: dict[str, str], method: Method, resampling: Resampling
    ) -> None:
        self._dataset, self._group = dataset, group
        self._method, self._resampling = method, resampling
        self._estimations: dict[str, Estimation] = {}
        self._identifications: dict[str, Identification] = {}

    def compare(self, models: Sequence[Model]) -> Analysis:
        self._estimate_all(models)
        fits = {model.name: self.fit(model) for model in models}
        nested = [
            NestedTest(group=self._group, model=model.name, test=replace(test, against=larger.name))
            for model, larger in permutations(models, 2)
            if is_special_case(model, larger)
            and (test := self._nested_test(model, larger, fits[model.name]))
        ]
        return Analysis(weighted(list(fits.values())), nested, self._thetas(models))

    def alone(self, model: Model) -> Analysis:
        return Analysis([self.fit(model)], [], self._thetas([model]))

    def _thetas(self, models: Sequence[Model]) -> dict[str, Floats]:
        return {
            m.name: self._estimations[m.hash].theta for m in models if m.hash in self._estimations
        }

    def _nested_test(self, model: Model, larger: Model, fit: Fit) -> Test | None:
        if model.parent and model.parent.hash == larger.hash:
            return fit.versus_parent
        if model.components_of(Region):
            return None
        return nested_test(self._ranked(model), self._ranked(larger), self._resampling)

    def _estimate_all(self, models: Sequence[Model]) -> None:
        """Special cases go first, so that each can lend its optimum to the larger models."""
        lineage = (m for model in models for m in (model.parent, model) if m)
        wanted = {m.hash: m for m in lineage if m.components_of(LatentStates)}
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
        self._estimate_all([model])
        return self._estimations[model.hash]

    def fit(self, model: Model) -> Fit:
        if model.components_of(Region):
            return self._fit_binary(model)
        estimation, dataset = self.estimation(model), self._dataset
        component = estimation.binding.component
        fitted, parent = self._ranked(model), self._ranked(model.parent) if model.parent else None
        identification = self._identifications[model.hash]
        visits = _visits(estimation)
        unused = visits < UNUSED
        intervals = intervals_of(estimation, identification, unused)
        gof, versus_parent = tests_of(fitted, parent, self._resampling)
        converged = all(one.estimation.found.best.converged for one in (fitted, parent) if one)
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
            criterion="chi2" if self._method.criterion.pearson else "g",
            **criteria(estimation.loglik, fitted.rank, dataset.sample_size),
            converged=converged,
            starts=estimation.found.starts,
            starts_agreeing=estimation.found.agreeing,
            unidentified=intervals.unidentified,
            unused_states=[
                state.name for state, flag in zip(component.states, unused, strict=True) if flag
            ],
            parameters=intervals.estimates,
            interval_method=intervals.method,
            gof=gof,
            versus_parent=versus_parent,
            matrices=fitted_matrices(estimation.binding, estimation.theta, intervals.estimates),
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
        from marterdsl.inference.binary.estimate import fit_binary

        if not self._method.criterion.is_likelihood:
            message = (
                f"--criterion and --partition are for patterns, and {model.name} is a binary model"
            )
            raise UsageError(message)
        return fit_binary(model, self._dataset, self._group, self._resampling)


def _visits(estimation: Estimation) -> Floats:
    """[state]: the expected number of epochs spent there, given the data."""
    binding = estimation.binding
    if binding.process.clock != "trial":
        return np.asarray(estimation.likelihood.visits(estimation.theta).sum(axis=0))
    weights = binding.values(estimation.theta)[binding.expansion.versions(binding.process.start)[1]]
    return np.asarray(weights.mean(axis=0) * binding.design.n_responses)
