"""Sampled masses against exact ones and against counting draws; their errors must be honest."""

import math
from itertools import combinations, permutations

import numpy as np
import pytest
from binary_models import RULES, model, random_counts, satisfies, subregion
from scipy.optimize import linprog

from marterdsl.regions.evidence.draw import draw_probabilities
from marterdsl.regions.evidence.factors import fits_perfectly, posterior_of, volume_of
from marterdsl.regions.evidence.importance import ImportanceSampler
from marterdsl.regions.evidence.integrators import integrator_for
from marterdsl.regions.evidence.smc import SequentialMonteCarlo
from marterdsl.regions.geometry import hulls
from marterdsl.support.diagnostics import MarterError

DESIGN = "stimuli { A, B, C }\ndesign { choices all pairs }\n"
CHAIN = (
    "binary {\n P(A, D) >= P(A, C)\n P(A, C) >= P(A, B)\n P(A, C) >= P(B, C)\n P(A, B) >= 0.5\n}"
)


def rankings(stimuli):
    pairs = list(combinations(range(stimuli), 2))
    orders = permutations(range(stimuli))
    return np.array([[order.index(a) < order.index(b) for a, b in pairs] for order in orders], int)


def is_mixture(corners, point):
    equations = np.vstack([corners.T, np.ones(len(corners))])
    return linprog(np.zeros(len(corners)), A_eq=equations, b_eq=[*point, 1]).status == 0


@pytest.mark.parametrize(
    ("source", "trials", "cases"), [(CHAIN, 20, 60), (CHAIN, 1000, 20), ("wst", 3, 40)]
)
def test_direct_sampling_reports_its_true_error(source, trials, cases):
    part, rng = subregion(source, 4), np.random.default_rng(1)
    sampler, scores = ImportanceSampler(part), []
    for _ in range(cases):
        counts = random_counts(rng, len(part.variables), trials)
        truth = integrator_for(part).integrate(counts, rng, 0)
        if found := sampler.integrate(counts, rng, 0.02):
            scores.append((found.log - truth.log) / found.se)
            np.testing.assert_allclose(found.means, truth.means, atol=0.03)
    assert len(scores) > 0.6 * cases  # It may decline, which leaves the case to annealing.
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.4
    assert np.abs(scores).max() < 4


@pytest.mark.parametrize(("name", "trials"), [("sst", 20), ("mst", 1000)])
def test_annealing_agrees_with_exact_integration(name, trials):
    part, rng = subregion(name, 4), np.random.default_rng(trials)
    counts = random_counts(rng, 6, trials)
    truth, found = (
        integrator_for(part).integrate(counts, rng, 0),
        SequentialMonteCarlo(part).integrate(counts, rng),
    )
    assert abs(found.log - truth.log) < 3.5 * found.se < 1
    np.testing.assert_allclose(found.means, truth.means, atol=0.02)


@pytest.mark.parametrize(
    ("source", "volume"),
    [
        ("mmtp", 2 / 3),
        ("binary { P(A, B) ^ 2 + P(A, C) ^ 2 + P(B, C) ^ 2 <= 1 }", math.pi / 6),
        ("binary { P(A, B) + P(A, C) <= 0.5 or P(A, B) + P(B, C) >= 1.5 }", 1 / 4),
        ("binary { not P in hull(transitive) }", 1 / 3),
        (DESIGN + "binary { P in hull(111, 112, 121, 211) }", 1 / 6),
        ("binary { P(A, B) * P(A, C) * P(B, C) >= 0.999 }", 1e-9 / 6 * (1 + 0.00075)),
    ],
)
def test_sampled_volumes(source, volume):
    found = volume_of(model(source), 1)
    assert abs(found.log - math.log(volume)) < 4 * found.se < 0.5


def test_mmtp_against_counting_draws():
    rng = np.random.default_rng(2)
    counts = random_counts(rng, 10, 6)
    points = rng.beta(counts[:, 0] + 1, counts[:, 1] + 1, (200_000, 10))
    inside = satisfies(RULES["mmtp"], points, 5)
    found = posterior_of(model("mmtp", 5), counts, 1)
    assert found.log_probability == pytest.approx(
        math.log(inside.mean()), abs=4 / math.sqrt(inside.sum())
    )
    np.testing.assert_allclose(found.means, points[inside].mean(axis=0), atol=0.01)


def test_a_hopeless_model_still_gets_a_number():
    found = posterior_of(model("mmtp"), np.array([[1000, 0], [0, 1000], [1000, 0]]), 1)
    # The likelihood peaks at 2/3 on each pair, and the mass falls short of its peak by a few units.
    assert found.log_probability == pytest.approx(3000 * math.log(2 / 3), abs=10)
    assert 0 < found.se < 0.01


def test_the_hull_of_rankings_has_the_known_facets():
    assert [len(hulls.ranking_facets(k)) + k * (k - 1) for k in (3, 4, 5, 6)] == [8, 20, 40, 910]
    corners, pairs = rankings(6), list(combinations(range(6), 2))
    for arcs, bound in hulls.ranking_facets(6)[::7]:
        held = sum(
            corners[:, pairs.index((min(arc), max(arc)))] == (arc[0] < arc[1]) for arc in arcs
        )
        on_facet = corners[held == bound]
        assert held.max() == bound
        assert np.linalg.matrix_rank(on_facet - on_facet[0]) == 14


