"""Transition graphs: what they say, and that they can be drawn."""

import xml.etree.ElementTree as ET
from dataclasses import replace
from itertools import combinations

import pytest

import marterdsl
from marterdsl.render.figures import layout

TOLERANCE = 1e-9


def words(svg_path):
    return [element.text for element in ET.parse(svg_path).iter() if element.tag.endswith("}text")]


@pytest.fixture(scope="module")
def fitted():
    study = marterdsl.run("intrans2", set={"p": 0.3}, sessions=300, seed=1)
    return marterdsl.fit("intrans2", study, bootstrap=0)


def test_a_chain_has_the_specs_names_and_numbers():
    graph = marterdsl.graph("trans1", set={"q": 0.2})
    edges = {(edge.source, edge.target): (edge.label, edge.value) for edge in graph.edges}
    assert len(edges) == 6
    assert (edges["112", "212"], edges["212", "112"]) == (("q", 0.2), ("p", 0.1))
    shares = [state.probability for state in graph.states]
    assert shares == pytest.approx([1 / 15, 2 / 15, 4 / 15, 8 / 15], abs=TOLERANCE)
    assert [s.stay for s in graph.states] == pytest.approx([0.8, 0.7, 0.7, 0.9], abs=TOLERANCE)


def test_a_fitted_graph_has_the_estimates(fitted):
    graph = marterdsl.graph("intrans2", from_=fitted)
    assert graph.fitted
    assert {edge.value for edge in graph.edges} == {fitted.fits[0].parameters["p"].estimate}


def test_a_specs_own_value_never_stands_in_for_an_estimate(fitted):
    (fit,) = fitted.fits
    unknown = fit.parameters | {"p": replace(fit.parameters["p"], estimate=None)}
    graph = marterdsl.graph(
        "intrans2", from_=replace(fitted, fits=[replace(fit, parameters=unknown)])
    )
    assert {edge.value for edge in graph.edges} == {None}


def test_a_short_study_does_not_hide_states_that_the_model_expects():
    fitted = marterdsl.fit("intrans2", marterdsl.run("intrans2", sessions=1, seed=1), bootstrap=0)
    assert len(marterdsl.graph("intrans2", from_=fitted).states) == 3


@pytest.mark.parametrize(
    ("name", "opening"),
    [("g.png", b"\x89PNG"), ("g.PDF", b"%PDF"), ("g.svg", b"<?xml"), ("g.dot", b"digraph")],
)
def test_the_suffix_chooses_the_format(name, opening, tmp_path):
    marterdsl.graph("trans2", output=tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(opening)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("mixture { 111: 0.25, 221: rest }", {"111", "221", "0.25", "0.75"}),
        ("transitions { s -> t where distance(s, t) == 1: 0.1 }", {"212", "Every arrow: 0.1"}),
        ("parameters { r = 2 in 0..inf }\nrates { 111 <-> 222: r }", {"r = 2", "0.5"}),
        ("transitions { s -> t where distance(s, t) < 3: 0.1, 111 -> 222: 0.2 }", {"from", "0.2"}),
    ],
    ids=["mixture", "cube", "rates", "matrix"],
)
def test_each_form_shows_its_states_and_numbers(body, expected, tmp_path):
    spec = tmp_path / "m.marter"
    states = "states { all }\n" if "where" in body else ""
    spec.write_text(
        f"stimuli {{ A, B, C }}\ndesign {{ choices A vs B, B vs C, C vs A }}\n{states}{body}\n"
    )
    marterdsl.graph(spec, output=tmp_path / "m.svg")
    assert expected <= set(words(tmp_path / "m.svg"))


def test_names_stay_text_in_dot():
    graph = marterdsl.graph("trans2")
    named = replace(graph, model='a" [x] \\N &lt;')
    assert str(named).startswith('digraph "a\\" [x] \\\\N &amp;lt;" {')


def test_a_binary_model_is_refused():
    with pytest.raises(marterdsl.SpecError, match="no states to draw"):
        marterdsl.graph("wst")


@pytest.mark.parametrize(
    ("n_nodes", "links"),
    [
        (5, [(0, 3), (1, 3), (1, 4), (2, 4)]),
        (4, [(0, 1), (0, 2), (1, 3), (2, 3)]),
        (6, [(0, leaf) for leaf in range(1, 6)]),
        (8, [(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1]),
        (4, [(0, 1), (2, 3)]),
    ],
    ids=["path", "square", "star", "cube", "two parts"],
)
def test_plain_graphs_are_laid_out_without_crossings(n_nodes, links):
    points = layout.arrange(n_nodes, links)
    assert (layout.crossings(points, links), layout.hidden_nodes(points, links)) == (0, 0)
    assert min(abs(a - b) for a, b in combinations(points, 2)) >= 1 - TOLERANCE
