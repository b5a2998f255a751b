"""Mistakes in what a user gave us, each with its place.

Anything raised that is not a `MarterError` is a fault of the program.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a file, which may cover several lines. Lines and columns count from 1."""

    file: str
    line: int | None = None
    column: int | None = None
    length: int = 1
    """How many characters of the excerpt to underline."""
    excerpt: str = ""
    """The whole line on which it starts."""
    end: tuple[int, int] | None = None
    """In a spec, the line and column just after its last character."""
    pin: str | None = None
    """The name given to `--fix`, if the text was written for that option and is in no file."""

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


@dataclass(frozen=True, slots=True)
class Diagnostic:
    message: str
    span: Span | None = None
    hint: str | None = None
    """What would mend it."""
    severity: Literal["error", "warning"] = "error"

    def position(self) -> tuple[str, int, int]:
        """The key that puts diagnostics in reading order."""
        span = self.span or Span("")
        return span.file, span.line or 0, span.column or 0

    def as_note(self) -> str:
        """On one line, for a result's notes."""
        place = f"{self.span}: " if self.span else ""
        return f"{place}{self.message}{f'; {self.hint}' if self.hint else ''}."

    def __str__(self) -> str:
        lines = [f"{self.severity}: {self.message}"]
        if span := self.span:
            lines.append(f"  --> {span}")
            if span.excerpt:
                number = str(span.line or "")
                lines.append(f"  {number} | {span.excerpt.replace(chr(9), ' ')}")
                if span.column:
                    marker = " " * (span.column - 1) + "^" * max(span.length, 1)
                    lines.append(f"  {' ' * len(number)} | {marker}")
        if self.hint:
            lines.append(f"  help: {self.hint}")
        return "\n".join(lines)


class MarterError(Exception):
    """One or more mistakes that the user can mend."""

    exit_status = 1

    def __init__(
        self, problem: str | Iterable[Diagnostic], span: Span | None = None, hint: str | None = None
    ) -> None:
        found = (Diagnostic(problem, span, hint),) if isinstance(problem, str) else tuple(problem)
        super().__init__(found)
        self.diagnostics = found

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


class SpecError(MarterError):
    """A spec is wrong, or cannot do what was asked of it."""


class DataError(MarterError):
    """A data file is wrong, or cannot answer what was asked of it."""


class UsageError(MarterError):
    """The call is wrong: an option's value, or options that do not go together."""

    exit_status = 2


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """A hint naming the known word nearest to a misspelt one, if any is near."""
    by_folded = {name.casefold(): name for name in known}
    near = get_close_matches(word.casefold(), by_folded, n=1)
    return f"did you mean {by_folded[near[0]]}?" if near else None
