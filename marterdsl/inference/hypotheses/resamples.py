"""The parametric bootstrap: drawing data from people who differ, and fitting them again."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marterdsl.fitting.estimation import Estimation, Transfer
from marterdsl.fitting.optimum import Optimum
from marterdsl.fitting.search import default_starts, refit
from marterdsl.fitting.starts import Starts
from marterdsl.fitting.table import FrequencyTable, Outcomes
from marterdsl.inference.fitted import Fitted
from marterdsl.inference.hypotheses.likelihood_ratio import LikelihoodRatio
from marterdsl.likelihood.samples import Sample
from marterdsl.support.arrays import Floats

MOST_STARTS = 10


class Resampler:
    """Draws from the null fit. Gives its misfit, if asked, and then any larger model's gain."""

    def __init__(self, null: Fitted, larger: Fitted | None, *, check_fit: bool) -> None:
        self._null, self._check_fit = _Refitter(null.estimation), check_fit
        self._population = null.population
        self._larger = None
        if larger is not None:
            transfer = Transfer(null.estimation.binding, larger.estimation.binding)
            self._larger = _Refitter(larger.estimation), transfer, LikelihoodRatio.of(null, larger)
        both = [one.estimation for one in (null, larger) if one]
        self._table = _table_of_independent_sessions(both)

    def __call__(self, rng: np.random.Generator) -> list[float] | None:
        sample = self._draw(rng)
        best = self._null(sample)
        if best is None:
            return None
        statistics = []
        if self._check_fit:
            statistics.append(self._null.estimation.check.misfit(sample, best.theta).statistic)
        if self._larger:
            refitter, transfer, ratio = self._larger
            other = refitter(sample, transfer(best.theta, margin=1e-3))
            statistics.append(np.nan if other is None else ratio.statistic(sample, best, other))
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


def _table_of_independent_sessions(
    fits: list[Estimation],
) -> tuple[FrequencyTable, Floats] | None:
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
        return refit(self.estimation.problem_on(sample), starts, self.estimation.pull)

    @cached_property
    def _starts(self) -> list[Floats]:
        """The estimate, and the default starts too unless the data's likelihood had one peak."""
        estimation, problem = self.estimation, self.estimation.problem
        estimate = Starts(estimation.binding).near(estimation.theta, min(0.01, 10 / problem.size))
        one_peak = estimation.found.agreeing == estimation.found.starts
        return [estimate, *(() if one_peak else default_starts(problem)[:MOST_STARTS])]
