"""extends, use, the hash, and the commands that handle spec files."""

import random

import pytest
from spec_tools import CHAIN, TE, bounds, compiled

import marterdsl
from marterdsl.compiler import build, load_spec
from marterdsl.compiler.default_choices import default_choices
from marterdsl.language import bundled
from marterdsl.language.format import format_source
from marterdsl.language.syntax.source import Source
from marterdsl.language.syntax.tokens import tokenize
from marterdsl.support.diagnostics import SpecError, UsageError


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.marter").write_text(text, "utf-8")
    return folder / f"{name}.marter"


def model_at(path):
    spec = load_spec(path)
    return build(spec, default_choices(spec))


def formatted(text):
    return format_source(Source("spec.marter", text))


def comments(text):
    return sorted(token.text.rstrip() for token in tokenize(text) if token.kind == "comment")


@pytest.mark.parametrize(
    ("child", "parent"),
    [
        (CHAIN + "constraints { p = e }", "intrans2"),
        (CHAIN + "parameters { p = 0.2, k }\nderived { d = k }\nconstraints { e = k }", "intrans2"),
        (CHAIN + "parameters { p by group }\nconstraints { e = 0.1 }", None),
        (CHAIN + "errors free\nconstraints { p = 0.1 }", None),
        (CHAIN + "derived { d = p }", None),
        ('extends "transitive4"\nderived { d = prob[112] }', "te"),
        ('extends "wst"\nbinary { P(A, B) >= 0.5 }', "wst"),
        (TE + "binary { }", None),
    ],
)
def test_only_a_restriction_is_a_special_case(child, parent):
    model = compiled(child)
    assert (model.parent and model.parent.name) == parent


def test_inheritance(tmp_path):
    path = write(
        tmp_path,
        te=CHAIN + "parameters { q = 0.3 }\ntransitions { s -> t: q }\nderived { d = 2 * q }",
        child='extends "te.marter"\nparameters { e = 0.2 }\nmixture free',
    )
    model = model_at(path)
    assert list(bounds(model)) == ["e", "prob[111]", "prob[221]"]
    assert (model.name, model.parameters[0].value, len(load_spec(path).paths)) == ("child", 0.2, 3)


@pytest.mark.parametrize("word", ["extends", "use"])
def test_a_cycle_of_files_is_named(tmp_path, word):
    path = write(tmp_path, b=f'{word} "a.marter"', a=f'{word} "b.marter"')
    with pytest.raises(SpecError, match=r"a\.marter -> b\.marter -> a\.marter"):
        load_spec(path)


def test_the_hash_follows_meaning_only():
    plain = compiled(CHAIN).hash
    reworded = "transitions { 222 <-> 221: p, 111 -> 221: (p), 221 -> 111: p * 1 }"
    assert compiled(CHAIN + 'cite "x"\nparameters { e = 0.10 }\n' + reworded).hash == plain
    changes = [
        "parameters { e = 0.11 }",
        "transitions per replicate",
        "start free",
        "errors free",
        "constraints { p <= 0.3 }",
        "derived { d = p }",
        "rates { 111 <-> 221 <-> 222: p }",
    ]
    assert len({plain, *(compiled(CHAIN + change).hash for change in changes)}) == len(changes) + 1


def test_flattened_spec_stands_alone(tmp_path):
    path = write(
        tmp_path / "lab",
        theories="# Mine.\ntheory power(b) utility sum(p * x ^ b)  # risk",
        base='use "theories.marter"\nextends "te"\nstates { power(b in 0.1..5), 111 }',
        child="marter 1\n# Why.\nconstraints { prob[111] = 0 }\n"
        'model c "C" extends "base"  # here\n# End.',
    )
    text = marterdsl.fmt(path, flatten=True).files[0].text
    alone = write(tmp_path / "elsewhere", copy=text)
    before, after = model_at(path), model_at(alone)
    assert (after.hash, after.name, after.title, after.parent.name) == (
        before.hash,
        "c",
        "C",
        "base",
    )
    assert load_spec(alone).paths == (alone,)
    assert {"# Mine.", "# risk", "# Why.", "# here", "# End."} <= set(comments(text))
    assert marterdsl.fmt(alone, flatten=True).files[0].text == text


@pytest.mark.parametrize("name", bundled.names())
def test_bundled_specs_are_tidy_sound_and_flatten(name):
    model = model_at(name)
    assert not model.warnings
    assert marterdsl.fmt(name, check=True).exit_status == 0
    assert compiled(marterdsl.fmt(name, flatten=True).files[0].text).hash == model.hash


