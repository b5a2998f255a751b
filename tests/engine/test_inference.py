"""Intervals, identification and tests, against closed forms and a general-purpose optimiser."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from engine_tools import model_of, simulate, spec_file
from scipy.optimize import brentq, minimize
from scipy.special import chdtri, xlogy

import marterdsl
from marterdsl.inference.hypotheses.nesting import is_special_case

CRITICAL = chdtri(1, 0.05)
OF_WIDTH = 0.01
"""How near a limit must be, as a share of the interval's width."""
OPTIMUM = 1e-5
STANDARD_ERRORS = 2.6
PATTERNS = np.array([[int(d) for d in f"{n:03b}"] for n in range(8)])


def counts(table):
    cells = [(a, b, n) for (a, b), n in table.items()]
    return pl.DataFrame(cells, ["replicate1", "replicate2", "count"], orient="row")


def sessions(*pairs, **columns):
    first, second = zip(*(pair.split() for pair in pairs), strict=True)
    return pl.DataFrame({**columns, "replicate1": first, "replicate2": second})


def crosstab_of(spec, n, seed=1):
    run = marterdsl.run(spec, sessions=n, seed=seed)
    table = np.array(run.crosstab)
    return table, counts(
        {(run.patterns[i], run.patterns[j]): int(k) for (i, j), k in np.ndenumerate(table)}
    )


def te_table(x):
    """[8, 8] from eight weights and three error rates."""
    wrong = PATTERNS[:, None] != PATTERNS
    given = np.where(wrong, x[8:], 1 - x[8:]).prod(axis=2)
    return given.T @ (x[:8, None] * given)


def slsqp(loss, *constraints):
    start = np.array([1 / 8] * 8 + [0.15] * 3)
    every = [{"type": "eq", "fun": lambda x: x[:8].sum() - 1}, *constraints]
    bounds = [(0, 1)] * 8 + [(1e-6, 0.5)] * 3
    return minimize(
        loss,
        start,
        method="SLSQP",
        bounds=bounds,
        constraints=every,
        options={"ftol": 1e-13, "maxiter": 500},
    ).fun


def best_loglik(table, *constraints):
    return -table.sum() * slsqp(
        lambda x: -xlogy(table, te_table(x)).sum() / table.sum(), *constraints
    )


@pytest.mark.parametrize("hits", [0, 1, 7, 20])
def test_a_proportion_has_the_binomial_likelihood_interval(tmp_path, hits):
    spec = spec_file(tmp_path, "parameters { a }\nmixture { 111: a, 222: rest }\nerrors { all: 0 }")
    data = counts({("111", "111"): hits, ("222", "222"): 20 - hits})
    found = marterdsl.fit(spec, data, bootstrap=0).fits[0].parameters["a"]

    def excess(p):
        return (
            2 * (xlogy(hits, hits / 20 / p) + xlogy(20 - hits, (1 - hits / 20) / (1 - p)))
            - CRITICAL
        )

    lower = brentq(excess, 1e-12, min(hits / 20, 1 - 1e-12)) if hits else 0
    upper = brentq(excess, max(hits / 20, 1e-12), 1 - 1e-12) if hits < 20 else 1
    assert found.estimate == pytest.approx(hits / 20, abs=OPTIMUM)
    assert (found.lower, found.upper) == pytest.approx(
        (lower, upper), abs=OF_WIDTH * (upper - lower)
    )
    assert found.se == (
        pytest.approx(np.sqrt(hits * (20 - hits) / 8000), rel=1e-3) if 0 < hits < 20 else None
    )


@pytest.mark.parametrize(
    ("name", "weights"),
    [("prob[111]", [0]), ("prob[121]", [2]), ("prob[intransitive]", [0, 7]), ("error[BC]", [9])],
)
def test_limits_lie_where_the_profile_deviance_is_critical(name, weights):
    table, data = crosstab_of("intrans2", 150)
    (fit,) = marterdsl.fit("te", data, bootstrap=0).fits
    assert fit.loglik == pytest.approx(best_loglik(table), abs=OPTIMUM)
    for limit in (fit.parameters[name].lower, fit.parameters[name].upper):
        if limit > 0:
            held = {"type": "eq", "fun": lambda x, limit=limit: x[weights].sum() - limit}
            assert 2 * (fit.loglik - best_loglik(table, held)) == pytest.approx(CRITICAL, abs=0.02)


@pytest.mark.parametrize(
    ("written", "kind", "function", "lost"),
    [
        ("error[AB] = error[BC]", "eq", lambda x: x[8] - x[9], 1),
        ("prob[111] = 2 * prob[222]", "eq", lambda x: x[0] - 2 * x[7], 1),
        ("prob[intransitive] <= 0.4", "ineq", lambda x: 0.4 - x[0] - x[7], 0),
        ("prob[111] <= 0.1", "ineq", lambda x: 0.1 - x[0], 0),
        ("error[AB] * error[BC] >= 0.03", "ineq", lambda x: x[8] * x[9] - 0.03, 0),
        ("prob[221] = error[CA] ^ 2", "eq", lambda x: x[6] - x[10] ** 2, 1),
    ],
)
def test_constrained_optima(tmp_path, written, kind, function, lost):
    table, data = crosstab_of("intrans3", 500)
    spec = spec_file(tmp_path, f'model m extends "te.marter"\nconstraints {{ {written} }}')
    (fit,) = marterdsl.fit(spec, data, bootstrap=0).fits
    assert fit.converged
    assert fit.loglik == pytest.approx(
        best_loglik(table, {"type": kind, "fun": function}), abs=10 * OPTIMUM
    )
    assert (fit.n_free, fit.versus_parent.df) == (10 - lost, lost)


