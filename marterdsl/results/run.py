"""The result of `run`."""

from dataclasses import dataclass, field
from typing import Any, Literal

from marterdsl.results.document import Document


@dataclass(frozen=True, kw_only=True)
class RunResult(Document):
    format: Literal["marter-run/1"] = "marter-run/1"
    model: str
    hash: str
    seed: int
    participants: int
    sessions: int
    """The total over all participants."""
    replicates: int
    choices: list[str]
    proportions: dict[str, float | None]
    """The share of response 1 on each choice."""
    patterns: list[str] | None
    crosstab: list[list[int]] | None
    """Replicate 1 by replicate 2 (one column if there is one replicate); None if too large."""
    time_in_state: dict[str, float] | None
    stationary: dict[str, float] | None
    rankings: dict[str, str] = field(default_factory=dict)
    """For each transitive state and pattern, its order of the stimuli, such as "C > B > A"."""
    output: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def dataset(self) -> Any:
        """The simulated data, in the form that every function takes as data."""
        return self._attached("dataset", f"run it again with seed {self.seed}")

    def csv(self) -> bytes:
        """The simulated data as a CSV file in the sessions layout."""
        return bytes(self._attached("encode", f"run it again with seed {self.seed}")(".csv"))
