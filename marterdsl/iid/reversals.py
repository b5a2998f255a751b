"""Birnbaum's (2012) two permutation tests on the reversals between one person's sessions.

With responses as +1 and -1, two sessions with m responses differ in (m - x_i . x_j) / 2 of them.
So the variance over all pairs follows from the products of columns, and the mean at each gap from
their autocorrelations: neither needs a table of all pairs. A missing response is its column's
mean, which adds the reversals expected by chance. It stays in place when the column is permuted.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from marterdsl.model.scale import FIRST, FORCED_CHOICE, SECOND
from marterdsl.parallel.workers import HERE
from marterdsl.results.independence import PermutationTest, Reversals
from marterdsl.stats.bootstrap import bootstrap_p
from marterdsl.support.arrays import Bools, Floats, Ints

SIGNS = np.select([np.arange(FORCED_CHOICE.radix) == code for code in (FIRST, SECOND)], [1.0, -1.0])
"""A response as +1 or -1, and 0 if missing. These tests are for forced choices only."""
MOST_SESSIONS = 20_000
"""A person's later sessions are used only by the tests on tables."""
WIDEST_SPAN = 100_000
"""Session numbers this far apart are not counting sessions, so only their order is used."""
GAPS_REPORTED = 100
_BITWISE_SPAN = 512
"""Beyond this, Fourier transforms are quicker than comparing bits at every gap."""
_PERMUTATIONS = 9_999
_PERMUTATIONS_IF_LARGE = 1_999
_LARGE = 1_000
_LANES = 256
_TIE = 1e-9


class Series:
    """One person's responses, as `values[column, session]`, with zeros for skipped sessions."""

    def __init__(self, responses: NDArray[np.int8], sessions: Ints) -> None:
        flat = responses.reshape(len(responses), -1)
        answered = np.flatnonzero(flat.any(axis=1))[:MOST_SESSIONS]
        flat = flat[answered]
        flat = flat[:, flat.any(axis=0)].T
        self.columns, self.size = flat.shape
        times = sessions[answered].astype(np.int64)
        wide = not self.size or times[-1] - times[0] >= WIDEST_SPAN
        times = np.arange(self.size) if wide else times - times[0]
        self.span = int(times[-1]) + 1 if self.size else 0
        self.present = np.zeros(self.span, bool)
        self.present[times] = True
        signs = np.zeros((self.columns, self.span))
        signs[:, times] = SIGNS[flat]
        self.seen: Bools = signs != 0
        self.means: Floats = signs.sum(axis=1) / self.seen.sum(axis=1)
        self.holes: Bools = self.present & ~self.seen
        self.values: Floats = signs + self.holes * self.means[:, None]

    @cached_property
    def pairs(self) -> Ints:
        """[gap]: how many pairs of sessions are that far apart."""
        pairs = _autocorrelation(self.present[None].astype(float)).round().astype(np.int64)
        pairs[0] = 0
        return pairs

    @cached_property
    def gaps(self) -> Ints:
        return np.flatnonzero(self.pairs)

    @cached_property
    def centred_gaps(self) -> Floats:
        """The gaps, centred on their mean and scaled to unit length."""
        centred = self.gaps - self.gaps.mean()
        return np.asarray(centred / (np.sqrt((centred**2).sum()) or 1.0))

    def mean_reversals(self, values: Floats) -> Floats:
        """The mean number of reversals at each of `gaps`."""
        return (self.columns - _autocorrelation(values)[self.gaps] / self.pairs[self.gaps]) / 2

    def correlation(self, means: Floats) -> float | None:
        centred = means - means.mean()
        spread = np.sqrt((centred**2).sum())
        if spread <= 1e-7:
            return None
        return float(np.clip((centred * self.centred_gaps).sum() / spread, -1, 1))

    def variance(self, values: Floats) -> float:
        """The sample variance of the reversals, over all pairs of different sessions."""
        own = (values**2).sum(axis=0)
        pairs = self.size * (self.size - 1) / 2
        total = ((values.sum(axis=1) ** 2).sum() - own.sum()) / 2
        squares = (((values @ values.T) ** 2).sum() - (own**2).sum()) / 2
        return max(float(squares - total**2 / pairs) / (pairs - 1) / 4, 0.0)

    def permuted_statistics(self, rng: np.random.Generator) -> tuple[float, float]:
        values = self.values.copy()
        for column, seen in zip(values, self.seen, strict=True):
            column[seen] = rng.permutation(column[seen])
        return self.variance(values), abs(self.correlation(self.mean_reversals(values)) or 0.0)


