"""Fitting several models to one data set, with all that is reported of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

from marterdsl.datasets.dataset import Dataset
from marterdsl.inference.comparison import weighted
from marterdsl.inference.findings import Inference
from marterdsl.inference.hypotheses.nesting import is_special_case
from marterdsl.inference.latent_states import StateInference
from marterdsl.inference.plan import Options, plan_for
from marterdsl.model.components import LatentStates
from marterdsl.model.model import Model
from marterdsl.results.fit import Fit, NestedTest, Test, criteria
from marterdsl.results.rankings import rankings_of
from marterdsl.support.arrays import Floats


@dataclass(frozen=True)
class Analysis:
    fits: list[Fit]
    nested: list[NestedTest]
    estimated: dict[str, tuple[Model, Floats]]
    """By name, each model with states as it was fitted, and its parameter values, for decoding."""


class Analyst:
    """Plans, tests and reports models of every kind in the same way."""

    def __init__(
        self, models: Sequence[Model], dataset: Dataset, group: dict[str, str], options: Options
    ) -> None:
        self._models, self._dataset, self._group, self._options = models, dataset, group, options
        self.states = StateInference(models, dataset, options)

    def analyse(self, *, compare: bool) -> Analysis:
        fits = {model.name: self.fit(model) for model in self._models}
        nested = [
            NestedTest(group=self._group, model=model.name, test=replace(test, against=larger.name))
            for model, larger in permutations(self._models, 2)
            if is_special_case(model, larger)
            and (test := self._nested_test(model, larger, fits[model.name]))
        ]
        shown = {
            m.name: self.states.shown(m) for m in self._models if m.components_of(LatentStates)
        }
        return Analysis(
            weighted(list(fits.values())) if compare else list(fits.values()),
            nested,
            {name: (f.estimation.binding.model, f.estimation.theta) for name, f in shown.items()},
        )

    def fit(self, model: Model) -> Fit:
        dataset, inference = self._dataset, self.inference(model)
        plan = plan_for(model, dataset, self._options)
        gof, versus_parent = inference.tests(model, model.parent, check_fit=True)
        assert gof is not None
        found = inference.findings(model, plan, gof, versus_parent)
        return Fit(
            model=model.name,
            hash=model.hash,
            group=self._group,
            description=found.description,
            choices=[choice.name for choice in model.choices],
            states=found.states,
            rankings=rankings_of(model),
            n_participants=dataset.n_participants,
            n_sessions=dataset.n_sessions,
            n_responses=dataset.n_responses,
            criterion="chi2" if self._options.method.criterion.pearson else "g",
            **criteria(found.loglik, found.rank, dataset.sample_size),
            converged=found.converged,
            unidentified=found.intervals.unidentified,
            parameters=found.intervals.estimates,
            optimum=found.optimum,
            interval_method=found.intervals.method,
            plan=plan,
            gof=gof,
            versus_parent=versus_parent,
            tables=found.tables,
            notes=[*found.notes, *(warning.as_note() for warning in model.warnings)],
            **found.details,
        )

    def _nested_test(self, model: Model, larger: Model, fit: Fit) -> Test | None:
        if model.parent and model.parent.hash == larger.hash:
            return fit.versus_parent
        return self.inference(model).tests(model, larger, check_fit=False)[1]

    def inference(self, model: Model) -> Inference:
        return self.states if model.components_of(LatentStates) else self._regions

    @cached_property
    def _regions(self) -> Inference:
        # Imported here, so that models with states do not wait for scipy's optimisers to load.
        from marterdsl.inference.binary.regions import RegionInference

        return RegionInference(self._dataset, self._options)
