"""Transitive patterns as rankings."""

from itertools import combinations, permutations, product

import numpy as np
import pytest

import marterdsl
from marterdsl.results.rankings import ranking


@pytest.mark.parametrize(
    ("pairs", "pattern", "expected"),
    [
        ("AB BC CA", "221", "C > B > A"),
        ("AB BC CA", "111", None),
        ("AB BC CA", "11?", None),
        ("AB BC", "11", "A > B > C"),
        ("AB BC", "21", "B > A, B > C"),
        ("AB BC CA XY", "2212", "C > B > A, Y > X"),
        ("AB BA", "12", "A > B"),
        ("AB BA", "11", None),
    ],
)
def test_rankings(pairs, pattern, expected):
    assert ranking(pairs.split(), pattern) == expected


def test_a_choice_without_stimuli_ranks_nothing():
    assert (ranking([None, "AB"], "12"), ranking([None], "1")) == ("B > A", None)


@pytest.mark.parametrize("seed", range(4))
def test_a_ranking_allows_just_the_orders_that_agree_with_its_pattern(seed):
    pairs = np.random.default_rng(seed).permutation(list(combinations("ABCDE", 2)))[:6].tolist()
    orders = list(permutations("ABCDE"))

    def agreeing(chains):
        return [o for o in orders if all(sorted(c, key=o.index) == list(c) for c in chains)]

    for digits in product("12", repeat=6):
        right = agreeing([p if d == "1" else p[::-1] for p, d in zip(pairs, digits, strict=True)])
        text = ranking(pairs, "".join(digits))
        assert (agreeing([c.split(" > ") for c in text.split(", ")]) if text else []) == right


def test_compile_shows_rankings():
    result = marterdsl.compile("intrans2")
    assert result.rankings == {"221": "C > B > A"}
    assert "C > B > A" in str(result) and "rankings" not in result.to_dict()


def test_every_command_that_prints_a_pattern_gives_its_ranking():
    run = marterdsl.run("intrans2", sessions=40, seed=1)
    assert run.rankings["122"] == "A > C > B" and "221 is C > B > A" in str(run)
    fit = marterdsl.fit("intrans2", run, bootstrap=0)
    assert fit.fits[0].rankings == {"221": "C > B > A"} and "221 is C > B > A" in str(fit)
    assert "C > B > A" in str(marterdsl.decode("intrans2", run))
