"""The result of `data`."""

from dataclasses import dataclass
from typing import Literal

from marterdsl.results.document import Document
from marterdsl.results.reading import Reading


@dataclass(frozen=True, kw_only=True)
class ChoiceSummary:
    name: str
    first: str | None
    second: str | None
    chose_first: int
    chose_second: int
    proportion: float | None
    """Of the responses that chose the first."""


@dataclass(frozen=True, kw_only=True)
class ParticipantSummary:
    participant: str
    sessions: int | None
    responses: int
    chose_first: list[int]
    chose_second: list[int]


@dataclass(frozen=True, kw_only=True)
class OtherColumn:
    name: str
    values: list[str]
    """The first few; none if it changes within a session."""
    n_values: int | None


@dataclass(frozen=True, kw_only=True)
class DataSummary:
    group: dict[str, str]
    n_participants: int
    n_sessions: int | None
    """None for choice counts, as are the next three."""
    n_replicates: int | None
    skipped_sessions: int | None
    missing: int | None
    """Responses that the sessions lack, had each held every choice in every replicate."""
    n_responses: int
    choices: list[ChoiceSummary]
    participants: list[ParticipantSummary]
    columns: list[OtherColumn]


@dataclass(frozen=True, kw_only=True)
class DataResult(Document):
    format: Literal["marter-data/1"] = "marter-data/1"
    data: Reading
    rows: int
    dropped_rows: int
    results: list[DataSummary]
    output: str | None = None

    def csv(self) -> bytes:
        """The clean form that `output="-"` asked for."""
        return bytes(self._attached("clean", 'call data with output="-"'))
