"""The result of `check`."""

from dataclasses import dataclass
from typing import Literal

from marterdsl.results.document import Document
from marterdsl.support.diagnostics import Diagnostic, Span


@dataclass(frozen=True, kw_only=True)
class Finding:
    file: str
    line: int | None
    column: int | None
    severity: Literal["error", "warning"]
    message: str
    hint: str | None = None
    excerpt: str = ""
    length: int = 1

    @classmethod
    def of(cls, problem: Diagnostic, file: str) -> "Finding":
        """`file` is the place of a problem that has none of its own."""
        span = problem.span or Span(file)
        return cls(
            file=span.file,
            line=span.line,
            column=span.column,
            severity=problem.severity,
            message=problem.message,
            hint=problem.hint,
            excerpt=span.excerpt,
            length=span.length,
        )

    def __str__(self) -> str:
        span = Span(self.file, self.line, self.column, self.length, self.excerpt)
        return str(Diagnostic(self.message, span, self.hint, self.severity))


@dataclass(frozen=True, kw_only=True)
class CheckedSpec:
    spec: str
    errors: int
    warnings: int
    stand_in: list[str] | None = None
    """The choices that it was checked against, if it has none of its own."""


@dataclass(frozen=True, kw_only=True)
class CheckResult(Document):
    format: Literal["marter-check/1"] = "marter-check/1"
    ok: bool
    diagnostics: list[Finding]
    specs: list[CheckedSpec]

    @property
    def exit_status(self) -> int:
        return 0 if self.ok else 1
