"""Inference for binary models, with one set of probabilities for all participants together."""

from marterdsl.datasets.dataset import Dataset
from marterdsl.inference import remarks
from marterdsl.inference.binary.intervals import intervals_of
from marterdsl.inference.binary.significance import likelihood_ratio_tests
from marterdsl.inference.findings import Findings
from marterdsl.inference.plan import Options
from marterdsl.inference.tables import table_by_choice
from marterdsl.model.model import Model
from marterdsl.regions.mle.binomial import expected_counts
from marterdsl.regions.mle.maximum import BinaryOptimum, maximize
from marterdsl.results.fit import Test
from marterdsl.results.plan import Plan

NOTABLE_EFFECT = 1.05
"""A smaller design effect would be printed as 1.0."""


class RegionInference:
    def __init__(self, dataset: Dataset, options: Options) -> None:
        self._dataset, self._resampling = dataset, options.resampling
        self._counts = dataset.choice_counts().sum(axis=0)
        self._optima: dict[str, BinaryOptimum] = {}

    def maximum_loglik(self, model: Model) -> float:
        return self._optimum(model).loglik

    def tests(
        self, model: Model, larger: Model | None, *, check_fit: bool
    ) -> tuple[Test | None, Test | None]:
        optima = [self._optimum(one) for one in (model, larger) if one]
        gof, *nested = likelihood_ratio_tests(optima, self._dataset, self._resampling)
        return gof if check_fit else None, nested[0] if nested else None

    def findings(self, model: Model, plan: Plan, gof: Test, versus_parent: Test | None) -> Findings:
        optimum, counts = self._optimum(model), self._counts
        intervals = intervals_of(model, optimum, self._dataset, plan.intervals)
        converged = all(self._optimum(one).converged for one in (model, model.parent) if one)
        notes = []
        if not converged:
            notes.append("A fit did not converge, so none of these numbers should be reported.")
        if gof.G and gof.statistic and (effect := gof.G / gof.statistic) >= NOTABLE_EFFECT:
            notes.append(
                f"The proportions vary {effect:.1f} times as much as independent responses would "
                "make them, and the p-values allow for that."
            )
        if intervals.unidentified:
            notes.append(remarks.on_unidentified(intervals.unidentified))
        if self._dataset.n_participants > 1:
            notes.append(
                "This fit is to the participants' average choice probabilities. People who each "
                "obey a model can violate it on average, as in Condorcet's paradox, and an average "
                "can hide violations: use --by participant or bayes."
            )
        choices = [choice.name for choice in model.choices]
        expected = expected_counts(counts, optimum.probabilities)
        return Findings(
            description="binary choice probabilities",
            loglik=optimum.loglik,
            rank=optimum.n_free,
            converged=converged,
            intervals=intervals,
            optimum=optimum.parameters,
            tables=[table_by_choice(model.scale, choices, counts.astype(float), expected)],
            notes=notes,
        )

    def _optimum(self, model: Model) -> BinaryOptimum:
        if model.hash not in self._optima:
            self._optima[model.hash] = maximize(model, self._counts)
        return self._optima[model.hash]
