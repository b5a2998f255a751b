"""The order-constrained maximum likelihood against brute force, and its intervals and tests."""

import math
from itertools import combinations, permutations

import numpy as np
import pytest
from binary_models import RULES, fit_to, loglik, model, random_counts, satisfies, sessions, tallies
from scipy import optimize, special

from marterdsl.inference.binary.null_point import null_probabilities
from marterdsl.inference.binary.significance import likelihood_ratio_tests
from marterdsl.regions.mle import subproblem
from marterdsl.regions.mle.maximum import maximize
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.diagnostics import DataError, UsageError

LUCE = """parameters { u = 0 in -inf..inf, v = 0 in -inf..inf }
derived { gap = u - v }
binary {
  P(A, C) = logistic(u)
  P(B, C) = logistic(v)
  P(A, B) = logistic(u - v)
}"""
ADDITIVE = "binary { for a, b, c: logit(P(a, c)) = logit(P(a, b)) + logit(P(b, c)) }"


def best_over_cells(rule, counts, stimuli):
    """Isotonic regression in every order of strengths that the rule allows, for every ranking."""
    pairs, best = list(combinations(range(stimuli), 2)), -np.inf
    orders = np.array(list(permutations(range(len(pairs)))))
    for ranking in permutations(range(stimuli)):
        signs = np.array([1 if ranking[a] < ranking[b] else -1 for a, b in pairs])
        turned = np.where(signs[:, None] > 0, counts, counts[:, ::-1])
        for order in orders[satisfies(rule, 0.5 + signs * (orders.argsort(1) + 1) / 16, stimuli)]:
            trials = turned[order].sum(axis=1)
            pooled = optimize.isotonic_regression(turned[order, 0] / trials, weights=trials).x
            best = max(best, loglik(turned[order], np.maximum(pooled, 0.5)))
    return best


@pytest.mark.parametrize(
    ("name", "stimuli", "cases"),
    [("wst", 3, 40), ("mst", 3, 40), ("sst", 3, 40), ("sst", 4, 20), ("mst", 4, 3)],
)
def test_the_maximum_is_the_best_of_all_pieces(name, stimuli, cases):
    rng = np.random.default_rng(stimuli)
    for _ in range(cases):
        pairs = math.comb(stimuli, 2)
        counts = random_counts(rng, pairs, rng.choice([2, 6, 20, 1000], pairs))
        found = maximize(model(name, stimuli), counts)
        assert found.converged
        assert found.loglik == pytest.approx(
            best_over_cells(RULES[name], counts, stimuli), abs=1e-4
        )


def test_a_tie_at_one_half_does_not_escape_the_premise():
    found = maximize(model("sst"), np.array([[10, 10], [18, 2], [12, 8]]))
    assert found.deviance < 1e-5  # Just above one half, A over B, nothing is broken.
    cycle = maximize(
        model("sst", 4), np.array([[5, 5], [10, 0], [0, 10], [0, 10], [10, 0], [5, 5]])
    )
    assert cycle.deviance > 10


@pytest.mark.parametrize("trials", [3, 20, 1000])
def test_no_ranking_improves_on_the_best_mixture(trials):
    """The likelihood is concave, so a point is best if no corner lies uphill of it."""
    rng, pairs = np.random.default_rng(trials), list(combinations(range(5), 2))
    corners = np.array([[r[a] < r[b] for a, b in pairs] for r in permutations(range(5))])
    for _ in range(30):
        counts = random_counts(rng, 10, rng.integers(trials + 1, size=10))
        p = maximize(model("mmtp", 5), counts).probabilities
        slope = counts[:, 0] / np.maximum(p, 1e-300) - counts[:, 1] / np.maximum(1 - p, 1e-300)
        assert ((corners - p) @ slope).max() < 1e-3
        assert satisfies(lambda ab, bc, ac: ab + bc - ac <= 1 + 1e-9, p, 5)


def test_a_curved_union_against_a_grid():
    rule = "P(a, b) >= 0.5 and P(b, c) >= 0.5 implies P(a, c) >= sqrt(P(a, b) * P(b, c))"
    axis = np.append(np.linspace(0.003, 0.997, 100), [0.4999, 0.5001])
    grid = np.stack(np.meshgrid(axis, axis, axis), -1).reshape(-1, 3)
    grid = grid[satisfies(lambda ab, bc, ac: (ab < 0.5) | (bc < 0.5) | (ac**2 >= ab * bc), grid, 3)]
    for counts in np.array([[[17, 3], [4, 16], [15, 5]], [[18, 2], [11, 9], [16, 4]]]):
        found = maximize(model(f"binary {{ for a, b, c: {rule} }}"), counts)
        assert 0 <= found.loglik - loglik(counts, grid).max() < 0.1


