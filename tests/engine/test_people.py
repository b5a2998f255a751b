"""People who differ: the likelihood, the plan that chooses it, and the tests that rest on it."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from engine_tools import Plain, messy_data, model_of, simulate, spec_file
from scipy.special import expit, logit

import marterdsl
from marterdsl.fitting.predictions import EXPECTED, Predictions
from marterdsl.fitting.starts import Starts
from marterdsl.kernels.hmm.walk import People
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.levels import with_error_levels
from marterdsl.likelihood.problem import Problem
from marterdsl.likelihood.rows import Rows

CASES = Path(__file__).parent / "cases"
ROUNDING, DIFFERENCES, OPTIMUM = 1e-10, 2e-6, 1e-4
STANDARD_ERRORS = 4
FEW = "states { 111, 221, 222 }\n"
MODELS = [
    "mixture free",
    FEW + "transitions free",
    FEW + "rates free",
    FEW + "mixture per participant",
    FEW + "transitions per replicate free",
    FEW + "parameters { e by phase }\nerrors { all: e, CA: 0.2 }",
]


def study(seed, people, sessions, weights, *, spread=1.0, guessing=0.09, concentration=None):
    """Trials of three choices from people with their own error levels and, perhaps, weights."""
    rng, chances = np.random.default_rng(seed), np.array(list(weights.values()))
    own = np.tile(chances, (people, 1))
    if concentration:
        own = rng.dirichlet(concentration * chances, people)
    states = (rng.random((people, sessions, 1)) > own.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
    rates = expit(logit(0.2) + spread * rng.normal(size=people)) / 2
    rates[rng.random(people) < guessing] = 0.5
    true = np.array([list(map(int, state)) for state in weights])[states][:, :, None]
    wrong = rng.random((people, sessions, 2, 3)) < rates[:, None, None, None]
    patterns = (np.where(wrong, 3 - true, true) @ [100, 10, 1]).reshape(-1, 2).astype(str)
    return pl.DataFrame(
        {
            "participant": np.arange(people).repeat(sessions),
            "replicate1": patterns[:, 0],
            "replicate2": patterns[:, 1],
        }
    )


def counts_of(frame):
    return frame.group_by("replicate1", "replicate2", maintain_order=True).len("count")


def levelled(text, seed, **size):
    model, rng = model_of(text), np.random.default_rng(seed)
    data = messy_data(model, rng, **size)
    problem = Problem.of(Binding(with_error_levels(model, data), data))
    theta = problem.binding.coordinates.parameters(Starts(problem.binding).random(rng))
    return model, problem, theta


@pytest.mark.parametrize("text", MODELS)
def test_the_likelihood_averages_each_epoch_over_the_levels(text):
    model, problem, theta = levelled(text, 1)
    *values, variance, guessing = theta
    named = dict(zip((c.name for c in problem.binding.expansion.copies), values, strict=False))
    points, weights = np.polynomial.hermite.hermgauss(7)
    shifts = [*np.sqrt(2 * variance) * points, np.inf]
    shares = np.append((1 - guessing) * weights / np.sqrt(np.pi), guessing)
    levels = []
    for shift in shifts:
        moved = {n: expit(logit(2 * v) + shift) / 2 for n, v in named.items() if n[0] == "e"}
        levels.append(Plain(model, problem.binding.design, named | moved))

    expected, kept = 0.0, model.components[0].process.clock == "participant"
    for rows in levels[0].people():
        belief, epochs = levels[0].epochs(rows)
        emissions = np.array([[e for _, e in level.epochs(rows)[1]] for level in levels])
        emissions = np.tensordot(shares, emissions.prod(1, keepdims=True) if kept else emissions, 1)
        for number, emission in enumerate(emissions):
            belief = (belief @ epochs[number][0] if number else belief) * emission
        expected += np.log(belief.sum())
    assert problem.value(theta) == pytest.approx(expected, rel=ROUNDING)


@pytest.mark.parametrize("text", [*MODELS, FEW + "mixture per trial"])
def test_its_gradient_equals_finite_differences(text):
    _, problem, theta = levelled(text, 2, lengths=(1, 6, 40), replicates=3)
    steps = 1e-7 * np.eye(len(theta))
    differences = [(problem.value(theta + h) - problem.value(theta - h)) / 2e-7 for h in steps]
    gradient = problem.gradient(theta)[1]
    assert gradient == pytest.approx(differences, abs=DIFFERENCES * max(1, abs(gradient).max()))


def test_with_no_spread_a_long_record_has_the_likelihood_as_written():
    model, record = model_of("intrans2"), simulate("intrans2", 20_000)
    written = Problem.of(Binding(model, record)).gradient(np.array([0.1, 0.1]))
    problem = Problem.of(Binding(with_error_levels(model, record), record))
    value, gradient = problem.gradient(np.array([0.1, 0.1, 0.0, 0.0]))
    assert [value, *gradient[:2]] == pytest.approx([written[0], *written[1]], rel=DIFFERENCES)


@pytest.mark.parametrize("text", MODELS[1:5])
def test_its_predictions_are_ratios_of_likelihoods(text):
    _, problem, theta = levelled(text, 3, lengths=(5,))

    def with_last(response):
        responses = problem.rows.responses.copy()
        responses[-1, -1, -1] = response
        rows = Rows(responses, problem.rows.contexts, problem.rows.gaps)
        tally = Predictions.of(problem.binding, rows, theta).tally
        return Problem.of(problem.binding, rows).value(theta), tally[..., EXPECTED].sum()

    (without, before), (given, after) = with_last(0), with_last(1)
    assert after - before == pytest.approx(np.exp(given - without), abs=ROUNDING)


@pytest.mark.parametrize(("correlation", "persistence"), [(0.0, 0.0), (0.3, 0.0), (0.2, 0.7)])
def test_resampled_people_keep_the_weights_and_share_states_as_stated(correlation, persistence):
    model, people, sessions = model_of("mixture { 111: 0.3, 221: rest }"), 20_000, 4
    design = messy_data(model, np.random.default_rng(0), lengths=(sessions,) * people)
    binding, owners = Binding(model, design), design.participant.codes.astype(np.int32)
    drawn = People(owners, correlation, persistence, 0.0)
    _, states = binding.draw(np.full(3, 0.1), binding.rows, np.random.default_rng(1), drawn)
    first = (states[:, 0] == 0).reshape(people, sessions)
    tolerance = STANDARD_ERRORS / people**0.5
    assert first.mean(axis=0) == pytest.approx(0.3, abs=tolerance / 2)
    for lag in (1, 3):
        sharing = correlation + (1 - correlation) * persistence**lag
        assert np.corrcoef(first[:, 0], first[:, lag])[0, 1] == pytest.approx(
            sharing, abs=tolerance
        )


def test_careless_people_are_not_taken_for_intransitive_ones():
    data = study(1, 3000, 2, {"112": 0.9, "221": 0.1})
    differ, same = (
        marterdsl.compare(["transitive", "te"], data, people=people, bootstrap=39).fits
        for people in ("differ", "same")
    )
    assert same[0].versus_parent.p == same[0].gof.p == 1 / 40
    assert min(differ[0].versus_parent.p, differ[0].gof.p) > 0.05
    assert same[1].parameters["prob[intransitive]"].lower > 0
    assert differ[1].parameters["prob[intransitive]"].lower == 0
    for name, truth in {"error_spread": 1.0, "guessing": 0.09, "error[AB]": 0.1}.items():
        assert differ[0].parameters[name].lower < truth < differ[0].parameters[name].upper
    for one, other in zip(differ, same, strict=True):
        assert (one.plan.people, other.plan.people, other.as_written) == ("differ", "same", None)
        assert (one.as_written.loglik, one.as_written.G, one.n_free) == (
            pytest.approx(other.loglik, abs=OPTIMUM),
            pytest.approx(other.gof.G, abs=OPTIMUM),
            other.n_free + 2,
        )


def test_real_cycles_are_still_found():
    data = study(2, 300, 3, {"112": 0.45, "121": 0.45, "111": 0.05, "222": 0.05})
    assert marterdsl.fit("transitive", data, bootstrap=39).fits[0].versus_parent.p == 1 / 40


def test_counts_keep_their_estimates_but_their_test_allows_for_people():
    data = counts_of(study(1, 6000, 1, {"112": 0.9, "221": 0.1}))
    default, same = (
        marterdsl.fit("transitive", data, people=people, bootstrap=39).fits[0]
        for people in ("differ", "same")
    )
    assert "guessing" not in default.parameters
    assert (default.loglik, default.gof.G, default.versus_parent.G) == pytest.approx(
        (same.loglik, same.gof.G, same.versus_parent.G), abs=OPTIMUM
    )
    assert same.versus_parent.p == 1 / 40 < 0.05 < default.versus_parent.p


def test_an_equality_of_weights_keeps_its_size_when_people_have_their_own(tmp_path):
    text = 'model m extends "te.marter"\nconstraints { prob[112] = prob[121] }'
    spec, weights = spec_file(tmp_path, text), dict.fromkeys(["112", "121", "211"], 1 / 3)
    tests = [
        marterdsl.fit(
            spec, study(seed, 40, 15, weights, concentration=2), bootstrap=0, intervals="none"
        )
        .fits[0]
        .versus_parent
        for seed in range(40)
    ]
    # Six or more rejections in 40 has a chance of 1.4% at the nominal level.
    assert sum(test.p <= 0.05 for test in tests) < 6 < sum(t.p_asymptotic <= 0.05 for t in tests)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("errors { all: 0.1 }", {}),
        ("parameters { e }\nerrors { all: e }", {"fix": "e=0.1"}),
        ("parameters { e }\nerrors { all: e / 2 }", {"fix": "error[AB]=0.1"}),
        ("parameters { e by participant }\nerrors { all: e }", {}),
        (FEW + "errors matrix free", {}),
        ("mixture free", {"where": "participant=1"}),
    ],
)
def test_some_fits_are_left_as_written(tmp_path, text, options):
    data = study(0, 5, 10, {"111": 0.5, "221": 0.5})
    (fit,) = marterdsl.fit(spec_file(tmp_path, text), data, bootstrap=0, **options).fits
    assert (fit.plan.people, fit.as_written) == ("same", None)
    assert "error_spread" not in fit.parameters


@pytest.mark.parametrize("rate", ["e", "e / 2"])
def test_a_rate_is_left_as_written_once_every_copy_is_pinned(tmp_path, rate):
    spec = spec_file(tmp_path, f"parameters {{ e by phase }}\nerrors {{ all: {rate} }}")
    data = study(0, 5, 10, {"111": 0.5, "221": 0.5}).with_columns(phase=pl.Series(["a", "b"] * 25))
    whole, every, one = (
        marterdsl.fit(spec, data, fix=pins, bootstrap=0, intervals="none").fits[0]
        for pins in ({"e": 0.25}, {"e[a]": 0.25, "e[b]": 0.25}, {"e[a]": 0.25})
    )
    assert [fit.plan.people for fit in (whole, every, one)] == ["same", "same", "differ"]
    assert every.loglik == pytest.approx(whole.loglik, abs=OPTIMUM)


def test_a_specs_own_names_are_not_taken(tmp_path):
    spec = spec_file(tmp_path, "parameters { guessing }\nerrors { all: guessing }")
    found = marterdsl.fit(spec, study(0, 30, 5, {"221": 1.0}), bootstrap=0).fits[0].parameters
    assert found["guessing"].estimate == found["error[AB]"].estimate
    assert found["guessing[people]"].kind == "people"


def test_levels_that_a_design_cannot_identify_cost_no_estimates():
    data = study(0, 200, 1, {"111": 0.5, "221": 0.5})
    data = data.with_columns(pl.col("replicate1", "replicate2").str.head(2))
    (fit,) = marterdsl.fit("allais_te4", data, bootstrap=0).fits
    assert fit.parameters["guessing"].fixed
    assert not any(name.startswith("prob") for name in fit.unidentified)


def test_decoding_trusts_a_careless_session_less():
    data = study(3, 200, 5, {"112": 0.5, "221": 0.5}, guessing=0.25)
    data = pl.concat([data, pl.DataFrame([(200, "112", "212")], data.schema, orient="row")])
    differ, same = (
        marterdsl.decode("transitive", data, people=people).results[0]
        for people in ("differ", "same")
    )
    assert differ.fit.parameters["guessing"].estimate > 0.1
    assert differ.participants[-1].probabilities != same.participants[-1].probabilities


@pytest.mark.parametrize("option", ["people", "intervals"])
def test_an_unknown_plan_is_refused(option):
    with pytest.raises(marterdsl.UsageError, match=f"--{option} is"):
        marterdsl.fit("te", CASES / "same.csv", **{option: "other"})


def test_counts_are_not_given_an_order():
    (fit,) = marterdsl.fit(CASES / "cnt.marter", CASES / "cnt45.csv").fits
    assert (fit.gof.G, fit.gof.p) == (pytest.approx(0, abs=OPTIMUM), 1)
