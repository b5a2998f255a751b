"""Drawing data from a fitted model and fitting them again, for bootstrap tests."""

from dataclasses import dataclass, replace

import numpy as np

from marterdsl.fitting.estimation import Estimation, Transfer, single_rows
from marterdsl.fitting.predictions import Predictions
from marterdsl.fitting.search import CHEAP, default_starts, refit
from marterdsl.fitting.starts import Starts
from marterdsl.fitting.table import FrequencyTable, Outcomes
from marterdsl.likelihood.problem import Problem
from marterdsl.likelihood.rows import Rows
from marterdsl.support.arrays import Floats


def share_resamples(fitted: Estimation, larger: Estimation) -> bool:
    """Whether resamples that the larger model can be fitted to also check the smaller one's fit.

    They do not if the larger tells more kinds of session apart, or has no table at all.
    """
    if fitted.table is None:
        return True
    outcomes = Outcomes.of([fitted.binding, larger.binding])
    return outcomes is not None and len(outcomes.counts) == len(fitted.table.sequences)


class Resampler:
    """Gives the goodness-of-fit statistic, if asked, then any larger model's gain."""

    def __init__(self, fitted: Estimation, larger: Estimation | None, *, check_fit: bool) -> None:
        self.name, self.pearson = fitted.binding.model.name, fitted.method.criterion.pearson
        self._theta, self._check_fit = fitted.theta, check_fit
        both = [fitted] if larger is None else [fitted, larger]
        self._refitters = [_Refitter.of(one) for one in both]
        self._transfer = None if larger is None else Transfer(fitted.binding, larger.binding)
        self._tables: list[FrequencyTable] = []
        outcomes = None if fitted.table is None else Outcomes.of([one.binding for one in both])
        if outcomes:
            self._tables = [
                FrequencyTable(one.binding, outcomes, fitted.method.criterion) for one in both
            ]
            self._chances = self._tables[0].chances(self._theta).clip(0)
        else:
            self._rows = [single_rows(one.binding) for one in both]

    def spare_extra_starts(self) -> None:
        """For observed statistics so large that no better optimum could change a comparison."""
        self._refitters = [replace(one, points=one.points[:2]) for one in self._refitters]

    @property
    def cost(self) -> float:
        """Nominal seconds for one resample."""
        responses = 0 if self._tables else self._rows[0].responses.size
        handling = responses * (2e-8 + 2e-9 * self._refitters[0].problem.binding.n_states)
        return handling + sum(refitter.cost for refitter in self._refitters)

    def __call__(self, rng: np.random.Generator) -> list[float] | None:
        if self._tables:
            counts = self._tables[0].outcomes.draw(self._chances, rng)
            problems = [table.problem(counts) for table in self._tables]
        else:
            bindings = [refitter.problem.binding for refitter in self._refitters]
            drawn = bindings[0].draw(self._theta, self._rows[0], rng)[0].responses
            rows = [Rows(drawn, one.contexts, one.gaps) for one in self._rows]
            problems = [Problem.of(*pair) for pair in zip(bindings, rows, strict=True)]
        best = refit(problems[0], self._refitters[0].points)
        if best is None:
            return None
        statistics = []
        if self._check_fit and self._tables:
            statistics.append(self._tables[0].statistics(counts, best.theta)[self.pearson])
        elif self._check_fit:
            statistics.append(Predictions.of(bindings[0], rows[0], best.theta).statistics()[0])
        if self._transfer is not None:
            lent = self._transfer(best.theta, margin=1e-3)
            other = refit(problems[1], [lent, *self._refitters[1].points[1:]])
            statistics.append(np.nan if other is None else max(2 * (other.value - best.value), 0.0))
        return statistics


@dataclass(frozen=True)
class _Refitter:
    problem: Problem
    points: list[Floats]

    @classmethod
    def of(cls, fitted: Estimation) -> "_Refitter":
        """The estimate is the first start, and the only one where fitting is costly."""
        problem = fitted.problem
        estimate = Starts(fitted.binding).near(fitted.theta, min(0.01, 10 / problem.size))
        return cls(problem, [estimate, *(default_starts(problem) if problem.cost < CHEAP else ())])

    @property
    def cost(self) -> float:
        parameters = len(self.problem.binding.model.parameters)
        return len(self.points[:2]) * self.problem.cost * (8 + min(parameters, 100))
