"""The limits of binary models' intervals, against constrained refits and against a grid."""

import numpy as np
import pytest
from binary_models import fit_to, loglik, model, random_counts, tallies

from marterdsl.regions.mle.maximum import maximize
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.diagnostics import MarterError

CRITICAL = 3.8415
DEVIANCE_TOLERANCE = 0.01
STEP = 1e-4
"""How far inside and outside a limit the model is refitted."""
GRID_TOLERANCE = 0.01
TWO_RIDGES = """parameters { u = 0.5 in -1..1, v = 0.5 in 0..1 }
derived { product = u * v }
binary {
  P(A, B) = 0.05 + 0.9 * u ^ 2
  P(A, C) = 0.5 + 0.1 * u * v
  P(B, C) = v
}"""


def estimates(fitted, counts):
    return fit_to(fitted, tallies(fitted, counts), Resampling(0)).parameters


@pytest.mark.parametrize("seed", range(24))
def test_a_refit_just_inside_a_limit_is_accepted_and_none_beyond_it_is(seed):
    rng = np.random.default_rng(seed)
    name, stimuli = ("wst", "mst", "sst", "mmtp")[seed % 4], 3 + seed // 4 % 2
    pairs = len(model(name, stimuli).choices)
    counts = random_counts(rng, pairs, rng.choice([2, 8, 30, 200], pairs))
    best = maximize(model(name, stimuli), counts).loglik

    def deviance(rule):
        try:
            refit = maximize(
                model(f'extends "{name}.marter"\nconstraints {{ {rule} }}', stimuli), counts
            )
        except MarterError:
            return np.inf
        return 2 * (best - refit.loglik)

    found = estimates(model(name, stimuli), counts)
    for label in rng.choice(list(found), 2, replace=False):
        for limit, sign, beyond in (found[label].lower, -1, "<="), (found[label].upper, 1, ">="):
            inside = deviance(f"{label} {beyond} {limit - sign * STEP:.8f}")
            assert inside < CRITICAL + DEVIANCE_TOLERANCE
            if 0 < limit + sign * STEP < 1:
                outside = deviance(f"{label} {beyond} {limit + sign * STEP:.8f}")
                assert outside > CRITICAL - DEVIANCE_TOLERANCE


@pytest.mark.parametrize("counts", [[[3, 0], [2, 1], [1, 2]], [[25, 15], [22, 18], [30, 10]]])
def test_limits_reach_a_second_ridge(counts):
    u, v = (axis.ravel() for axis in np.meshgrid(np.linspace(-1, 1, 801), np.linspace(0, 1, 401)))
    logliks = loglik(np.array(counts), np.column_stack([0.05 + 0.9 * u**2, 0.5 + 0.1 * u * v, v]))
    accepted = 2 * (logliks.max() - logliks) < CRITICAL
    found = estimates(model(TWO_RIDGES), np.array(counts))
    for name, values in {"u": u, "v": v, "product": u * v}.items():
        expected = values[accepted].min(), values[accepted].max()
        assert (found[name].lower, found[name].upper) == pytest.approx(expected, abs=GRID_TOLERANCE)
