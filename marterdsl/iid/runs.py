"""The exact test of how often a response alternates (Wald and Wolfowitz's runs distribution)."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from marterdsl.model.scale import FIRST, MISSING
from marterdsl.results.independence import Alternations
from marterdsl.stats.distributions import LEAST_P
from marterdsl.support.arrays import Floats


def alternations(choice: str, responses: NDArray[np.int8]) -> Alternations:
    """`responses` are to one choice, in the order shown. Missing ones are passed over."""
    given = responses[responses != MISSING]
    showings, ones = len(given), int(np.count_nonzero(given == FIRST))
    observed = int(np.count_nonzero(given[1:] != given[:-1]))
    twos = showings - ones
    return Alternations(
        choice=choice,
        showings=showings,
        observed=observed,
        expected=2 * ones * twos / showings if showings else None,
        p=_two_sided(min(ones, twos), max(ones, twos), observed) if ones and twos else None,
    )


@lru_cache(maxsize=4096)
def _two_sided(rarer: int, commoner: int, observed: int) -> float:
    """The two-sided p-value, as twice the smaller tail."""
    chances = distribution(rarer, commoner)
    tail = min(chances[: observed + 1].sum(), chances[observed:].sum())
    return float(np.clip(2 * tail, LEAST_P, 1.0))


def distribution(rarer: int, commoner: int) -> Floats:
    """[alternations]: their chance among all orders of the two responses.

    There are w(k) = C(rarer - 1, k - 1) C(commoner - 1, k - 1) ways to cut both into k runs. Either
    may come first, which gives 2k - 1 alternations; one more run of either gives 2k.
    """
    k = np.arange(1, rarer + 1, dtype=np.float64)
    log_ways = np.zeros(rarer)
    np.cumsum(np.log((rarer - k[:-1]) * (commoner - k[:-1]) / k[:-1] ** 2), out=log_ways[1:])
    ways = np.exp(log_ways - log_ways.max())
    chances = np.zeros(2 * rarer + 1)
    chances[1::2] = 2 * ways
    chances[2::2] = ways * (rarer + commoner - 2 * k) / k
    return chances / chances.sum()  # type: ignore[no-any-return]
