"""The result of `decode`."""

from dataclasses import dataclass
from typing import Literal

from marterdsl.results.document import Document
from marterdsl.results.fit import Fit, status_of
from marterdsl.results.reading import Reading


@dataclass(frozen=True, kw_only=True)
class Path:
    """One participant's states, an entry for each session (each replicate, on that clock)."""

    participant: str
    session: list[int]
    replicate: list[int] | None
    state: list[str]
    """The most likely path as a whole."""
    likeliest: list[str]
    """The most likely state of each entry taken alone."""
    probabilities: list[list[float]]
    """[entry][state], given all of the participant's responses."""


@dataclass(frozen=True, kw_only=True)
class Decoding:
    group: dict[str, str]
    states: list[str]
    intransitive: list[bool]
    share: list[float]
    """The mean probability of each state over the sessions."""
    expected_stay: dict[str, float | None]
    intransitive_share: float | None
    """The long-run share of intransitive states under the fitted model."""
    fit: Fit
    participants: list[Path]


@dataclass(frozen=True, kw_only=True)
class DecodeResult(Document):
    format: Literal["marter-decode/1"] = "marter-decode/1"
    data: Reading
    pooled: bool
    results: list[Decoding]

    @property
    def exit_status(self) -> int:
        return status_of(decoding.fit for decoding in self.results)

    def csv(self) -> str:
        """A row for each session."""
        return self.to_csv()
