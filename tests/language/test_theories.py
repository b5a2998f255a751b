from itertools import combinations, pairwise

import numpy as np
import pytest
from spec_tools import TE, compiled, state_names

from marterdsl.compiler.theories.preferences import PreferenceMap
from marterdsl.model import limits
from marterdsl.support.diagnostics import SpecError

FLIP_TOLERANCE = 1e-9


def stretches(text):
    return [(s.pattern, s.lower, s.upper) for s in compiled(text).theories[0].stretches]


@pytest.mark.parametrize(
    ("theory", "patterns", "flips"),
    [
        (
            "tax(gamma in 0.50..0.65, delta = 1, beta = 1)",
            "112 212 211 221",
            [0.5402, 0.5814, 0.6318],
        ),
        ("semiorder(chance by 0..1, prize)", "221 111 112", [0.08, 0.16]),
        ("semiorder(prize by 0..100, chance)", "112 222 221", [8, 16]),
        ("similar(d in 0..1)", "221 111 112", [0.08, 0.16]),
        ("semiorder(chance by 0..0.16, prize)", "221 111 112", [0.08, 0.16]),
        ("semiorder(chance by 0.08..0.1, prize)", "111", []),
    ],
)
def test_published_patterns(theory, patterns, flips):
    similar = """theory similar(d) prefers first.chance - second.chance > d or
      (abs(first.chance - second.chance) <= d and first.prize > second.prize)\n"""
    found = stretches(TE + similar + f"states {{ {theory} }}")
    assert [pattern for pattern, _, _ in found] == patterns.split()
    assert [lower for _, lower, _ in found[1:]] == pytest.approx(flips, abs=5e-5)


def test_a_fixed_threshold_is_compared_exactly():
    assert state_names(TE + "states { semiorder(chance by 0.08, prize) }") == ["111"]
    assert state_names(TE + "states { semiorder(-prize), eu(1) }") == ["221"]


def tax(x, p, gamma, delta, beta):
    weights = [q**gamma for q in p]
    for better, worse in combinations(range(len(x)), 2):
        moved = delta * p[better] ** gamma / (len(x) + 1)
        weights[better], weights[worse] = weights[better] - moved, weights[worse] + moved
    return sum(w * v**beta for w, v in zip(weights, x, strict=True)) / sum(weights)


def cpt(x, p, gamma, beta):
    w = [q**gamma / (q**gamma + (1 - q) ** gamma) ** (1 / gamma) for q in np.cumsum(p)[:-1]]
    return sum((b - a) * v**beta for (a, b), v in zip(pairwise([0, *w, 1]), x, strict=True))


def random_study(seed):
    rng = np.random.default_rng(seed)
    gambles = []
    for n in (2, 3, 4, 3):
        prizes = np.sort(rng.choice(np.arange(1, 100), n, replace=False))[::-1]
        chances = (1 + rng.multinomial(100 - n, np.ones(n) / n)) / 100
        gambles.append(
            (np.round(prizes * 50 / (prizes @ chances) + rng.normal(), 2).clip(0), chances)
        )
    lines = [
        f"{name} = gamble({'; '.join(f'{v}, {q}' for v, q in list(zip(*g, strict=True))[::-1])})"
        for name, g in zip("ABCD", gambles, strict=True)
    ]
    return gambles, f"stimuli {{ {', '.join(lines)} }}\ndesign {{ choices all pairs }}\n"


def patterns_of(utilities):
    digits = np.array([np.where(a > b, "1", "2") for a, b in combinations(utilities, 2)])
    return ["".join(row) for row in digits.reshape(len(digits), -1).T]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("theory", "oracle"),
    [
        ("tax(0.7, delta in -1..1, beta = 0.8)", lambda x, p, t: tax(x, p, 0.7, t, 0.8)),
        ("cpt(gamma in 0.3..2, beta = 0.9)", lambda x, p, t: cpt(x, p, t, 0.9)),
        ("eu(beta in 0.1..3)", lambda x, p, t: tax(x, p, 1, 0, t)),
        ("power(0.1..3)", lambda x, p, t: tax(x, p, 1, 0, t)),
    ],
)
def test_stretches_agree_with_a_plain_formula(seed, theory, oracle):
    gambles, head = random_study(seed)
    found = stretches(head + f"theory power(b) utility sum(p * x ^ b)\nstates {{ {theory} }}")
    for pattern, lower, upper in found:
        inside = np.linspace(lower + FLIP_TOLERANCE, upper - FLIP_TOLERANCE, 20)
        assert set(patterns_of([oracle(x, p, inside) for x, p in gambles])) == {pattern}
    assert all(a[2] == b[1] for a, b in pairwise(found))


