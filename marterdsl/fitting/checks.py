"""Goodness-of-fit statistics. Which one applies follows from the model and the design alone."""

from dataclasses import dataclass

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
    sufficient: bool = False
    """Whether the cells hold all that the data say of the parameters."""
    predictions: Predictions | None = None

    def df(self, rank: int) -> int:
        """Where the parameters also draw on data outside the cells, they use up fewer degrees of
        freedom than their number. If they are many, none is subtracted, which is conservative."""
        return max(self.cells - (rank if self.sufficient or 5 * rank <= self.cells else 0), 0)


def table_misfit(table: FrequencyTable, sample: Sample, theta: Floats) -> Misfit:
    """Observed against expected frequencies of every outcome that a session could have."""
    g, pearson = table.statistics(table.outcomes.tally(sample), theta)
    kind = "patterns, repeated or not" if table.criterion.partitioned else "response patterns"
    against = f"{len(table.totals):,} cells of {kind}"
    statistic = pearson if table.criterion.pearson else g
    return Misfit(g, pearson, statistic, table.df, against, sufficient=True)


def prediction_misfit(binding: Binding, sample: Sample, theta: Floats) -> Misfit:
    """Each response against its probability given all earlier ones (see `Predictions`)."""
    rows = sample.expanded().rows(binding)
    predictions = Predictions.of(binding, rows, theta)
    g, pearson = predictions.statistics()
    against = f"each {'pattern' if predictions.whole else 'choice'} by the replicate before"
    against += "" if rows.independent else ", within and between sessions"
    return Misfit(g, pearson, g, predictions.cells, against, predictions=predictions)


def counts_misfit(binding: Binding, sample: Sample, theta: Floats) -> Misfit:
    """Each person's counts against those of their own state, which they keep throughout.

    Counts have no order to predict in. G compares each person's observed proportions with the
    posterior mean of the likelihood over the states that they may be in.
    """
    rows = sample.rows(binding)
    problem = Problem.of(binding, rows)
    marginal, (starts, relative) = problem.value(theta), problem.priors_and_likelihoods(theta)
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
