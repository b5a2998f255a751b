import random
from itertools import combinations, permutations, product

import pytest
from spec_tools import TE, all_pairs, compiled, quantities, state_names

from marterdsl.compiler import build, parse_spec
from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import SpecError


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("222, 1?2, 112", "222 112 122"),
        ("A > C > B", "122"),
        ("C > A", "111 121 211 221"),
        ("transitive", "112 121 122 211 212 221"),
        ("intransitive", "111 222"),
        ("222 or 1?1", "222 111 121"),
        ("not 1?? and transitive or 111", "211 212 221 111"),
        ("not (1??, ??1)", "212 222"),
        ("tax(gamma in 0.5..0.65, delta = 1, beta = 1) and 2??", "212 211 221"),
        ("alert = 112, tired = A > B > C, 221", "alert tired 221"),
    ],
)
def test_order_of_first_mention(written, expected):
    assert state_names(TE + f"states {{ {written} }}") == expected.split()


def random_set(rng, pairs, depth):
    """A set as text, and its members by brute force."""
    everything = {"".join(digits) for digits in product("12", repeat=len(pairs))}

    def agreeing(order):
        ranked = [(at, a, b) for at, (a, b) in enumerate(pairs) if a in order and b in order]
        return {
            p
            for p in everything
            if all((p[at] == "1") == (order.index(a) < order.index(b)) for at, a, b in ranked)
        }

    stimuli = sorted({name for pair in pairs for name in pair})
    match rng.randrange(4, 7) if depth else rng.randrange(4):
        case 0:
            template = rng.choices("12???", k=len(pairs))
            return "".join(template), {
                p
                for p in everything
                if all(t in ("?", d) for t, d in zip(template, p, strict=True))
            }
        case 1:
            order = rng.sample(stimuli, 3)
            return " > ".join(order), agreeing(order)
        case 2 | 3 as kind:
            acyclic = set().union(*map(agreeing, permutations(stimuli)))
            return ("transitive", acyclic) if kind == 2 else ("intransitive", everything - acyclic)
        case 4:
            text, members = random_set(rng, pairs, depth - 1)
            return f"not ({text})", everything - members
        case kind:
            (a, left), (b, right) = (random_set(rng, pairs, depth - 1) for _ in "ab")
            return (
                (f"({a}) and ({b})", left & right)
                if kind == 5
                else (f"({a}) or ({b})", left | right)
            )


@pytest.mark.parametrize("seed", range(25))
def test_sets_agree_with_brute_force(seed):
    rng = random.Random(seed)
    pairs = [rng.sample(pair, 2) for pair in rng.sample(list(combinations("ABCDE", 2)), 6)]
    text, members = random_set(rng, pairs, seed % 4)
    choices = ", ".join(f"{a} vs {b}" for a, b in pairs)
    head = f"stimuli {{ A, B, C, D, E }}\ndesign {{ choices {choices} }}\n"
    assert sorted(state_names(head + f"states {{ {text}, z = 111111 }}")[:-1]) == sorted(members)
    even = compiled(head + f"mixture {{ all: 1 / 64 }}\nderived {{ share = prob[{text}] }}")
    assert quantities(even)["share"] == len(members) / 64


def test_thirty_choices_are_never_enumerated():
    groups = ["ABCDE", "FGHIJ", "KLMNO"]
    choices = ", ".join(f"all pairs of ({', '.join(group)})" for group in groups)
    up, down = (" and ".join(" > ".join(g[::step]) for g in groups) for step in (1, -1))
    model = compiled(
        f"stimuli {{ {', '.join(''.join(groups))} }}\ndesign {{ choices {choices} }}\n"
        f"states {{ up = {up}, down = {down}, odd = 12{'1' * 28} }}\n"
        "transitions { s -> t: free }\nconstraints { prob[not transitive] = 0 }"
    )
    assert [state.pattern for state in model.components[0].states] == ["1" * 30, "2" * 30]


def test_five_stimuli():
    assert len(state_names(all_pairs("ABCDE") + "states { transitive }")) == 120
    assert compiled(all_pairs("ABCDE")).n_free == 1023 + 10


def test_states_come_from_the_process_when_not_listed():
    assert state_names(TE + "transitions { 222 <-> 1?1: free }") == ["222", "111", "121"]
    assert len(state_names(TE + "transitions { s -> t: free }")) == 8


def test_a_shared_pattern_selects_both_states():
    model = compiled(
        TE + "states { 112, tired = 112, 221 }\nmixture { 112: 0.2, tired: 0.3, 221: rest }"
    )
    found = quantities(model)
    assert (found["prob[112]"], found["prob[112 and not tired]"], found["prob[tired]"]) == (
        0.5,
        0.2,
        0.3,
    )


def test_a_spec_with_no_choices_takes_those_given():
    spec = parse_spec("states { transitive and Mono > Stereo }")
    choices = [Choice.between(*pair) for pair in combinations(["Matrix", "Mono", "Stereo"], 2)]
    assert spec.choices is None
    assert [state.name for state in build(spec, choices).components[0].states] == [
        "111",
        "211",
        "221",
    ]
    with pytest.raises(SpecError, match="no choices of its own"):
        build(spec)
