"""The components of a model. Each gives the probabilities of the responses to its own choices.

A component holds no numbers, only nodes of the model's graph, so components can share parameters.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from marterdsl.model.choice import Choice, stimuli_of
from marterdsl.support.diagnostics import Span

Clock = Literal["trial", "replicate", "session", "participant"]
NodeMap = Callable[[int], Any]
"""Gives what is to stand in a node's place, such as its number in another graph."""
Table = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, slots=True)
class State:
    name: str
    pattern: str
    intransitive: bool = False
    """Whether its preferences hold a cycle."""


@dataclass(frozen=True, slots=True)
class Edge:
    source: int
    target: int
    node: int
    label: str
    """As the spec wrote it: `p`, `0.1`, `free`."""


@dataclass(frozen=True, slots=True)
class Process:
    """How the true state changes."""

    kind: Literal["mixture", "transitions", "rates"]
    clock: Clock
    start: tuple[int, ...]
    """A node for each state: a mixture's weights, or a chain's first distribution."""
    long_run: tuple[int, ...] | None
    """The node of each state's stationary probability; None if that distribution is not unique."""
    edges: tuple[Edge, ...] = ()
    """The moves between different states. A state's probability of staying is what they leave."""
    span: Span | None = None

    def map_nodes(self, new: NodeMap) -> "Process":
        return replace(
            self,
            start=tuple(map(new, self.start)),
            long_run=self.long_run and tuple(map(new, self.long_run)),
            edges=tuple(Edge(e.source, e.target, new(e.node), e.label) for e in self.edges),
        )


@dataclass(frozen=True, slots=True)
class IndependentErrors:
    rates: Table
    """[state][choice]: the node of the chance that the response contradicts the state."""
    span: Span | None = None

    @property
    def rows(self) -> Table:
        return self.rates

    def map_nodes(self, new: NodeMap) -> "IndependentErrors":
        return replace(self, rates=_map_table(self.rates, new))


@dataclass(frozen=True, slots=True)
class ErrorMatrix:
    cells: Table
    """[state][response pattern, ascending]: the node of its chance.

    In a free matrix each cell is a parameter, but for the state's own pattern, which is the rest.
    """
    free: bool
    span: Span | None = None

    @property
    def rows(self) -> Table:
        return self.cells

    def map_nodes(self, new: NodeMap) -> "ErrorMatrix":
        return replace(self, cells=_map_table(self.cells, new))


@dataclass(frozen=True, slots=True)
class LatentStates:
    """A true-and-error model: a process moves among true states, which are seen through errors."""

    choices: tuple[Choice, ...]
    states: tuple[State, ...]
    process: Process
    errors: IndependentErrors | ErrorMatrix

    def map_nodes(self, new: NodeMap) -> "LatentStates":
        return replace(self, process=self.process.map_nodes(new), errors=self.errors.map_nodes(new))


@dataclass(frozen=True, slots=True)
class Rule:
    """One line of a binary block: a truth node, to hold for all tuples of different stimuli."""

    arity: int
    """The number of `for` variables; 0 where there is no `for`."""
    node: int
    text: str
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class Hull:
    """The convex hull of some patterns, which is the payload of an IN_HULL node."""

    patterns: tuple[str, ...] | None
    """The corners, over the region's choices. None stands for all transitive patterns."""
    text: str
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class Region:
    """The choice probabilities that a binary model allows."""

    choices: tuple[Choice, ...]
    rules: tuple[Rule, ...] = ()
    span: Span | None = None

    @property
    def stimuli(self) -> list[str]:
        return stimuli_of(self.choices)

    def map_nodes(self, new: NodeMap) -> "Region":
        return replace(self, rules=tuple(replace(r, node=new(r.node)) for r in self.rules))


Component = LatentStates | Region


def _map_table(table: Table, new: NodeMap) -> Table:
    """Thousands of states may have the same row, so each distinct row is mapped once."""
    rows = {row: tuple(map(new, row)) for row in set(table)}
    return tuple(rows[row] for row in table)
