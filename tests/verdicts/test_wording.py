"""Verdicts claim only what the data support."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import marterdsl
from marterdsl.render.cells import format_p
from marterdsl.results.fit import AsWritten, Estimate
from marterdsl.results.plan import Plan

STORED = Path(__file__).parents[1] / "render" / "documents"


def last_line(result):
    return str(result).splitlines()[-1]


@pytest.fixture(scope="module")
def drifting():
    return marterdsl.run("intrans2", sessions=200, seed=1)


@pytest.mark.parametrize(
    ("p", "resamples", "text"),
    [
        (20 / 39, 39, "0.5"),
        (1.0, 20, "1.0"),
        (20 / 143, 143, "0.14"),
        (0.04731, 2999, "0.047"),
        (0.01, 199, "0.01"),
        (0.005, 199, "<=0.005"),
        (1 / 31, 30, "<=0.033"),
        (1e-4, 9999, "<=0.0001"),
        (0.12345, 10**7, "0.1235"),
    ],
)
def test_a_resampled_p_has_the_digits_that_it_has_earned(p, resamples, text):
    assert format_p(p, resamples) == text


def test_nine_resamples_give_no_verdict(drifting):
    result = marterdsl.fit("transitive4", drifting, bootstrap=9)
    assert last_line(result).startswith("No verdict: too few resamples (9)")
    assert "<=0.1" in str(result)
    compared = marterdsl.compare(["transitive4", "te"], drifting, bootstrap=9)
    assert "too few resamples" in last_line(compared)


def test_a_model_is_rejected_or_not_rejected(counts):
    assert last_line(marterdsl.fit("wst", counts([19, 1, 19], 20))) == (
        "wst is rejected by the test of fit (p <= 0.005)."
    )
    assert last_line(marterdsl.fit("wst", counts([15, 9, 15], 20))).startswith(
        "wst is not rejected"
    )
    assert "p <= " in last_line(marterdsl.fit("wst", counts([15, 9, 15], 20), bootstrap=0))


@pytest.mark.parametrize(("name", "fewest"), [("wst", 5), ("sst", 3)])
def test_too_few_trials_are_those_in_which_a_perfect_cycle_is_likely(name, fewest, counts):
    """To explain a cycle, WST needs one pair to be a coin toss, and SST needs two."""
    for trials in (fewest - 1, fewest):
        order = marterdsl.fit(name, counts([trials] * 3, trials))
        assert order.fits[0].rejectable == (trials == fewest)
        assert ("too few" in last_line(order)) == (trials < fewest)
    assert marterdsl.fit(name, counts([fewest, 0, fewest], fewest)).fits[0].gof.rejects


@pytest.mark.parametrize(("sessions", "too_few"), [(1, True), (2, True), (3, False)])
def test_too_few_sessions_to_reject_transitivity(sessions, too_few):
    """A cycle in both replicates is two errors on one choice, so has a chance of 1/4 at most."""
    data = pl.DataFrame({"session": range(sessions), "replicate1": "112", "replicate2": "112"})
    assert ("too few" in last_line(marterdsl.fit("transitive", data, bootstrap=19))) == too_few


def test_condorcets_paradox_is_not_laid_on_any_person(counts):
    data = counts([[19, 19, 19], [1, 1, 19], [19, 1, 1]] * 20, 20)
    pooled = marterdsl.fit("wst", data)
    assert pooled.fits[0].gof.rejects
    assert "not about any one person" in last_line(pooled)
    assert "not about any one person" in last_line(marterdsl.compare(["wst", "sst"], data))
    assert "any one person" not in str(marterdsl.fit("wst", data, where="participant=p1"))


def test_a_fit_in_which_people_differ_says_so(drifting):
    result = marterdsl.fit("intrans2", drifting, bootstrap=0)
    estimate = Estimate(estimate=0.3, lower=0.1, upper=0.5, kind="people", method="a Wald interval")
    parameters = {n: replace(e, method="a profile") for n, e in result.fits[0].parameters.items()}
    fit = replace(
        result.fits[0],
        parameters={"error_spread": estimate, "guessing": estimate, **parameters},
        as_written=AsWritten(loglik=-12.5, G=3.25),
        plan=Plan(people="differ", intervals="profile", tests="bootstrap"),
    )
    result = replace(result, fits=[fit])
    text = str(result)
    assert "log-likelihood -12.500, G 3.250" in text
    assert "Error rates are a typical person's" in text
    assert "(a) a profile; (b) a Wald interval" in text
    assert "people differ" in text
    assert text.index("\ne ") < text.index("\nerror_spread") < text.index("\nguessing")
    assert result.to_polars("fits")["G_as_written"].to_list() == [3.25]
    simulated = marterdsl.run("intrans2", from_=result, sessions=5, seed=1)
    assert "typical person" in simulated.notes[0]


@pytest.mark.parametrize("kind", ["fit", "bayes", "independence", "report"])
def test_results_of_earlier_versions_print_without_overclaiming(kind):
    page = marterdsl.load(STORED / f"marter-{kind}-1.json").to_html()
    for claim in ("fits these data", "no worse than", "no dependence", "Population mix"):
        assert claim not in page


def test_independence_names_every_test_that_found_dependence():
    data, named = marterdsl.run("iid1", participants=40, sessions=20, seed=1), 0
    result = marterdsl.independence(data, by="participant", jobs=1)
    for one in (one for one in result.results if one.conclusion == "iid"):
        (person,) = one.participants
        tests = [one.response, one.sequence_response, one.pattern_sequence, one.neighbours]
        tests += [person.variance, person.correlation, *person.alternations]
        found = any((test.p or 1) <= 0.05 for test in tests)
        assert ("do find dependence" in one.verdict) == found
        named += found
    assert named > 3
    assert (result.combined.groups, result.combined.expected) == (40, 2)


def test_responses_that_alternate_within_sessions_are_not_iid():
    columns = {f"replicate{r}": "12"[r % 2] for r in range(1, 41)}
    result = marterdsl.independence(pl.DataFrame({"session": [1, 2, 3], **columns}))
    assert result.results[0].conclusion == "dependent"
