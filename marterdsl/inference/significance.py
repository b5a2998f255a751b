"""Tests of a model's fit, and of a special case against a larger model."""

from dataclasses import dataclass, replace

from marterdsl.fitting.estimation import Estimation
from marterdsl.inference.resamples import Resampler
from marterdsl.parallel import Workers
from marterdsl.resampling import Tally, bootstrap_p
from marterdsl.results.fit import Test

AFFORDABLE = 0.025
"""Nominal seconds for one resample, up to which the bootstrap is the default."""
OVERWHELMING = 1e-50
TOO_COSTLY = "chi-square, as resampling this model is slow; ask for it with --bootstrap 199"


@dataclass(frozen=True)
class Resampling:
    requested: int | None
    seed: int
    workers: Workers


@dataclass(frozen=True)
class Ranked:
    """A fit, and the number of its parameters that the design identifies."""

    estimation: Estimation
    rank: int


def tests_of(
    fitted: Ranked, larger: Ranked | None, resampling: Resampling
) -> tuple[Test, Test | None]:
    """Goodness of fit, and the test against the larger model, from the same resamples."""
    gof = _goodness(fitted)
    if larger is None:
        return _calibrated(fitted, None, gof, None, resampling)[0] or gof, None
    checked, nested = _calibrated(fitted, larger, gof, _difference(fitted, larger), resampling)
    return checked or tests_of(fitted, None, resampling)[0], nested


def nested_test(fitted: Ranked, larger: Ranked, resampling: Resampling) -> Test:
    test = _difference(fitted, larger)
    return _calibrated(fitted, larger, None, test, resampling)[1] or test


def _goodness(fitted: Ranked) -> Test:
    estimation, table = fitted.estimation, fitted.estimation.table
    if table is not None:
        g, pearson = table.statistics(table.outcomes.counts, estimation.theta)
        df = table.df - fitted.rank
        kind = "patterns, repeated or not" if table.criterion.partitioned else "response patterns"
        test = Test(
            G=g,
            chi2=pearson,
            df=df,
            p=None,
            p_method="",
            against=f"{len(table.totals):,} cells of {kind}",
        )
        if df <= 0:
            return replace(test, df=0, p_method="none, as the model leaves no degrees of freedom")
        return _asymptotic(test, pearson if table.criterion.pearson else g)
    predictions = estimation.predictions
    g, pearson = predictions.statistics()
    # Many parameters draw on more of the data than these cells hold, and use up fewer of their
    # degrees of freedom than their number. Counting none errs on the safe side.
    df = predictions.cells - (fitted.rank if 5 * fitted.rank <= predictions.cells else 0)
    before = "the replicate before" + (
        "" if estimation.single_rows.independent else ", within and between sessions"
    )
    against = f"each {'pattern' if predictions.whole else 'choice'} by {before}"
    test = Test(
        G=g,
        chi2=pearson,
        df=df,
        p=None,
        p_method="none, as the model predicts every response",
        against=against,
    )
    return _asymptotic(test, pearson) if df > 0 else test


def _difference(fitted: Ranked, larger: Ranked) -> Test:
    one, other = fitted.estimation, larger.estimation
    g = gain = max(2 * (other.found.best.value - one.found.best.value), 0.0)
    pearson = None
    if one.method.criterion.pearson and one.table and other.table:
        each = [
            table.statistics(table.outcomes.counts, e.theta)[0]
            for e, table in ((one, one.table), (other, other.table))
        ]
        g, pearson = each[0] - each[1], gain
    df = max(larger.rank - fitted.rank, 0)
    test = Test(G=g, chi2=pearson, df=df, p=None, p_method="", against=other.binding.model.name)
    if df == 0:
        return replace(
            test, p_method="none, as no chi-square test applies with no fewer parameters"
        )
    return _asymptotic(test, gain)


def _asymptotic(test: Test, statistic: float) -> Test:
    from scipy.special import chdtrc

    p = max(float(chdtrc(test.df or 0, statistic)), 1e-300)
    return replace(test, p=p, p_asymptotic=p, p_method="chi-square")


def _calibrated(
    fitted: Ranked,
    larger: Ranked | None,
    gof: Test | None,
    nested: Test | None,
    resampling: Resampling,
) -> tuple[Test | None, Test | None]:
    """The tests with bootstrap p-values. The first is None if these resamples cannot serve it."""
    estimation = fitted.estimation
    testable = gof is not None and gof.p is not None
    if resampling.requested == 0 or not (testable or nested):
        return gof, nested
    resampler = Resampler(estimation, larger.estimation if larger else None, check_fit=testable)
    if testable and not resampler.checks_fit:
        gof = None
    tests = [test for test in (gof if resampler.checks_fit else None, nested) if test]
    if resampling.requested is None and resampler.cost > AFFORDABLE:
        tests = [test if test.p is None else replace(test, p_method=TOO_COSTLY) for test in tests]
    else:
        pearson = estimation.method.criterion.pearson
        observed = [(test.chi2 if pearson else test.G) or 0.0 for test in tests]
        if all((test.p_asymptotic or 1.0) < OVERWHELMING for test in tests):
            resampler.spare_extra_starts()
        label = f"Resampling {estimation.binding.model.name}"
        tallies = bootstrap_p(
            resampler, observed, resampling.requested, resampling.seed, resampling.workers, label
        )
        tests = [_with_tally(test, tally) for test, tally in zip(tests, tallies, strict=True)]
    return tests[0] if resampler.checks_fit else gof, tests[-1] if nested else None


def _with_tally(test: Test, tally: Tally) -> Test:
    if tally.p is None:
        return replace(test, failed_resamples=tally.failed)
    return replace(
        test,
        p=tally.p,
        p_method=tally.method,
        resamples=tally.resamples,
        failed_resamples=tally.failed,
    )
