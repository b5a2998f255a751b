"""The compiled likelihood against a plain forward pass, all paths, and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from engine_tools import Plain, messy_data, model_of, simulate

from marterdsl.datasets.keys import distinct
from marterdsl.decoding.states import smooth
from marterdsl.fitting.optimum import feasible
from marterdsl.fitting.predictions import COUNT, EXPECTED, Predictions
from marterdsl.fitting.starts import Starts
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.problem import Problem

ROUNDING = 1e-10
DIFFERENCES = 2e-6
FEW = "states { 111, 221, 222 }\n"
FOUR_CHOICES = "design { choices q1, q2, q3, q4 }\n"

MODELS = {
    "mixture": "mixture free",
    "named weights": "parameters { a, b }\nmixture { 111: a, 221: b, 222: rest }",
    "per trial": FEW + "mixture per trial",
    "per trial, matrix": FEW + "mixture per trial\nerrors matrix free",
    "per replicate": FEW + "mixture per replicate",
    "per participant": FEW
    + "parameters { e by phase }\nmixture per participant\nerrors { all: e }",
    "chain": FEW + "transitions free",
    "five states": "states { 1??, 222 }\ntransitions free",
    "eight states, matrix": "transitions free\nerrors matrix free",
    "violation": FEW + "transitions per replicate free",
    "start": FEW + "parameters { p }\ntransitions { 111 -> 221 -> 222: p }\nstart free",
    "transient first state": FEW + "transitions { 111 -> 221 <-> 222: free }",
    "rates": FEW + "rates free",
    "rates by phase": FEW + "parameters { r in 0..inf by phase }\nrates { 111 <-> 221 <-> 222: r }",
    "sparse": FOUR_CHOICES + "states { all }\n"
    "transitions { s -> t where distance(s, t) == 1 and t in 1???: 0.05\n"
    "1111 -> 2222: free }",
    "sparse and large": "design { choices q1, q2, q3, q4, q5, q6, q7, q8 }\nparameters { p, q }\n"
    "transitions { s -> t where distance(s, t) == 1 and t in 1???????: p\n"
    "s -> t where distance(s, t) == 1 and t in 2???????: q / 2 }",
    "dense": FOUR_CHOICES + "parameters { p }\ntransitions { s -> t where distance(s, t) < 4: p }",
    "by participant": FEW + "parameters { p by participant\ne by participant, phase }\n"
    "transitions { 111 <-> 221 -> 222: p, 222 -> 111: 0.3 }\nerrors { all: e, CA: e / 2 }",
    "covariates": FEW
    + "parameters { a in -inf..inf\nb in -inf..inf\nc in 0.1..inf\nd in -inf..0 }\n"
    "transitions { 111 <-> 221 -> 222: Phi(a + b * data.dose) / 3, 222 -> 111: exp(d) }\n"
    "errors { all: logistic(b - data.dose) / 2, AB when 1: min(0.4, sqrt(c) ^ 1.5 / (9 + c)) }",
    "functions": FEW + "parameters { a in 0.1..0.4\nb in 0.1..0.4 }\n"
    "errors { AB: Phi(invPhi(a) + logit(b)), BC: abs(log(a + b)) / 9, CA: max(a, b) ^ (1 + a) }",
}


def bound(name, seed, **size):
    model, rng = model_of(MODELS[name]), np.random.default_rng(seed)
    dataset = messy_data(model, rng, **size)
    problem = Problem.of(Binding(model, dataset))
    binding = problem.binding
    x = feasible(problem, Starts(binding).random(rng), equalities=False)
    theta = binding.coordinates.parameters(x)
    values = dict(zip((copy.name for copy in binding.expansion.copies), theta, strict=True))
    return problem, theta, Plain(model, dataset, values)


@pytest.mark.parametrize("name", MODELS)
def test_equals_a_plain_forward_pass(name):
    problem, theta, plain = bound(name, 1)
    assert problem.value(theta) == pytest.approx(plain.loglik(), rel=ROUNDING)


@pytest.mark.parametrize("name", MODELS)
def test_gradient_equals_finite_differences(name):
    problem, theta, _ = bound(name, 2, lengths=(1, 6, 40), replicates=3)
    steps = 1e-7 * np.eye(len(theta))
    differences = [(problem.value(theta + h) - problem.value(theta - h)) / 2e-7 for h in steps]
    gradient = problem.gradient(theta)[1]
    assert gradient == pytest.approx(differences, abs=DIFFERENCES * max(1, abs(gradient).max()))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "name", ["chain", "violation", "rates", "mixture", "per participant", "start"]
)
def test_likelihood_and_decoding_equal_enumeration_of_paths(name, seed):
    problem, theta, plain = bound(name, seed, lengths=(1, 4))
    joints = [plain.paths(rows) for rows in plain.people()]
    assert problem.value(theta) == pytest.approx(sum(np.log(j.sum()) for j in joints), rel=ROUNDING)
    probabilities, path = smooth(problem, theta)
    marginals = [
        np.moveaxis(joint, t, 0).reshape(len(joint), -1).sum(axis=1) / joint.sum()
        for joint in joints
        for t in range(joint.ndim)
    ]
    assert probabilities == pytest.approx(np.array(marginals), abs=ROUNDING)
    if (problem.rows.gaps <= 1).all():
        best = [s for joint in joints for s in np.unravel_index(joint.argmax(), joint.shape)]
        assert path.tolist() == best


def test_most_likely_path_of_a_chain():
    problem, theta, plain = bound("chain", 5, lengths=(8,))
    plain.dataset = dataset = replace(plain.dataset, session=np.arange(8))
    joint = plain.paths(np.arange(8))
    path = smooth(Problem.of(Binding(plain.model, dataset)), theta)[1]
    assert tuple(path) == np.unravel_index(joint.argmax(), joint.shape)
    assert problem.binding.n_states == 3


def test_long_sequences_do_not_underflow():
    problem, theta, plain = bound("chain", 3, lengths=(400,))
    assert problem.value(theta) == pytest.approx(plain.loglik(), rel=ROUNDING)


@pytest.mark.parametrize(
    "name", ["chain", "violation", "rates", "eight states, matrix", "per participant", "sparse"]
)
def test_a_prediction_is_a_ratio_of_likelihoods(name):
    problem, theta, _ = bound(name, 4, lengths=(5,))
    binding, responses = problem.binding, problem.rows.responses

    def with_last(response):
        changed = responses.copy()
        changed[-1, -1, -1] = response
        rows = replace(problem.rows, responses=changed)
        fresh = Binding(binding.model, replace(binding.design, responses=changed))
        return Problem.of(fresh).value(theta), Predictions.of(binding, rows, theta).tally

    (without, before), (given, after) = with_last(0), with_last(1)
    assert (after - before)[..., COUNT].sum() == 1
    assert (after - before)[..., EXPECTED].sum() == pytest.approx(
        np.exp(given - without), abs=ROUNDING
    )


def test_a_million_sessions_add_up_without_rounding_noise():
    # Noise would stall the optimiser, which then could not confirm convergence.
    problem = Problem.of(Binding(model_of("intrans2"), simulate("intrans2", 10**6)))
    theta = np.array([0.1, 0.1])
    value, gradient = problem.gradient(theta)
    for step in (1e-11, 3e-11):
        assert problem.value(theta + step) - value == pytest.approx(step * gradient.sum(), abs=1e-8)


def test_slope_at_zero_errors_is_the_one_sided_derivative():
    model = model_of("parameters { e }\nmixture { 111: 0.5, 112: 0.5 }\nerrors { all: e }")
    dataset = messy_data(model, np.random.default_rng(0), lengths=(1,))
    dataset.responses[:] = [[1, 1, 1], [0, 0, 0]]
    # P = (1 - e)^2 / 2, whose logarithm has slope -2 at 0.
    assert Problem.of(Binding(model, dataset)).gradient(np.zeros(1))[1] == pytest.approx([-2])


@pytest.mark.parametrize("columns", [1, 5, 70])
def test_distinct_rows_agree_with_numpy(columns):
    table = np.random.default_rng(columns).integers(3, size=(300, columns)).repeat(2, axis=0)
    codes, examples = distinct(len(table), [(column, 3) for column in table.T])
    rows, expected = np.unique(table, axis=0, return_inverse=True)
    assert codes.tolist() == expected.ravel().tolist()
    assert table[examples].tolist() == rows.tolist()
