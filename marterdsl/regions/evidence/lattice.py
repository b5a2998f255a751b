"""Randomly shifted rank-1 lattice rules, the quasi-Monte Carlo points for importance sampling."""

from functools import lru_cache

import numpy as np

from marterdsl.support.arrays import Floats

CANDIDATES = 64
INTERACTION = 0.15
"""The product weight of each dimension in the criterion by which a lattice is chosen."""


def shifted_copies(dimensions: int, size: int, copies: int, rng: np.random.Generator) -> Floats:
    """[dimension, copy * point], after the tent transform, which makes an integrand periodic."""
    positions = rng.random((dimensions, copies, 1)) + _lattice(dimensions, size)[:, None]
    positions -= np.rint(positions)
    return 2 * np.abs(positions, out=positions).reshape(dimensions, -1)


@lru_cache(maxsize=32)
def _lattice(dimensions: int, size: int) -> Floats:
    """A lattice whose size is a power of two, by component-by-component construction."""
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
