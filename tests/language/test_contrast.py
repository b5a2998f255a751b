"""`compile` on several specs."""

from itertools import product

import numpy as np
import pytest
from spec_tools import TE

import marterdsl
from marterdsl.compiler.states.contrast import separating_choices
from marterdsl.model.patterns import to_rows


@pytest.fixture
def contrast(tmp_path):
    def of(*texts, **options):
        paths = [tmp_path / f"{name}.marter" for name in "abc"[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text.replace("model m", f"model {path.stem}"))
        return marterdsl.compile(paths, **options)

    return of


def test_the_patterns_of_only_one_model():
    result = marterdsl.compile("transitive4", "intransitive4")
    assert [model.only for model in result.models] == [["211", "212"], ["111", "222"]]
    assert [(p.pattern, p.ranking) for p in result.patterns if len(p.models) == 2] == [
        ("112", "A > B > C"),
        ("221", "C > B > A"),
    ]
    assert "Only intransitive4 allows 111, 222." in str(result)


def test_one_spec_in_a_list_is_compiled_as_ever():
    assert marterdsl.compile(["te"]) == marterdsl.compile(spec="te")


def test_three_models(contrast):
    result = contrast(*(TE + f"states {{ {states} }}" for states in ("?1?", "?22", "?1?")))
    assert [(model.digits, model.only) for model in result.models] == [
        ("?1?", []),
        ("?22", ["122", "222"]),
        ("?1?", []),
    ]
    assert [(p.opposed, p.separating, p.n_shared) for p in result.pairs] == [
        (["BC"], ["BC"], 0),
        ([], [], 4),
        (["BC"], ["BC"], 0),
    ]


@pytest.mark.parametrize("design", ["", "design { choices C vs B, A vs C, B vs A }"])
def test_choices_are_matched_by_their_stimuli(contrast, design):
    states = "\nstates { A > B > C, B > C > A }"
    result = contrast(TE + states, "stimuli { A, B, C }\n" + design + states)
    assert [(p.pattern, p.models) for p in result.patterns] == [
        ("112", ["a", "b"]),
        ("211", ["a", "b"]),
    ]


@pytest.mark.parametrize(
    ("process", "allowed"),
    [
        ("mixture { 111: 0, 112: rest }", "112"),
        ("parameters { w = 0 }\nmixture { 111: w, 112: rest }", "111 112"),
        ("parameters { w }\nmixture { 111: w, 112: rest }\nconstraints { w = 0 }", "112"),
        ("transitions { 111 -> 112 -> 122 -> 121: 0.1 }\nstart { 112: 1 }", "112 121 122"),
    ],
)
def test_a_state_that_cannot_occur_is_not_allowed(contrast, process, allowed):
    assert contrast(TE + process, TE + "states { 222 }").models[0].only == allowed.split()


@pytest.mark.parametrize("seed", range(30))
def test_the_separating_choices_suffice_and_are_all_needed(seed):
    rng, every = np.random.default_rng(seed), ["".join(p) for p in product("12", repeat=6)]
    a, b = (set(rng.choice(every, rng.integers(1, 9)).tolist()) for _ in range(2))
    if seed % 2:
        b |= {min(a)}

    def suffice(columns):
        pairs = [*product(a - b, b), *product(b - a, a)]
        return all(any(p[c] != q[c] for c in columns) for p, q in pairs)

    found = set(separating_choices(to_rows(sorted(a), 6), to_rows(sorted(b), 6)))
    assert suffice(found) and not any(suffice(found - {column}) for column in found)


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        ("binary { }", {}, "b is a binary model"),
        (TE + "design { choices A vs B }", {}, "b has the choices AB, but"),
        (TE + "design { choices A vs B, B vs C, C vs A, filler }", {}, "b has the choices"),
        (TE + "stimuli { A = gamble(1), B, C }", {}, "describe the stimulus A differently"),
        (TE, {"set": "error[AB]=0.1"}, "do not depend on --set"),
        (TE, {"choices": "X vs Y"}, "has choices of its own"),
    ],
)
def test_specs_that_cannot_be_set_side_by_side(contrast, other, options, message):
    with pytest.raises(marterdsl.MarterError, match=message):
        contrast(TE, other, **options)
