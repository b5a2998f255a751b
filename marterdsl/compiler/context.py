"""What the passes have produced so far, for the passes that follow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from marterdsl.compiler.expressions.pending import PendingConstraint
from marterdsl.compiler.loading.spec import Spec
from marterdsl.compiler.problems import Problems
from marterdsl.compiler.states.selection import States
from marterdsl.compiler.states.sets import Sets
from marterdsl.compiler.symbols import Symbols, Unit
from marterdsl.model.algebra import Algebra
from marterdsl.model.components import Process
from marterdsl.model.model import Parameter
from marterdsl.support.arrays import Ints


class Emission(NamedTuple):
    table: Ints
    """Nodes: [state, choice] of error rates, or [state, response pattern] of a matrix."""
    matrix: bool = False
    free: bool = False
    by_preference: bool = False
    """Whether the spec tells rates apart with `when`, as their names then do."""


@dataclass(frozen=True)
class Context:
    """A pass never changes its context: it returns a result, or a new context that holds one.

    The two exceptions only grow, so no earlier result goes stale: `algebra` interns the nodes of
    the expression graph, and `problems` collects the diagnostics.
    """

    algebra: Algebra
    problems: Problems
    spec: Spec
    symbols: Symbols
    sets: Sets
    states: States
    """Numbered as listed. Removed states are left out only of the finished model."""
    parameters: Sequence[Parameter]
    positions: Mapping[str, int]
    """Where each declared parameter is. One whose declaration has a mistake is missing."""
    derived: dict[Unit, int] = field(default_factory=dict)
    process: Process | None = None
    """Like `emission`, None until its block has been compiled without a fatal mistake."""
    emission: Emission | None = None
    implied: tuple[PendingConstraint, ...] = ()
    """The constraints that keep each probability and rate in range."""
