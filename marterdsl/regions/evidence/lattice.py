"""Evenly spread points in the unit cube, shifted at random so that their averages are unbiased."""

from functools import lru_cache

import numpy as np

from marterdsl.support.arrays import Floats

CANDIDATES = 64
INTERACTION = 0.15
"""How much each further dimension of a projection counts in judging a lattice."""


def shifted_copies(dimensions: int, size: int, copies: int, rng: np.random.Generator) -> Floats:
    """[dimension, copy * point]. Points wrap by reflection, which keeps an integrand continuous."""
    positions = rng.random((dimensions, copies, 1)) + _lattice(dimensions, size)[:, None]
    positions -= np.rint(positions)
    return 2 * np.abs(positions, out=positions).reshape(dimensions, -1)


@lru_cache(maxsize=32)
def _lattice(dimensions: int, size: int) -> Floats:
    """A rank-1 lattice of a power of two points, each stride the best given those before it."""
    steps, odd = np.arange(size), np.arange(1, size // 2, 2)
    strides = np.random.default_rng(0).permutation(odd)[:CANDIDATES]
    columns = (strides[:, None] * steps & size - 1) / size
    # Bernoulli's second polynomial gives the worst error for integrands with two derivatives.
    errors = 2 * np.pi**2 * (columns**2 - columns + 1 / 6)
    product, chosen = np.ones(size), []
    for _ in range(dimensions):
        chosen.append(int((errors @ product).round(6).argmin()))
        product *= 1 + INTERACTION * errors[chosen[-1]]
    return np.asarray(columns[chosen])