@pytest.mark.parametrize("criterion", ["g", "chi2"])
def test_the_partition_has_sixteen_cells(criterion):
    table, data = crosstab_of("trans3", 300)

    def cells(full):
        return np.concatenate([full.diagonal(), full.sum(axis=1) - full.diagonal()])

    def statistic(x):
        observed, expected = cells(table), 300 * cells(te_table(x)) + 1e-12
        terms = (
            2 * xlogy(observed, observed / expected)
            if criterion == "g"
            else (observed - expected) ** 2 / expected
        )
        return terms.sum() / 300

    gof = marterdsl.fit("te", data, partition="8x2", criterion=criterion, bootstrap=0).fits[0].gof
    assert (gof.G if criterion == "g" else gof.chi2) == pytest.approx(
        300 * slsqp(statistic), abs=10 * OPTIMUM
    )
    assert gof.df == 5


def test_clustering_hardly_widens_a_partition_of_independent_sessions():
    people = simulate("intrans3", 40, participants=30)
    _, unordered = crosstab_of("intrans3", 1200, seed=0)
    clustered, plain = (
        marterdsl.fit("te", data, partition="8x2", bootstrap=0).fits[0]
        for data in (people, unordered)
    )
    for name in ("prob[111]", "error[AB]"):
        assert 0.99 < clustered.parameters[name].se / plain.parameters[name].se < 1.4


@pytest.mark.parametrize("spec", ["te", "transitive4", "thurstone5", "free_chain", "trans3"])
def test_a_fit_can_be_simulated_from(spec):
    result = marterdsl.fit(spec, simulate("trans1", 3000), bootstrap=0)
    run = marterdsl.run(spec, from_=result, sessions=10, seed=1)
    assert list(run.stationary.values()) == pytest.approx(
        result.fits[0].matrices.stationary, abs=1e-5
    )


def test_a_limit_stops_at_the_most_that_the_model_allows():
    # prob[211] is r^2 / (1 + r + r^2 + r^3) with r = q / p, which never passes 0.27695.
    data = marterdsl.run("trans1", set={"p": 0.05, "q": 0.08}, sessions=300, seed=1)
    found = marterdsl.fit("trans1", data, bootstrap=0).fits[0].parameters["prob[211]"]
    assert found.upper == pytest.approx(0.27695, abs=2e-4)


def test_a_chains_exit_bound_can_be_its_optimum(tmp_path):
    text = (
        "parameters { p, q }\ntransitions { 111 -> 221: p, 111 -> 222: q, "
        "221 -> 111: 2 * p, 221 -> 222: q / 2, 222 -> 111: 0.5 }"
    )
    data = sessions(*["111 111", "221 221"] * 10, "222 222")
    (fit,) = marterdsl.fit(
        spec_file(tmp_path, text + "\nerrors { all: 0.01 }"), data, bootstrap=0
    ).fits
    assert fit.converged
    assert 2 * fit.parameters["p"].estimate + fit.parameters["q"].estimate / 2 == pytest.approx(
        1, abs=1e-7
    )


@pytest.mark.parametrize(
    ("text", "replicates", "rank", "advice"),
    [
        ("mixture free", 1, 7, "--pair-sessions"),
        ("mixture per trial", 2, 3, "choice proportions"),
        ("errors matrix free", 2, 35, "third replicate"),
    ],
)
def test_what_a_design_cannot_identify(tmp_path, text, replicates, rank, advice):
    data = simulate("intrans2", 400, replicates=replicates)
    (fit,) = marterdsl.fit(spec_file(tmp_path, text), data, bootstrap=0).fits
    assert fit.n_free == rank
    assert "prob[111]" in fit.unidentified
    assert all(fit.parameters[name].estimate is None for name in fit.unidentified)
    assert any(advice in note for note in fit.notes)


def test_a_chain_is_identified_by_one_replicate_but_not_by_counts(paper_tables):
    (fit,) = marterdsl.fit("intrans2", simulate("intrans2", 400, replicates=1), bootstrap=0).fits
    assert (fit.n_free, fit.unidentified) == (2, [])
    (fit,) = marterdsl.fit(
        "intrans2", paper_tables / "birnbaum_wan_table1_intrans2.csv", bootstrap=0
    ).fits
    assert (fit.n_free, fit.parameters["p"].estimate, fit.gof.df) == (1, None, 62)
    assert fit.parameters["e"].estimate == pytest.approx(0.1, abs=0.005)
    assert fit.parameters["prob[111]"].fixed


