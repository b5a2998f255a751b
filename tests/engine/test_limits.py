"""The limits of intervals, against fits that pin the quantity there, and in known hard cases."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from engine_tools import simulate, spec_file
from scipy.special import chdtri

import marterdsl

CASES = Path(__file__).parent / "cases"
CRITICAL = chdtri(1, 0.05)
OF_DISTANCE, DEVIANCE = 0.03, 0.05
"""A limit is checked this share of its distance to either side, with this slack in deviance."""
PRINTED_DIGITS = 0.001
TWO = "design { choices q1, q2 }\n"
RANDOM_MODELS = [
    TWO + "errors { all when 1: free, all when 2: free }",
    TWO + "errors { all: free }",
    TWO + "parameters { a, b }\nderived { odds = a / b }\nmixture { 11: a, 22: b, 12: rest }",
    TWO + "parameters { e }\nerrors { all: e }\nconstraints { prob[12] <= prob[21] }",
    TWO + "parameters { p, q, e }\ntransitions { 11 -> 12 -> 22: p, 22 -> 12 -> 11: q }\n"
    "errors { all: e }",
]


def estimates(spec, data, **options):
    return marterdsl.fit(spec, data, **{"bootstrap": 0, **options}).fits[0].parameters


def random_study(rng, *, one_person):
    """Two choices, with random weights and error rates. A single person's state persists."""
    n = int(rng.integers(40, 200))
    states = rng.choice(4, n, p=rng.dirichlet(np.ones(4)))
    states = states[np.arange(n) // 4] if one_person else states
    true = np.stack([states // 2, states % 2], axis=1)[:, None]
    given = (1 + (true ^ (rng.random((n, 2, 2)) < rng.uniform(0.03, 0.3, 2)))) @ [10, 1]
    people = np.zeros(n, int) if one_person else np.arange(n)
    return pl.DataFrame(
        {"participant": people, "replicate1": given[:, 0], "replicate2": given[:, 1]}
    )


@pytest.mark.parametrize("seed", range(15))
def test_limits_agree_with_constrained_fits(tmp_path, seed):
    text = RANDOM_MODELS[seed % len(RANDOM_MODELS)]
    spec = spec_file(tmp_path, f"model m\n{text}")
    data = random_study(np.random.default_rng(seed), one_person="transitions" in text)
    options = {"people": "same", "bootstrap": 0, "jobs": 1}
    (fit,) = marterdsl.fit(spec, data, **options).fits

    def deviance(name, value):
        try:
            pinned = marterdsl.fit(spec, data, fix={name: value}, intervals="none", **options)
        except marterdsl.MarterError:  # No parameter values give the quantity this value.
            return np.inf
        return 2 * (fit.loglik - pinned.fits[0].loglik)

    checked = 0
    for name, found in fit.parameters.items():
        if found.fixed or found.estimate is None or not found.method.endswith("likelihood"):
            continue
        for limit in (found.lower, found.upper) if found.kind not in ("stay", "move") else ():
            if limit is not None and abs(step := OF_DISTANCE * (limit - found.estimate)) > 1e-6:
                assert deviance(name, limit - step) < CRITICAL + DEVIANCE, (name, limit)
                assert deviance(name, limit + step) > CRITICAL - DEVIANCE, (name, limit)
                checked += 1
    assert checked >= 6


def test_limits_on_another_ridge():
    found = estimates("allais_te4", CASES / "interval_narrow.csv")
    lower = found["prob[11]"].lower, found["prob[22]"].lower
    assert lower == pytest.approx((0.004, 0.044), abs=PRINTED_DIGITS)


def test_limits_for_the_allais_data(shared_data):
    data = shared_data / "temap2_allais_patterns.csv"
    found = estimates("allais_te4", data, where="case=1", codes="R,S")
    limits = found["prob[22]"].lower, found["prob[12]"].upper
    assert limits == pytest.approx((0.070, 0.822), abs=PRINTED_DIGITS)


def test_an_interval_spans_optima_that_are_equally_likely():
    found = estimates("transitive4", CASES / "same.csv")
    assert [(found[n].lower, found[n].upper) for n in ("prob[112]", "prob[211]")] == [(0, 1)] * 2


def test_a_persons_limit_can_push_a_shared_parameter():
    spec, data = CASES / "tied.marter", CASES / "tied.csv"
    (fit,) = marterdsl.fit(spec, data, bootstrap=0).fits
    pinned = {"e[3]": fit.parameters["e[3]"].upper}
    (held,) = marterdsl.fit(spec, data, fix=pinned, bootstrap=0, intervals="none").fits
    assert 2 * (fit.loglik - held.loglik) == pytest.approx(CRITICAL, abs=DEVIANCE)


def test_people_with_the_same_errors_have_the_same_standard_error():
    found = estimates(CASES / "ppmin.marter", CASES / "ppmin.csv")
    binomial = np.sqrt(1 / 6 * 5 / 6 / 18)
    assert (found["e[5]"].se, found["e[6]"].se) == pytest.approx(
        (binomial,) * 2, abs=PRINTED_DIGITS
    )


@pytest.mark.filterwarnings("error")
def test_an_infinite_ratio_has_only_a_lower_limit():
    found = estimates(CASES / "ratio.marter", CASES / "ratio.csv")["ratio[1]"]
    assert (found.estimate, found.upper) == (None, None)
    assert found.lower > 1


def test_one_more_session_moves_no_limit_far():
    record = simulate("intrans2", 1001, seed=2)
    for n in (100, 999, 1000):
        shorter, longer = (estimates("te", record.take(slice(k))) for k in (n, n + 1))
        for name, found in shorter.items():
            other, width = longer[name], found.upper - found.lower
            limits = pytest.approx((found.lower, found.upper), abs=width * (0.02 + 6 / n))
            assert (other.lower, other.upper) == limits, (n, name)


def test_a_sum_of_many_zero_weights_excludes_zero_only_when_its_test_does(tmp_path):
    head = (
        "model m\nstimuli { A, B, C, D }\ndesign { choices all pairs }\nparameters { e = 0.15 }\n"
    )
    truth = spec_file(tmp_path, head + "mixture { transitive: 1 / 24 }\nerrors { all: e }", "truth")
    general = spec_file(tmp_path, head + "states { all }\nerrors { all: e }")
    found = [
        estimates(
            general,
            marterdsl.run(truth, sessions=1, participants=200, seed=seed),
            people="same",
            bootstrap=None,
        )["prob[intransitive]"]
        for seed in range(2)
    ]
    assert [one.lower for one in found] == [0, 0]
    assert any("test of its bound" in one.method for one in found)


def test_each_estimate_names_its_method():
    data = simulate("intrans2", 100)
    for intervals, method in [(None, "profile"), ("quadratic", "a quadratic"), ("none", "")]:
        (fit,) = marterdsl.fit("intrans2", data, bootstrap=0, intervals=intervals).fits
        assert fit.plan.intervals == (intervals or "profile")
        assert fit.parameters["p"].method.startswith(method)
        assert (fit.parameters["p"].lower is None) == (intervals == "none")
