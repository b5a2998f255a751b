"""The level of every verdict, and the precision of a p-value that comes from resampling."""

import math

ALPHA = 0.05
"""A p-value at or below this is significant."""


def monte_carlo_se(p: float, resamples: int) -> float:
    """The binomial standard error. It keeps p a resample away from 1, so as never to be zero."""
    share = min(p, resamples / (resamples + 1))
    return math.sqrt(share * (1 - share) / resamples)


def is_resampling_bound(p: float, resamples: int) -> bool:
    """Whether no resample reached the observed statistic, so that more might give a smaller p."""
    return resamples > 0 and p * (resamples + 1) < 1.5
