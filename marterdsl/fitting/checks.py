"""Goodness-of-fit statistics. Which one applies follows from the model and the design alone."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from marterdsl.datasets.keys import distinct
from marterdsl.fitting.predictions import Predictions
from marterdsl.fitting.table import FrequencyTable
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.problem import Problem
from marterdsl.likelihood.samples import Sample
from marterdsl.model.scale import MISSING
from marterdsl.support.arrays import Floats


@dataclass(frozen=True)
class Misfit:
    g: float
    pearson: float | None
    statistic: float
    """Whichever of the two is tested."""
    cells: int
    """The degrees of freedom before any parameter is estimated."""
    against: str


class Check(Protocol):
    def misfit(self, sample: Sample, theta: Floats) -> Misfit: ...

    def df(self, cells: int, rank: int) -> int: ...


@dataclass(frozen=True)
class TableCheck:
    """Observed against expected frequencies of every outcome that a session could have."""

    table: FrequencyTable

    def misfit(self, sample: Sample, theta: Floats) -> Misfit:
        table = self.table
        g, pearson = table.statistics(table.outcomes.tally(sample), theta)
        kind = "patterns, repeated or not" if table.criterion.partitioned else "response patterns"
        against = f"{len(table.totals):,} cells of {kind}"
        return Misfit(g, pearson, pearson if table.criterion.pearson else g, table.df, against)

    def df(self, cells: int, rank: int) -> int:
        return cells - rank


@dataclass(frozen=True)
class PredictionCheck:
    """Each response against its probability given all earlier ones (see `Predictions`)."""

    binding: Binding

    def misfit(self, sample: Sample, theta: Floats) -> Misfit:
        rows = sample.expanded().rows(self.binding)
        predictions = Predictions.of(self.binding, rows, theta)
        g, pearson = predictions.statistics()
        against = f"each {'pattern' if predictions.whole else 'choice'} by the replicate before"
        against += "" if rows.independent else ", within and between sessions"
        return Misfit(g, pearson, g, predictions.cells, against)

    def df(self, cells: int, rank: int) -> int:
        """Many parameters draw on more of the data than these cells hold, and use up fewer degrees
        of freedom than their number. Counting none errs on the safe side."""
        return cells - (rank if 5 * rank <= cells else 0)


@dataclass(frozen=True)
class CountsCheck:
    """Each person's counts against those of their own state, which they keep throughout.

    Counts have no order to predict in. G compares each person's observed proportions with the
    posterior mean of the likelihood over the states that they may be in.
    """

    binding: Binding

    def misfit(self, sample: Sample, theta: Floats) -> Misfit:
        binding, rows = self.binding, sample.rows(self.binding)
        problem = Problem.of(binding, rows)
        marginal, encoding = problem.value(theta), problem.encoding
        starts = binding.tape.values[encoding.sequences.start_slots][encoding.sequences.starts]
        relative = encoding.emission.relative[:, : binding.n_states]
        gains = (starts * relative**2).sum(axis=1) / (starts * relative).sum(axis=1) ** 2

        # A stratum is one person's answers to the same choices in the same context.
        scale, people = binding.model.scale, binding.design.participant.take(sample.sources)
        cells = rows.responses.reshape(len(rows.gaps), -1)
        given = (cells != MISSING).view(np.int8)
        keys = [people.key, (rows.contexts, binding.contexts.count), *((c, 2) for c in given.T)]
        strata = distinct(len(cells), keys)
        outcomes = distinct(len(cells), [strata.key, *((c, scale.radix) for c in cells.T)])
        counts = np.bincount(outcomes.codes, rows.weights)
        totals = np.bincount(strata.codes, rows.weights)[strata.codes[outcomes.first_rows]]
        g = max(2 * float(counts @ np.log(counts / totals) - marginal - np.log(gains).sum()), 0.0)
        free = sum(scale.n_patterns(int(n)) - 1 for n in given[strata.first_rows].sum(axis=1))
        return Misfit(g, None, g, free, "each participant's counts")

    def df(self, cells: int, rank: int) -> int:
        """The weights of the states take no part in this G, so few parameters use up its cells."""
        return cells - (rank if 5 * rank <= cells else 0)
