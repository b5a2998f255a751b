"""Translating a rule's expression into a formula, for one assignment of its `for` variables.

Linear inequalities allow exact methods, so they are recovered wherever possible. `min`, `max` and
`abs` become ANDs and ORs, an increasing function on both sides cancels, and the sign of a product
is decided by the signs of its factors.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from marterdsl.model.components import Hull
from marterdsl.model.evaluate import LEAVES, evaluate
from marterdsl.model.graph import Graph, Node, Op
from marterdsl.model.linear import ARITHMETIC, Linear, Number, combination, weights_of
from marterdsl.regions.geometry.formula import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Formula,
    Nonlinear,
    at_least_zero,
    join,
    negation,
)
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import SpecError

MOST_PIECES = 256
"""An expression with more linear pieces than this is treated as nonlinear."""
ROUNDING = 1e-12
_RISING = {Op.EXP, Op.LOG, Op.SQRT, Op.LOGISTIC, Op.LOGIT, Op.PHI, Op.INVERSE_PHI}
_NOUGHT = Linear.constant(ZERO)
_EXACT_POWERS = range(1, 17)


class Extreme(NamedTuple):
    """The maximum of two piecewise linear expressions if `largest`, or else their minimum."""

    largest: bool
    left: "Piecewise"
    right: "Piecewise"
    pieces: int


Piecewise = Linear | Extreme


class Translator:
    def __init__(
        self, graph: Graph, leaf: Callable[[Node], Linear], hull: Callable[[Hull], Formula]
    ) -> None:
        self._graph, self._nodes, self._leaf, self._hull = graph, graph.nodes, leaf, hull
        self._values: dict[int, Piecewise | None] = {}

    def truth(self, position: int) -> Formula:
        op, arguments, payload = self._nodes[position]
        if op in (Op.AND, Op.OR):
            return join(op is Op.AND, map(self.truth, arguments))
        if op is Op.NOT:
            return negation(self.truth(arguments[0]))
        if op is Op.IN_HULL:
            return self._hull(payload)
        if op is Op.CONSTANT:
            return TRUE if payload else FALSE
        if op is Op.EQUAL:
            return join(True, [self.at_least(a, b) for a, b in (arguments, arguments[::-1])])
        if op in (Op.LESS, Op.AT_MOST):
            return self.at_least(arguments[1], arguments[0], strict=op is Op.LESS)
        raise SpecError(
            "this is a number, where a comparison is needed", self._graph.spans[position]
        )

    def at_least(self, left: int, right: int, strict: bool = False) -> Formula:
        first, second = self._nodes[left], self._nodes[right]
        larger, smaller = self.value(left), self.value(right)
        if larger is not None and smaller is not None:
            gap = _add(larger, _scale(smaller, -ONE))
            if gap is not None:
                return _sign(gap, strict)
        if first.op is second.op and first.op in _RISING and self._are_chances(first, second):
            return self.at_least(first.arguments[0], second.arguments[0], strict)
        if smaller == _NOUGHT and (found := self._product_sign(first, ONE, strict)):
            return found
        if larger == _NOUGHT and (found := self._product_sign(second, -ONE, strict)):
            return found
        atom = Nonlinear(left, right, self._inputs(left, right), strict)
        if any(form.coefficients for _, form in atom.inputs):
            return atom
        leaves = {self._nodes[leaf]: float(form.offset) for leaf, form in atom.inputs}
        slack = difference(*evaluate(self._graph, [left, right], leaves.__getitem__))
        return TRUE if (slack > ROUNDING if strict else slack >= -ROUNDING) else FALSE

    def value(self, position: int) -> Piecewise | None:
        """None where the node is not piecewise linear."""
        if position not in self._values:
            found = self._linear(self._nodes[position])
            self._values[position] = self._number(position) if found is None else found
        return self._values[position]

    def _linear(self, node: Node) -> Piecewise | None:
        if node.op is Op.CONSTANT:
            return Linear.constant(Fraction(node.payload)) if math.isfinite(node.payload) else None
        if node.op in LEAVES:
            return self._leaf(node)
        parts = [part for a in node.arguments if (part := self.value(a)) is not None]
        if len(parts) < len(node.arguments):
            return None
        return _apply(node.op, parts)

    def _number(self, position: int) -> Linear | None:
        """The value of a function of constants."""
        inputs = {self._nodes[leaf]: form for leaf, form in self._inputs(position)}
        if any(form.coefficients for form in inputs.values()):
            return None
        (found,) = evaluate(self._graph, [position], lambda n: float(inputs[n].offset))
        return Linear.constant(Fraction(float(found))) if np.isfinite(found) else None

    def _inputs(self, *roots: int) -> tuple[tuple[int, Linear], ...]:
        needed = self._graph.needed_by(roots)
        for position in needed:
            if self._nodes[position].op is Op.IN_HULL:
                message = "`P in hull(...)` is true or false, and cannot be used as a number"
                raise SpecError(message, self._graph.spans[position])
        return tuple((p, self._leaf(self._nodes[p])) for p in needed if self._nodes[p].op in LEAVES)

    def _are_chances(self, *calls: Node) -> bool:
        """Whether each argument is a probability, where every increasing function is defined."""
        return all(self._nodes[c.arguments[0]].op in (Op.PAIR, Op.CHOICE) for c in calls)

    def _product_sign(self, node: Node, sign: Fraction, strict: bool) -> Formula | None:
        if node.op is not Op.MULTIPLY:
            return None
        left, right = map(self.value, node.arguments)
        if left is None or right is None:
            return None
        return join(
            False,
            (
                join(True, [_sign(_scale(left, s), strict), _sign(_scale(right, s * sign), strict)])
                for s in (ONE, -ONE)
            ),
        )


def difference(larger: Floats, smaller: Floats) -> Floats:
    """The slack of `larger >= smaller`. Equal infinities give 0, and an undefined side NaN."""
    with np.errstate(invalid="ignore"):
        return np.where(larger == smaller, 0.0, larger - smaller)


def _apply(op: Op, parts: list[Piecewise]) -> Piecewise | None:
    constants = list(map(_constant, parts))
    if op in ARITHMETIC and (weights := weights_of(op, constants)):
        return reduce(_add, [_scale(parts[at], weight) for weight, at in weights])  # type: ignore[arg-type]
    if op is Op.ABS:
        return _extreme(True, parts[0], _scale(parts[0], -1))
    if op in (Op.MIN, Op.MAX):
        return _extreme(op is Op.MAX, *parts)
    if op is Op.POWER and isinstance(base := constants[0], Fraction):
        small = base.numerator.bit_length() + base.denominator.bit_length() < 256
        if small and (power := constants[1]) and power in _EXACT_POWERS:
            return Linear.constant(base ** int(power))
    return None


def _constant(value: Piecewise) -> Number | None:
    return value.offset if isinstance(value, Linear) and not value.coefficients else None


def _pieces(value: Piecewise) -> int:
    return 1 if isinstance(value, Linear) else value.pieces


def _extreme(largest: bool, left: Piecewise | None, right: Piecewise | None) -> Piecewise | None:
    if left is None or right is None or _pieces(left) + _pieces(right) > MOST_PIECES:
        return None
    first, second = _constant(left), _constant(right)
    if first is not None and second is not None:
        return left if (first > second) == largest else right
    return Extreme(largest, left, right, _pieces(left) + _pieces(right))


def _scale(value: Piecewise, factor: Number) -> Piecewise:
    if isinstance(value, Linear):
        return value.scaled(factor)
    left, right = _scale(value.left, factor), _scale(value.right, factor)
    return Extreme(value.largest == (factor > 0), left, right, value.pieces)


def _add(left: Piecewise | None, right: Piecewise) -> Piecewise | None:
    if left is None or _pieces(left) * _pieces(right) > MOST_PIECES:
        return None
    if isinstance(left, Extreme):
        return _extreme(left.largest, _add(left.left, right), _add(left.right, right))
    return _add(right, left) if isinstance(right, Extreme) else combination([(1, left), (1, right)])


def _sign(value: Piecewise, strict: bool) -> Formula:
    if isinstance(value, Linear):
        return at_least_zero(value, strict)
    return join(not value.largest, [_sign(value.left, strict), _sign(value.right, strict)])
