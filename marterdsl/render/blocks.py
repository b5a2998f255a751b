"""The few things that a result is made of when shown. All text in them is plain, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Cell = str | int | float | None


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    tone: Literal["plain", "note", "warning", "verdict"] = "plain"


@dataclass(frozen=True)
class Code:
    """Lines whose layout matters: a spec, a diagnostic, a strip chart."""

    text: str
    language: Literal["marter", "plain"] = "plain"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    formats: Sequence[str] | str = ".3f"
    """The format of floats, for all columns or for each; "p" formats a p-value."""
    note: str | None = None


Block = Heading | Text | Code | Table
