"""Tests of a model's fit, and of a special case against a larger model."""

from dataclasses import dataclass, replace

from marterdsl.fitting.estimation import Estimation
from marterdsl.inference.hypotheses.resamples import Resampler, share_resamples
from marterdsl.results.fit import Test
from marterdsl.stats.bootstrap import Resampling, Tally, bootstrap_p
from marterdsl.stats.distributions import chi_square_p

AFFORDABLE = 0.025
"""Nominal seconds for one resample, up to which the bootstrap is the default."""
OVERWHELMING = 1e-50
TOO_COSTLY = "chi-square, as resampling this model is slow; ask for it with --bootstrap 199"


@dataclass(frozen=True)
class Ranked:
    """A fit, and the number of its parameters that the design identifies."""

    estimation: Estimation
    rank: int


def tests_of(
    fitted: Ranked, larger: Ranked | None, resampling: Resampling
) -> tuple[Test, Test | None]:
    """Goodness of fit, and the test against the larger model, from shared resamples if possible."""
    gof = _goodness(fitted)
    check_fit = gof.p is not None and resampling.requested != 0
    if larger is None:
        if check_fit:
            resampler = Resampler(fitted.estimation, None, check_fit=True)
            (gof,) = _calibrated([gof], resampler, resampling)
        return gof, None
    if check_fit and share_resamples(fitted.estimation, larger.estimation):
        resampler = Resampler(fitted.estimation, larger.estimation, check_fit=True)
        gof, nested = _calibrated([gof, _difference(fitted, larger)], resampler, resampling)
        return gof, nested
    return tests_of(fitted, None, resampling)[0], nested_test(fitted, larger, resampling)


def nested_test(fitted: Ranked, larger: Ranked, resampling: Resampling) -> Test:
    test = _difference(fitted, larger)
    if resampling.requested != 0:
        resampler = Resampler(fitted.estimation, larger.estimation, check_fit=False)
        (test,) = _calibrated([test], resampler, resampling)
    return test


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
    p = chi_square_p(statistic, test.df or 0)
    return replace(test, p=p, p_asymptotic=p, p_method="chi-square")


def _calibrated(tests: list[Test], resampler: Resampler, resampling: Resampling) -> list[Test]:
    """With bootstrap p-values. The tests come in the order of the resampler's statistics."""
    if resampling.requested is None and resampler.cost > AFFORDABLE:
        return [test if test.p is None else replace(test, p_method=TOO_COSTLY) for test in tests]
    observed = [(test.chi2 if resampler.pearson else test.G) or 0.0 for test in tests]
    if all((test.p_asymptotic or 1.0) < OVERWHELMING for test in tests):
        resampler.spare_extra_starts()
    label = f"Resampling {resampler.name}"
    tallies = bootstrap_p(
        resampler, observed, resampling.requested, resampling.seed, resampling.workers, label
    )
    return [_with_tally(test, tally) for test, tally in zip(tests, tallies, strict=True)]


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
