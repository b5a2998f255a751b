"""The parametric bootstrap: drawing data from people who differ, and fitting them again."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marterdsl.fitting.estimation import Estimation, WarmStart
from marterdsl.fitting.optimum import Optimum
from marterdsl.fitting.search import default_starts, refit
from marterdsl.fitting.starts import Starts
from marterdsl.fitting.table import FrequencyTable, Outcomes
from marterdsl.inference.fitted import Fitted
from marterdsl.inference.hypotheses.likelihood_ratio import LikelihoodRatio
from marterdsl.likelihood.samples import Sample
from marterdsl.support.arrays import Floats

MOST_STARTS = 10
WITHIN_REACH = 25.0
"""An optimum that is this much lower in log-likelihood does not overtake the best in a resample."""


class Resampler:
    """Draws a resample from the null fit, and returns its goodness-of-fit statistic (if asked) and
    then its likelihood ratio against any larger model."""

    def __init__(self, null: Fitted, larger: Fitted | None, *, check_fit: bool) -> None:
        self._null, self._check_fit = _Refitter(null.estimation), check_fit
        self._population, self._larger = null.population, larger and _Refitter(larger.estimation)
        if larger:
            self._ratio = LikelihoodRatio.of(null, larger)
            self._warm_start = WarmStart(null.estimation.binding, larger.estimation.binding)
        both = [one.estimation for one in (null, larger) if one]
        self._table = _table_of_independent_sessions(both)

    @property
    def observed(self) -> list[float]:
        null = self._null.estimation
        other = self._larger.estimation.search.best if self._larger else None
        return self._statistics(null.sample, null.search.best, other)

    def __call__(self, rng: np.random.Generator) -> list[float] | None:
        sample = self._draw(rng)
        best, other = self._null(sample), None
        if best is not None and self._larger:
            other = self._larger(sample, self._warm_start(best.theta, margin=1e-3))
        if best is None or (self._larger and other is None):
            return None
        return self._statistics(sample, best, other)

    def _statistics(self, sample: Sample, best: Optimum, other: Optimum | None) -> list[float]:
        null = self._null.estimation
        statistics = [null.misfit_on(sample, best.theta).statistic] if self._check_fit else []
        if self._larger and other:
            scaled = self._ratio.statistic(sample, best, other)
            if self._check_fit and null.table:
                # The table's G is the larger model's plus the likelihood ratio, which is scaled.
                statistics[0] -= other.gain_over(best) - scaled
            statistics.append(scaled)
        return statistics

    def _draw(self, rng: np.random.Generator) -> Sample:
        if self._table:
            table, chances = self._table
            return table.outcomes.draw(chances, rng)
        estimation = self._null.estimation
        binding, design = estimation.binding, estimation.sample.expanded()
        owners = binding.design.participant.codes[design.sources].astype(np.int32)
        people = self._population.people(owners, rng)
        rows, _ = binding.draw(estimation.theta, design.rows(binding), rng, people)
        return replace(design, responses=rows.responses)


def _table_of_independent_sessions(fits: list[Estimation]) -> tuple[FrequencyTable, Floats] | None:
    """Where no two sessions are known to be one person's, a resample is one multinomial draw."""
    null, design = fits[0], fits[0].binding.design
    unordered = design.unit != "session" and design.n_participants == 1
    unrelated = unordered or design.sessions_each().max() == 1
    outcomes = Outcomes.of([one.binding for one in fits]) if unrelated and null.table else None
    if outcomes is None:
        return None
    table = FrequencyTable(null.binding, outcomes, null.method.criterion)
    return table, table.chances(null.theta).clip(0)


@dataclass(frozen=True)
class _Refitter:
    estimation: Estimation

    def __call__(self, sample: Sample, first: Floats | None = None) -> Optimum | None:
        starts = self._starts if first is None else [first, *self._starts[1:]]
        return refit(self.estimation.problem_on(sample), starts, self.estimation.penalty)

    @cached_property
    def _starts(self) -> list[Floats]:
        """The estimate, and the default starts too unless the data's optimum had no near rival."""
        estimation, problem = self.estimation, self.estimation.problem
        estimate = Starts(estimation.binding).near(estimation.theta, min(0.01, 10 / problem.size))
        found = estimation.search
        one_peak = all(found.best.value - end.value > WITHIN_REACH for end in found.ends[1:])
        return [estimate, *(() if one_peak else default_starts(problem)[:MOST_STARTS])]
