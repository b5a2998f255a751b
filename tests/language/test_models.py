"""Processes and errors, against hand calculation and published values."""

import pickle

import numpy as np
import pytest
from scipy.linalg import expm
from spec_tools import CHAIN, TE, all_pairs, bounds, compiled, edges, quantities

import marterdsl
from marterdsl.compiler import build, load_spec
from marterdsl.model.chain import closed_classes, stationary
from marterdsl.model.graph import Op, Topology
from marterdsl.model.matrices import error_matrix, rate_matrix, transition_matrix

EXACT = 1e-12


@pytest.mark.parametrize(
    ("name", "values", "shares"),
    [
        ("trans1", {}, [1, 1, 1, 1]),
        ("trans1", {"q": 0.2}, [1, 2, 4, 8]),
        ("trans2", {}, [1, 2]),
        ("trans3", {}, [2, 2, 2, 2, 5]),
        ("intrans1", {}, [1, 1, 1, 1]),
        ("intrans2", {}, [1, 1, 1]),
        ("intrans3", {}, [1, 1, 1]),
    ],
)
def test_stationary_distributions_of_the_paper(name, values, shares):
    found = marterdsl.compile(name, set=values).matrices.stationary
    assert found == pytest.approx(np.array(shares) / sum(shares), abs=EXACT)


@pytest.mark.parametrize("seed", range(30))
def test_closed_classes_and_long_run_agree_with_matrix_powers(seed):
    rng = np.random.default_rng(seed)
    flow = rng.uniform(0.05, 0.15, (6, 6)) * (rng.random((6, 6)) < 0.3) * (1 - np.eye(6))
    limit = np.linalg.matrix_power(np.eye(6) + flow - np.diag(flow.sum(axis=1)), 2**14)
    expected = {tuple(np.flatnonzero(row > 1e-9)) for at, row in enumerate(limit) if row[at] > 1e-9}
    sources, targets = np.nonzero(flow)
    assert set(map(tuple, closed_classes(6, zip(sources, targets, strict=True)))) == expected
    found = stationary(Topology(6, tuple(sources), tuple(targets)), flow[sources, targets])
    assert found == pytest.approx(
        limit[0] if len(expected) == 1 else [np.nan] * 6, abs=1e-9, nan_ok=True
    )


def test_rules_agree_with_a_loop_over_pairs():
    model = compiled(
        all_pairs("ABCD") + "states { all }\nparameters { p = 0.01, q = 0.002 }\ntransitions {\n"
        "a -> b where distance(a, b) <= 2: p ^ distance(a, b) * (1 + (b in intransitive))\n"
        "s -> t where distance(s, t) == 2 and s not in transitive and t != 111111: q\n"
        "222222 -> t where distance(t, 111111) == 1: 0.1\n"
        "111111 -> 111112: 0.3, 111112 -> 111111: 0 }"
    )
    expected = {}
    for s in model.components[0].states:
        for t in model.components[0].states:
            apart = sum(a != b for a, b in zip(s.pattern, t.pattern, strict=True))
            if apart == 2 and s.intransitive and t.name != "111111":
                expected[s.name, t.name] = 0.002
            elif apart in (1, 2):
                expected[s.name, t.name] = 0.01**apart * (1 + t.intransitive)
            elif s.name == "222222" and t.name.count("2") == 1:
                expected[s.name, t.name] = 0.1
    expected["111111", "111112"] = 0.3
    del expected["111112", "111111"]
    assert edges(model) == pytest.approx(expected, abs=EXACT)


def test_a_neighbour_chain_on_all_patterns_of_ten_choices():
    model = compiled(
        all_pairs("ABCDE") + "parameters { p }\ntransitions { s -> t where distance(s, t) == 1: p }"
    )
    assert len(model.components[0].process.edges) == 10 * 1024
    assert bounds(model)["p"] == (0, 0.1)


def test_free_makes_a_parameter_for_each_edge():
    model = compiled(CHAIN + "rates { 111 <-> 221: free, 221 <-> 222: p }")
    assert bounds(model) == {
        "p": (0, 1),
        "e": (0, 0.5),
        "move[111, 221]": (0, np.inf),
        "move[221, 111]": (0, np.inf),
    }
    assert build(load_spec("free_chain")).n_free == 56 + 56


def test_rates_step_by_the_matrix_exponential():
    model = compiled(CHAIN + "rates { 111 -> 221 -> 222 -> 111: 40, 221 -> 111: 0.003 }")
    expected = expm(rate_matrix(model, model.components[0].process))
    assert transition_matrix(model, model.components[0].process) == pytest.approx(
        expected, abs=EXACT
    )


def test_a_start_block_serves_a_chain_with_no_single_long_run():
    model = compiled(CHAIN + "transitions { 221 -> 111: p, 221 -> 222: p }\nstart { 221: 1 }")
    assert model.components[0].process.long_run is None
    assert [model.graph.nodes[node].payload for node in model.components[0].process.start] == [
        0,
        1,
        0,
    ]
    assert (
        compiled(CHAIN + "start free\nconstraints { p = 0 }").components[0].process.long_run is None
    )
    assert {"start[111]", "start[221]"} < set(bounds(compiled(CHAIN + "start free")))


