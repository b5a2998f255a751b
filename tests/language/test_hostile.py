"""A spec from elsewhere can only compute: it ends in a model or a diagnostic."""

import random
import re
from pathlib import Path

import pytest
from spec_tools import CHAIN, TE, all_pairs, compiled

from marterdsl.compiler import load_spec
from marterdsl.language import bundled
from marterdsl.language.format import format_source
from marterdsl.language.syntax.source import Source
from marterdsl.language.syntax.tokens import tokenize
from marterdsl.model import limits
from marterdsl.support.diagnostics import SpecError


def derived(*entries):
    return CHAIN + "derived {\n" + "\n".join(entries) + "\n}"


REFUSED = {
    "brackets": (derived("d = " + "(" * 5000 + "1" + ")" * 5000), "nested more than"),
    "signs": (derived("d = " + "-" * 5000 + "1"), "nested more than"),
    "powers": (derived("d = " + "2 ^ " * 5000 + "1"), "nested more than"),
    "sets": (TE + "states { " + "not " * 5000 + "111 }", "nested more than"),
    "long product": (derived("d = " + "p * " * 1000 + "1"), "operations in a row"),
    "squaring": (derived("d0 = 3", *(f"d{n + 1} = d{n} * d{n}" for n in range(99))), "too large"),
    "exact power": (derived("d = 1.1 ^ 99999999999"), "too large"),
    "digits": (derived("d = " + "1" * 5000), "at most 60 characters"),
    "size": ("#" * (limits.SPEC_BYTES + 1), "at most 500,000 bytes"),
    "choices": (all_pairs([f"s{n}" for n in range(1000)]), "at most 500 choices"),
    "edges": (all_pairs("ABCDE") + "transitions free", "250,000 edges"),
    "matrix": (all_pairs("ABCDE") + "errors matrix free", "65,536 cells"),
    "tuples": (
        all_pairs("ABCDEFGHIJKL") + "binary { for a, b, c, d, e, f, g: P(a, b) >= 0 }",
        "tuples",
    ),
    "models": ("model m\n" + "model m from m\n" * 100, "more than 30 others"),
}


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_past_a_limit(text, message):
    with pytest.raises(SpecError, match=message):
        compiled(text)


def test_work_is_bounded(monkeypatch):
    monkeypatch.setattr(limits, "WORK", 20_000)
    nested = "sum(p * " * 25 + "x" + ")" * 25
    with pytest.raises(SpecError, match="takes more than 20,000 steps"):
        compiled(TE + f"theory t(b) utility b * {nested}\nstates {{ t(1) }}")


def test_long_but_shallow_specs_compile():
    chain = derived(*(f"d{n} = d{n + 1} + 1" for n in range(1200)), "d1200 = 0")
    total = derived("d0 = " + " + ".join(["1"] * 1200))
    for model in (compiled(chain), compiled(total)):
        (first,) = [quantity for quantity in model.quantities if quantity.name == "d0"]
        assert model.graph.nodes[first.node].payload == 1200


@pytest.mark.parametrize("word", ["extends", "use"])
@pytest.mark.parametrize("target", ["secret.txt", "secret.marter", "link.marter"])
def test_another_files_contents_stay_out_of_messages(tmp_path, word, target):
    (tmp_path / "secret.txt").write_text("states { hunter2 }")
    (tmp_path / "secret.marter").write_text("hunter2 = 1")
    (tmp_path / "link.marter").symlink_to(tmp_path / "secret.txt")
    (tmp_path / "m.marter").write_text(f'{word} "{target}"')
    with pytest.raises(SpecError) as raised:
        load_spec(tmp_path / "m.marter")
    assert "hunter2" not in str(raised.value)


def test_control_codes_stay_out_of_messages():
    with pytest.raises(SpecError) as raised:
        compiled('model m "\x1b[2J"\nstates { \x07 }')
    assert not re.search("[\x1b\x07]", str(raised.value))


def corpus():
    page = (Path(__file__).parents[2] / "docs" / "language.md").read_text("utf-8")
    examples = re.findall(r"```marter.*?\n(.*?)```", page, re.S)
    return [load_spec(name).text for name in bundled.names()] + examples


def mutant(rng, texts):
    def words():
        return [t.text for t in tokenize(rng.choice(texts)) if t.kind not in ("space", "comment")]

    tokens, donor = words(), words()
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, other = rng.randrange(len(tokens) + 1), rng.randrange(len(donor))
        tokens[at : at + rng.choice([0, 1, 1, 3])] = donor[other : other + rng.choice([0, 1, 1, 5])]
    return " ".join(tokens)


def outcome(text):
    """The hash, which formatting must keep, or the diagnostics, which must have a place."""
    try:
        found = compiled(text).hash
    except SpecError as error:
        assert any(problem.severity == "error" for problem in error.diagnostics)
        assert all(problem.span for problem in error.diagnostics)
        return None
    assert compiled(format_source(Source("spec.marter", text))).hash == found
    return found


def test_mutated_specs_give_a_model_or_a_diagnostic():
    rng, texts = random.Random(1), corpus()
    outcomes = [outcome(mutant(rng, texts)) for _ in range(300)]
    assert 10 < outcomes.count(None) < 290