def test_unvisited_states_have_no_estimated_rows():
    result = marterdsl.fit("free_chain", sessions(*["221 221"] * 20), bootstrap=19)
    (fit,), visited = result.fits, 6
    assert fit.unused_states == [state for state in fit.states if state != "221"]
    assert fit.parameters["prob[221]"].estimate == pytest.approx(1, abs=1e-4)
    for matrix in (fit.matrices.transition, fit.matrices.error):
        assert [row[0] is None for row in matrix] == [at != visited for at in range(8)]
    assert "NaN" not in result.to_json()


def test_an_impossible_response_is_named(tmp_path):
    data = tmp_path / "data.csv"
    sessions("112 112", "221 221", "111 111", participant=["ann", "bo", "bo"]).write_csv(data)
    with pytest.raises(marterdsl.DataError, match=r"(?s)participant bo.*111.*data.csv:4"):
        marterdsl.fit(spec_file(tmp_path, "states { 112, 221 }\nerrors { all: 0 }"), data)


@pytest.mark.parametrize("spec", ["te", "thurstone5", "free_chain"])
def test_an_iteration_limit_is_not_convergence(spec):
    result = marterdsl.fit(spec, simulate("intrans2", 200), max_iterations=2, bootstrap=0)
    assert not result.fits[0].converged
    assert "did not converge" in str(result)


def test_drift_and_clustering_widen_intervals():
    def width(dataset):
        found = marterdsl.fit("te", dataset, bootstrap=0).fits[0].parameters["prob[111]"]
        return found.upper - found.lower

    # The indicator of 111 has an integrated autocorrelation time near 15.7, so 4 times the width.
    for size in [(600, 1), (6000, 1), (200, 30)]:
        drifting = simulate("intrans2", *size)
        shuffled = replace(
            drifting, responses=np.random.default_rng(0).permutation(drifting.responses)
        )
        assert 2.3 < width(drifting) / width(shuffled) < 6


def test_missing_responses_keep_the_tests_working():
    dataset = simulate("intrans2", 400)
    dataset.responses[np.random.default_rng(0).random(dataset.responses.shape) < 0.1] = 0
    right, wrong, chain = marterdsl.compare(
        ["intransitive4", "transitive4", "intrans2"], dataset, bootstrap=39
    ).fits
    assert min(right.gof.p, right.versus_parent.p, chain.gof.p) > 0.025
    assert wrong.versus_parent.p == 1 / 40


def test_a_chains_check_sees_wrong_dynamics(tmp_path):
    wrong = spec_file(tmp_path, "parameters { p }\ntransitions { 221 <-> 111 <-> 222: p }")
    gof = marterdsl.fit(wrong, simulate("intrans2", 1000)).fits[0].gof
    assert (gof.p, gof.resamples) == (1 / 200, 199)


def test_bootstrap_p_values_are_uniform_under_the_model():
    studies, resamples = 200, 9
    fits = [
        marterdsl.fit(
            "intransitive4",
            simulate("intrans3", 60, seed=seed),
            bootstrap=resamples,
            intervals="none",
            seed=seed,
            jobs=1,
        ).fits[0]
        for seed in range(studies)
    ]
    for ps in ([fit.gof.p for fit in fits], [fit.versus_parent.p for fit in fits]):
        # Against the parent, G is 0 in a third of studies, and p is then 1.
        for level in (0.1, 0.2, 0.3, 0.5):
            error = np.sqrt(level * (1 - level) / studies)
            share = np.mean(np.array(ps) <= level)
            assert share == pytest.approx(level, abs=STANDARD_ERRORS * error), level


def test_power_reports_the_coverage_of_intervals():
    result = marterdsl.power("intrans3", fit="intransitive4", sessions=30, studies=40, bootstrap=0)
    (model,) = result.results[0].models
    assert model.failed == 0
    assert model.recovery["prob[111]"].coverage.rate > 0.85


@pytest.mark.parametrize(
    ("model", "larger", "nested"),
    [
        ("transitive4", "te", True),
        ("transitive4", "transitive", True),
        ("intrans3", "intransitive4", True),
        ("allais_te1", "allais_te2", True),
        ("allais_eu2", "allais_te4", True),
        ("intransitive4", "transitive", False),
        ("te", "transitive", False),
        ("intrans2", "te", False),
        ("allais_te4", "allais_te2", False),
        ("transitive4", "thurstone5", False),
    ],
)
def test_nesting(model, larger, nested):
    assert is_special_case(model_of(model), model_of(larger)) is nested


def test_all_kinds_of_model_share_one_likelihood_scale(tmp_path):
    single = spec_file(tmp_path, "mixture { 221: 1 }", "single")
    binary = spec_file(tmp_path, "binary { }", "coins")
    one, other = marterdsl.compare(
        [single, binary], marterdsl.run("iid1", seed=1), bootstrap=0
    ).fits
    assert (one.loglik, one.bic, one.weight_aic) == pytest.approx(
        (other.loglik, other.bic, 0.5), abs=1e-4
    )
