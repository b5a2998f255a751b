"""Recognising expressions that are linear in the graph's leaves."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from marterdsl.model.graph import Node, Op

Number = Fraction | float
_LEAVES = {Op.PARAMETER, Op.COVARIATE, Op.PAIR, Op.CHOICE}


class Linear(NamedTuple):
    """offset + the sum of coefficient * leaf. No coefficient is zero."""

    coefficients: Mapping[int, Number]
    offset: Number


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
            arithmetic = node.op in (Op.SUM, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE)
            if arithmetic and (unknown := [a for a in node.arguments if a not in self._known]):
                pending += [position, *unknown]
            elif arithmetic:
                self._known[position] = self._arithmetic(node)
            elif node.op is Op.CONSTANT:
                self._known[position] = Linear({}, node.payload)
            else:
                leaf = node.op in _LEAVES
                self._known[position] = Linear({position: Fraction(1)}, 0) if leaf else None
        return self._known[root]

    def _arithmetic(self, node: Node) -> Linear | None:
        parts = [form for a in node.arguments if (form := self._known[a]) is not None]
        if len(parts) < len(node.arguments):
            return None
        if node.op is Op.SUM:
            return _combine((1, part) for part in parts)
        left, right = parts
        if node.op is Op.SUBTRACT:
            return _combine([(1, left), (-1, right)])
        if node.op is Op.MULTIPLY and not left.coefficients:
            return _combine([(left.offset, right)])
        if right.coefficients:
            return None
        if node.op is Op.MULTIPLY:
            return _combine([(right.offset, left)])
        return _combine([(Fraction(1) / right.offset, left)]) if right.offset else None


def _combine(terms: Iterable[tuple[Number, Linear]]) -> Linear:
    coefficients: dict[int, Number] = {}
    offset: Number = Fraction(0)
    for factor, form in terms:
        offset += factor * form.offset
        for leaf, coefficient in form.coefficients.items():
            scaled = coefficient if factor == 1 else factor * coefficient
            coefficients[leaf] = coefficients[leaf] + scaled if leaf in coefficients else scaled
    return Linear({leaf: value for leaf, value in coefficients.items() if value}, offset)