def test_parameters_against_logistic_regression():
    counts, design = np.array([[30, 10], [33, 7], [19, 21]]), np.array([[1, -1], [1, 0], [0, 1]])
    plain = optimize.minimize(
        lambda w: -loglik(counts, special.expit(design @ w)), [0, 0], tol=1e-9
    )
    fit = fit_to(model(LUCE), tallies(model(LUCE), counts), Resampling(0))
    found = fit.parameters
    assert [found["u"].estimate, found["v"].estimate] == pytest.approx(plain.x, abs=1e-5)
    assert found["gap"].estimate == pytest.approx(plain.x[0] - plain.x[1], abs=1e-5)
    assert special.expit(found["gap"].upper) == pytest.approx(found["P(A, B)"].upper, abs=1e-4)
    assert (fit.n_free, fit.gof.df, fit.gof.p_method) == (2, 1, "chi-square")


def test_repeated_equations_count_once():
    counts = random_counts(np.random.default_rng(1), 6, 30)
    design = np.array([np.eye(4)[a] - np.eye(4)[b] for a, b in combinations(range(4), 2)])
    plain = optimize.minimize(lambda w: -loglik(counts, special.expit(design @ w)), np.zeros(4))
    found = maximize(model(ADDITIVE, 4), counts)
    assert found.loglik == pytest.approx(-plain.fun, abs=1e-5)
    assert found.n_free == 3


def test_an_interval_ends_where_g_has_risen_by_the_critical_value():
    counts = np.array([[14, 6], [20, 0], [0, 0]])
    fit = fit_to(model("binary { }"), tallies(model("binary { }"), counts))
    for end in (fit.parameters["P(A, B)"].lower, fit.parameters["P(A, B)"].upper):
        rise = 2 * (loglik(counts[:1], 0.7) - loglik(counts[:1], end))
        assert rise == pytest.approx(3.8415, abs=0.002)
    assert fit.parameters["P(A, C)"].lower == pytest.approx(math.exp(-3.8415 / 40), abs=1e-4)
    assert fit.parameters["P(A, C)"].upper == 1
    assert (fit.unidentified, fit.n_free, fit.gof.p) == (["P(B, C)"], 2, None)


def test_a_parameter_that_only_loosens_a_bound_is_not_shown_as_an_estimate():
    loose = model("parameters { e = 0.1 }\nbinary { P(A, B) >= 1 - e }")
    fit = fit_to(loose, tallies(loose, np.full((3, 2), 5)))
    assert fit.parameters["e"].estimate is None


@pytest.mark.parametrize("people", [1, 20])
def test_drift_and_clustering_widen_intervals(people):
    rng, free = np.random.default_rng(1), model("binary { }")
    chances = np.repeat(rng.choice([0.1, 0.9], (20, 3)), 50, axis=0)
    responses = 1 + (rng.random((1000, 3)) > chances)
    participants = np.arange(1000) * people // 1000
    dependent = fit_to(free, sessions(free, responses, participants))
    shuffled = fit_to(free, sessions(free, rng.permutation(responses), participants))
    widths = [[p.upper - p.lower for p in fit.parameters.values()] for fit in (dependent, shuffled)]
    assert np.mean(widths[0]) > 3 * np.mean(widths[1])
    assert ("drift" if people == 1 else "participant") in dependent.interval_method


def test_the_bootstrap_finds_the_known_mixture_of_chi_squares():
    """On a flat face, G is 0 half of the time and otherwise chi-square with 1 df."""
    mmtp = model("mmtp")
    fit = fit_to(
        mmtp, tallies(mmtp, np.array([[275, 125], [125, 275], [275, 125]])), Resampling(1500)
    )
    assert fit.gof.p == pytest.approx(special.chdtrc(1, fit.gof.G) / 2, abs=0.02)
    assert fit.gof.resamples == 1500


def test_a_contradicted_pin_is_named():
    with pytest.raises(DataError, match=r"pins P\(A, B\) at 1"):
        maximize(model("binary { P(A, B) = 1 }"), np.full((3, 2), 4))


