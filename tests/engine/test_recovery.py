"""Each kind of study, simulated and fitted through the public functions."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from engine_tools import spec_file

import marterdsl

STANDARD_ERRORS = 3.5


def design(people, sessions, **columns):
    session = np.tile(np.arange(1, sessions + 1), people)
    person = np.arange(1, people + 1).repeat(sessions)
    made = {name: make(person, session) for name, make in columns.items()}
    return pl.DataFrame({"participant": person, "session": session, **made})


def assert_recovers(spec, truths, **run):
    data = marterdsl.run(spec, set=truths, seed=5, **run)
    (fit,) = marterdsl.fit(spec, data, bootstrap=0).fits
    assert fit.converged
    assert fit.gof.p > 0.001
    for name, truth in truths.items():
        found = fit.parameters[name]
        assert abs(found.estimate - truth) < STANDARD_ERRORS * found.se < truth, name
        assert found.lower < found.estimate < found.upper
    return fit


def test_violation():
    assert_recovers("violation", {"p": 0.15, "e": 0.07}, sessions=3000)


def test_the_plain_model_detects_the_violation():
    data = marterdsl.run("violation", seed=1)
    assert marterdsl.fit("te", data, bootstrap=0).fits[0].gof.G > 277
    assert marterdsl.fit("intrans2", data, bootstrap=0).fits[0].gof.p < 1e-6


def test_multiday_on_dates():
    days = np.cumsum(np.random.default_rng(0).choice([1, 1, 2, 7], 101))
    dates = design(
        30, 100, time=lambda _, s: [str(date(2024, 1, 1) + timedelta(int(days[n]))) for n in s]
    )
    assert_recovers("multiday", {"r": 0.05, "e": 0.12}, like=dates)


@pytest.mark.parametrize("unit", [1e-4, 86_400_000])
@pytest.mark.parametrize("limits", ["in 0..inf", "in 0..10000"])
def test_units_of_time_and_of_covariates_only_rescale_the_results(tmp_path, unit, limits):
    text = (
        f"parameters {{ r = 0.1 {limits}\nb = 0.3 in -inf..inf }}\nderived {{ twice = 2 * r }}\n"
        "rates { 111 <-> 221 <-> 222: r }\nerrors { all: logistic(b * data.dose - 2) / 2 }"
    )
    spec, like = (
        spec_file(tmp_path, text),
        design(1, 300, time=lambda _, s: s + s // 3, dose=lambda _, s: s % 4),
    )
    data = pl.read_csv(marterdsl.run(spec, like=like, seed=1).csv())
    rescaled = data.with_columns(pl.col("time", "dose") * unit)
    plain, other = (marterdsl.fit(spec, one, bootstrap=19).fits[0] for one in (data, rescaled))
    assert (other.loglik, other.n_free, other.gof.p) == (
        pytest.approx(plain.loglik, abs=1e-6),
        2,
        plain.gof.p,
    )
    for name in ("r", "b", "twice"):
        one, same = plain.parameters[name], other.parameters[name]
        numbers = np.array([same.estimate, same.se, same.lower, same.upper]) * unit
        assert numbers == pytest.approx([one.estimate, one.se, one.lower, one.upper], rel=0.005)


def test_intervention():
    phases = design(20, 200, phase=lambda _, s: np.where(s > 100, "after", "before"))
    truths = {
        "learn[before]": 0.1,
        "learn[after]": 0.3,
        "lapse[before]": 0.15,
        "lapse[after]": 0.05,
    }
    assert_recovers("intervention", truths, like=phases)


def test_time_pressure():
    conditions = design(1, 4000, condition=lambda _, s: np.where(s % 2, "timed", "untimed"))
    assert_recovers("time_pressure", {"e[timed]": 0.2, "e[untimed]": 0.05}, like=conditions)


def test_covariate(tmp_path):
    text = (
        "parameters { a in -inf..inf\nb in -inf..inf }\nmixture { 111: 0.4, 221: rest }\n"
        "errors { all: logistic(b * data.dose / 1000 - a) / 2 }"
    )
    doses = design(1, 3000, dose=lambda _, s: s * 37 % 2000)
    assert_recovers(spec_file(tmp_path, text), {"a": 2, "b": 1.2}, like=doses)


def test_each_persons_own_rates_agree_with_separate_fits():
    truths = {f"e[{person}]": 0.04 + person / 200 for person in range(1, 32)}
    data = marterdsl.run("individual", set=truths, participants=31, sessions=150, seed=2)
    (joint,) = marterdsl.fit("individual", data, bootstrap=0).fits
    alone = marterdsl.fit("intrans2", data, by="participant", bootstrap=0, jobs=1).fits
    assert joint.n_free == 62
    assert joint.loglik == pytest.approx(sum(fit.loglik for fit in alone), abs=1e-4)
    for fit in alone:
        for name in "pe":
            one, other = (
                fit.parameters[name],
                joint.parameters[f"{name}[{fit.group['participant']}]"],
            )
            assert (other.estimate, other.lower, other.upper) == pytest.approx(
                (one.estimate, one.lower, one.upper), abs=1e-3
            )
    missed = [
        not joint.parameters[n].lower <= t <= joint.parameters[n].upper for n, t in truths.items()
    ]
    assert sum(missed) <= 5


def test_a_mixture_with_personal_parameters_still_allows_for_drift(tmp_path):
    def width(parameters, name):
        text = f"parameters {{ {parameters} }}\nmixture {{ 111: a, 221: free, 222: rest }}\n"
        text += "errors { all: e }"
        found = marterdsl.fit(spec_file(tmp_path, text), data, bootstrap=0).fits[0].parameters[name]
        return found.upper - found.lower

    data = marterdsl.run("intrans2", sessions=200, participants=12, seed=1)
    assert width("a\ne by participant", "a") == pytest.approx(width("a, e", "a"), rel=0.05)
    # Were the sessions independent, this interval would be about 0.13 wide.
    assert width("e\na by participant", "a[1]") > 0.3


def test_splitting_by_participant_changes_no_interval(tmp_path, monkeypatch):
    text = (
        "parameters { a = -1.5 in -inf..inf by participant\nb = 0.1 in -inf..inf\np = 0.1 }\n"
        "transitions { 111 <-> 222: p }\nerrors { all: logistic(a + b * data.dose) / 2 }"
    )
    spec = spec_file(tmp_path, text)
    data = marterdsl.run(spec, like=design(4, 150, dose=lambda _, s: 5 + s % 3), seed=1)
    (split,) = marterdsl.fit(spec, data, bootstrap=0).fits
    monkeypatch.setattr("marterdsl.inference.identification.parts._separable", lambda _: False)
    (whole,) = marterdsl.fit(spec, data, bootstrap=0).fits
    assert split.n_free == whole.n_free == 6
    for name in ("a[1]", "a[4]", "b", "p"):
        one, other = whole.parameters[name], split.parameters[name]
        assert other.se == pytest.approx(one.se, rel=0.01)
        assert other.upper - other.lower == pytest.approx(one.upper - one.lower, rel=0.1)


@pytest.mark.parametrize(
    ("simulated", "states"),
    [("intrans2", ["111", "221", "222"]), ("trans1", ["112", "212", "211", "221"])],
)
def test_the_free_chain_finds_the_true_states(simulated, states):
    (fit,) = marterdsl.fit("free_chain", marterdsl.run(simulated, seed=2), bootstrap=0).fits
    at = [fit.states.index(state) for state in states]
    truth = 0.1 * (np.eye(len(at), k=1) + np.eye(len(at), k=-1))
    truth += np.diag(1 - truth.sum(axis=1))
    assert sum(fit.matrices.stationary[s] for s in at) >= 0.95
    assert np.array(fit.matrices.transition, float)[np.ix_(at, at)] == pytest.approx(
        truth, abs=0.03
    )
    assert any(f"prob[{', '.join(sorted(states))}] = 1" in note for note in fit.notes)


@pytest.mark.parametrize("simulated", ["intrans3", "iid1"])
def test_the_free_chain_finds_no_persistence_where_there_is_none(simulated):
    (fit,) = marterdsl.fit(
        "free_chain", marterdsl.run(simulated, seed=2, sessions=10_000), bootstrap=0
    ).fits
    shares = np.array(fit.matrices.stationary, float)
    stays = np.nan_to_num(np.array(fit.matrices.transition, float).diagonal())
    assert shares @ stays == pytest.approx(shares @ shares, abs=0.05)


def test_thirty_choices_with_a_few_states(tmp_path):
    choices = ", ".join(f"q{n}" for n in range(30))
    text = (
        f"model wide\ndesign {{ choices {choices} }}\nparameters {{ p, e }}\n"
        f"transitions {{ {'1' * 30} <-> {'12' * 15} <-> {'2' * 30}: p }}\nerrors {{ all: e }}"
    )
    assert_recovers(spec_file(tmp_path, text), {"p": 0.2, "e": 0.3}, sessions=600)


def test_decoding_finds_most_true_states(tmp_path):
    run = marterdsl.run("intrans2", sessions=300, participants=2, seed=1)
    output = tmp_path / "states.csv"
    (decoding,) = marterdsl.decode("intrans2", run, output=output).results
    truth = pl.read_csv(run.csv())["true_state"]
    assert (pl.read_csv(output)["state"] == truth).mean() > 0.95
    assert decoding.intransitive_share == pytest.approx(2 / 3)
    assert decoding.expected_stay["221"] == pytest.approx(
        0.5 / decoding.fit.parameters["p"].estimate
    )
