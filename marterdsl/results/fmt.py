"""The result of `fmt`."""

from dataclasses import dataclass
from typing import Literal

from marterdsl.results.document import Document


@dataclass(frozen=True, kw_only=True)
class FormattedFile:
    file: str
    changed: bool
    """Whether `text` differs from what the file held."""
    text: str


@dataclass(frozen=True, kw_only=True)
class FormatResult(Document):
    format: Literal["marter-fmt/1"] = "marter-fmt/1"
    mode: Literal["write", "check", "flatten"]
    files: list[FormattedFile]

    @property
    def exit_status(self) -> int:
        return int(self.mode == "check" and any(file.changed for file in self.files))
