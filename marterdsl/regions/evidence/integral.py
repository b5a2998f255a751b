"""The probability of a region under independent Beta distributions, and that of an interval."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.diagnostics import DataError


@dataclass(frozen=True)
class Integral:
    log: float
    """The logarithm of the region's probability."""
    means: Floats
    """[variable]: the mean within the region."""
    se: float = 0.0
    """The standard error of that logarithm. It is zero only for an exact method."""


class Integrator(Protocol):
    """A way to integrate over one subregion, and to draw from it."""

    def integrate(self, counts: Ints, rng: np.random.Generator, precision: float) -> Integral:
        """Integrate the posterior that a uniform prior and `counts[variable, response]` give."""

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """[draw, variable]: uniform on the subregion."""


def verify_trials(counts: Ints, limit: int, what: str) -> None:
    if (most := int(counts.sum(axis=1).max())) > limit:
        message = f"{what} takes at most {limit:,} responses to a pair, and one has {most:,}"
        raise DataError(message, hint="check the counts, or test the model with fit")


def log_beta(counts: Ints | Floats) -> Floats:
    """[variable]: the logarithm of the integral of x^a (1 - x)^b over 0..1."""
    return np.array(
        [
            math.lgamma(a + 1) + math.lgamma(b + 1) - math.lgamma(a + b + 2)
            for a, b in counts.tolist()
        ]
    )


def effective_size(logs: Floats) -> Floats:
    """Kish's effective sample size, from logarithms of weights along the last axis."""
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True, initial=-1e300))
    return np.asarray(weights.sum(axis=-1) ** 2 / np.maximum((weights**2).sum(axis=-1), 1))


def log_below(a: int, b: int, x: float) -> float:
    """The logarithm of the distribution function of Beta(a + 1, b + 1) at x.

    It is the binomial probability of more than a successes in a + b + 1 trials. Summing that tail
    in logarithms keeps the digits of a value that would underflow in scipy's `betainc`.
    """
    if not 0 < x < 1:
        return 0.0 if x >= 1 else -math.inf
    trials = a + b + 1
    if x * trials > a + 1:
        return math.log1p(-math.exp(log_below(b, a, 1 - x)))
    first = math.lgamma(trials + 1) - math.lgamma(a + 2) - math.lgamma(b + 1)
    first += (a + 1) * math.log(x) + b * math.log1p(-x)
    # Beyond the mean, the terms fall by a factor of exp(-2 k^2 / trials) or more in k steps.
    successes = np.arange(a + 1, min(trials, a + 2 + 5 * math.isqrt(trials)))
    ratios = (trials - successes) / (successes + 1) * (x / (1 - x))
    return first + math.log1p(np.cumprod(ratios).sum())


def log_between(a: int, b: int, low: float, high: float) -> float:
    """The log probability of an interval. Subtracting in the nearer tail avoids cancellation."""
    if low > (a + 1) / (a + b + 2):
        a, b, low, high = b, a, 1 - high, 1 - low
    upper = log_below(a, b, high)
    return upper + math.log(-math.expm1(log_below(a, b, low) - upper))


def interval_integral(a: int, b: int, low: float, high: float) -> tuple[float, float]:
    """The log probability of an interval under Beta(a + 1, b + 1), and the mean within it."""
    log = log_between(a, b, low, high)
    return log, (a + 1) / (a + b + 2) * math.exp(log_between(a + 1, b, low, high) - log)


def union(logs: Floats, means: Floats) -> Integral:
    """The union of disjoint parts, from their log probabilities and `means[part, variable]`."""
    total = np.logaddexp.reduce(logs)
    return Integral(total, np.exp(logs - total) @ means)
