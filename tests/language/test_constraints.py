import pytest
from spec_tools import CHAIN, TE, all_pairs, bounds, compiled, edges, quantities, state_names

from marterdsl.compiler import build, load_spec, settable
from marterdsl.support.diagnostics import SpecError, UsageError

ABC = (
    TE
    + "parameters { a, b, c }\nmixture { 111: a, 112: b, 221: c, 222: rest }\nerrors { all: 0.1 }\n"
)
TRANS1 = 'model m extends "trans1.marter"\n'


@pytest.mark.parametrize(
    ("name", "cells", "df"),
    [
        ("te", 64, 53),
        ("transitive", 64, 55),
        ("transitive4", 64, 57),
        ("intransitive4", 64, 57),
        ("thurstone5", 64, 61),
        ("allais_te4", 16, 8),
        ("allais_te2", 16, 10),
        ("allais_te1", 16, 11),
        ("allais_eu4", 16, 10),
        ("allais_eu1", 16, 13),
    ],
)
def test_degrees_of_freedom_of_the_published_models(name, cells, df):
    assert cells - 1 - build(load_spec(name)).n_free == df


@pytest.mark.parametrize(
    ("head", "constraints", "n_free"),
    [
        (TE, "error[AB] = error[BC] = error[CA]", 8),
        (TE, "error[AB] = error[BC], error[BC] = error[CA], error[CA] = error[AB]", 8),
        (TE, "error[AB] <= error[BC], prob[111] >= 0.5", 10),
        (TE, "prob[111] = prob[222]", 9),
        (TE, "prob[111] * prob[222] = prob[112] * prob[221]", 9),
        (TE, "prob[1??] = 0.5, prob[2??] = 0.5", 9),
        (TE, "prob[111] = 0.5, prob[112] = 0.5", 3),
        (TE, "prob[11?] = 0.5, prob[22?] = 0.5", 5),
        (TE, "error[AB] + error[BC] = 1", 8),
        (ABC, "a <= b and b <= a", 2),
        (ABC, "a <= b, b <= c, c <= a", 1),
        (ABC, "a + b = 1", 1),
        (ABC, "a = b, a ^ 2 = b ^ 2", 2),
        (ABC, "(a - b) ^ 2 = 0", 2),
        (ABC, "a * (1 - b) + a * b = a", 3),
        (ABC, "a ^ 40 = b ^ 40", 2),
        (ABC, "a >= 0.9, b * c = 0.002", 2),
        (ABC, "0.2 <= a <= 0.2001", 3),
        (ABC, "a <= b <= a + 0.001", 3),
        (CHAIN, "prob[111] = prob[222]", 2),
        (TRANS1, "p = q, prob[112] = prob[221]", 2),
        (TRANS1, "prob[221] = 0.95", 2),
        ('model m extends "free_chain"\n', "move[111, 222] = 0, prob[111] = prob[112]", 110),
        (all_pairs("ABCDE"), "prob[intransitive] = 0.1, prob[A > B] = prob[B > A]", 1031),
    ],
)
def test_free_parameters_left(head, constraints, n_free):
    assert compiled(head + f"constraints {{ {constraints} }}").n_free == n_free


@pytest.mark.parametrize(
    ("rules", "n_free"),
    [
        ("", 6),
        ("P(A, B) >= k", 6),
        ("P(A, B) = k, P(A, C) = k ^ 2", 5),
        ("P(A, B) = 0.3, P(B, A) = 0.7", 5),
        ("P(A, B) = P(C, D) and P(A, C) >= 0.5", 5),
        ("for a, b: P(a, b) = 0.5", 0),
        ("for a, b, c: logit(P(a, c)) = logit(P(a, b)) + logit(P(b, c))", 3),
        ("for a, b, c: P(a, b) + P(b, c) - P(a, c) <= 1", 6),
        ("P in hull(A > B > C > D, D > C > B > A)", 1),
    ],
)
def test_dimensions_of_a_binary_region(rules, n_free):
    assert (
        compiled(all_pairs("ABCD") + f"parameters {{ k }}\nbinary {{ {rules} }}").n_free == n_free
    )


@pytest.mark.parametrize(
    "blocks",
    [
        "constraints { prob[111, 222] = 0 }",
        "constraints { prob[111] + 2 * prob[222] <= 0 }",
        "constraints { 1 = prob[transitive] }",
        "constraints { prob[111] = prob[222] = 0 }",
        "derived { cyclic = prob[intransitive] }\nconstraints { cyclic = 0 }",
    ],
)
def test_every_way_of_saying_zero_removes_the_states(blocks):
    model = compiled(TE + blocks)
    assert (len(model.components[0].states), model.n_free, model.parent.name) == (6, 8, "te")
    assert quantities(model)["prob[111]"] == quantities(model)["prob[intransitive]"] == 0


