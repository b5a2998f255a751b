"""Results as JSON documents, and back."""

import json
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from marterdsl.results.consistency import REMEDY, contradictions, parts
from marterdsl.results.document import Document
from marterdsl.support.diagnostics import DataError, Span
from marterdsl.support.encodings import decode_text

MODULES = {
    "marter-bayes/1": "bayes",
    "marter-check/1": "check",
    "marter-contrast/1": "contrast",
    "marter-data/1": "data",
    "marter-decode/1": "decode",
    "marter-fit/1": "fit",
    "marter-fmt/1": "fmt",
    "marter-graph/1": "graph",
    "marter-independence/1": "independence",
    "marter-model/1": "compile",
    "marter-power/1": "power",
    "marter-report/1": "report",
    "marter-run/1": "run",
    "marter-specs/1": "specs",
}
"""The module of `marterdsl.results` that defines each format."""


def document_type(format: str) -> type[Document]:
    members = vars(import_module(f"marterdsl.results.{MODULES[format]}")).values()
    found: type[Document] = next(one for one in members if getattr(one, "format", None) == format)
    return found


def schema_name(format: str) -> str:
    return format.replace("/", "-") + ".json"


def schema(format: str) -> dict[str, Any]:
    """The JSON Schema that ships for a format such as "marter-fit/1"."""
    stored = files("marterdsl.results.schemas").joinpath(schema_name(format))
    return dict(json.loads(stored.read_bytes()))


def load(path: str | Path) -> Document:
    """Read a result that `--json` or `save` wrote, checking it against its schema."""
    import jsonschema

    place = Span(str(path))
    content = _read_json(path)
    format = content.get("format") if isinstance(content, dict) else None
    if not isinstance(format, str) or format not in MODULES:
        if str(format).startswith("marter-"):
            raise DataError(f"this version cannot read {format}", place, "upgrade marterdsl")
        raise DataError("this is not a marterdsl result", place, "write one with --json")
    validator = jsonschema.Draft202012Validator(schema(format))
    if error := jsonschema.exceptions.best_match(validator.iter_errors(content)):
        cause = error.message if len(error.message) < 200 else f"wrong {error.validator}"
        raise DataError(f"this is not a valid {format}: at {error.json_path}, {cause}", place)
    try:
        # The schema has passed, so this is lax only about whole numbers written as 2.0.
        result = msgspec.convert(content, document_type(format), strict=False)
    except msgspec.ValidationError as mismatch:
        raise DataError(f"this is not a valid {format}: {mismatch}", place) from None
    for at, part in parts(result):
        if cause := next(contradictions(part, at), ""):
            raise DataError(f"this is not a valid {format}: {cause}", place, REMEDY)
        if isinstance(part, Document):
            part.attach(file=str(path))
    return result


def _read_json(path: str | Path) -> Any:
    try:
        decoded = decode_text(Path(path).read_bytes())
        # NaN and Infinity are read as text, so that the schema refuses them at their place.
        return json.loads(decoded.text if decoded else "", parse_constant=str)
    except OSError as error:
        raise DataError(f"cannot read the file: {error.strerror}", Span(str(path))) from None
    except json.JSONDecodeError as error:
        cause, place = error.msg, Span(str(path), error.lineno, error.colno)
    except (ValueError, RecursionError) as error:
        cause, place = str(error), Span(str(path))
    raise DataError(f"this is not a JSON document ({cause})", place, "write a result with --json")
