"""A JSON Schema for each format. `python -m marterdsl.results.schemas` writes them anew."""

from typing import Any

import msgspec

from marterdsl.results.storage import document_type


def derive(format: str) -> dict[str, Any]:
    """The schema that a format's types imply."""
    kind = document_type(format)
    _, definitions = msgspec.json.schema_components([kind])
    for definition in definitions.values():
        # Docstrings and defaults may be reworded without changing what a document may hold.
        definition.pop("description", None)
        for field in definition.get("properties", {}).values():
            field.pop("default", None)
    top = definitions.pop(kind.__name__)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **top,
        "title": format,
        "required": ["format", *top.get("required", [])],
        "$defs": definitions,
    }