def _autocorrelation(values: Floats) -> Floats:
    """[lag], summed over the rows."""
    span = values.shape[1]
    length = min(k << (2 * span // k).bit_length() for k in (4, 5, 6))
    spectrum = np.fft.rfft(values, length)
    return np.fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(axis=0), length)[:span]


def reversal_tests(
    series: Series, permutations: int | None, seed: Sequence[int]
) -> tuple[PermutationTest, PermutationTest, Reversals]:
    """The variance test (upper tail), the correlation test (two-sided), and the means by gap."""
    if series.size < 2:
        return PermutationTest(), PermutationTest(), Reversals()
    means, pairs = series.mean_reversals(series.values), series.pairs[series.gaps]
    reversals = Reversals(
        gap=series.gaps[:GAPS_REPORTED].tolist(),
        mean=(means[:GAPS_REPORTED].round(10) + 0.0).tolist(),
        pairs=pairs[:GAPS_REPORTED].tolist(),
        overall=round(float((means * pairs).sum() / pairs.sum()), 10) + 0.0,
    )
    if series.size < 3:
        return PermutationTest(), PermutationTest(), reversals
    variance, correlation = series.variance(series.values), series.correlation(means)
    found: list[tuple[float | None, int]] = [(None, 0)] * 2
    if permutations != 0:
        found = _p_values(series, variance, abs(correlation or 0.0), permutations, seed)
    (p_variance, drawn), (p_correlation, drawn_too) = found
    return (
        PermutationTest(statistic=variance, p=p_variance, permutations=drawn),
        PermutationTest()
        if correlation is None
        else PermutationTest(statistic=correlation, p=p_correlation, permutations=drawn_too),
        reversals,
    )


def _p_values(
    series: Series, variance: float, strength: float, permutations: int | None, seed: Sequence[int]
) -> list[tuple[float | None, int]]:
    if series.span > _BITWISE_SPAN:
        observed = [variance, strength]
        tallies = bootstrap_p(
            series.permuted_statistics, observed, permutations, seed, HERE, "Permuting"
        )
        return [(tally.p, tally.resamples) for tally in tallies]
    if permutations is None:
        permutations = _PERMUTATIONS if series.values.size <= _LARGE else _PERMUTATIONS_IF_LARGE
    products, correlations = bitwise_statistics(series, permutations, seed)
    # The variance rises with the squared products of columns, and nothing else in it can change.
    squares = (np.tril(series.values @ series.values.T, -1) ** 2).sum()
    reached = (products >= squares * (1 - _TIE) - _TIE, abs(correlations) >= strength - _TIE)
    return [((1 + int(hits.sum())) / (1 + permutations), permutations) for hits in reached]


def bitwise_statistics(
    series: Series, permutations: int, seed: Sequence[int]
) -> tuple[Floats, Floats]:
    """For each permutation: the sum of the squared products of columns, and the correlation."""
    from marterdsl.kernels.permutations import reversal_statistics

    span, seen = series.span, series.seen
    padded = np.zeros((series.columns, 64 * (-(-span // 64) + 1)), bool)
    padded[:, :span] = seen
    filling, known = series.holes * series.means[:, None], seen.astype(float)
    weights, centred_gaps = np.zeros(span), np.zeros(span)
    weights[series.gaps] = 1 / series.pairs[series.gaps]
    centred_gaps[series.gaps] = series.centred_gaps
    sums = np.zeros((-(-permutations // _LANES), 4, _LANES))
    reversal_statistics(
        np.packbits(padded, axis=1, bitorder="little").view("<u8"),
        (seen & (series.values > 0)).sum(axis=1),
        series.means,
        np.ascontiguousarray(np.argwhere(series.holes)),
        known @ known.T + filling @ filling.T,
        _autocorrelation(np.concatenate([known, filling])).round(11),
        weights,
        centred_gaps,
        np.random.default_rng(list(seed)).integers(1, 2**64, (2, _LANES), np.uint64),
        sums,
    )
    products, total, squares, cross = sums.transpose(1, 0, 2).reshape(4, -1)[:, :permutations]
    spread = squares - total**2 / len(series.gaps)
    # Products fall as reversals rise. Means that are all equal have no correlation.
    return products, -cross / np.sqrt(np.where(spread > 1e-12 * squares, spread, np.inf))