@pytest.mark.parametrize("seed", range(2))
def test_several_ranges_find_all_that_a_grid_does_with_true_witnesses(seed):
    gambles, head = random_study(seed)
    model = compiled(head + "states { tax(gamma in 0.3..1.5, delta in -1..1, beta = 1) }")
    gamma, delta = np.meshgrid(np.linspace(0.3, 1.5, 100), np.linspace(-1, 1, 100))
    on_grid = patterns_of([tax(x, p, gamma, delta, 1) for x, p in gambles])
    assert set(on_grid) <= {state.pattern for state in model.components[0].states}
    for stretch in model.theories[0].stretches:
        at = dict(stretch.witness)
        assert patterns_of([tax(x, p, beta=1, **at) for x, p in gambles]) == [stretch.pattern]


ITEMS = "stimuli { A = item(k: 1), B = item(k: 0) }\ndesign { choices A vs B }\n"


@pytest.mark.parametrize(
    "gap",
    [
        "(w - 0.3123) * (w - 0.312301)",
        "abs(w - 0.3123005) - 0.0000005",
        "log(w / 0.3123) * log(w / 0.312301)",
        "1 - max(0, 2 - 2000000 * abs(sqrt(w * w) - 0.3123005))",
    ],
)
def test_a_stretch_a_millionth_wide_is_found(gap):
    found = stretches(ITEMS + f"theory dip(w) utility k * ({gap})\nstates {{ dip(w in 0..1) }}")
    assert [pattern for pattern, _, _ in found] == ["1", "2", "1"]
    assert found[1][1:] == pytest.approx((0.3123, 0.312301), abs=1e-8)


def test_flips_that_coincide_leave_no_artefact():
    head = (
        "stimuli { A = item(a: 0.1, b: 0.7), B = item(a: 0.2, b: 0.4), C = item(a: 0.3, b: 0.1) }\n"
        "design { choices all pairs }\ntheory mix(w, v) utility exp(v * w) * a + b / 3\n"
    )
    assert state_names(head + "states { mix(w in -1..2, v = 1.1) }") == ["111", "222"]
    assert state_names(head + "states { mix(w in -1..2, v in 1..2) }") == ["111", "222"]


def test_a_thin_region_between_two_ranges_is_found():
    head = "stimuli { A = item(c: 0), B = item(c: 0.00001), Z = item(c: 9) }\n"
    head += "design { choices A vs Z, B vs Z }\n"
    rule = "theory t(u, v) utility (c < 9) * (u * u + v - 0.7 - c)\n"
    assert state_names(head + rule + "states { t(u in 0..1, v in 0..1) }") == ["11", "12", "22"]


def test_a_gambles_attributes_ignore_order_and_impossible_branches():
    model = compiled(
        "stimuli { A = gamble(2, 0.5; 9, 0.2; 9, 0.1; 50, 0; 4), B = gamble(5) }\n"
        "design { choices A vs B }\nstates { 1 }\n"
        "errors { all: first.chance * second.chance + first.prize / 100 + first.floor / 1000 }"
    )
    assert float(model.graph.nodes[model.components[0].errors.rates[0][0]].payload) == 0.392


def test_an_attribute_may_be_called_utility():
    text = """stimuli { A = item(utility: 1), B = item(utility: 2) }
design { choices A vs B }
theory plain(w) utility w * utility
states { plain(w = 1) }"""
    assert [state.pattern for state in compiled(text).components[0].states] == ["2"]


def many_branches(count, offset=0):
    branches = "; ".join(f"{offset + outcome}, 0.001" for outcome in range(1, count))
    return f"gamble({branches}; {offset + count})"


