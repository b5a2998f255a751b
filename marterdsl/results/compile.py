"""The result of `compile`."""

from dataclasses import dataclass
from typing import Literal

from marterdsl.results.check import Finding
from marterdsl.results.document import Document
from marterdsl.results.rankings import ranking

Matrix = list[list[float]]


@dataclass(frozen=True, kw_only=True)
class CompiledState:
    name: str
    pattern: str
    intransitive: bool


@dataclass(frozen=True, kw_only=True)
class CompiledParameter:
    name: str
    value: float | None
    lower: float | None
    upper: float | None
    """None where there is no bound."""
    by: list[str]
    level_values: dict[str, float]
    declared: bool


@dataclass(frozen=True, kw_only=True)
class CompiledConstraint:
    text: str
    origin: Literal["written", "implied", "absorbed"]
    """A constraint is absorbed if it removed states, pinned a parameter or always holds."""


@dataclass(frozen=True, kw_only=True)
class TheoryPattern:
    pattern: str
    """It has ? for a choice on which the theory ties."""
    lower: float | None
    upper: float | None
    """Set where a single argument ranges."""
    witness: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class TheoryPatterns:
    theory: str
    ranging: list[str]
    patterns: list[TheoryPattern]


@dataclass(frozen=True, kw_only=True)
class ModelMatrices:
    """Rows follow the states; the error matrix's columns are the patterns in ascending order."""

    start: list[float] | None = None
    transition: Matrix | None = None
    """For a chain given by rates, the transition probabilities over one unit of time."""
    stationary: list[float] | None = None
    error: Matrix | None = None
    rates: Matrix | None = None


@dataclass(frozen=True, kw_only=True)
class CompileResult(Document):
    format: Literal["marter-model/1"] = "marter-model/1"
    name: str
    title: str | None
    citations: list[str]
    hash: str
    kind: Literal["mixture", "transitions", "rates", "binary"]
    clock: str | None
    parent: str | None
    choices: list[str]
    stimuli: list[list[str] | None]
    """The first and second of each choice."""
    assumed_choices: bool
    """True if the spec takes its choices from the data, and these only stand in for them."""
    states: list[CompiledState]
    parameters: list[CompiledParameter]
    derived: dict[str, float | None]
    n_free: int
    constraints: list[CompiledConstraint]
    rules: list[str]
    theories: list[TheoryPatterns]
    matrices: ModelMatrices
    warnings: list[Finding]

    @property
    def rankings(self) -> dict[str, str]:
        """For each transitive state, its order of the stimuli, such as "C > B > A"."""
        found = ((state.name, ranking(self.stimuli, state.pattern)) for state in self.states)
        return {name: text for name, text in found if text}
