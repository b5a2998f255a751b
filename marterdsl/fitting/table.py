"""The frequency table of whole sessions, for independent sessions with few possible outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from marterdsl.datasets.keys import Grouping, distinct
from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.kernels.optimize.objective import NO_PENALTIES, Cells, Objective
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.problem import Problem
from marterdsl.likelihood.rows import Rows
from marterdsl.likelihood.samples import Sample
from marterdsl.model.scale import FIRST, MISSING
from marterdsl.stats.divergence import g_and_pearson
from marterdsl.support.arrays import Floats, Ints

MOST_OUTCOMES = 1 << 17


@dataclass(frozen=True)
class Criterion:
    pearson: bool = False
    partitioned: bool = False
    """Whether the cells are only the first replicate's pattern and whether the others repeat it."""

    @property
    def is_likelihood(self) -> bool:
        return not (self.pearson or self.partitioned)


@dataclass(frozen=True)
class Outcomes:
    """Every outcome that a session could have, in each stratum.

    A stratum is the sessions that have the same context and the same missing responses, so its
    outcomes are one multinomial sample.
    """

    responses: Ints
    strata: Ints
    """[outcome]; the outcomes of a stratum stand together, in ascending order."""
    examples: Ints
    totals: Ints
    """[stratum]: an example row of the data, and the number of sessions."""
    firsts: Ints
    """[row of the data]: the first outcome of its stratum."""
    n_responses: int

    @classmethod
    def of(cls, bindings: Sequence[Binding], most: int = MOST_OUTCOMES) -> "Outcomes | None":
        """Strata fine enough for all these bindings of one design, or None if there is no table."""
        rows, scale = bindings[0].rows, bindings[0].model.scale
        for binding in bindings:
            pooled = binding.process.clock == "participant" and rows.weights is not None
            if pooled or not binding.rows.independent:
                return None
        given = (rows.responses != MISSING).reshape(len(rows.gaps), -1)
        keys = [(binding.rows.contexts, binding.contexts.count) for binding in bindings]
        if not given.all():
            keys += [(column.view(np.int8), 2) for column in given.T]
        of_row, examples = distinct(len(given), keys)
        masks = given[examples]
        if (float(scale.size) ** masks.sum(axis=1)).sum() > most:
            return None
        sizes = scale.size ** masks.sum(axis=1)
        firsts = np.cumsum(sizes) - sizes
        strata = np.arange(len(sizes)).repeat(sizes)
        # Outcome k of a stratum is pattern k of the responses that the stratum has.
        places = masks.sum(axis=1, keepdims=True) - np.cumsum(masks, axis=1)
        digits = (np.arange(len(strata)) - firsts[strata])[:, None] // (scale.size**places)[strata]
        responses = ((FIRST + digits % scale.size) * masks[strata]).astype(np.int8)
        responses = responses.reshape(-1, *rows.responses.shape[1:])
        totals = np.bincount(of_row, rows.weights).astype(np.int64)
        return cls(responses, strata, examples, totals, firsts.astype(np.int32)[of_row], scale.size)

    def of_rows(self, sample: Sample) -> Ints:
        """[row]: its outcome."""
        cells = sample.responses.reshape(len(sample.responses), -1)
        if cells.all():
            places = self.n_responses ** np.arange(cells.shape[1], dtype=np.int32)[::-1]
            numbers = np.einsum("ij,j->i", cells, places) - FIRST * places.sum(dtype=np.int32)
            return np.asarray(self.firsts[sample.sources] + numbers)
        numbers = np.zeros(len(cells), np.int32)
        for column in cells.T:
            present = column != MISSING
            np.multiply(numbers, self.n_responses, out=numbers, where=present)
            numbers += column - present
        return np.asarray(self.firsts[sample.sources] + numbers)

    def tally(self, sample: Sample) -> Floats:
        """[outcome]: how often it occurred."""
        return np.bincount(self.of_rows(sample), sample.weights, len(self.strata)).astype(
            np.float64
        )

    @property
    def sparse(self) -> bool:
        """Whether most cells must be empty, so that G says little of the fit."""
        return bool(len(self.strata) > max(256, 5 * self.totals.sum()))

    def draw(self, chances: Floats, rng: np.random.Generator) -> Sample:
        """A multinomial sample from each stratum, with a row for each outcome that occurred."""
        ends = np.cumsum(np.bincount(self.strata))
        # Aligned on the right, as the last column takes whatever rounding leaves.
        columns = np.arange(len(chances)) - ends[self.strata]
        grid = np.zeros((len(self.totals), -columns.min()))
        grid[self.strata, columns] = chances
        drawn = rng.multinomial(self.totals, grid / grid.sum(axis=1, keepdims=True))
        counts = drawn[self.strata, columns]
        seen = np.flatnonzero(counts)
        seen = seen[np.argsort(self.examples[self.strata[seen]], kind="stable")]
        return Sample(self.responses[seen], self.examples[self.strata[seen]], counts[seen])


class FrequencyTable:
    """One model on a table of outcomes."""

    def __init__(self, binding: Binding, outcomes: Outcomes, criterion: Criterion) -> None:
        self.outcomes, self.criterion = outcomes, criterion
        n = len(outcomes.strata)
        contexts = binding.rows.contexts[outcomes.examples][outcomes.strata]
        self.all = Problem.of(
            binding, Rows(outcomes.responses, contexts, np.full(n, FRESH, np.int32))
        )
        self.sequences = self.all.encoding.opened.astype(np.int32)
        self.cells, examples = Grouping(np.arange(n, dtype=np.int32), np.arange(n))
        if criterion.partitioned:
            first = outcomes.responses[:, 0]
            changed = (outcomes.responses != first[:, None]).any(axis=(1, 2)).view(np.int8)
            keys = [
                (outcomes.strata, len(outcomes.totals)),
                *((c, binding.model.scale.radix) for c in first.T),
                (changed, 2),
            ]
            self.cells, examples = distinct(n, keys)
        self.totals = outcomes.totals[outcomes.strata[examples]].astype(np.float64)
        self.df = len(self.totals) - len(outcomes.totals)

    def problem(self, counts: Floats) -> Problem:
        if self.criterion.is_likelihood:
            return self.all.reweighted(np.asarray(np.bincount(self.sequences, counts), np.float64))
        observed = np.asarray(np.bincount(self.cells, counts), np.float64)
        work = np.zeros_like(observed)
        cells = Cells(
            self.sequences, self.cells, observed, self.totals, work, self.criterion.pearson
        )
        n = len(self.all.encoding.weights)
        objective = Objective(np.arange(n, dtype=np.int32), np.zeros(n), cells, NO_PENALTIES)
        return replace(self.all, objective=objective)

    def chances(self, theta: Floats) -> Floats:
        """[outcome]: its probability within its stratum."""
        return np.exp(self.all.logliks(theta))[self.sequences]

    def statistics(self, counts: Floats, theta: Floats) -> tuple[float, float]:
        """G and Pearson's chi-square."""
        observed = np.bincount(self.cells, counts)
        expected = np.bincount(self.cells, self.chances(theta)) * self.totals
        g, pearson = g_and_pearson(observed, expected)
        return float(g), float(pearson)
