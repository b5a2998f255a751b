"""Interval arithmetic: limits that a node cannot pass while its parameters keep their bounds."""

import math
from collections.abc import Sequence

import numpy as np

from marterdsl.model.algebra import Algebra
from marterdsl.model.evaluate import operate
from marterdsl.model.graph import Node, Op
from marterdsl.model.model import Parameter

Interval = tuple[float, float]
_ANY = (-math.inf, math.inf)
_RISING = {
    **dict.fromkeys([Op.SUM, Op.MIN, Op.MAX, Op.EXP, Op.LOGISTIC, Op.PHI], _ANY),
    **dict.fromkeys([Op.LOG, Op.SQRT], (0.0, math.inf)),
    **dict.fromkeys([Op.LOGIT, Op.INVERSE_PHI], (0.0, 1.0)),
}
"""The operations that rise with every argument, and where they are defined."""


def intervals(
    algebra: Algebra, roots: Sequence[int], parameters: Sequence[Parameter]
) -> list[Interval]:
    found: dict[int, Interval] = {}
    with np.errstate(all="ignore"):
        for position in algebra.below(roots):
            node = algebra.nodes[position]
            if node.op is Op.PARAMETER:
                parameter = parameters[node.payload.parameter]
                low, high = parameter.lower, parameter.upper
            else:
                low, high = _interval(node, [found[argument] for argument in node.arguments])
            low, high = (
                -math.inf if math.isnan(low) else low,
                math.inf if math.isnan(high) else high,
            )
            found[position] = low, high
    return [found[root] for root in roots]


def _interval(node: Node, parts: list[Interval]) -> Interval:
    op = node.op
    if op is Op.CONSTANT:
        return float(node.payload), float(node.payload)
    if op is Op.SUM:
        return sum(low for low, _ in parts), sum(high for _, high in parts)
    if op in _RISING:
        floor, ceiling = _RISING[op]
        defined = floor <= parts[0][0] <= parts[0][1] <= ceiling
        ends = np.clip(parts, floor, ceiling) if defined else np.full((1, 2), np.nan)
        low, high = operate(node, list(ends)).tolist()
        return low, high
    if op is Op.SUBTRACT:
        return parts[0][0] - parts[1][1], parts[0][1] - parts[1][0]
    if op is Op.ABS:
        low, high = parts[0]
        return max(low, -high, 0.0), max(-low, high)
    if op in (Op.MULTIPLY, Op.DIVIDE, Op.POWER):
        return _by_corners(node, *parts)
    return _ANY if op is Op.COVARIATE else (0.0, 1.0)


def _by_corners(node: Node, left: Interval, right: Interval) -> Interval:
    if node.op is Op.DIVIDE and right[0] <= 0 <= right[1]:
        return (0.0, math.inf) if min(left[0], right[0]) >= 0 else _ANY
    if node.op is Op.POWER and left[0] < 0:
        even = right[0] == right[1] and right[0] % 2 == 0
        return _by_corners(node, _interval(Node(Op.ABS), [left]), right) if even else _ANY
    corners = operate(node, [np.array(left)[:, None], np.array(right)])
    if node.op is Op.MULTIPLY:
        corners = np.where(np.isnan(corners), 0.0, corners)
    return float(corners.min()), float(corners.max())
