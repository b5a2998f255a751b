"""Tests of a model's fit, and of a special case against a larger model."""

from dataclasses import replace
from functools import partial

from marterdsl.inference.fitted import Fitted
from marterdsl.inference.hypotheses.likelihood_ratio import LikelihoodRatio
from marterdsl.inference.hypotheses.p_values import asymptotic_test, bootstrap_tests
from marterdsl.inference.hypotheses.resamples import Resampler
from marterdsl.results.fit import Test
from marterdsl.stats.bootstrap import Resampling
from marterdsl.stats.distributions import chi_square_p


def goodness_of_fit(fitted: Fitted) -> Test:
    """The test with its asymptotic p-value."""
    misfit = fitted.estimation.misfit
    # Pearson's sum keeps its chi-square distribution in sparser cells of predictions than G does.
    return asymptotic_test(
        partial(chi_square_p, (misfit.pearson or 0.0) if misfit.predictions else misfit.statistic),
        g=misfit.g,
        pearson=misfit.pearson,
        statistic=misfit.statistic,
        df=misfit.df(fitted.rank),
        against=misfit.against,
        without_df="none, as the model leaves no degrees of freedom",
    )


def likelihood_ratio(null: Fitted, larger: Fitted) -> Test:
    """The test with its asymptotic p-value, which allows for the design effect."""
    one, other = null.estimation, larger.estimation
    g = gain = other.search.best.gain_over(one.search.best)
    pearson = None
    if one.method.criterion.pearson:
        g, pearson = one.misfit.g - other.misfit.g, gain
    statistic = LikelihoodRatio.of(null, larger).observed
    test = asymptotic_test(
        partial(chi_square_p, statistic),
        g=g,
        pearson=pearson,
        statistic=statistic,
        df=max(larger.rank - null.rank, 0),
        against=other.binding.model.name,
        without_df="none, as no chi-square test applies with no fewer parameters",
    )
    return replace(test, p_asymptotic=chi_square_p(gain, test.df)) if test.df else test


def calibrated(
    gof: Test | None, nested: Test | None, null: Fitted, larger: Fitted | None, how: Resampling
) -> tuple[Test | None, Test | None]:
    """The two tests of one null fit with bootstrap p-values, which come from the same resamples."""
    check_fit = gof is not None and gof.p is not None
    tests = [test for test in (gof if check_fit else None, nested) if test]
    if not tests or how.requested == 0:
        return gof, nested
    resampler = Resampler(null, larger if nested else None, check_fit=check_fit)
    observed = resampler.observed
    tests = [replace(test, statistic=value) for test, value in zip(tests, observed, strict=True)]
    done = bootstrap_tests(tests, resampler, observed, how, null.estimation.binding.model.name)
    return done[0] if check_fit else gof, done[-1] if nested else None


def with_p_of(tested: Test, shown: Test) -> Test:
    """The p-value of one test, beside the G and degrees of freedom of another."""
    return replace(tested, G=shown.G, chi2=shown.chi2, df=shown.df, p_asymptotic=shown.p_asymptotic)