def test_six_stimuli_need_more_than_the_triangles():
    fence = {(0, 3): 1, (1, 4): 1, (2, 5): 1, (0, 4): 0, (0, 5): 0, (1, 3): 0, (1, 5): 0}
    fence |= {(2, 3): 0, (2, 4): 0}
    point = np.array([0.5 * fence.get(pair, 1) for pair in combinations(range(6), 2)])
    assert satisfies(RULES["mmtp"], point, 6)
    assert not is_mixture(rankings(6), point)
    counts = np.column_stack([2 * point, 2 - 2 * point]).astype(int)
    assert not fits_perfectly(subregion("mmtp", 6).feasible, counts)


@pytest.mark.parametrize(("choices", "size"), [(3, 5), (5, 4), (6, 20), (8, 25)])
def test_a_hull_holds_just_the_mixtures_of_its_patterns(choices, size):
    rng = np.random.default_rng(size)
    corners = rng.integers(2, size=(size, choices))
    forms = hulls.hull_forms(tuple("".join("21"[bit] for bit in row) for row in corners))
    verdicts = []
    for _ in range(40):
        weights = rng.dirichlet(np.ones(size)) * 1.5 - 0.5 / size
        point = weights @ corners + rng.choice([0, 0.1]) * rng.normal(size=choices)
        verdicts.append(all(f.at(point) > -1e-9 for f in forms))
        assert verdicts[-1] == is_mixture(corners, point)
    assert any(verdicts)
    assert not all(verdicts)


@pytest.mark.parametrize(
    ("source", "stimuli", "reason"),
    [
        ("mmtp", 7, "triangle inequalities"),
        ("binary { P(A, B) = P(B, C) }", 3, r"an equation ties P\(A, B\), P\(B, C\)"),
        (DESIGN + "binary { P in hull(111, 221, 222) }", 3, "no volume"),
        ("binary { for a, b, c: P(a, b) >= P(b, c) }", 3, "no volume|contradict"),
        ("binary { P(A, B) = 0.2 or P(A, B) = 0.7 }", 3, "no volume"),
        ("binary { P(A, B) ^ 2 + P(A, C) ^ 2 >= 3 or P(A, B) * P(B, C) > 1 }", 3, "no volume"),
        ("parameters { e = 0.1 }\nbinary { P(A, B) >= 1 - e }", 3, "--fix e=0.1"),
    ],
)
def test_refusals_say_why(source, stimuli, reason):
    with pytest.raises(MarterError, match=reason):
        volume_of(model(source, stimuli), 1)


@pytest.mark.parametrize(("name", "stimuli"), [("wst", 4), ("mst", 4), ("sst", 3), ("mmtp", 4)])
def test_draws_match_rejection_from_the_cube(name, stimuli):
    rng = np.random.default_rng(1)
    drawn = draw_probabilities(model(name, stimuli), 20_000, rng)
    cube = rng.random((200_000, drawn.shape[1]))
    kept = cube[satisfies(RULES[name], cube, stimuli)]
    assert satisfies(RULES[name], drawn, stimuli).all()
    for summary in (lambda p: np.cov(p.T), lambda p: np.sort(abs(p - 0.5)).mean(axis=0)):
        np.testing.assert_allclose(summary(drawn), summary(kept), atol=0.005)


def test_draws_from_a_region_that_rejection_would_never_meet():
    drawn = draw_probabilities(model("sst", 6), 20_000, np.random.default_rng(1))
    assert satisfies(RULES["sst"], drawn, 6).all()
    assert len(np.unique(drawn > 0.5, axis=0)) == 720
    strengths = np.sort(abs(2 * drawn - 1)).mean(axis=0)
    np.testing.assert_allclose(strengths, np.arange(1, 16) / 16, atol=0.005)


def test_annealed_draws_are_uniform():
    part, rng = subregion("sst", 4), np.random.default_rng(1)
    drawn, direct = SequentialMonteCarlo(part).draw(rng), integrator_for(part).draw(100_000, rng)
    assert satisfies(RULES["sst"], drawn, 4).all()
    np.testing.assert_allclose(drawn.T @ drawn / len(drawn), direct.T @ direct / 1e5, atol=0.02)


def test_draws_honour_pins_values_and_equations():
    source = "parameters { p = 0.3 }\nbinary {\n P(B, A) = p\n P(A, C) = 2 * P(B, C)\n }"
    drawn = draw_probabilities(model(source), 5000, np.random.default_rng(1))
    np.testing.assert_allclose(drawn[:, 0], 0.7)
    np.testing.assert_allclose(drawn[:, 1], 2 * drawn[:, 2])
    np.testing.assert_allclose(
        np.quantile(drawn[:, 1], [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.03
    )


def test_a_premise_that_is_undefined_does_not_hold():
    found = volume_of(model("binary { sqrt(P(A, B) - 0.5) >= 0.5 implies P(A, C) <= 0.5 }"), 1)
    assert math.exp(found.log) == pytest.approx(7 / 8, rel=4 * found.se)
