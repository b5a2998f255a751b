"""The result of `compile` on several specs."""

from dataclasses import dataclass
from typing import Literal

from marterdsl.results.check import Finding
from marterdsl.results.document import Document


@dataclass(frozen=True, kw_only=True)
class ContrastedModel:
    name: str
    hash: str
    only: list[str]
    """The patterns that it allows and no other model does."""
    digits: str
    """For each choice, the digit that all of its patterns have, or ? if they differ."""


@dataclass(frozen=True, kw_only=True)
class AllowedPattern:
    pattern: str
    ranking: str | None
    intransitive: bool
    models: list[str]
    """Those that allow it."""


@dataclass(frozen=True, kw_only=True)
class Separation:
    """How the patterns of two models differ."""

    first: str
    second: str
    only_first: list[str]
    only_second: list[str]
    n_shared: int
    opposed: list[str]
    """The choices on which one model always prefers one stimulus, and the other the other."""
    separating: list[str]
    """Choices that together tell each pattern of just one model from all patterns of the other.

    None of them can be left out, but another set may serve as well.
    """


@dataclass(frozen=True, kw_only=True)
class ContrastResult(Document):
    format: Literal["marter-contrast/1"] = "marter-contrast/1"
    choices: list[str]
    """Those of the first spec, in whose order all patterns are written."""
    stimuli: list[list[str] | None]
    assumed_choices: bool
    """True if every spec takes its choices from the data, and these only stand in for them."""
    models: list[ContrastedModel]
    patterns: list[AllowedPattern]
    """Every pattern that some model allows, in ascending order."""
    pairs: list[Separation]
    warnings: list[Finding]
