"""Exact masses against published volumes, and against integration cell by cell."""

import math
import tracemalloc
from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest
from binary_models import RULES, model, random_counts, satisfies, subregion
from scipy import special, stats

from marterdsl.regions.evidence import exact
from marterdsl.regions.evidence.factors import posterior_of, volume_of
from marterdsl.regions.evidence.integral import log_between
from marterdsl.regions.evidence.integrators import integrator_for
from marterdsl.support.diagnostics import DataError

VOLUMES = {
    "wst": ["3/4", "3/8", "15/128", "45/2048"],
    "mst": ["1/2", "11/120", "59/11520", "2557033/33210777600"],
    "sst": ["1/4", "1/120", "1/40320", "1/203212800"],
}


def cells(rule, stimuli):
    """(pairs from weakest to strongest, leanings) of every cell that the rule allows."""
    pairs = math.comb(stimuli, 2)
    orders, signs = np.array(list(permutations(range(pairs)))), list(product((1, -1), repeat=pairs))
    points = 0.5 + (orders.argsort(axis=1)[:, None] + 1) * np.array(signs) / 16
    return [(orders[o], signs[s]) for o, s in np.argwhere(satisfies(rule, points, stimuli))]


def log_mass_by_quadrature(allowed, counts, nodes):
    """The trapezoid rule in logarithms, on two grids, extrapolated."""
    estimates = []
    for size in (nodes, 2 * nodes):
        x, total = np.linspace(0.5, 1, size + 1), -np.inf
        density = {
            (pair, sign): special.xlogy(a, x)
            + special.xlogy(b, 1 - x)
            - special.betaln(a + 1, b + 1)
            for pair, row in enumerate(counts)
            for sign in (1, -1)
            for a, b in [row[::sign]]
        }
        for order, signs in allowed:
            below = np.zeros(size + 1)
            for pair in order:
                below = below + density[pair, signs[pair]]
                steps = np.logaddexp(below[1:], below[:-1]) - np.log(4 * size)
                below = np.concatenate([[-np.inf], np.logaddexp.accumulate(steps)])
            total = np.logaddexp(total, below[-1])
        estimates.append(total)
    return (4 * estimates[1] - estimates[0]) / 3


@pytest.mark.parametrize("name", VOLUMES)
@pytest.mark.parametrize("stimuli", [3, 4, 5, 6])
def test_volumes(name, stimuli):
    volume = volume_of(model(name, stimuli), seed=1)
    assert volume.se == 0
    assert math.exp(volume.log) == pytest.approx(Fraction(VOLUMES[name][stimuli - 3]), rel=1e-12)


@pytest.mark.parametrize("name", VOLUMES)
@pytest.mark.parametrize(
    "counts",
    [
        [[20, 0], [0, 20], [20, 0]],
        [[0, 20], [0, 20], [0, 20]],
        [[3, 4], [0, 0], [45, 31]],
        [[700, 300], [350, 650], [900, 100]],
        [[1000, 0], [0, 1000], [1000, 0]],
    ],
)
def test_extreme_counts_keep_their_digits(name, counts):
    counts = np.array(counts)
    nodes = 30_000 if counts.max() > 100 else 2000
    expected = log_mass_by_quadrature(cells(RULES[name], 3), counts, nodes)
    assert posterior_of(model(name), counts, 1).log_probability == pytest.approx(expected, abs=1e-6)


def test_four_stimuli_cell_by_cell():
    counts = random_counts(np.random.default_rng(1), 6, np.arange(3, 9))
    expected = log_mass_by_quadrature(cells(RULES["sst"], 4), counts, 400)
    assert posterior_of(model("sst", 4), counts, 1).log_probability == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize(("name", "trials"), [("wst", 20), ("mst", 31), ("sst", 7), ("sst", 1000)])
def test_a_mean_is_the_chance_of_one_more_response(name, trials):
    counts = random_counts(np.random.default_rng(trials), 6, trials)
    found = posterior_of(model(name, 4), counts, 1)
    for pair in range(6):
        more = counts.copy()
        more[pair, 0] += 1
        ratio = math.exp(
            posterior_of(model(name, 4), more, 1).log_probability - found.log_probability
        )
        expected = ratio * (counts[pair, 0] + 1) / (trials + 2)
        assert found.means[pair] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("rule", "same_as"),
    [
        ("P(a, b) < 0.5 or P(b, c) < 0.5 or 2 * P(a, c) >= 1", "wst"),
        ("min(P(a, b), P(b, c)) >= 1 / 2 implies P(a, c) >= P(c, a)", "wst"),
        ("P(b, a) <= 0.5 and P(b, c) >= 0.5 implies P(c, a) + min(P(a, b), P(b, c)) <= 1", "mst"),
        ("P(a, b) >= 0.5 implies P(a, c) >= P(b, c)", "sst"),
        ("P(a, b) >= 0.5 implies logit(P(a, c)) >= logit(P(b, c))", "sst"),
        ("(P(a, b) - 0.5) * (P(a, c) - P(b, c)) >= 0", "sst"),
    ],
)
def test_other_spellings_are_exact_too(rule, same_as):
    counts = random_counts(np.random.default_rng(2), 6, 12)
    found = posterior_of(model(f"binary {{ for a, b, c: {rule} }}", 4), counts, 1)
    assert found.se == 0
    expected = posterior_of(model(same_as, 4), counts, 1)
    assert found.log_probability == pytest.approx(expected.log_probability, abs=1e-10)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (
            "P(a, b) >= 0.5 and P(b, c) >= 0.5 implies P(a, c) <= max(P(a, b), P(b, c))",
            lambda ab, bc, ac: (ab < 0.5) | (bc < 0.5) | (ac <= np.maximum(ab, bc)),
        ),
        (
            "P(a, b) >= P(b, c) and P(b, c) >= 0.5 implies abs(P(a, c) - 0.5) >= P(b, c) - 0.5"
            " or P(a, c) > 0.5",
            lambda ab, bc, ac: (ab < bc) | (bc < 0.5) | (abs(ac - 0.5) >= bc - 0.5) | (ac > 0.5),
        ),
    ],
)
def test_new_rules_have_the_volume_of_their_cells(text, rule):
    volume = volume_of(model(f"binary {{ for a, b, c: {text} }}", 4), 1)
    assert volume.se == 0
    assert math.exp(volume.log) == pytest.approx(len(cells(rule, 4)) / (720 * 64), rel=1e-12)


