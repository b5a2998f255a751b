"""The result of `graph`."""

from dataclasses import dataclass, field
from typing import Literal

from marterdsl.results.document import Document


@dataclass(frozen=True, kw_only=True)
class GraphState:
    name: str
    intransitive: bool
    probability: float | None
    """The state's long-run probability."""
    stay: float | None = None
    """The chance of staying for one more step of a chain."""
    weight: str | None = None
    """The parameter that is the state's weight in a mixture."""


@dataclass(frozen=True, kw_only=True)
class GraphEdge:
    source: str
    target: str
    label: str | None
    """The name or expression in the spec; None for a number or a `free` edge."""
    value: float | None


@dataclass(frozen=True, kw_only=True)
class GraphResult(Document):
    format: Literal["marter-graph/1"] = "marter-graph/1"
    model: str
    kind: Literal["mixture", "transitions", "rates"]
    clock: str
    fitted: bool
    """Whether the numbers are estimates, and not the spec's own values."""
    states: list[GraphState]
    edges: list[GraphEdge]
    unused_states: list[str] = field(default_factory=list)
    """Left out of the graph, because the fitted data never visit them."""
    copies: dict[str, float] = field(default_factory=dict)
    """Estimates of the parameters that vary by a column, and so have no one value to draw."""
    output: str | None = None
