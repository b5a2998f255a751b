"""A compiled spec, which is immutable and picklable. A field named `node` points into its graph."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from marterdsl.model.choice import Choice
from marterdsl.model.components import Component, NodeMap
from marterdsl.model.graph import Graph
from marterdsl.model.scale import FORCED_CHOICE, ResponseScale
from marterdsl.support.diagnostics import Diagnostic, Span

Kind = TypeVar("Kind", bound=Component)
QuantityKind = Literal[
    "declared", "derived", "prob", "start", "move", "stay", "error", "response", "people"
]


@dataclass(frozen=True, slots=True)
class Parameter:
    """A number to estimate, or a pinned one if its bounds meet."""

    name: str
    value: float | None
    lower: float
    upper: float
    """The bounds include those that the model implies for this parameter alone."""
    by: tuple[str, ...] = ()
    """Data columns; there is one copy for each combination of their values."""
    level_values: tuple[tuple[tuple[str, ...], float], ...] = ()
    """Values given to single copies, which take the place of `value`."""
    declared: bool = True
    """False for a parameter that `free` made."""
    span: Span | None = None

    @property
    def columns(self) -> frozenset[str]:
        """`by`, as a data set names its columns."""
        return frozenset(name.lower() for name in self.by)

    @property
    def pinned(self) -> bool:
        return self.lower == self.upper

    def value_at(self, level: tuple[str, ...] | None) -> float:
        """The value of one copy, or else the parameter's own value, or NaN if it has none."""
        value = dict(self.level_values).get(level or (), self.value)
        return math.nan if value is None else value


@dataclass(frozen=True, slots=True)
class Constraint:
    """`node = 0` or `node >= 0`, for every copy of the parameters and every covariate value."""

    node: int
    equality: bool
    text: str
    implied: bool = False
    """True if the compiler added it to keep a probability, rate or error rate in range."""
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class Quantity:
    """A number that a fit reports: a declared or derived name, `prob[111]`, `error[AB]`, ..."""

    name: str
    node: int
    kind: QuantityKind
    states: tuple[int, ...] = ()
    """The states it speaks of: the members of a prob, the source and target of a move, or the one
    state of a start, stay, response or state-specific error."""


@dataclass(frozen=True, slots=True)
class Stretch:
    """Where a theory gives a pattern: an interval of its one ranging argument, or a point."""

    pattern: str
    lower: float | None
    upper: float | None
    witness: tuple[tuple[str, float], ...]


@dataclass(frozen=True, slots=True)
class TheoryMap:
    text: str
    """The call as written."""
    ranging: tuple[str, ...]
    """The names of the arguments that range."""
    stretches: tuple[Stretch, ...]


@dataclass(frozen=True, slots=True)
class Size:
    """The size of a simulated study."""

    replicates: int = 2
    sessions: int = 1000
    participants: int = 1


@dataclass(frozen=True)
class Model:
    """Parameters and an expression graph, and the components that share them."""

    name: str
    graph: Graph
    components: tuple[Component, ...]
    scale: ResponseScale = FORCED_CHOICE
    parameters: tuple[Parameter, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    quantities: tuple[Quantity, ...] = ()
    size: Size = Size()
    parent: "Model | None" = None
    """Set for a special case: the model that it only adds constraints to."""
    n_free: int = 0
    """The number of parameters less independent equalities. A `by` parameter counts once."""
    theories: tuple[TheoryMap, ...] = ()
    title: str | None = None
    citations: tuple[str, ...] = ()
    hash: str = ""
    warnings: tuple[Diagnostic, ...] = ()
    span: Span | None = None

    @property
    def choices(self) -> tuple[Choice, ...]:
        """Those of every component in turn, which is the order of a data set's columns."""
        return tuple(choice for component in self.components for choice in component.choices)

    def components_of(self, kind: type[Kind]) -> list[Kind]:
        return [component for component in self.components if isinstance(component, kind)]

    def map_nodes(self, new: NodeMap) -> "Model":
        """The model with `new(node)` wherever it points into its graph.

        This is the only traversal of a model, so a new field that holds a node is added here, or
        to its component's `map_nodes`.
        """
        return replace(
            self,
            components=tuple(component.map_nodes(new) for component in self.components),
            constraints=tuple(replace(c, node=new(c.node)) for c in self.constraints),
            quantities=tuple(
                Quantity(q.name, new(q.node), q.kind, q.states) for q in self.quantities
            ),
        )


def nodes_of(*parts: Model | Component) -> set[int]:
    """The nodes that models or components point to."""
    found: set[int] = set()
    for part in parts:
        part.map_nodes(found.add)
    return found
