"""What every result can do."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Document:
    """The result of one command. Each kind has a `format` field with a literal default."""
