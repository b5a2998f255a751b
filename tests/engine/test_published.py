"""Fits of published tables, against values computed independently of this package."""

import pytest

import marterdsl

PRINTED_DIGITS = 0.002
ONLY_221 = {"fix": {"prob[221]": 1}}


@pytest.mark.parametrize(
    ("spec", "options", "table", "g", "df"),
    [
        ("te", {}, "table1_intrans2", 60.657, 53),
        ("transitive", {}, "table1_intrans2", 7493.184, 55),
        ("transitive4", {}, "table1_intrans2", 7493.438, 57),
        ("intransitive4", {}, "table1_intrans2", 67.643, 57),
        ("te", ONLY_221, "table1_intrans2", 20794.303, 60),
        ("te", {}, "table2_iid1", 45.024, 53),
        ("transitive", {}, "table2_iid1", 48.380, 55),
        ("transitive4", {}, "table2_iid1", 49.173, 57),
        ("intransitive4", {}, "table2_iid1", 45.382, 57),
        ("te", ONLY_221, "table2_iid1", 52.251, 60),
        ("thurstone5", {}, "table2_iid1", 586.947, 61),
    ],
)
def test_minimum_g_of_birnbaum_and_wan(paper_tables, spec, options, table, g, df):
    data = paper_tables / f"birnbaum_wan_{table}.csv"
    (fit,) = marterdsl.fit(spec, data, bootstrap=0, **options).fits
    assert fit.converged
    assert (fit.gof.G, fit.gof.df) == (pytest.approx(g, abs=PRINTED_DIGITS), df)
    assert "assuming independence" in fit.interval_method
    assert all(fit.parameters[f"error[{choice}]"].estimate <= 0.5 for choice in fit.choices)


@pytest.mark.parametrize(
    ("spec", "chi2", "df"),
    [
        ("te4", 8.675, 8),
        ("te2", 9.107, 10),
        ("te1", 9.389, 11),
        ("eu4", 48.962, 10),
        ("eu2", 63.606, 12),
        ("eu1", 251.494, 13),
    ],
)
def test_minimum_chi_square_of_the_allais_data(shared_data, spec, chi2, df):
    data = shared_data / "temap2_allais_patterns.csv"
    options = {"where": "case=1", "codes": "R,S", "criterion": "chi2", "bootstrap": 0}
    (fit,) = marterdsl.fit(f"allais_{spec}", data, **options).fits
    assert (fit.gof.chi2, fit.gof.df) == (pytest.approx(chi2, abs=PRINTED_DIGITS), df)


# Which of te, transitive4 and intransitive4 the paper's Table 5 retains.
@pytest.mark.parametrize(
    ("simulated", "retained"),
    [
        ("trans1", [True, True, False]),
        ("trans2", [True, True, True]),
        ("trans3", [True, False, False]),
        ("intrans1", [True, False, True]),
        ("intrans2", [True, False, True]),
        ("intrans3", [True, False, True]),
        ("iid1", [True, True, True]),
    ],
)
def test_diagnoses_of_tables_4_and_5(simulated, retained):
    run = marterdsl.run(simulated, seed=3, sessions=10_000)
    fits = marterdsl.compare(["te", "transitive4", "intransitive4"], run, bootstrap=0).fits
    assert [fit.gof.p > 0.001 for fit in fits] == retained
    for state, share in (run.time_in_state or {}).items():
        assert fits[0].parameters[f"prob[{state}]"].estimate == pytest.approx(share, abs=0.015)


@pytest.mark.parametrize(
    "process",
    [
        "mixture per participant",
        "transitions { s -> t where distance(s, t) == 1: p }\nparameters { p }",
    ],
)
def test_the_120_rankings_fit_a_real_study(shared_data, tmp_path, process):
    spec = tmp_path / "rankings.marter"
    spec.write_text(f"model rankings\nstates {{ transitive }}\n{process}\n")
    data = shared_data / "mccausland2020_binary_trials.csv"
    (fit,) = marterdsl.fit(spec, data, bootstrap=0, intervals="quadratic").fits
    assert (fit.converged, len(fit.states), fit.n_participants, fit.n_responses) == (
        True,
        120,
        141,
        8460,
    )
    assert sum(fit.matrices.stationary) == pytest.approx(1)
    assert any("too sparse" in note for note in fit.notes)
