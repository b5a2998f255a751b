"""What an editor needs: a tree that survives mistakes, the symbol table, and unsaved files."""

import random
from dataclasses import is_dataclass
from pathlib import Path

import pytest
from spec_tools import CHAIN, TE, compiled

from marterdsl.compiler import build, load_spec, parse_spec
from marterdsl.compiler.loading.loader import read_spec
from marterdsl.compiler.resolve import resolve_names
from marterdsl.compiler.symbols import Kind
from marterdsl.language import bundled
from marterdsl.language.syntax import ast, grammar
from marterdsl.language.syntax.parser import parse, parse_with_recovery
from marterdsl.language.syntax.source import Source
from marterdsl.language.syntax.tokens import tokenize
from marterdsl.support.diagnostics import SpecError, UsageError

STORED = sorted(Path(__file__).with_name("stored").iterdir())


class Unsaved:
    def __init__(self, **texts):
        self.texts = {Path("lab", f"{name}.marter"): text for name, text in texts.items()}

    def is_file(self, path):
        return path in self.texts

    def read(self, path):
        return Source(str(path), self.texts[path])


def meanings(symbols, file):
    """Each name in a file, in order, with its kind and the file and line that define it."""
    found = []
    for tree in sorted(symbols.uses, key=lambda tree: tree.start):
        kind, _, definition = symbols.uses[tree]
        where = definition and (Path(definition.span.file).stem, definition.span.line)
        found += [(tree.text, kind, where)] if Path(tree.span.file).stem == file else []
    return found


def test_every_rule_of_the_grammar_builds_a_dataclass():
    for rule in grammar.parser().rules:
        name = rule.alias or rule.options.template_source or rule.origin.name
        inlined = name.startswith("_") or (rule.options.expand1 and len(rule.expansion) == 1)
        if name != "list" and not inlined:
            assert is_dataclass(getattr(ast, name.title().replace("_", "")))


def test_a_span_covers_several_lines():
    (block,) = parse(Source("m", "derived {\n  d = (1 +  # one\n    2)\n}"))
    value = block.parts[0].value
    assert (value.span.line, value.span.column, value.span.end) == (2, 7, (3, 7))
    assert (block.span.end, value.text) == ((4, 2), "(1 + 2)")


def test_other_blocks_survive_a_syntax_error():
    trees, mistakes = parse_with_recovery(Source("m", "states { 1 2 }\nparameters { p = 0.1 }"))
    assert [type(tree) for tree in trees] == [ast.Unparsed, ast.Parameters]
    assert (trees[0].forms, trees[1].parts[0].name.word, len(mistakes)) == ({ast.States}, "p", 1)


@pytest.mark.parametrize("name", [*bundled.names(), *STORED], ids=lambda name: Path(name).stem)
def test_a_syntax_error_in_a_sound_spec_brings_no_other_message(name):
    rng, text = random.Random(0), load_spec(name).text
    places = [token.start for token in tokenize(text) if token.kind in ("name", "number", "symbol")]
    for at in rng.sample(places, min(len(places), 10)):
        damaged = text[:at] + rng.choice('$([{"') + text[at:]
        with pytest.raises(SpecError) as raised:
            parse_spec(damaged)
        mistakes = parse_with_recovery(Source("spec.marter", damaged))[1]
        assert set(raised.value.diagnostics) == set(mistakes)


def test_names_lead_to_their_definitions_across_unsaved_files():
    files = Unsaved(
        theories="theory power(b) utility sum(p * x ^ b)",
        base='extends "te"\nparameters {\n p = 0.1\n}\nderived { k = 2 }',
        child='extends "base"\nuse "theories"\n'
        "states { power(b in 0.1..k), tired = 112, A > B > C }\n"
        "transitions { s -> t: p / (9 + distance(s, tired)) }\n"
        "errors { all: free, AB in tired: 0.1 }",
    )
    spec = read_spec(Path("lab/child.marter"), files)
    stimuli, design = spec.block(ast.Stimuli).span.line, spec.block(ast.Design).span.line
    assert meanings(resolve_names(spec), "child") == [
        ("power", Kind.THEORY, ("theories", 1)),
        ("k", Kind.DERIVED, ("base", 5)),
        ("tired", Kind.STATE, ("child", 3)),
        *((name, Kind.STIMULUS, ("te", stimuli + at)) for at, name in enumerate("ABC", 1)),
        ("s", Kind.STATE_VARIABLE, ("child", 4)),
        ("t", Kind.STATE_VARIABLE, ("child", 4)),
        ("p", Kind.PARAMETER, ("base", 3)),
        ("s", Kind.STATE_VARIABLE, ("child", 4)),
        ("tired", Kind.STATE, ("child", 3)),
        ("all", Kind.BUILT_IN, None),
        ("free", Kind.BUILT_IN, None),
        ("AB", Kind.CHOICE, ("te", design + 1)),
        ("tired", Kind.STATE, ("child", 3)),
    ]
    assert build(spec).parameters[0].span.file == str(Path("lab/base.marter"))


def test_a_spec_that_is_being_typed_still_has_its_names():
    spec = read_spec(Source("new.marter", CHAIN + "derived { d = 2 * p }\nerrors { all: "))
    symbols = resolve_names(spec)
    assert len(spec.mistakes) == 1 and not symbols.errors
    assert list(symbols.definitions[Kind.PARAMETER]) == ["p", "e"]
    assert [kind for _, kind, _ in meanings(symbols, "new")] == [Kind.DERIVED, Kind.PARAMETER]


def test_blocks_are_compiled_after_what_they_use():
    model = compiled(TE + "derived { d = error[AB] }\nmixture { 111: d, not 111: free }")
    assert [parameter.name[:5] for parameter in model.parameters] == ["error"] * 3 + ["prob["] * 6


def test_a_file_named_like_an_option_is_still_a_file():
    with pytest.raises(SpecError, match="declare it"):
        build(parse_spec(CHAIN + "errors { all: x }", "--fix x"))
    with pytest.raises(UsageError, match="compile lists the model's parameters"):
        compiled(CHAIN, fixed={"nothing": 0.1})
