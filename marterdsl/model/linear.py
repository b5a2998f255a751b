"""Linear forms with exact coefficients, and the recognition of expressions that are linear."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from marterdsl.model.graph import Node, Op

Number = Fraction | float
ARITHMETIC = frozenset({Op.SUM, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE})
"""The operations that can give a linear result."""
_LEAVES = {Op.PARAMETER, Op.COVARIATE, Op.PAIR, Op.CHOICE}


class Linear(NamedTuple):
    """offset + the sum of coefficient * variable. No coefficient is zero.

    Variables are numbers: leaves of the graph in the compiler, and coordinates in a region.
    """

    coefficients: Mapping[int, Number]
    offset: Number

    def __hash__(self) -> int:
        return hash((frozenset(self.coefficients.items()), self.offset))

    @classmethod
    def variable(cls, variable: int) -> "Linear":
        return cls({variable: Fraction(1)}, Fraction(0))

    @classmethod
    def constant(cls, value: Number) -> "Linear":
        return cls({}, value)

    def at(self, values: Mapping[int, Any] | Sequence[Any]) -> Any:
        """The form's value. It is exact if the variables' values are."""
        return sum((c * values[v] for v, c in self.coefficients.items()), self.offset)

    def scaled(self, factor: Number) -> "Linear":
        return combination([(factor, self)])

    def complement(self) -> "Linear":
        """One minus the form."""
        return Linear({v: -c for v, c in self.coefficients.items()}, 1 - self.offset)

    def substituted(self, known: Mapping[int, "Linear"]) -> "Linear":
        """The form with each known variable replaced by its own form."""
        if known.keys().isdisjoint(self.coefficients):
            return self
        rest = {v: c for v, c in self.coefficients.items() if v not in known}
        replaced = ((c, known[v]) for v, c in self.coefficients.items() if v in known)
        return combination([(1, Linear(rest, self.offset)), *replaced])


def combination(terms: Iterable[tuple[Number, Linear]]) -> Linear:
    """The sum of factor * form."""
    coefficients: dict[int, Number] = {}
    offset: Number = Fraction(0)
    for factor, form in terms:
        offset += factor * form.offset
        for leaf, coefficient in form.coefficients.items():
            scaled = coefficient if factor == 1 else factor * coefficient
            coefficients[leaf] = coefficients[leaf] + scaled if leaf in coefficients else scaled
    return Linear({leaf: value for leaf, value in coefficients.items() if value}, offset)


def weights_of(op: Op, constants: Sequence[Number | None]) -> list[tuple[Number, int]] | None:
    """An arithmetic operation as a weighted sum of its arguments: (weight, position) for each.

    `constants` has the value of each argument that is a plain number. The result is None for a
    product of two unknowns, and for a division by an unknown or by zero.
    """
    if op is Op.SUM:
        return [(1, position) for position in range(len(constants))]
    left, right = constants
    if op is Op.SUBTRACT:
        return [(1, 0), (-1, 1)]
    if op is Op.DIVIDE:
        return [(Fraction(1) / right, 0)] if right else None
    return [(left, 1)] if left is not None else None if right is None else [(right, 0)]


class LinearForms:
    """The linear form of any node, or None where it has none. Answers are remembered."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        self._known: dict[int, Linear | None] = {}

    def __call__(self, root: int) -> Linear | None:
        pending = [root]
        while pending:
            position = pending.pop()
            if position in self._known:
                continue
            node = self._nodes[position]
            arithmetic = node.op in ARITHMETIC
            if arithmetic and (unknown := [a for a in node.arguments if a not in self._known]):
                pending += [position, *unknown]
            elif arithmetic:
                self._known[position] = self._arithmetic(node)
            elif node.op is Op.CONSTANT:
                self._known[position] = Linear.constant(node.payload)
            else:
                self._known[position] = Linear.variable(position) if node.op in _LEAVES else None
        return self._known[root]

    def _arithmetic(self, node: Node) -> Linear | None:
        parts = [form for a in node.arguments if (form := self._known[a]) is not None]
        if len(parts) < len(node.arguments):
            return None
        weights = weights_of(node.op, [None if p.coefficients else p.offset for p in parts])
        return None if weights is None else combination((w, parts[at]) for w, at in weights)
