"""The reference distributions of tests and intervals. scipy loads only when one is asked for."""

from marterdsl.support.significance import ALPHA

NORMAL = 1.959963984540054
"""The standard normal's quantile for a two-sided 95% interval."""
LEAST_P = 1e-300
"""No p-value is given as 0."""


def chi_square_p(statistic: float, df: float) -> float:
    from scipy.special import chdtrc

    return max(float(chdtrc(df, statistic)), LEAST_P)


def student(df: float) -> float:
    """Student's counterpart of NORMAL."""
    from scipy.special import stdtrit

    return float(stdtrit(df, 1 - ALPHA / 2))