def test_removal_from_a_chain_drops_its_edges_and_their_parameters():
    model = compiled('model m extends "trans3"\nconstraints { prob[221] = 0 }')
    assert (len(edges(model)), list(bounds(model))) == (6, ["p", "e"])


@pytest.mark.parametrize(
    ("state", "n_free", "pinned"),
    [("111", 2, {"a"}), ("222", 2, set()), ("not 112", 0, set("abc"))],
)
def test_removal_binds_the_named_weights(state, n_free, pinned):
    model = compiled(ABC + f"constraints {{ prob[{state}] = 0 }}")
    assert model.n_free == n_free
    assert {name for name, (low, high) in bounds(model).items() if low == high} == pinned


def test_implied_bounds_are_shown_and_proven_ones_are_not():
    model = compiled(CHAIN + "errors { all: e, CA: 2 * e }")
    assert bounds(model) == {"p": (0, 0.5), "e": (0, 0.25)}
    assert [c.text.split(" (")[0] for c in model.constraints] == ["p <= 0.5", "e <= 0.25"]
    head = TE + "states { 111 }\nparameters { a in -inf..inf }\n"
    assert compiled(head + "errors { all: logistic(a * data.dose) / 2 }").constraints == ()
    (needed,) = compiled(head + "errors { all: logistic(a * data.dose) }").constraints
    assert needed.text == "logistic(a * data.dose) <= 0.5"


def test_a_single_copy_does_not_bound_the_others():
    model = compiled(
        CHAIN + "parameters { e in 0..0.5 by t }\nconstraints { e[x] = 0.1, e[y] <= 0.2 }"
    )
    assert (bounds(model)["e"], model.n_free, len(model.constraints)) == ((0, 0.5), 2, 3)


def test_weights_with_no_rest_sum_to_one():
    head = TE + "parameters { a, b, c }\nerrors { all: 0 }\n"
    assert compiled(head + "mixture { 111: a, 112: b, 222: c }").n_free == 2
    model = compiled(head + "mixture { 111: a * b, 112: a * (1 - b), 222: 1 - a }")
    assert (model.n_free, model.constraints) == (2, ())


def test_an_equality_gives_the_one_missing_value():
    additive = "1 - error[CA] = Phi(invPhi(1 - error[AB]) + invPhi(1 - error[BC]))"
    text = TE + f"constraints {{ prob[221] = 1, {additive} }}"
    model = compiled(text, values={"error[AB]": 0.3, "error[BC]": 0.2})
    assert quantities(model)["error[CA]"] == pytest.approx(0.085966, abs=1e-5)
    model = build(load_spec("allais_eu1"), values={"prob[22]": 0.3})
    assert quantities(model)["prob[11]"] == 0.7


def test_values_and_pins_from_the_caller():
    spec = load_spec("transitive4")
    model = build(spec, fixed={"prob[112]": 0, "error[AB]": 0.1})
    assert (model.n_free, model.parent.n_free, len(model.parent.components[0].states)) == (4, 8, 7)
    assert "prob[221]" in settable(model) and "error[AB]" not in settable(model)
    model = build(load_spec("time_pressure"), values={"e[no time]": 0.2}, fixed={"p": 0.3})
    assert [(p.value, p.level_values) for p in model.parameters] == [
        (0.3, ()),
        (0.1, ((("no time",), 0.2),)),
    ]
    child = TE + "parameters { k }\nconstraints { error[AB] = k }"
    assert compiled(child, fixed={"k": 0.1}).parent.n_free == 10
    assert build(load_spec("intrans1"), fixed={"p": 0.95}).warnings


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"values": {"pp": 0.1}}, "did you mean p"),
        ({"fixed": {"pp": 0.1}}, "did you mean p"),
        ({"values": {"p": 2}}, "outside its range"),
        ({"fixed": {"p": 0.7}}, "lies in 0..0.5"),
        ({"values": {"p": float("nan")}}, "finite"),
        ({"values": {"prob[111]": 0.5}}, "does not agree"),
        ({"values": {"p": 0.2}, "fixed": {"p": 0.1}}, "pinned"),
        ({"fixed": {"p = 0, e": 0.1}}, "cannot read"),
    ],
)
def test_wrong_settings_are_usage_errors(settings, message):
    with pytest.raises(UsageError, match=message):
        build(load_spec("intrans2"), **settings)


def test_a_value_that_breaks_the_model_points_at_the_spec():
    with pytest.raises(SpecError, match=r"the exits of 221 sum to 1\.2"):
        build(load_spec("intrans2"), values={"p": 0.6})
    assert state_names(CHAIN + "constraints { prob[121] = 0 }") == ["111", "221", "222"]
