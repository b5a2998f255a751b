"""A rule beside a named edge is an error, and `fmt` gives it the meaning that it had in 0.1.1."""

import pytest
from spec_tools import state_names

import marterdsl

HEAD = """model a
stimuli { A, B, C }
design { choices A vs B, B vs C, C vs A }
parameters { p = 0.01, q = 0.2 }
"""
RULE = (
    HEAD + "# The chain.\ntransitions {\n s -> t where distance(s, t) == 1: p\n 112 -> 111: q\n}\n"
)
RELEASED = {
    "": "ecbeb9591bcf72d3",
    "mixture free": "e72736c04d595e9b",
    "constraints { p <= q }": "f9bdbabb5cb0cc2b",
    "transitions per replicate": "4bea6bf2f1a8e3d5",
    "mixture { 221: p, 222: rest }": "e74abbb53b031dd8",
}
"""For each model built on RULE, the hash that 0.1.1 gave it."""


@pytest.mark.parametrize("layout", ["one file", "two files", "flattened"])
@pytest.mark.parametrize(("child", "released"), RELEASED.items())
def test_fmt_keeps_the_released_hash(tmp_path, child, released, layout):
    first, second = tmp_path / "a.marter", tmp_path / "b.marter"
    first.write_text(RULE)
    start = RULE + "model b from a" if layout == "one file" else 'model b extends "a.marter"'
    second.write_text(f"{start}\n{child}\n")
    if layout == "flattened":
        second.write_text(marterdsl.fmt(second, flatten=True).files[0].text)
    marterdsl.fmt(first, second)
    assert marterdsl.compile(second).hash == released
    assert "states { 112, 111 }\n\n# The chain.\n" in first.read_text()
    assert not any(file.changed for file in marterdsl.fmt(first, second, check=True).files)


@pytest.mark.parametrize(
    ("chain", "block"),
    [
        ("rates { s -> 222: p, 111 -> 112: q }", "states { 222, 111, 112 }"),
        ("transitions { A > B > C <-> t where t in 2??: p }", "states { A > B > C }"),
    ],
)
def test_the_error_offers_both_blocks(chain, block):
    with pytest.raises(marterdsl.SpecError) as caught:
        state_names(HEAD + chain)
    (error,) = caught.value.diagnostics
    assert "states { all }" in error.hint and block in error.hint


@pytest.mark.parametrize("edge", ["s -> t where distance(s, t) == 1: p", "all -> t: p"])
def test_a_rule_that_can_only_cover_every_pattern_needs_no_block(tmp_path, edge):
    path = tmp_path / "a.marter"
    path.write_text(f"{HEAD}transitions {{ {edge} }}")
    assert "states" not in marterdsl.fmt(path).files[0].text
    assert len(marterdsl.compile(path).states) == 8


def test_a_warning_is_one_line_of_a_fit_or_a_simulation(tmp_path):
    path = tmp_path / "a.marter"
    path.write_text(HEAD + "mixture { 111: p, 112: rest }\nerrors { all: 0.1 }")
    run = marterdsl.run(path, sessions=20, seed=1)
    for text in map(str, (run, marterdsl.fit(path, run, bootstrap=0))):
        assert "q is never used" in " ".join(text.split()) and "-->" not in text
