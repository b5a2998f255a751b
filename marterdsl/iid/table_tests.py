"""The three tests of Birnbaum and Wan (2020) on tables of patterns.

The chi-square distribution holds only for one person's well-filled table. Otherwise responses are
permuted within each person, so that differences between people do not pass for dependence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.iid.tables import TableFit, pattern_fit, response_fit
from marterdsl.parallel.workers import Workers
from marterdsl.results.independence import TableTest
from marterdsl.stats.bootstrap import bootstrap_p
from marterdsl.stats.distributions import chi_square_p
from marterdsl.support.arrays import Ints

MOST_CHOICES = 31
"""Two patterns must fit in 63 bits. With far fewer choices, no cell occurs twice anyway."""
_MOST_EXPANDED = 2_000_000


@dataclass(frozen=True)
class _Table:
    """The sessions that enter one table, each as a whole number with a bit for each response."""

    codes: Ints
    weights: Ints | None
    people: Ints
    """The position of each person's first session, and then the number of sessions."""
    bits: int
    """The number of responses in one code."""
    earlier: Ints | None = None
    """For a table of successive sessions, the position of the earlier session in each pair."""
    by_pattern: bool = False

    def fit(self, codes: Ints) -> TableFit:
        against = pattern_fit if self.by_pattern else response_fit
        if self.earlier is None:
            return against(codes, self.weights, self.bits)
        return against(((codes[:-1] << self.bits) | codes[1:])[self.earlier], None, 2 * self.bits)

    def permuted_g(self, rng: np.random.Generator) -> list[float]:
        from marterdsl.kernels.permutations import shuffle_bits

        masks = 1 << np.arange(self.bits)
        if self.by_pattern:
            masks = np.array([(1 << (self.bits // 2 if self.earlier is None else self.bits)) - 1])
        codes = self.codes.copy()
        shuffle_bits(codes, masks, self.people, rng.integers(2**64, dtype=np.uint64))
        return [self.fit(codes).statistics[0]]

    def expanded(self) -> "_Table":
        if self.weights is None:
            return self
        people = np.concatenate([[0], np.cumsum(self.weights)])[self.people]
        return replace(self, codes=np.repeat(self.codes, self.weights), weights=None, people=people)


def _table(dataset: Dataset, replicates: int, *, successive: bool) -> _Table:
    responses = dataset.responses[:, :replicates]
    codes, complete = dataset.scale.pattern_indices(responses)
    person = dataset.participant.codes[complete]
    same = person[1:] == person[:-1]
    people = np.concatenate([[0], np.flatnonzero(~same) + 1, [len(person)]])
    weights = None if dataset.weight is None else dataset.weight[complete]
    earlier = (
        np.flatnonzero(same & (np.diff(dataset.session[complete]) == 1)) if successive else None
    )
    return _Table(codes[complete].astype(np.int64), weights, people, responses[0].size, earlier)


def one_session_each(dataset: Dataset) -> bool:
    """Whether most sessions are their person's only one, which leaves little to permute."""
    sessions = dataset.sessions_each()
    return len(sessions) > 1 and bool(2 * (sessions == 1).sum() > sessions.sum())


def table_tests(
    dataset: Dataset, permutations: int | None, seed: Sequence[int], workers: Workers
) -> tuple[TableTest, TableTest, TableTest]:
    """Response, sequence-response and pattern-sequence independence."""
    if len(dataset.choices) > MOST_CHOICES:
        return (TableTest(p_method="none: too many choices for a table", sparse=True),) * 3

    def test(table: _Table, number: int) -> TableTest:
        return _test(table, permutations, [*seed, number], workers)

    within = _table(dataset, 2, successive=False)
    if one_session_each(dataset):
        within = replace(within, people=within.people[[0, -1]])
    response = test(within, 0)
    if dataset.unit == "session":
        between = _table(dataset, 1, successive=True)
        return response, test(between, 1), test(replace(between, by_pattern=True), 2)
    if dataset.responses.shape[1] < 2:
        untested = TableTest(p_method="none: the counts have no order")
        return response, untested, untested
    return response, response, test(replace(within, by_pattern=True), 2)


def _test(table: _Table, permutations: int | None, seed: list[int], workers: Workers) -> TableTest:
    if not len(table.codes if table.earlier is None else table.earlier):
        lacking = "complete" if table.earlier is None else "successive complete"
        return TableTest(p_method=f"none: there are no {lacking} sessions")
    fit = table.fit(table.codes)
    (g, chi2), df = fit.statistics, fit.df
    found = TableTest(chi2=chi2, G=g, df=df, p_method="", n=fit.n, sparse=fit.sparse)
    if fit.df == 0:
        return replace(found, p_method="none: too few responses vary", sparse=False)
    if not found.sparse:
        assert df and chi2 is not None
        found = replace(found, p_asymptotic=chi_square_p(chi2, df))
        if len(table.people) == 2 and table.earlier is not None and not table.by_pattern:
            p = _overlapping_p(chi2, df, fit, table.earlier)
            return replace(found, p=p, p_method="chi-square, scaled for overlapping pairs")
        if len(table.people) == 2:
            return replace(found, p=found.p_asymptotic, p_method="chi-square")
    if reason := _why_not_permuted(table, fit, permutations):
        return replace(found, p_method=f"none: {reason}")
    (tally,) = bootstrap_p(
        table.expanded().permuted_g, [g], permutations, seed, workers, "Permuting"
    )
    return replace(found, p=tally.p, p_method=f"permutation of G, {tally.resamples} resamples")


def _overlapping_p(chi2: float, df: int, fit: TableFit, earlier: Ints) -> float:
    """The p-value for successive sessions, where a session is one pair's row and another's column.

    Dependence within a pattern then counts twice, which leaves the statistic's mean as it is and
    raises its variance. Satterthwaite's scaled chi-square has the right mean and variance.
    """
    varying = sum(len(margin) > 1 for margin in fit.margins) // 2
    overlap = np.count_nonzero(np.diff(earlier) == 1) / len(earlier)
    scale = 1 + 2 * (2**varying - 1 - varying) * overlap**2 / df
    return chi_square_p(chi2 / scale, df / scale)


def _why_not_permuted(table: _Table, fit: TableFit, permutations: int | None) -> str | None:
    if fit.observed.max() == 1:
        return "no cell occurs twice"
    if table.earlier is not None and np.diff(table.people).max() < 3:
        return "needs three sessions from a person"
    if table.weights is not None and fit.n > _MOST_EXPANDED:
        return "too many counts to permute"
    return "needs permutations" if permutations == 0 else None
