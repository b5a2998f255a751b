import json
import re

import lark
import pytest
from spec_tools import CHAIN, TE, compiled, quantities

from marterdsl.compiler import build, load_spec
from marterdsl.language import bundled
from marterdsl.language.highlight import KEYWORDS, highlight
from marterdsl.language.syntax import grammar


def test_the_grammar_is_strict_lalr():
    strict = lark.Lark(grammar.GRAMMAR.read_text(), parser="lalr", lexer="basic", strict=True)
    assert grammar.parser().rules == strict.rules


def test_a_damaged_parse_table_is_built_again(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("MARTERDSL_CACHE_DIR", str(tmp_path))
    rules = grammar.parser.__wrapped__().rules
    (table,) = tmp_path.rglob("*.pickle")
    table.write_bytes(table.read_bytes()[:5000])
    assert grammar.parser.__wrapped__().rules == rules
    assert table.stat().st_size > 5000 and capfd.readouterr() == ("", "")


def test_the_parser_needs_no_cache_folder(tmp_path, monkeypatch, capfd):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MARTERDSL_CACHE_DIR", str(tmp_path / "file"))
    assert grammar.parser.__wrapped__().rules and capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("1 - 2 - 3", -4),
        ("8 / 4 / 2", 1),
        ("2 ^ 3 ^ 2", 512),
        ("-2 ^ 2", -4),
        ("2 ^ -1", 0.5),
        ("0.58 - 0.50 = 0.66 - 0.58", 1),
        ("0.1 + 0.2 == 0.3", 1),
        ("sqrt(2) ^ 2 = 2", 1),
        ("1 < 2 <= 2 != 3", 1),
        ("3 > 2 > 2", 0),
        ("not 1 > 2 and 1 > 2", 0),
        ("1 < 2 or 1 > 2 and 1 > 2", 1),
        ("1 > 2 implies 1 > 2 implies 1 > 2", 1),
        ("min(3, 1, 2) + max(3, 5) + abs(-1)", 7),
        ("log(exp(2)) + logit(logistic(0.3))", 2.3),
        ("Phi(1.959963984540054)", 0.975),
        ("invPhi(0.975)", 1.959963984540054),
        (".5e1 + 2E-1", 5.2),
        ("1 +  # goes on\n\n 2 * (3\n - 1)", 5),
        ("3 * p - e", 0.2),
    ],
)
def test_expression(expression, value):
    model = compiled(CHAIN + f"derived {{ d = {expression} }}")
    assert quantities(model)["d"] == pytest.approx(value, abs=1e-12)


def test_commas_after_by_go_on_only_with_columns():
    text = CHAIN + 'parameters { p = 0.1 by group, phase, e = 0.1 in 0...5 by "test day" }'
    found = {p.name: p.by for p in compiled(text).parameters}
    assert found == {"p": ("group", "phase"), "e": ("test day",)}


def test_keywords_and_any_script_serve_as_names():
    model = compiled(
        'stimuli { order, 賭け, "Gamble A", states }\n'
        'design {\n choices order vs 賭け,\n  "Gamble A" vs states\n}\n'
        "parameters { start = 0.1, nothing = 0.2, ε = 0.3, दर = 0.1 }\n"
        "mixture\n{ 11: start, 12: nothing, 22: rest, }\nerrors { all: ε + दर }"
    )
    assert [choice.name for choice in model.choices] == ["order_賭け", "Gamble A_states"]
    assert quantities(model)['error["Gamble A_states"]'] == pytest.approx(0.4, abs=1e-15)


def test_blocks_come_in_any_order():
    header, *blocks = load_spec("intrans2").text.split("\n\n")
    assert compiled("\n".join([*blocks[::-1], header])).hash == build(load_spec("intrans2")).hash


def test_indices_of_copies():
    model = compiled(CHAIN + 'parameters { e by t }\nderived { d = e[3] - e["no time"] + e[x] }')
    levels = {node.payload.level for node in model.graph.nodes if node.op.name == "PARAMETER"}
    assert levels == {None, ("3",), ("no time",), ("x",)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_spec_saved_on_windows(tmp_path, encoding, line_end):
    text = TE + "# Zoë\u2019s\nparameters {\n\tgröße = 0.1\n}\nerrors {\u00a0all: größe }"
    path = tmp_path / "m.marter"
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    assert build(load_spec(path)).hash == compiled(text).hash


def test_highlighting_keeps_every_character():
    for text in [load_spec("trans1").text, '"open \x00 ≤ 1?2 \r\n#', ""]:
        assert "".join(piece for _, piece in highlight(text)) == text
    pieces = [piece for piece in highlight('cite "x" # c\np <-> 1?2:') if piece[1].strip()]
    kinds = ["keyword", "string", "comment", "name", "operator", "number", "plain"]
    assert [kind for kind, _ in pieces] == kinds


def test_editor_grammar_knows_every_keyword():
    rules = json.loads(grammar.GRAMMAR.with_suffix(".tmLanguage.json").read_text())["patterns"]
    keywords = [re.compile(r["match"]) for r in rules if r["name"].startswith(("keyword", "const"))]
    assert {w for w in KEYWORDS if not any(rule.fullmatch(w) for rule in keywords)} == set()
    literal = set(re.findall(r'"([a-z]+)"', grammar.GRAMMAR.read_text()))
    assert literal <= KEYWORDS


def test_bundled_specs_have_titles_citations_and_their_files_names():
    for name in bundled.names():
        spec = load_spec(name)
        assert spec.name == name and spec.title and spec.citations
