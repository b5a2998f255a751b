"""Building an expression graph with constant folding, which is exact for rational numbers."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import cast

import numpy as np

from marterdsl.model import limits
from marterdsl.model.evaluate import apply
from marterdsl.model.graph import Graph, GraphBuilder, Node, Op, Reference
from marterdsl.model.linear import ARITHMETIC, Linear, LinearForms, Number
from marterdsl.support.diagnostics import Span

ROUNDING = 1e-14
"""Floating-point numbers that differ by less than this share of their size count as equal."""
COMPARISONS = frozenset({Op.LESS, Op.AT_MOST, Op.EQUAL})
_TRUTHS = COMPARISONS | {Op.AND, Op.OR, Op.NOT, Op.IN_HULL}
_EXACT = _TRUTHS | ARITHMETIC | {Op.MIN, Op.MAX, Op.ABS}
"""The operations that take fractions to fractions."""


class _MeteredForms(LinearForms):
    def __init__(self, nodes: Sequence[Node], spend: Callable[[int], None]) -> None:
        super().__init__(nodes)
        self._spend = spend

    def _arithmetic(self, node: Node) -> Linear | None:
        forms = [form for argument in node.arguments if (form := self._known[argument])]
        self._spend(sum(1 + len(form.coefficients) for form in forms))
        numbers = (n for form in forms for n in (form.offset, *form.coefficients.values()))
        lengths = [_bits(number) for number in numbers if isinstance(number, Fraction)]
        self._spend(sum(length for length in lengths if length > 10) ** 2 >> 20)
        return super()._arithmetic(node)


class Algebra(GraphBuilder):
    """A graph builder that simplifies. An operation with no value raises ArithmeticError."""

    def __init__(self, spend: Callable[[int], None] = lambda steps: None) -> None:
        """`spend` is told the steps of any work that can be long, and may raise to stop it."""
        super().__init__()
        self._spend = spend
        self.linear = _MeteredForms(self.nodes, spend)
        self.zero, self.one = self.constant(0), self.constant(1)
        self.faulty = self.add(Op.COVARIATE, payload=None)
        """Stands for an expression with a mistake, and absorbs all that is made from it."""
        self._depths: dict[int, int] = {}

    def value(self, node: int) -> Number | None:
        op, _, payload = self.nodes[node]
        return payload if op is Op.CONSTANT else None

    def is_truth(self, node: int) -> bool:
        return self.nodes[node].op in _TRUTHS or node in (self.zero, self.one, self.faulty)

    def below(self, roots: Iterable[int]) -> list[int]:
        found = self.view().needed_by(roots)
        self._spend(sum(1 + len(self.nodes[at].arguments) for at in found) // 10)
        return found

    def nodes_below(self, roots: Iterable[int]) -> list[Node]:
        return [self.nodes[at] for at in self.below(roots)]

    def uses(self, roots: Iterable[int], *ops: Op) -> bool:
        return any(node.op in ops for node in self.nodes_below(roots))

    def references_below(self, roots: Iterable[int]) -> list[Reference]:
        return [node.payload for node in self.nodes_below(roots) if node.op is Op.PARAMETER]

    def parameters_below(self, roots: Iterable[int]) -> set[int]:
        return {reference.parameter for reference in self.references_below(roots)}

    def view(self) -> Graph:
        """The graph so far, with no copy made."""
        return Graph(cast(tuple[Node, ...], self.nodes), ())

    def total(self, parts: Sequence[int], span: Span | None = None) -> int:
        if self.faulty in parts:
            return self.faulty
        terms = [part for part in parts if self.nodes[part].op is not Op.CONSTANT]
        known: Number = Fraction(0)
        for part in parts if len(terms) < len(parts) else ():
            known = _bounded(known + (self.value(part) or 0))
        if known or not terms:
            terms.append(self.constant(known, span))
        return terms[0] if len(terms) == 1 else self._grow(Op.SUM, sorted(terms), span)

    def rest(self, *parts: int) -> int:
        return self.apply(Op.SUBTRACT, self.one, self.total(parts))

    def join(self, op: Op, parts: Sequence[int], span: Span | None = None) -> int:
        """An associative operation over any number of parts, as a shallow tree."""
        if len(parts) == 1:
            return parts[0]
        half = (len(parts) + 1) // 2
        left, right = self.join(op, parts[:half], span), self.join(op, parts[half:], span)
        return self.apply(op, left, right, span=span)

    def apply(self, op: Op, *arguments: int, span: Span | None = None) -> int:
        if self.faulty in arguments:
            return self.faulty
        if op is Op.DIVIDE and arguments[1] == self.zero:
            raise ArithmeticError("this divides by zero")
        values = [value for a in arguments if (value := self.value(a)) is not None]
        if len(values) == len(arguments):
            return self.constant(_bounded(_fold(op, values)), span)
        simple = self._identity(op, *arguments) if len(arguments) == 2 else None
        return self._grow(op, arguments, span) if simple is None else simple

    def _identity(self, op: Op, left: int, right: int) -> int | None:
        if op in (Op.MULTIPLY, Op.AND, Op.OR):
            absorbing, neutral = (self.one, self.zero) if op is Op.OR else (self.zero, self.one)
            if absorbing in (left, right):
                return absorbing
            return right if left == neutral else left if right == neutral else None
        if op is Op.SUBTRACT:
            return self.zero if left == right else left if right == self.zero else None
        if op in (Op.DIVIDE, Op.POWER) and right == self.one:
            return left
        return self.one if op is Op.POWER and right == self.zero else None

    def _grow(self, op: Op, arguments: Sequence[int], span: Span | None) -> int:
        depth = 1 + max(self._depths.get(argument, 0) for argument in arguments)
        if depth > limits.DEPTH:
            raise ArithmeticError(f"this takes more than {limits.DEPTH} operations in a row")
        node = self.add(op, *arguments, span=span)
        self._depths[node] = depth
        return node


def _fold(op: Op, values: list[Number]) -> Number:
    if op in COMPARISONS or op is Op.SUBTRACT:
        inexact = any(isinstance(value, float) for value in values)
        if inexact and math.isclose(values[0], values[1], rel_tol=ROUNDING):
            values = [Fraction(0), Fraction(0)]
    if op is Op.POWER and isinstance(base := values[0], Fraction) and base:
        power = values[1]
        if power == int(power) and abs(int(power)) * _bits(base) <= limits.EXACT_BITS:
            return base ** int(power)
    with np.errstate(all="ignore"):
        result = apply(op, values if op in _EXACT else [np.float64(value) for value in values])
    if op in _TRUTHS:
        return Fraction(bool(result))
    return result if isinstance(result, Fraction) else float(result)


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _bounded(number: Number) -> Number:
    """A finite number, as a float if it is a fraction too long for quick arithmetic."""
    if isinstance(number, Fraction) and _bits(number) < limits.EXACT_BITS:
        return number
    if number != number:
        raise ArithmeticError("this has no value")
    if not -1e308 <= number <= 1e308:
        raise ArithmeticError("this is infinite, or too large to compute with")
    return float(number)
