"""Gambles with losses, and rank-dependent weights, against plain NumPy."""

from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
import pytest
from spec_tools import compiled, state_names

from marterdsl.compiler.theories import builtin
from marterdsl.model.algebra import Algebra
from marterdsl.model.evaluate import evaluate
from marterdsl.model.graph import Op
from marterdsl.support.diagnostics import SpecError

UTILITY_TOLERANCE = 1e-10
FLIP_TOLERANCE = 1e-8
THEORIES = """theory prelec(a, b, loss) utility sum(
  max(x, 0) ^ b * (exp(-(-log(better + p)) ^ a) - exp(-(-log(better)) ^ a)) -
  loss * max(-x, 0) ^ b * (exp(-(-log(worse + p)) ^ a) - exp(-(-log(worse)) ^ a)))
theory odds(a) utility sum(
  max(x, 0) * (logistic(a * logit(better + p)) - logistic(a * logit(better))) +
  min(x, 0) * (1 / (1 + (better / (1 - better)) ^ a) - 1 / (1 + ((1 - worse) / worse) ^ a)))
"""


def tversky_kahneman(g):
    return lambda q: q**g / (q**g + (1 - q) ** g) ** (1 / g)


def prelec(a):
    return lambda q: np.exp(-((-np.log(q)) ** a)) if q else 0


def log_odds(a):
    return lambda q: q**a / (q**a + (1 - q) ** a)


def utility(gamble, beta, loss, gains=lambda q: q, losses=lambda q: q):
    """The Choquet integral, layer by layer, which needs no ranking of the branches."""
    x, percent = gamble

    def integral(sizes, weight):
        levels = pairwise(np.unique([0, *sizes[sizes > 0]]))
        return sum(
            (high**beta - (low and low**beta)) * weight(percent[sizes >= high].sum() / 100)
            for low, high in levels
        )

    return integral(x, gains) - loss * integral(-x, losses)


def random_gamble(rng, outcomes):
    n = rng.integers(1, 7)
    return rng.choice(outcomes, n), 1 + rng.multinomial(100 - n, np.ones(n) / n)


@pytest.mark.parametrize("seed", range(40))
def test_utilities_of_variable_arguments(seed):
    rng, algebra = np.random.default_rng(seed), Algebra()
    gamble = random_gamble(rng, [-60.0, -7.5, 0.0, 12.0, 80.0])
    pairs = zip(gamble[0].tolist(), gamble[1].tolist(), strict=True)
    branches = sorted(((Fraction(x), Fraction(p, 100)) for x, p in pairs), reverse=True)
    g, b, k, h = values = rng.uniform(0.3, 2.5, (4, 5))
    nodes = [algebra.add(Op.PARAMETER, payload=at) for at in range(4)]
    roots = [
        builtin.cpt(algebra, branches, *nodes),
        builtin.cpt(algebra, branches, *nodes[:2]),
        builtin.eu(algebra, branches, *nodes[1:3]),
        builtin.eu(algebra, branches, nodes[1]),
    ]
    expected = [
        utility(gamble, b, k, tversky_kahneman(g), tversky_kahneman(h)),
        utility(gamble, b, 1, tversky_kahneman(g), tversky_kahneman(g)),
        utility(gamble, b, k),
        utility(gamble, b, 1),
    ]
    found = evaluate(algebra.freeze(), roots, lambda node: values[node.payload])
    for value, right in zip(found, expected, strict=True):
        np.testing.assert_allclose(value, right, rtol=UTILITY_TOLERANCE, atol=UTILITY_TOLERANCE)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("theory", "arguments"),
    [
        ("eu(0.8, loss in 0.3..3)", lambda t: (0.8, t)),
        ("cpt(gamma in 0.3..3, beta = 0.9)", lambda t: (0.9, 1, *[tversky_kahneman(t)] * 2)),
        (
            "cpt(0.6, 0.9, 2, gamma_loss in 0.3..3)",
            lambda t: (0.9, 2, tversky_kahneman(0.6), tversky_kahneman(t)),
        ),
        ("prelec(a in 0.3..3, 0.9, 2)", lambda t: (0.9, 2, prelec(t), prelec(t))),
        ("prelec(0.7, 0.9, loss in 0.3..3)", lambda t: (0.9, t, prelec(0.7), prelec(0.7))),
        ("odds(0.3..3)", lambda t: (1, 1, log_odds(t), log_odds(t))),
    ],
)
def test_patterns_of_mixed_gambles(seed, theory, arguments):
    rng = np.random.default_rng(seed)
    gambles = [random_gamble(rng, [-90.0 + n, -9.0, 0.0, 15.0, 70.0 + n]) for n in range(5)]
    lines = [
        f"g{n} = gamble({'; '.join(f'{x}, {p} / 100' for x, p in zip(*gamble, strict=True))})"
        for n, gamble in enumerate(gambles)
    ]
    head = f"stimuli {{ {', '.join(lines)} }}\ndesign {{ choices all pairs }}\n"
    found = compiled(f"{head}{THEORIES}states {{ {theory} }}").theories[0].stretches
    assert sum(s.upper - s.lower for s in found) == pytest.approx(2.7, abs=FLIP_TOLERANCE)
    for stretch in found:
        for t in np.linspace(stretch.lower + FLIP_TOLERANCE, stretch.upper - FLIP_TOLERANCE, 5):
            pairs = combinations([utility(gamble, *arguments(t)) for gamble in gambles], 2)
            assert "".join("?12"[int(np.sign(a - b))] for a, b in pairs) == stretch.pattern


SPLIT = """stimuli {
  A = gamble(50, 0.3; -40), B = gamble(50, 0.1; 50, 0.2; -40, 0.5; -40), C = gamble(0)
}
design { choices A vs B, A vs C }
"""


@pytest.mark.parametrize(
    "theory",
    ["cpt(0.6, 0.9, loss in 0..3)", "eu(beta in 0..9)", "prelec(0.7, 0.9, loss in 0..3)"],
)
def test_splitting_a_branch_changes_nothing(theory):
    text = f"{SPLIT}{THEORIES}states {{ {theory} }}"
    assert {s.pattern for s in compiled(text).theories[0].stretches} == {"?1", "?2"}


def test_a_weighting_function_with_no_range():
    assert state_names(f"{SPLIT}{THEORIES}states {{ prelec(0.7, 0.9, 2) }}") == ["12", "22"]


@pytest.mark.parametrize("theory", ["eu(1, loss = -1)", "cpt(1, 1, gamma_loss in -1..1)"])
def test_a_negative_argument_is_refused(theory):
    with pytest.raises(SpecError, match="cannot be negative"):
        compiled(f"{SPLIT}states {{ {theory} }}")


NAMED = "stimuli { B = item(better: 2, worse: 7), C = item(better: 3, worse: 1) }\n"


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("design { choices B vs C }\ntheory t(w) utility better - w * worse", ["2"]),
        ("design { choices B vs C }\ntheory t(w) prefers first.worse > second.worse + w", ["1"]),
        (
            "stimuli { A = gamble(9, 0.5; 1), B = gamble(4) }\ndesign { choices A vs B }\n"
            "theory t(better) utility sum(p * x ^ better)",
            ["1"],
        ),
    ],
)
def test_better_and_worse_are_still_names(text, states):
    head = "" if "stimuli" in text else NAMED
    assert state_names(f"{head}{text}\nstates {{ t(1) }}") == states
