"""The headings, sentences and tables that a view is made of. Their text is never markup."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

Cell = str | int | float | None


class Numeral(str):
    """A number that is already spelt out, and still lines up as a number."""

    __slots__ = ()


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

    @property
    def column_formats(self) -> Sequence[str]:
        return [self.formats] * len(self.header) if isinstance(self.formats, str) else self.formats

    def shortened(self, most: int, option: str) -> "Table":
        """Keep only the first rows, and add a note of the option that gives the rest."""
        if len(self.rows) <= most:
            return self
        note = f"The first {most} of {len(self.rows):,}; {option} gives them all."
        return replace(self, rows=self.rows[:most], note=note)

    def without_blank_columns(self) -> "Table":
        kept = [
            at
            for at in range(len(self.header))
            if any(row[at] not in (None, "") for row in self.rows)
        ]
        return replace(
            self,
            header=[self.header[at] for at in kept],
            rows=[[row[at] for at in kept] for row in self.rows],
            formats=[self.column_formats[at] for at in kept],
        )


def fields(record: object, names: Iterable[str]) -> list[Cell]:
    return [getattr(record, name) for name in names]


def labelled(names: Iterable[str], rows: Iterable[Sequence[Cell]]) -> list[list[Cell]]:
    """A matrix's rows, each led by its name."""
    return [[name, *row] for name, row in zip(names, rows, strict=True)]


Block = Heading | Text | Code | Table
