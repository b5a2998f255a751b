"""A saved result that was edited or cut gets a message, however it is then shown."""

import json
import random
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest

import marterdsl
from marterdsl.render import export
from marterdsl.results import consistency, storage

DOCUMENTS = Path(__file__).with_name("documents")
DRAWN = ["bayes", "decode", "fit", "graph", "independence", "power", "run"]


def stored(name):
    return json.loads((DOCUMENTS / f"marter-{name}-1.json").read_bytes())


@pytest.fixture
def loaded(tmp_path):
    def load(document):
        (tmp_path / "x.json").write_text(json.dumps(document))
        return marterdsl.load(tmp_path / "x.json")

    return load


def slots(value):
    """(container, key) for every value in a document, but only the first entry of each list."""
    keys = value if isinstance(value, dict) else range(isinstance(value, list) and bool(value))
    for key in keys:
        yield value, key
        yield from slots(value[key])


def damaged(value):
    match value:
        case list():
            return [[], value[1:], value + value[:1]]
        case dict():
            return [{}, dict(list(value.items())[1:])]
        case str():
            return ["", "other"]
    return [None, 0, -1, 10**18]


def test_a_row_of_the_wrong_length_is_named(loaded):
    document = stored("fit")
    document["fits"][0]["matrices"]["transition"][1].pop()
    with pytest.raises(marterdsl.DataError, match=r"\$.fits\[0\].matrices.transition\[1\] has len"):
        loaded(document)


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [('"seed": ', '"seed": ,', r"x.json:\d+:11"), ('"aic": ', '"aic": NaN, "was": ', r"\[0\].aic")],
)
def test_what_json_does_not_allow_is_refused_with_its_place(old, new, place, tmp_path):
    (tmp_path / "x.json").write_text(json.dumps(stored("fit"), indent=2).replace(old, new))
    with pytest.raises(marterdsl.DataError, match=place):
        marterdsl.load(tmp_path / "x.json")


def test_every_rule_names_a_class_that_results_hold():
    schemas = [storage.schema(format) for format in storage.MODULES]
    classes = {storage.document_type(format).__name__ for format in storage.MODULES}
    classes |= {name for schema in schemas for name in schema["$defs"]}
    assert {*consistency.SAME_LENGTH, *consistency.NOT_EMPTY} <= classes


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy warns of the absurd values.
@pytest.mark.parametrize("format", storage.MODULES)
def test_no_edit_gives_anything_but_a_result_or_a_message(format, loaded):
    name = format.removeprefix("marter-").removesuffix("/1")
    document, refused = stored(name), 0
    edits = [(owner, key, new) for owner, key in slots(document) for new in damaged(owner[key])]
    for owner, key, new in random.Random(1).sample(edits, min(len(edits), 60)):
        old, owner[key] = owner[key], new
        try:
            result = loaded(document)
            str(result), result._repr_html_(), [*map(result.to_csv, result.table_names())]
            with suppress(marterdsl.UsageError):  # It has no figure, or nothing to draw.
                result.plot()
        except marterdsl.DataError as error:
            assert error.diagnostics[0].span.file.endswith("x.json")
            refused += 1
        owner[key] = old
    assert refused > 0


@pytest.mark.parametrize("name", DRAWN)
def test_any_text_leaves_a_drawing_well_formed(name, loaded):
    odd = json.dumps("<&\x1b\ufffe\uffff$^$")[1:-1]
    document = stored(name)
    names = {
        owner[key]
        for owner, key in slots(document)
        if isinstance(owner[key], str) and key in ("participant", "model", "name", "title", 0)
    }
    text = json.dumps(document)
    for one in names - {"participant"}:
        text = text.replace(f'"{one}"', f'"{one}{odd}"')
    drawing = ElementTree.fromstring(export.picture(loaded(json.loads(text)), ".svg"))
    assert name == "independence" or r"<&\x1b\ufffe\uffff$^$" in "".join(drawing.itertext())
