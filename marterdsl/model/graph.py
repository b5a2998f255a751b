"""The expression graph: every number in a model as a function of its parameters.

A node is known by its position, and its arguments always come before it. Truth is 1 or 0.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from typing import Any, NamedTuple

from marterdsl.support.diagnostics import Span


class Op(IntEnum):
    CONSTANT = 0
    """Payload: a `Fraction`, or a float where the value is not rational."""
    PARAMETER = 1
    """Payload: a `Reference`."""
    COVARIATE = 2
    """Payload: the name of a numeric column of the data."""
    SUM = 3
    """Any number of arguments."""
    SUBTRACT = 4
    MULTIPLY = 5
    DIVIDE = 6
    POWER = 7
    MIN = 8
    MAX = 9
    ABS = 10
    EXP = 11
    LOG = 12
    SQRT = 13
    LOGISTIC = 14
    LOGIT = 15
    PHI = 16
    INVERSE_PHI = 17
    LESS = 18
    AT_MOST = 19
    EQUAL = 20
    AND = 21
    OR = 22
    NOT = 23
    STATIONARY = 24
    """A chain's stationary distribution, read only through PICK.

    Arguments: the probability or rate of each edge. Payload: a `Topology`.
    """
    PICK = 25
    """One entry of its STATIONARY argument. Payload: the state's position."""
    PAIR = 26
    """`P(a, b)` in a binary model. Payload: (a, b), each a stimulus name (str) or the position of
    a `for` variable (int)."""
    CHOICE = 27
    """`P(q1)` in a binary model: the chance of response 1. Payload: the choice's position."""
    IN_HULL = 28
    """`P in hull(...)`. Payload: a `Hull`."""


class Reference(NamedTuple):
    parameter: int
    """A position in `Model.parameters`."""
    level: tuple[str, ...] | None = None
    """Set for `e[timed]`. Otherwise a `by` parameter means the copy for the session at hand."""


class Topology(NamedTuple):
    n_states: int
    sources: tuple[int, ...]
    targets: tuple[int, ...]


class Node(NamedTuple):
    op: Op
    arguments: tuple[int, ...] = ()
    payload: Any = None


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    spans: tuple[Span | None, ...]
    """Where each node was first written."""

    def needed_by(self, roots: Iterable[int]) -> list[int]:
        """The roots and all that they depend on, in an order fit for evaluation."""
        seen = set(roots)
        pending = list(seen)
        while pending:
            for argument in self.nodes[pending.pop()].arguments:
                if argument not in seen:
                    seen.add(argument)
                    pending.append(argument)
        return sorted(seen)

    def parameters_of(self, roots: Iterable[int]) -> set[int]:
        """The positions of the parameters that any of the roots depends on."""
        nodes = (self.nodes[position] for position in self.needed_by(roots))
        return {node.payload.parameter for node in nodes if node.op is Op.PARAMETER}

    def depending_on(self, parameters: Container[int]) -> list[bool]:
        """[node]: whether it depends on any of these parameters."""
        depends: list[bool] = []
        for op, arguments, payload in self.nodes:
            own = op is Op.PARAMETER and payload.parameter in parameters
            depends.append(own or any(depends[argument] for argument in arguments))
        return depends


class GraphBuilder:
    """Grows a graph, giving equal expressions the same node."""

    def __init__(self, graph: Graph | None = None) -> None:
        self.nodes: list[Node] = list(graph.nodes) if graph else []
        self.spans: list[Span | None] = list(graph.spans) if graph else []
        self._positions = {node: position for position, node in enumerate(self.nodes)}

    def add(self, op: Op, *arguments: int, payload: Any = None, span: Span | None = None) -> int:
        node = Node(op, arguments, payload)
        position = self._positions.setdefault(node, len(self.nodes))
        if position == len(self.nodes):
            self.nodes.append(node)
            self.spans.append(span)
        return position

    def constant(self, value: Fraction | float, span: Span | None = None) -> int:
        exact = Fraction(value) if isinstance(value, int) else value
        return self.add(Op.CONSTANT, payload=exact, span=span)

    def rest(self, *parts: int) -> int:
        """What the parts leave of 1."""
        total = parts[0] if len(parts) == 1 else self.add(Op.SUM, *parts)
        return self.add(Op.SUBTRACT, self.constant(1), total)

    def share(self, whole: int, parts: int) -> int:
        """One of so many equal parts."""
        return whole if parts == 1 else self.add(Op.DIVIDE, whole, self.constant(parts))

    def freeze(self) -> Graph:
        return Graph(tuple(self.nodes), tuple(self.spans))
