"""Making the interval of a sum of weights agree with the test that the sum is zero.

When many states have no weight, response errors give each a small positive estimate, and the
deviance at the true sum of zero is far above a chi-square with one degree of freedom. The interval
may therefore exclude the bound only if the calibrated likelihood-ratio test rejects it.
"""

from dataclasses import replace

import numpy as np

from marterdsl.inference.fitted import Fitted
from marterdsl.inference.hypotheses.significance import calibrated
from marterdsl.inference.intervals.targets import Target
from marterdsl.results.fit import Estimate, Test
from marterdsl.stats.bootstrap import Resampling
from marterdsl.stats.distributions import chi_square_p
from marterdsl.support.significance import ALPHA

CLEARLY_SIGNIFICANT = 0.001
"""The chi-square p-value with one degree of freedom for each weight is conservative. Below this,
resampling could not change the limit."""


def with_bound_tested(
    found: Estimate, target: Target, tested: Fitted, resampling: Resampling
) -> Estimate:
    """The limit nearer to 0 or 1 moves out to that bound as its p-value rises from 2.5% to 5%."""
    estimation = tested.estimation
    bound = float(target.value > 0.5)
    limit = found.upper if bound else found.lower
    n_states = len(estimation.binding.component.states)
    n_zeros = n_states - target.n_states if bound else target.n_states
    if target.kind != "prob" or n_zeros < 2 or limit is None or limit == bound:
        return found
    slot = next(one.slot for one in estimation.binding.reported if one.name == target.name)
    held = estimation.held_at(slot, bound)
    deviance = estimation.search.best.gain_over(held.search.best)
    p = chi_square_p(deviance, n_zeros)
    if p > CLEARLY_SIGNIFICANT and resampling.requested != 0:
        test = Test(G=deviance, statistic=deviance, df=n_zeros, p=p, p_method="")
        how = replace(resampling, requested=None)
        p = (calibrated(None, test, Fitted(held), tested, how)[1] or test).p or p
    kept = float(np.clip(2 * (1 - p / ALPHA), 0, 1))
    if kept == 1:
        return found
    limit = bound + kept * (limit - bound)
    moved = replace(found, upper=limit) if bound else replace(found, lower=limit)
    return replace(moved, method=f"{found.method}, extended to agree with the test of its bound")