def test_batches_of_leanings_add_up(monkeypatch):
    counts, rng = random_counts(np.random.default_rng(3), 6, 40), np.random.default_rng(1)
    measure = integrator_for(subregion("mst", 4))
    whole = measure.integrate(counts, rng, 0.01)
    monkeypatch.setattr(exact, "MOST_BLOCKS", 300)
    parts = measure.integrate(counts, rng, 0.01)
    assert parts.se == 0
    assert parts.log == pytest.approx(whole.log, abs=1e-10)
    np.testing.assert_allclose(parts.means, whole.means, rtol=1e-10)


def test_an_unobserved_pair_keeps_its_prior():
    counts = np.array([[9, 1], [8, 2]])
    chain = posterior_of(model("sst", "AB BC"), counts, 1)
    complete = posterior_of(model("sst"), np.array([[9, 1], [0, 0], [8, 2]]), 1)
    assert chain.log_probability == pytest.approx(complete.log_probability, abs=1e-12)
    np.testing.assert_allclose(chain.means, complete.means[[0, 2]], rtol=1e-12)


def test_the_side_on_which_a_pair_is_written_does_not_matter():
    counts = np.array([[9, 1], [3, 7], [8, 2]])
    turned = posterior_of(model("mst", "AB CA BC"), np.array([[9, 1], [7, 3], [8, 2]]), 1)
    assert turned.log_probability == pytest.approx(
        posterior_of(model("mst"), counts, 1).log_probability
    )


@pytest.mark.parametrize(
    ("a", "b", "low", "high"), [(3, 9, 0.1, 0.4), (0, 20, 0.75, 1), (500, 0, 0, 0.3)]
)
def test_intervals(a, b, low, high):
    mirrored = special.betainc(b + 1, a + 1, [1 - high, 1 - low])
    expected = np.diff(mirrored if low else special.betainc(a + 1, b + 1, [low, high]))[0]
    assert log_between(a, b, low, high) == pytest.approx(math.log(expected), abs=1e-10)


def test_pins_and_bounds():
    pinned = model("binary {\n P(A, B) = 0.35\n P(A, C) >= P(B, A)\n }")
    counts = np.array([[7, 13], [15, 5], [1, 1]])
    density = 0.35**7 * 0.65**13 / special.beta(8, 14)
    found = posterior_of(pinned, counts, 1)
    assert math.exp(found.log_probability) == pytest.approx(density * special.betainc(6, 16, 0.35))
    assert math.exp(volume_of(pinned, 1).log) == pytest.approx(0.35)
    assert (found.se, found.perfect_fit, found.means[0]) == (0, True, 0.35)


@pytest.mark.parametrize("trials", [10, 10**4, 10**7, 10**9])
def test_an_interval_keeps_its_digits_at_any_number_of_trials(trials):
    rng = np.random.default_rng(trials)
    for a in rng.integers(trials, size=10).tolist():
        b, mean = trials - a, (a + 1) / (trials + 2)
        x = special.expit(special.logit(mean) + rng.uniform(-8, 8) / math.sqrt(a * b / trials + 1))
        expected = math.log(special.betainc(a + 1, b + 1, x))
        assert log_between(a, b, 0, x) == pytest.approx(expected, abs=1e-13 * trials)


def test_a_hundred_million_trials_take_little_memory():
    counts = np.array([[10**8, 5], [7, 10**8], [10**8, 10**7]])
    tracemalloc.start()
    found = posterior_of(model("wst"), counts, 1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6
    # The cheapest way out of the cycle turns B and C round. That tail is a geometric series.
    tail = stats.binom.logpmf(10**8 + 1, 11 * 10**7 + 1, 0.5) - math.log(1 - 0.1)
    assert (found.log_probability, found.se) == pytest.approx((tail, 0), abs=1e-4)
    assert found.means == pytest.approx([1, 0, 0.5], abs=1e-5)


@pytest.mark.parametrize(("name", "most"), [("wst", 10**9), ("sst", 10**6), ("mmtp", 10**6)])
def test_more_trials_than_can_be_integrated_accurately_are_refused(name, most):
    with pytest.raises(DataError, match=f"at most {most:,} responses"):
        posterior_of(model(name), np.full((3, 2), 5 * most), 1)
