"""The likelihood-ratio statistic G and Pearson's chi-square, for any table of counts."""

import numpy as np

from marterdsl.support.arrays import Floats, Ints


def g_and_pearson(
    observed: Floats | Ints, expected: Floats, *, logarithmic: bool = False
) -> tuple[Floats, Floats]:
    """Both statistics, summed over the last axis.

    The expected counts of the whole table must have the same total as the observed ones. Empty
    cells then add nothing to either sum, so a sparse table can leave them out. With `logarithmic`,
    `expected` holds logarithms, for tables so large that the counts themselves would underflow.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        logs = np.log(observed) - expected if logarithmic else np.log(observed / expected)
        logs = np.where(observed > 0, logs, 0.0)
        g, pearson = 2 * np.vecdot(observed, logs), np.vecdot(observed, np.expm1(logs))
    return np.maximum(g, 0.0), np.maximum(pearson, 0.0)