def test_resampling_closes_near_ties_but_keeps_the_strengths():
    counts = np.array([[5, 1], [5, 1], [6, 0], [4, 2], [5, 1], [6, 0]])
    chances = null_probabilities(maximize(model("sst", 4), counts))
    assert np.ptp(abs(chances - 0.5)) < 0.04
    assert abs(chances - 0.5).min() > 0.25


def test_a_special_case_is_tested_against_its_parent():
    child = model('extends "wst.marter"\nbinary { P(A, B) >= 0.8 }')
    counts = np.array([[10, 10], [15, 5], [15, 5]])
    test = fit_to(child, tallies(child, counts), Resampling(199)).versus_parent
    assert (
        pytest.approx(2 * (loglik(counts[:1], 0.5) - loglik(counts[:1], 0.8)), abs=1e-5) == test.G
    )
    assert (test.against, test.p < 0.03) == ("wst", True)


def test_a_curved_interval_reaches_a_limit_that_leaves_nothing_free():
    curved = model("binary { P(A, B) ^ 2 <= 0.5 }", 2)
    found = fit_to(curved, tallies(curved, np.array([[0, 20]]))).parameters["P(A, B)"]
    assert (found.lower, found.upper) == pytest.approx((0, 1 - math.exp(-3.8415 / 40)), abs=1e-4)


def test_a_curved_climb_that_fails_while_still_gaining_has_not_converged(monkeypatch):
    def crawl(cost, start, **_):
        return optimize.OptimizeResult(x=start - 1e-4 * cost(start)[1], success=False, status=8)

    monkeypatch.setattr(subproblem, "minimize", crawl)
    assert not maximize(model("binary { P(A, B) ^ 2 <= 0.5 }", 2), np.array([[20, 0]])).converged


def test_people_who_differ_on_one_pair_do_not_reject_a_true_model():
    """Wst holds on its boundary. A mean design effect would be too small, and reject 13%."""
    rng, wst, rejected = np.random.default_rng(1), model("wst"), 0
    people = np.arange(20).repeat(10)
    for _ in range(300):
        chances = np.column_stack([np.full(20, 0.85), rng.beta(1, 1, 20), np.full(20, 0.85)])
        data = sessions(wst, 1 + (rng.random((200, 3)) > chances[people]), people)
        optimum = maximize(wst, data.choice_counts().sum(axis=0))
        rejected += likelihood_ratio_tests([optimum], data, Resampling(39))[0].rejects
    assert 3 <= rejected <= 25


def test_no_p_value_is_below_the_probability_of_the_data():
    """A perfect cycle of four trials a pair has probability 1/16 at (1, 1/2, 1)."""
    cycle = tallies(model("wst"), np.array([[4, 0], [0, 4], [4, 0]]))
    assert fit_to(model("wst"), cycle).gof.p == pytest.approx(1 / 16, abs=1e-3)


def test_each_estimate_names_its_method():
    pinned = model("binary { P(A, B) = 0.4 }")
    found = fit_to(pinned, tallies(pinned, np.array([[3, 3], [4, 2], [0, 0]]))).parameters
    methods = [estimate.method.split(",")[0] for estimate in found.values()]
    assert methods == ["", "profile likelihood", ""]


def test_an_infinite_utility_still_counts_as_a_parameter():
    fit = fit_to(model(LUCE), tallies(model(LUCE), np.array([[20, 0], [20, 0], [12, 8]])))
    assert (fit.n_free, fit.gof.df, fit.unidentified) == (2, 1, ["u", "gap"])
    assert fit.parameters["P(A, B)"].se is None


def test_the_plan_is_recorded_and_intervals_can_be_left_out():
    data = tallies(model("wst"), np.array([[8, 2], [3, 7], [9, 1]]))
    fit = fit_to(model("wst"), data, Resampling(0), intervals="none")
    assert (fit.plan.intervals, fit.plan.tests, fit.interval_method) == (
        "none",
        "chi-square",
        "none",
    )
    assert (fit.parameters["P(A, B)"].estimate, fit.parameters["P(A, B)"].lower) == (
        pytest.approx(0.8),
        None,
    )
    with pytest.raises(UsageError, match="quadratic"):
        fit_to(model("wst"), data, intervals="quadratic")
