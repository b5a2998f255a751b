"""Ties are ties, whatever the order of the specs."""

from dataclasses import replace

import pytest

import marterdsl

ORDERS = ["wst", "mst", "sst"]
PEOPLE = [[18, 19, 17], [15, 16, 12], [19, 12, 19], [3, 1, 4], [14, 19, 14], [19, 20, 19]]
MIXTURE = """
stimuli { A, B, C }
design { choices A vs B, B vs C, C vs A }
parameters { a = 0.1 in 0..%s
  b = 0.1 in 0..0.5 }
states { 111, 221, 222 }
errors { AB: a, BC: %s, CA: b }
"""


@pytest.fixture(scope="module")
def study():
    return marterdsl.run("intrans3", sessions=100, seed=1)


def test_criteria_name_no_winner_among_order_constraints(counts):
    data, options = counts(PEOPLE, 20), {"by": "participant", "bootstrap": 0}
    one, other = (marterdsl.compare(specs, data, **options) for specs in (ORDERS, ORDERS[::-1]))
    assert one.best == other.best
    assert {(best.model, *best.tied) for best in one.best} == {(None, "mst", "sst", "wst")}
    assert "BIC leaves a tie in 6 groups" in str(one)
    assert "BIC leaves a tie in 6 groups" in str(replace(one, best=[], combined=[]))


def test_an_equation_does_earn_credit(counts, spec):
    equal = spec("equal", "\nbinary { P(A, B) = P(B, C) }")
    other = spec("other", "\nbinary { P(A, B) = P(A, C) }")
    result = marterdsl.compare(["wst", other, equal], counts([12, 20, 12], 20), bootstrap=0)
    assert [(best.model, best.tied) for best in result.best] == [("equal", [])] * 2


def test_models_with_states_tie_only_if_inequalities_are_all_that_differ(spec, study):
    def tied(*specs):
        return marterdsl.compare(specs, study, bootstrap=0).best[0].tied

    free = spec("free", MIXTURE % (0.5, "a"))
    below = spec("below", 'extends "free.marter"\nconstraints { a <= b / 2 }')
    above = spec("above", 'extends "free.marter"\nconstraints { a >= b / 2 }')
    assert tied(below, above) == ["above", "below"]
    assert tied(free, spec("narrow", (MIXTURE % (0.1, "a")).replace("= 0.1", "= 0.05"))) == [
        "free",
        "narrow",
    ]
    assert tied(free, spec("shared", MIXTURE % (0.5, "b"))) == []


def test_equal_bayes_factors_are_credited_to_neither_model(counts, spec):
    twin, data = spec("twin", 'extends "sst.marter"'), counts(PEOPLE * 2 + [[30, 39, 30]], 40)
    one, other = (marterdsl.bayes(s, data) for s in (["sst", twin, "wst"], ["wst", twin, "sst"]))
    ties = [p for p in one.results[0].participants if p.tied]
    assert {(p.best, *p.tied) for p in ties} == {(None, "sst", "twin")}
    assert one.overall.best == other.overall.best
    assert one.overall.shares == other.overall.shares
    assert (one.overall.best["tied"], sum(one.overall.best.values())) == (len(ties), 13)
    assert "tied: sst, twin" in str(one)


def test_power_counts_a_tie_as_a_win_for_neither(spec):
    twin = spec("twin", 'extends "te.marter"')
    options = {"sessions": 30, "studies": 3, "bootstrap": 0, "jobs": 1}
    result = marterdsl.power("intrans3", fit=["te", twin], **options)
    for model, rival in zip(result.results[0].models, ["twin", "te"], strict=True):
        assert (model.best_bic.rate, model.tied_bic.rate, model.tied) == (0, 1, [rival])
    assert "tied by BIC" in str(result)


def test_a_report_decodes_under_the_same_model_in_any_order(spec, study):
    twin = spec("twin", 'extends "te.marter"')
    for specs in (["te", twin], [twin, "te"]):
        result = marterdsl.report(specs, study, bootstrap=0)
        assert (result.tied, result.decode.results[0].fit.model) == (["te", "twin"], "te")
