"""Making a `Test` and giving it its p-value, for models of every kind."""

from collections.abc import Callable, Sequence

from marterdsl.results.fit import Test
from marterdsl.stats.bootstrap import Resampling, Statistics, bootstrap_p


def asymptotic_test(
    p_for_df: Callable[[int], float],
    *,
    g: float,
    pearson: float | None,
    statistic: float,
    df: int | None,
    against: str,
    without_df: str,
    most_df: int = 0,
) -> Test:
    """With no degrees of freedom there is no p-value, and `without_df` says why.

    Under inequalities `df` is None. The p-value for `most_df` is then an upper bound.
    """
    p = None if df == 0 else p_for_df(df or most_df)
    method = "chi-square" if df else without_df if df == 0 else f"chi-square bound, {most_df} df"
    return Test(
        G=g,
        chi2=pearson,
        statistic=statistic,
        df=df,
        p=p,
        p_method=method,
        p_asymptotic=p if df else None,
        against=against,
    )


def bootstrap_tests(
    tests: Sequence[Test], draw: Statistics, observed: Sequence[float], how: Resampling, name: str
) -> list[Test]:
    """The tests of the model `name`, with p-values from one set of resamples.

    `observed` holds a statistic for each test, in order. If it goes on with a second for each,
    every test takes the larger of its two p-values.
    """
    label = f"Resampling {name}"
    tallies = bootstrap_p(draw, observed, how.requested, how.seed, how.workers, label)
    return [
        max(tallies[at :: len(tests)], key=lambda tally: tally.p or 0.0).fill(test)
        for at, test in enumerate(tests)
    ]