def test_the_standard_style():
    messy = (
        '\n\nmodel   m extends"intrans2"\n'
        "parameters{p=0.1 in 0 .. 1 by a,b,e=.1,#rate\n\n\n\tk in-inf..inf}\n"
        "states\n{\n111\n221,222,\n}#three\n"
        "# Rules\nconstraints{p<=max(e,\nk # why\n),\n-k<=-p^2}\n\n\n"
    )
    assert formatted(messy) == (
        'model m extends "intrans2"\n\n'
        "parameters {\n  p = 0.1 in 0..1 by a, b\n  e = .1  #rate\n\n  k in -inf..inf\n}\n\n"
        "states { 111, 221, 222 }  #three\n\n"
        "# Rules\nconstraints {\n  p <= max(e,\n    k  # why\n  ),\n  -k <= -p ^ 2\n}\n"
    )


@pytest.mark.parametrize("seed", range(20))
def test_formatting_keeps_comments_and_meaning_and_is_idempotent(seed):
    rng = random.Random(seed)
    text = load_spec(rng.choice(bundled.names())).text
    pieces = []
    for at, token in enumerate(tokenize(text)):
        may_break = token.text in ("{", "(", "[", "=", "->", ":", "\n")
        pieces += [
            token.text,
            rng.choice(["", " ", "\n\n", f" # {at}\n"] if may_break else ["", "\t"]),
        ]
    messy = "".join(pieces)
    tidy = formatted(messy)
    assert (formatted(tidy), comments(tidy)) == (tidy, comments(messy))
    assert compiled(tidy).hash == compiled(text).hash


def test_fmt_writes_all_or_nothing(tmp_path):
    good, bad = write(tmp_path, good="states{all}"), write(tmp_path, bad="states {")
    with pytest.raises(SpecError):
        marterdsl.fmt([good, bad])
    assert marterdsl.fmt(good, check=True).exit_status == 1
    assert good.read_text() == "states{all}"
    assert marterdsl.fmt(good).exit_status == 0
    assert good.read_text() == "states { all }\n"


@pytest.mark.parametrize(
    ("encoding", "title"),
    [("cp1251", "Модель"), ("cp1252", "Größe"), ("cp1253", "Μοντέλο"), ("gbk", "模型")],
)
def test_fmt_keeps_the_letters_of_any_code_page(tmp_path, encoding, title):
    path = tmp_path / "m.marter"
    path.write_bytes(f'model  m "{title}"  # {title}\r\n'.encode(encoding))
    (warning,) = marterdsl.check(path).diagnostics
    assert "read as Windows-1252" in warning.message
    assert not warning.excerpt[warning.column - 1].isascii()
    marterdsl.fmt(path)
    assert path.read_bytes().decode(encoding) == f'model m "{title}"  # {title}\n'
    with pytest.raises(SpecError, match="not Unicode"):
        marterdsl.fmt(write(tmp_path, child='extends "m"'), flatten=True)


def test_fmt_refuses_to_drop_a_letter_that_reads_as_a_space(tmp_path):
    path, content = tmp_path / "m.marter", "model  m  # Ошибка".encode("cp866")
    path.write_bytes(content)
    with pytest.raises(SpecError, match="could change its letters"):
        marterdsl.fmt(path)
    assert path.read_bytes() == content


def test_check_reports_on_every_spec(tmp_path):
    result = marterdsl.check([write(tmp_path, bad=CHAIN + "errors { all: x }"), "wst", "nothing"])
    assert [spec.errors for spec in result.specs] == [1, 0, 1]
    assert (result.exit_status, result.diagnostics[0].line, result.diagnostics[0].column) == (
        1,
        2,
        15,
    )


def test_specs_copies_but_never_overwrites(tmp_path):
    assert [spec.name for spec in marterdsl.specs().specs] == bundled.names()
    copy = marterdsl.specs("transitive4", output=tmp_path).output
    assert model_at(copy).hash == model_at("transitive4").hash
    with pytest.raises(UsageError, match="already exists"):
        marterdsl.specs("te", output=copy)


def test_an_empty_file_is_no_model(tmp_path):
    with pytest.raises(SpecError, match="this spec is empty"):
        load_spec(write(tmp_path, empty="# Nothing yet.\n"))
