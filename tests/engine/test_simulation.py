"""Simulated responses against the probabilities that a plain forward pass gives them."""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from engine_tools import Plain, model_of, simulate, spec_file
from scipy.special import chdtrc

import marterdsl
from marterdsl.simulate.simulator import simulator_for

UNLIKELY = 1e-4
TWO = "design { choices q1, q2 }\n"
MODELS = {
    "mixture": "mixture { 11: 0.2, 12: 0.5, 22: rest }\n"
    "errors { q1: 0.1, q2 when 1: 0.3, q2 when 2: 0.2 }",
    "per trial": "mixture per trial { 11: 0.2, 22: rest }\nerrors { all: 0.1 }",
    "per replicate": "mixture per replicate { 11: 0.2, 22: rest }\nerrors { all: 0.1 }",
    "per participant": "mixture per participant { 11: 0.2, 22: rest }\nerrors { all: 0.2 }",
    "chain": "transitions { 11 -> 12 -> 22: 0.3, 22 -> 11: 0.1 }\nerrors { all: 0.2 }",
    "violation": "transitions per replicate { 11 -> 22: 0.3, 22 -> 11: 0.1 }\nerrors { all: 0.2 }",
    "rates": "rates { 11 -> 22: 0.3, 22 -> 11: 0.1 }\nstart { 11: 1 }\nerrors { all: 0.2 }",
    "matrix": "transitions { 11 <-> 22: 0.2 }\n"
    "errors matrix { 11: [0.6, 0.1, 0.2, 0.1]\n22: [0.1, 0.3, 0.1, 0.5] }",
}


@pytest.mark.parametrize("name", MODELS)
def test_two_sessions_occur_as_often_as_the_model_says(name):
    model, people = model_of(TWO + MODELS[name]), 40_000
    design = simulate(model, 2, people)
    design = replace(design, session=np.tile([1, 3], people), time=np.tile([0.0, 1.7], people))
    drawn = simulator_for(model, design).draw(np.random.default_rng(1)).dataset.responses
    # The second session's second replicate is left out, to keep the table small.
    observed = np.bincount(
        (drawn.reshape(people, -1)[:, :6] - 1) @ 2 ** np.arange(6)[::-1], minlength=64
    )
    one, expected = design.take(slice(2)), []
    for digits in product((1, 2), repeat=6):
        responses = np.array([*digits, 0, 0], np.int8).reshape(2, 2, 2)
        expected.append(
            people * np.exp(Plain(model, replace(one, responses=responses), {}).loglik())
        )
    assert chdtrc(63, ((observed - expected) ** 2 / expected).sum()) > UNLIKELY


def test_a_seed_repeats_a_run_and_no_seed_draws_one():
    first = marterdsl.run("intrans2", sessions=50)
    assert marterdsl.run("intrans2", sessions=50, seed=first.seed).csv() == first.csv()
    assert marterdsl.run("intrans2", sessions=50, seed=first.seed + 1).csv() != first.csv()


def test_without_errors_responses_are_the_true_states():
    table = pl.read_csv(
        marterdsl.run("violation", sessions=200, set={"e": 0}, seed=1).csv(), infer_schema=False
    )
    assert (table["replicate1"] + " " + table["replicate2"] == table["true_state"]).all()
    assert (table["replicate1"] != table["replicate2"]).any()


def test_pinned_binary_probabilities():
    run = marterdsl.run("iid1", sessions=20_000, seed=1)
    assert list(run.proportions.values()) == pytest.approx([0.35, 0.35, 0.65], abs=0.01)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "parameters { q }\ntransitions { 111 <-> 221: q }\nerrors { all: 0.1 }",
            {},
            "needs a value for q",
        ),
        (
            "parameters { a = 0.1, b = 0.2 }\nerrors { all: a, CA: b }\nmixture { 111: 1 }\n"
            "constraints { a >= b }",
            {},
            "a >= b",
        ),
        (
            "parameters { q = 0 }\ntransitions { 111 <-> 221: q }\nerrors { all: 0.1 }",
            {},
            "start block",
        ),
        ("mixture { 111: 1 }\nerrors { all: data.dose }", {}, "needs the column dose"),
        ("mixture { 111: 1 }\nerrors { all: 0.1 }", {"sessions": 10**9}, "lower --sessions"),
    ],
)
def test_what_cannot_be_simulated_is_refused(tmp_path, text, options, message):
    with pytest.raises(marterdsl.MarterError, match=message):
        marterdsl.run(spec_file(tmp_path, text), **options)


def test_too_many_states_to_step_between_replicates_are_refused_before_any_matrix(tmp_path):
    blocks = "stimuli { A, B, C, D, E, F }\ndesign { choices all pairs }\nerrors { all: 0.1 }\n"
    spec = spec_file(tmp_path, blocks + "mixture per replicate { all: rest }")
    with pytest.raises(marterdsl.SpecError, match="can have 5,040 states, not 32,768"):
        marterdsl.run(spec, sessions=2)