def test_a_clock_alone_keeps_the_parents_edges():
    child, parent = build(load_spec("violation")), build(load_spec("intrans2"))
    assert (child.components[0].process.clock, child.parent, edges(child)) == (
        "replicate",
        None,
        edges(parent),
    )


def test_built_in_names():
    text = "derived { a = move[221, 221], b = move[111, 222], c = stay[221], d = prob[111, 2?2] }"
    found = quantities(compiled(CHAIN + text))
    assert [found[name] for name in "abcd"] == pytest.approx([0.8, 0, 5, 2 / 3], abs=EXACT)


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ("all: e, CA: 2 * e", [[0.1, 0.1, 0.2], [0.1, 0.1, 0.2], [0.1, 0.1, 0.2]]),
        ("AB when 1: e, AB when 2: 0.3, all: 0", [[0.1, 0, 0], [0.1, 0, 0], [0.3, 0, 0]]),
        ("all: e, all in tired: 3 * e", [[0.1] * 3, [0.3] * 3, [0.1] * 3]),
        ("all: 0, BC or CA in not tired: 0.9", [[0, 0.9, 0.9], [0, 0, 0], [0, 0.9, 0.9]]),
        ("all: abs(first.chance - second.chance)", [[0.08, 0.08, 0.16]] * 3),
    ],
)
def test_error_rates(entries, expected):
    model = compiled(
        TE + f"parameters {{ e = 0.1 }}\nstates {{ 112, tired = 112, 221 }}\nerrors {{ {entries} }}"
    )
    flips = np.array(
        [
            [
                a != b
                for a, b in zip(
                    f"{n:03b}".replace("1", "2").replace("0", "1"), s.pattern, strict=True
                )
            ]
            for s in model.components[0].states
            for n in range(8)
        ]
    )
    rates = np.repeat(expected, 8, axis=0)
    assert error_matrix(model, *model.components).ravel() == pytest.approx(
        np.where(flips, rates, 1 - rates).prod(axis=1), abs=EXACT
    )


@pytest.mark.parametrize(
    "block",
    [
        "errors { all: free, all in tired: free }",
        "errors { all when 1: free, all when 2: free }",
        "errors { all: free, AB in intransitive: free, BC when 1 in 1?2: free }",
        "errors matrix free\ntransitions free\nstart free",
    ],
)
def test_each_reported_name_is_an_expression_for_the_same_number(block):
    text = TE + f"states {{ 111, 112, tired = 112, 221 }}\n{block}\n"
    names = [quantity.name for quantity in compiled(text).quantities]
    model = compiled(
        text + "derived {" + ", ".join(f"d{at} = {n}" for at, n in enumerate(names)) + "}"
    )
    nodes = {quantity.name: quantity.node for quantity in model.quantities}
    assert len(set(names)) == len(names)
    assert [nodes[name] for name in names] == [nodes[f"d{at}"] for at in range(len(names))]
    assert {parameter.name for parameter in model.parameters} <= set(names)


def test_a_written_matrix():
    model = compiled(
        "design { choices q1, q2 }\nstates { 11, 22 }\nparameters { e = 0.05 }\n"
        "errors matrix {\n 11: [rest, e, e, e]\n 22: [0.10, 0.10,\n 0.10, 0.70] }"
    )
    assert error_matrix(model, *model.components) == pytest.approx(
        np.array([[0.85, 0.05, 0.05, 0.05], [0.1, 0.1, 0.1, 0.7]]), abs=EXACT
    )
    assert bounds(model)["e"] == (0, 0.25)


def test_a_matrix_that_needs_data_is_not_shown(tmp_path):
    path = tmp_path / "m.marter"
    path.write_text(CHAIN + "errors { all: e * (data.dose > 1) }")
    matrices = marterdsl.compile(path).matrices
    assert matrices.error is None and matrices.transition is not None


def test_binary_rules_keep_their_variables_and_hide_stimuli():
    model = compiled(
        all_pairs("abc") + "binary { for a, x: P(a, x) >= P(b, c), P in hull(a > b > c, 222) }"
    )
    pairs = {node.payload for node in model.graph.nodes if node.op is Op.PAIR}
    assert (pairs, [rule.arity for rule in model.components[0].rules]) == (
        {(0, 1), ("b", "c")},
        [2, 0],
    )
    assert [n.payload.patterns for n in model.graph.nodes if n.op is Op.IN_HULL] == [("111", "222")]
    assert marterdsl.compile("mmtp", choices="X vs Y, Y vs Z").choices == ["XY", "YZ"]


def test_a_model_survives_pickling():
    model = build(load_spec("thurstone5"))
    assert pickle.loads(pickle.dumps(model)) == model
