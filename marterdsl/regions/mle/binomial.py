"""The binomial likelihood of `counts[variable, response]`, given the chances of response 1."""

import numpy as np

from marterdsl.support.arrays import Floats, Ints


def log_likelihoods(counts: Ints | Floats, chances: Floats) -> Floats:
    """[point], from `chances[variable, point]`. It has no binomial coefficients."""
    first, second = (counts > 0).T
    with np.errstate(divide="ignore"):
        logs = np.log(chances[first]), np.log(1 - chances[second])
    return np.asarray(counts[first, 0] @ logs[0] + counts[second, 1] @ logs[1], np.float64)


def log_likelihood(counts: Ints | Floats, chances: Floats) -> float:
    return float(log_likelihoods(counts, chances))


def expected_counts(counts: Ints, chances: Floats) -> Floats:
    """[variable, response], with the same number of trials for each variable as `counts`."""
    return np.asarray(counts.sum(axis=1, keepdims=True) * np.column_stack([chances, 1 - chances]))
