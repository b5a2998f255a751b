"""Special cases that fill in what their parent leaves free, and Thurstone's Case V as one."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_ndtr
from spec_tools import CHAIN, TE, compiled

import marterdsl
from marterdsl.compiler import parse_spec
from marterdsl.compiler.loading.flatten import flatten

PRINTED_DIGITS = 0.002
LOGLIK_TOLERANCE = 1e-5
PAIRS = ["AB", "BC", "CA"]
PATTERNS = ["".join(digits) for digits in product("12", repeat=3)]
FIRST = np.array([[digit == "1" for digit in pattern] for pattern in PATTERNS])


def relabelled(pattern, labels):
    rename = str.maketrans("ABC", "".join(labels))
    won = {
        (pair if digit == "1" else pair[::-1]).translate(rename)
        for pair, digit in zip(PAIRS, pattern, strict=True)
    }
    return "".join("1" if pair in won else "2" for pair in PAIRS)


def fit_crosstab(path, counts, labels="ABC"):
    names = [relabelled(pattern, labels) for pattern in PATTERNS]
    rows = [["", *names], *([name, *row] for name, row in zip(names, counts, strict=True))]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return marterdsl.fit("thurstone5", path, bootstrap=0).fits[0]


@pytest.mark.parametrize("labels", list(permutations("ABC")), ids="".join)
def test_case_v_gives_the_published_g_under_any_labels(paper_tables, tmp_path, labels):
    table = paper_tables / "birnbaum_wan_table2_iid1.csv"
    counts = np.loadtxt(table, int, delimiter=",", skiprows=1)[:, 1:]
    fit = fit_crosstab(tmp_path / "data.csv", counts, labels)
    assert (fit.gof.G, fit.gof.df) == (pytest.approx(586.947, abs=PRINTED_DIGITS), 61)
    assert fit.parameters[f"prob[{relabelled('221', labels)}]"].estimate == 1
    assert (fit.versus_parent.G, fit.versus_parent.df) == (
        pytest.approx(586.947 - 45.024, abs=2 * PRINTED_DIGITS),
        8,
    )


@pytest.mark.parametrize("seed", range(6))
def test_case_v_reaches_the_maximum_of_a_probit_model(tmp_path, seed):
    rng, sessions = np.random.default_rng(seed), [20, 200, 5000][seed % 3]
    counts = rng.multinomial(sessions, rng.dirichlet(np.full(64, 0.3))).reshape(8, 8)
    wins = (counts.sum(axis=0) + counts.sum(axis=1)) @ FIRST

    def loss(two):
        z = np.array([*two, -sum(two)])
        return -(wins * log_ndtr(z) + (2 * sessions - wins) * log_ndtr(-z)).sum()

    fit = fit_crosstab(tmp_path / "data.csv", counts)
    assert fit.loglik == pytest.approx(-minimize(loss, [0, 0]).fun, abs=LOGLIK_TOLERANCE)


def test_only_a_model_that_says_so_becomes_a_special_case():
    blocks = "mixture { 221: 1 }\nerrors { all: 0.1 }"
    assert compiled(TE + blocks).parent is None
    model = compiled(TE + "special case\n" + blocks)
    assert model.parent.name == "te"
    assert compiled(flatten(parse_spec(TE + "special case\n" + blocks))).hash == model.hash


@pytest.mark.parametrize(
    "text",
    [
        "design { choices q }",
        TE + "mixture per participant { 221: 1 }",
        TE + "transitions free",
        TE + "errors { all: free, AB when 1: free }",
        TE + "errors matrix free",
        TE + "errors { all: 0.7 }",
        TE + "errors { all: e }\nparameters { e by group }",
        TE + "errors { all: e }\nderived { e = logistic(data.dose) / 2 }",
        CHAIN + "mixture { 221: 1 }",
        'model m extends "transitive4.marter"\nstates { all }',
        'model m extends "allais_te1.marter"\ndesign { choices q }',
    ],
)
def test_a_false_claim_is_refused(text):
    with pytest.raises(marterdsl.SpecError, match=r"special case|lies in 0\.\.0\.5"):
        compiled(text + "\nspecial case")


def test_the_new_words_are_still_names():
    text = "parameters { special = 0.1, case = 0.2 }\nerrors { all: special * case }"
    assert [p.name for p in compiled(TE + text).parameters[:2]] == ["special", "case"]
