"""The small-sample tests, against tables of all pairs and enumeration of all permutations."""

from itertools import combinations, permutations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from marterdsl.iid import reversals
from marterdsl.iid.reversals import Series, bitwise_statistics, reversal_tests
from marterdsl.iid.runs import alternations, distribution
from marterdsl.kernels.permutations import shuffle_bits


def plain_statistics(flat, sessions):
    """A missing response reverses as often as its column's proportions make likely."""
    twos = np.where(flat == 0, np.nan, flat - 1.0)
    twos = np.where(flat == 0, np.nanmean(twos, axis=0), twos)
    i, j = np.triu_indices(len(flat), 1)
    counts, gaps = (
        (twos[i] * (1 - twos[j]) + twos[j] * (1 - twos[i])).sum(axis=1),
        sessions[j] - sessions[i],
    )
    means = np.array([counts[gaps == gap].mean() for gap in np.unique(gaps)])
    correlation = np.corrcoef(np.unique(gaps), means)[0, 1] if np.ptp(means) > 1e-9 else 0.0
    return counts.var(ddof=1), correlation, means


def person(seed, size, columns, missing=0.0, skipping=False):
    rng = np.random.default_rng(seed)
    flat = rng.choice(3, (size, columns), p=[missing, 0.6 - missing, 0.4]).astype(np.int8)
    flat[:, 0] = np.maximum(flat[:, 0], 1)
    flat[0] = np.maximum(flat[0], 1)
    return flat, np.cumsum(rng.integers(1, 4 if skipping else 2, size))


@pytest.mark.parametrize("shape", [(5, 6), (20, 6, 0.2), (70, 10, 0.1, True), (600, 3), (12, 56)])
def test_statistics_equal_those_from_all_pairs(shape):
    flat, sessions = person(1, *shape)
    variance, correlation, curve = reversal_tests(Series(flat[:, None], sessions), 0, [1])
    expected = plain_statistics(flat, sessions)
    assert_allclose([variance.statistic, correlation.statistic], expected[:2], rtol=1e-9)
    assert_allclose(curve.mean, expected[2][:100], rtol=1e-9)
    assert variance.p is correlation.p is None


def exact_p_values(flat, sessions):
    orders = []
    for column in flat.T:
        orders.append([])
        for order in set(permutations(column[column != 0].tolist())):
            orders[-1].append(column.copy())
            orders[-1][-1][column != 0] = order
    drawn = np.abs([plain_statistics(np.array(c).T, sessions)[:2] for c in product(*orders)])
    return (drawn >= np.abs(plain_statistics(flat, sessions)[:2]) - 1e-9).mean(axis=0)


@pytest.mark.parametrize(
    ("rows", "sessions"),
    [
        ("111 112 121 222 221", [1, 2, 3, 4, 5]),
        ("101 112 020 222 221", [1, 2, 3, 5, 6]),
        ("111 102 121 222 221", [1, 64, 65, 66, 200]),
    ],
)
@pytest.mark.parametrize(("span", "draws"), [(512, 100_000), (0, 1_500)], ids=["bits", "fourier"])
def test_p_values_equal_full_enumeration(monkeypatch, rows, sessions, span, draws):
    monkeypatch.setattr(reversals, "_BITWISE_SPAN", span)
    flat, sessions = (
        np.array([list(map(int, r)) for r in rows.split()], np.int8),
        np.array(sessions),
    )
    variance, correlation, _ = reversal_tests(Series(flat[:, None], sessions), draws, [1])
    four_standard_errors = 2 / np.sqrt(draws)
    assert_allclose(
        [variance.p, correlation.p],
        exact_p_values(flat, sessions),
        rtol=0,
        atol=four_standard_errors,
    )


def test_the_kernel_is_exact_where_no_permutation_changes_anything():
    flat = np.array([[1, 2, 0], [0, 2, 1], [1, 0, 1]] * 50, np.int8)
    series = Series(flat[:, None], np.arange(150))
    products, correlations = bitwise_statistics(series, 3, [1])
    assert_allclose(products, 3 * 150**2, rtol=1e-12)
    assert not correlations.any()


@pytest.mark.parametrize("size", [1, 2])
def test_too_few_sessions_give_no_test(size):
    flat, sessions = person(1, size, 3)
    variance, correlation, _ = reversal_tests(Series(flat[:, None], sessions), None, [1])
    assert variance.statistic is variance.p is correlation.p is None


def test_a_person_who_never_changes_has_no_correlation():
    variance, correlation, _ = reversal_tests(
        Series(np.ones((20, 2, 3), np.int8), np.arange(20)), None, [1]
    )
    assert (variance.statistic, variance.p, correlation.statistic) == (0, 1, None)


def test_shuffling_is_uniform_and_stays_within_people():
    seen = []
    for seed in np.random.default_rng(1).integers(2**64, size=6000, dtype=np.uint64):
        codes = np.arange(5)
        shuffle_bits(codes, np.array([-1]), np.array([0, 3, 5]), seed)
        assert set(codes[:3]) == {0, 1, 2}
        seen.append(tuple(codes))
    _, counts = np.unique(seen, axis=0, return_counts=True)
    assert_allclose(counts, [500] * 12, rtol=0, atol=90)


@pytest.mark.parametrize(("rarer", "commoner"), [(1, 1), (1, 5), (3, 3), (4, 9), (6, 7)])
def test_the_runs_distribution_equals_enumeration(rarer, commoner):
    size = rarer + commoner
    changes = [
        np.count_nonzero(np.diff(np.isin(range(size), c))) for c in combinations(range(size), rarer)
    ]
    expected = np.bincount(changes, minlength=2 * rarer + 1) / len(changes)
    assert_allclose(distribution(rarer, commoner), expected, rtol=1e-12, atol=1e-15)


def test_alternations():
    found = alternations("AB", np.array([1, 1, 1, 0, 1, 1, 2, 2, 2, 2, 2], np.int8))
    assert (found.showings, found.observed, found.expected) == (10, 1, 5)
    assert_allclose(found.p, 2 * 2 / 252, rtol=1e-12)
    assert alternations("AB", np.ones(9, np.int8)).p is None
    assert alternations("AB", np.repeat([1, 2], 50_000).astype(np.int8)).p > 0
