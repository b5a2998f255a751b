"""Pearson's statistic and G for a table of patterns, from its filled cells alone.

A cell is a whole number with one bit for each forced choice: a row pattern, then a column pattern.
"""

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from marterdsl.stats.divergence import g_and_pearson
from marterdsl.support.arrays import Floats, Ints

_COUNTED_DIRECTLY = 16
"""Cells of up to this many bits are counted in an array, and wider ones by sorting."""
_LARGEST_DF = 2**53


@dataclass(frozen=True)
class TableFit:
    """The observed counts of a table, and those expected under one kind of independence."""

    observed: Floats
    log_expected: Floats
    """Both cover the filled cells only."""
    margins: list[Floats]
    """The marginal proportions, without zeros. Their products are the expected proportions."""

    @property
    def n(self) -> int:
        return round(float(self.observed.sum()))

    @cached_property
    def statistics(self) -> tuple[float, float | None]:
        """G, and Pearson's statistic unless it overflows."""
        g, pearson = g_and_pearson(self.observed, self.log_expected, logarithmic=True)
        return float(g), float(pearson) if np.isfinite(pearson) else None

    @property
    def cells(self) -> int:
        return math.prod(map(len, self.margins))

    @property
    def df(self) -> int | None:
        df = self.cells - 1 - sum(len(margin) - 1 for margin in self.margins)
        return df if df <= _LARGEST_DF else None

    @property
    def sparse(self) -> bool:
        """Cochran's rule: an expected count under 1, or more than a fifth of them under 5."""
        if self.n * np.prod([margin.min() for margin in self.margins]) < 1 or self.cells > 2**24:
            return True
        expected = self.n * reduce(np.multiply.outer, self.margins)
        return bool((expected < 5).mean() > 0.2)


def _tallied(codes: Ints, weights: Floats | Ints | None, bits: int) -> tuple[Ints, Floats]:
    if bits <= _COUNTED_DIRECTLY:
        counts = np.bincount(codes, weights)
        filled = np.flatnonzero(counts)
        return filled, counts[filled].astype(np.float64)
    filled, index = np.unique(codes, return_inverse=True)
    return filled, np.bincount(index, weights).astype(np.float64)


def response_fit(cells: Ints, weights: Ints | None, bits: int) -> TableFit:
    """Fit the model in which every response is independent of every other."""
    filled, observed = _tallied(cells, weights, bits)
    n = observed.sum()
    digits = (filled[:, None] >> np.arange(bits)) & 1
    twos = observed @ digits
    shares = np.stack([n - twos, twos]) / n
    log_expected = np.log(n) + np.log(shares[digits, np.arange(bits)]).sum(axis=1)
    return TableFit(observed, log_expected, [margin[margin > 0] for margin in shares.T])


def pattern_fit(cells: Ints, weights: Ints | None, bits: int) -> TableFit:
    """Fit the model in which the column pattern is independent of the row pattern."""
    filled, observed = _tallied(cells, weights, bits)
    n, width = observed.sum(), bits // 2
    log_expected, margins = np.full(len(filled), np.log(n)), []
    for side in (filled >> width, filled & ((1 << width) - 1)):
        patterns, counts = _tallied(side, observed, width)
        margins.append(counts / n)
        log_expected += np.log(margins[-1])[np.searchsorted(patterns, side)]
    return TableFit(observed, log_expected, margins)