def test_the_work_of_tax_is_linear_in_the_branches(monkeypatch):
    monkeypatch.setattr(limits, "WORK", 100_000)
    text = f"stimuli {{ A = {many_branches(200)}, B = gamble(150) }}\ndesign {{ choices A vs B }}\n"
    # With delta = 0 the utility is near the mean outcome, 180; by delta = 2 it is far below 150.
    assert state_names(text + "states { tax(gamma = 1, delta in 0..2, beta = 1) }") == ["1", "2"]


def test_a_search_that_cannot_finish_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setattr(PreferenceMap, "patterns", None)
    stimuli = ", ".join(f"s{n} = {many_branches(200, n / 8)}" for n in range(8))
    text = f"stimuli {{ {stimuli} }}\ndesign {{ choices all pairs }}\n"
    with pytest.raises(SpecError, match="takes more than 3,000,000 steps"):
        compiled(text + "states { tax(gamma in 0.1..2, delta in 0..1, beta in 0.1..2) }")


FILLER = """stimuli {
  A = gamble(100, 0.50; 0), B = gamble(92, 0.58; 0), C = gamble(84, 0.66; 0)
  G = gamble(96, 0.90; 14, 0.05; 12), H = gamble(96, 0.85; 90, 0.05; 12)
  Whole = gamble(96, 0.9; 12), Split = gamble(96, 0.85; 96, 0.05; 12)
}
design { choices A vs B, B vs C, C vs A, %s }
"""


def test_a_tied_choice_is_left_open_over_its_stretch():
    text = FILLER % "G vs H" + "states { semiorder(chance by 0..0.3, prize) }"
    assert stretches(text) == [
        ("2211", 0, 0.05),
        ("221?", 0.05, 0.08),
        ("111?", 0.08, 0.16),
        ("112?", 0.16, 0.3),
    ]
    assert state_names(text) == ["2211", "2212", "1111", "1112", "1121", "1122"]
    others = state_names(text.replace("semiorder", "not semiorder"))
    assert len(others) == 10 and not set(others) & set(state_names(text))


@pytest.mark.parametrize(
    "theory",
    [
        "eu(1)",
        "eu(beta in 0..3)",
        "cpt(gamma in 0.3..2, beta in 0.2..2)",
        "power(0.1..3)",
        "semiorder(chance by 0..0.16, prize)",
    ],
)
def test_a_filler_that_is_always_tied_changes_no_other_choice(theory):
    tail = f"theory power(b) utility sum(p * x ^ b)\nstates {{ {theory} }}"
    without = state_names(FILLER.replace(", %s", "") + tail)
    assert state_names(FILLER % "Whole vs Split" + tail) == [p + d for p in without for d in "12"]


@pytest.mark.parametrize("ranges", ["w in 0..1, v = 1", "w in 0..1, v in 1..2"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("utility k * w * v", "1"),
        ("utility k * abs(w - 0.5) * v", "1"),
        ("utility v + k * (w - 0.3) ^ 4", "1"),
        ("utility v + k * exp(-5000 * w)", "1"),
        ("utility k * v * sqrt(w - 0.5)", "1"),
        ("utility (1 + k) * exp(2000 * w * v)", "1"),
        ("prefers (first.k - second.k) * v > w * v", "1"),
        ("prefers first.k - second.k > w * v + 0.5", "1 2"),
        ("prefers first.k - second.k + w * v > 0.5 or w > 0.9", "1 2"),
        ("utility k * v * max(w - 0.5, 0)", "1 2"),
        ("utility min(k + 2 * w * v, 1.5)", "1 2"),
    ],
)
def test_only_a_tie_that_lasts_opens_a_choice(body, expected, ranges):
    text = ITEMS + f"theory t(w, v) {body}\nstates {{ t({ranges}) }}"
    assert sorted(state_names(text)) == expected.split()


def test_many_open_choices_are_tested_without_listing_them():
    stimuli = ", ".join(f"s{n} = item(k: {n})" for n in range(8))
    ranking = " > ".join(f"s{n}" for n in range(8))
    text = f"stimuli {{ {stimuli} }}\ndesign {{ choices all pairs }}\n"
    assert state_names(text + f"states {{ ({ranking}) and semiorder(k by 0..8) }}") == ["1" * 28]
