"""A compiled spec. Immutable and picklable; every field named `node` points into its graph."""

import math
from dataclasses import dataclass
from typing import Literal

from marterdsl.model.choice import Choice
from marterdsl.model.graph import Graph
from marterdsl.support.diagnostics import Diagnostic, Span

Clock = Literal["trial", "replicate", "session", "participant"]
QuantityKind = Literal["declared", "derived", "prob", "start", "move", "stay", "error", "response"]


@dataclass(frozen=True, slots=True)
class State:
    name: str
    pattern: str
    intransitive: bool = False
    """Whether its preferences hold a cycle."""


@dataclass(frozen=True, slots=True)
class Parameter:
    """An unknown."""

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
        """That of one copy, or else the parameter's own; NaN if it has none."""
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
    """A node for each state; None where the stationary distribution is not unique."""
    edges: tuple[Edge, ...] = ()
    """Between different states only. Staying put takes what is left."""
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class IndependentErrors:
    rates: tuple[tuple[int, ...], ...]
    """[state][choice]: the node of the chance that the response contradicts the state."""
    span: Span | None = None

    @property
    def rows(self) -> tuple[tuple[int, ...], ...]:
        return self.rates


@dataclass(frozen=True, slots=True)
class ErrorMatrix:
    cells: tuple[tuple[int, ...], ...]
    """[state][response pattern, ascending]: the node of its chance.

    In a free matrix each cell is a parameter, but for the state's own pattern, which is the rest.
    """
    free: bool
    span: Span | None = None

    @property
    def rows(self) -> tuple[tuple[int, ...], ...]:
        return self.cells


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
    patterns: tuple[str, ...] | None
    """The corners, over the model's choices. None stands for all transitive patterns."""
    text: str
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class Region:
    """The choice probabilities that a binary model allows."""

    stimuli: tuple[str, ...]
    """Those that appear in the model's choices."""
    rules: tuple[Rule, ...] = ()
    hulls: tuple[Hull, ...] = ()
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class Stretch:
    """Where a theory gives a pattern: bounds along its single range, or else a witness point."""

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
    """How much to simulate."""

    replicates: int = 2
    sessions: int = 1000
    participants: int = 1


@dataclass(frozen=True)
class Model:
    """Either `region` is set (a binary model, with no states), or `process` and `errors` are."""

    name: str
    choices: tuple[Choice, ...]
    graph: Graph
    parameters: tuple[Parameter, ...] = ()
    states: tuple[State, ...] = ()
    process: Process | None = None
    errors: IndependentErrors | ErrorMatrix | None = None
    region: Region | None = None
    constraints: tuple[Constraint, ...] = ()
    quantities: tuple[Quantity, ...] = ()
    size: Size = Size()
    parent: "Model | None" = None
    """Set for a special case: the model that it only adds constraints to."""
    n_free: int = 0
    """Unknowns less independent equalities, a `by` parameter counting once."""
    theories: tuple[TheoryMap, ...] = ()
    title: str | None = None
    citations: tuple[str, ...] = ()
    hash: str = ""
    warnings: tuple[Diagnostic, ...] = ()
    span: Span | None = None
