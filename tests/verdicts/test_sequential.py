"""The sequential rule for Monte Carlo p-values."""

import numpy as np
import pytest
from scipy.stats import binomtest

from marterdsl.parallel.workers import HERE
from marterdsl.results import fit
from marterdsl.stats.bootstrap import MOST_RESAMPLES, Tally, bootstrap_p


def tally_at(p, seed=1, requested=None):
    """For a test whose ideal p-value is `p`."""
    return bootstrap_p(lambda rng: [rng.random()], [1 - p], requested, seed, HERE)[0]


def test_a_clear_rejection_takes_199_resamples():
    tally = tally_at(-1.0)
    assert (tally.resamples, tally.p) == (199, 0.005)


def test_a_large_p_value_is_besag_and_cliffords():
    tally = tally_at(0.5)
    assert tally.resamples < 70
    assert tally.p == pytest.approx(20 / tally.resamples, abs=1e-11)


@pytest.mark.parametrize("p", [0.02, 0.035, 0.07, 0.09])
def test_resampling_stops_only_when_the_exact_interval_excludes_the_level(p):
    tally = tally_at(p)
    interval = binomtest(tally.exceedances, tally.resamples).proportion_ci(0.99)
    assert not interval.low <= 0.05 <= interval.high
    assert (tally.p <= 0.05) == (p <= 0.05)


def test_a_verdict_in_doubt_goes_on_to_the_cap():
    tally = tally_at(0.05)
    assert tally.resamples == MOST_RESAMPLES
    assert tally.p == pytest.approx(0.05, abs=0.012)


def test_p_values_are_uniform_under_the_null_hypothesis():
    rng, p_values = np.random.default_rng(0), []
    for observed in (np.arange(1500) + 0.5) / 1500:
        tally = Tally(observed)
        for value in rng.random(MOST_RESAMPLES).tolist():
            tally.count(value, may_stop=True)
            if tally.p is not None:
                break
        tally.close(sequential=True)
        p_values.append(tally.p)
    for level, error in [(0.01, 0.004), (0.05, 0.004), (0.2, 0.012), (0.5, 0.02)]:
        assert np.mean(np.array(p_values) <= level) == pytest.approx(level, abs=error)


def test_a_tally_fills_in_a_test():
    tally = tally_at(0.3, requested=400)
    test = tally.fill(fit.Test(G=1.0, df=1, p=None, p_method=""))
    assert (test.p, test.resamples) == ((tally.exceedances + 1) / 401, 400)
    assert test.p_se == pytest.approx((0.3 * 0.7 / 400) ** 0.5, rel=0.1)
