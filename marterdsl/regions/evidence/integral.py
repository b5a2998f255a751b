"""What is learnt by integrating independent Beta distributions over a region."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from marterdsl.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Integral:
    log: float
    means: Floats
    """[variable]: the mean within the region."""
    se: float = 0.0
    """Of the logarithm. Zero only where the mass is exact."""


class Integrator(Protocol):
    """A way to integrate over one component of a region, and to draw from it."""

    def mass(self, counts: Ints, rng: np.random.Generator, precision: float) -> Integral:
        """Under the posterior that a uniform prior and `counts[variable, response]` give."""

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """[draw, variable]: uniform on the component."""


def log_beta(counts: Ints | Floats) -> Floats:
    """[variable]: the logarithm of the integral of x^a (1 - x)^b over 0..1."""
    return np.array(
        [
            math.lgamma(a + 1) + math.lgamma(b + 1) - math.lgamma(a + b + 2)
            for a, b in counts.tolist()
        ]
    )


def log_sum(logs: Floats) -> float:
    largest = logs.max(initial=-np.inf)
    return float(largest + np.log(np.exp(logs - largest).sum())) if largest > -np.inf else -np.inf


def effective_size(logs: Floats) -> Floats:
    """How many equal weights those with these logarithms are worth, along the last axis."""
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True, initial=-1e300))
    return np.asarray(weights.sum(axis=-1) ** 2 / np.maximum((weights**2).sum(axis=-1), 1))


def log_below(a: int, b: int, x: float) -> float:
    """The log mass of Beta(a + 1, b + 1) below x: that a + b + 1 trials have over a successes."""
    if not 0 < x < 1:
        return 0.0 if x >= 1 else -math.inf
    trials = a + b + 1
    first = math.lgamma(trials + 1) - math.lgamma(a + 2) - math.lgamma(b + 1)
    first += (a + 1) * math.log(x) + b * math.log1p(-x)
    successes = np.arange(a + 1, trials)
    steps = np.log((trials - successes) / (successes + 1) * (x / (1 - x)))
    return first + log_sum(np.concatenate([[0.0], np.cumsum(steps)]))


def log_between(a: int, b: int, low: float, high: float) -> float:
    """The difference is taken in the nearer tail, where it does not cancel."""
    if low > (a + 1) / (a + b + 2):
        a, b, low, high = b, a, 1 - high, 1 - low
    upper = log_below(a, b, high)
    return upper + math.log(-math.expm1(log_below(a, b, low) - upper))


def mass_between(a: int, b: int, low: float, high: float) -> tuple[float, float]:
    """The log mass of Beta(a + 1, b + 1) on an interval, and its mean there."""
    log = log_between(a, b, low, high)
    return log, (a + 1) / (a + b + 2) * math.exp(log_between(a + 1, b, low, high) - log)


def mixed(logs: Floats, means: Floats) -> Integral:
    """The union of disjoint pieces, from their log masses and `means[piece, variable]`."""
    total = log_sum(logs)
    return Integral(total, np.exp(logs - total) @ means)
