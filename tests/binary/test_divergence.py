"""G and Pearson's chi-square against SciPy's."""

import numpy as np
import pytest
from scipy.stats import power_divergence

from marterdsl.stats.divergence import g_and_pearson

EXACT = 1e-10


def test_tables_with_empty_cells_in_full_and_by_their_filled_cells():
    rng = np.random.default_rng(1)
    expected = 30 * rng.dirichlet(np.ones(20), size=5)
    observed = rng.multinomial(30, expected / 30)
    known = np.array([power_divergence(observed, expected, axis=1, lambda_=k)[0] for k in (0, 1)])
    assert np.array(g_and_pearson(observed, expected)) == pytest.approx(known, rel=EXACT)
    filled = observed[0] > 0
    sparse = g_and_pearson(observed[0, filled], np.log(expected[0, filled]), logarithmic=True)
    assert sparse == pytest.approx(known[:, 0], rel=EXACT)


def test_a_cell_that_cannot_occur_counts_only_if_it_did():
    assert g_and_pearson(np.array([3, 0]), np.array([3.0, 0.0])) == (0, 0)
    assert g_and_pearson(np.array([2, 1]), np.array([3.0, 0.0])) == (np.inf, np.inf)
