"""Combining the p-values of several groups into one.

Groups that share participants are dependent, so their p-values are first joined by Simes's
method. What remains is independent, and is joined by Zaykin's truncated product method. That is
Fisher's method on the significant p-values alone, which keeps its power when many others are 1, as
under order constraints. Both methods stay valid for discrete p-values.
"""

from collections.abc import Collection, Sequence

import numpy as np

from marterdsl.results.combined import CombinedTest
from marterdsl.stats.distributions import LEAST_P
from marterdsl.support.significance import ALPHA


def combined_test(
    model: str,
    against: str | None,
    p_values: Sequence[float],
    people: Sequence[Collection[str]] | None,
    *,
    bound: bool = False,
) -> CombinedTest:
    """`people` holds each group's participants. Without them, the rejections are only counted."""
    p, method = (None, "none") if people is None else _combined_p(p_values, people)
    return CombinedTest(
        model=model,
        against=against,
        groups=len(p_values),
        rejected=sum(one <= ALPHA for one in p_values),
        expected=round(ALPHA * len(p_values), 10),
        p=p,
        p_method=method,
        bound=bound and p is not None and p < 1,
    )


def _combined_p(p_values: Sequence[float], people: Sequence[Collection[str]]) -> tuple[float, str]:
    independent = [simes([p_values[at] for at in cluster]) for cluster in _clusters(people)]
    if len(independent) == 1:
        return independent[0], "Simes's method"
    within = ", after Simes's method for groups that share people"
    method = "the truncated product method" + within * (len(independent) < len(p_values))
    return truncated_product(independent), method


def simes(p_values: Sequence[float]) -> float:
    ranks = np.arange(1, len(p_values) + 1)
    return float(f"{(np.sort(p_values) * len(p_values) / ranks).min():.12g}")


def truncated_product(p_values: Sequence[float]) -> float:
    """The null probability that the significant p-values have a product as small as theirs.

    Their number k is binomial, and given k the sum of -log(p / ALPHA) has a gamma distribution.
    """
    from scipy.special import bdtrc, gammaincc

    if len(p_values) == 1:
        return p_values[0]
    significant = [p for p in p_values if p <= ALPHA]
    if not significant:
        return 1.0
    at_least = bdtrc(np.arange(-1, len(p_values) + 1), len(p_values), ALPHA)
    k, chances = np.arange(1, len(p_values) + 1), -np.diff(at_least)[1:]
    excess = k * np.log(ALPHA) - np.log(significant).sum()
    return max(float(chances @ gammaincc(k, excess.clip(0))), LEAST_P)


def _clusters(people: Sequence[Collection[str]]) -> list[list[int]]:
    """The positions of the groups, in sets such that no two sets have a participant in common."""
    from scipy.cluster.hierarchy import DisjointSet

    joined, first_group = DisjointSet(range(len(people))), dict[str, int]()
    for position, names in enumerate(people):
        for name in names:
            joined.merge(position, first_group.setdefault(name, position))
    return [list(cluster) for cluster in joined.subsets()]
