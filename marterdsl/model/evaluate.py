"""Evaluating an expression graph with NumPy."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from marterdsl.model.chain import stationary
from marterdsl.model.graph import Graph, Node, Op
from marterdsl.support.arrays import Floats

LEAVES = frozenset({Op.PARAMETER, Op.COVARIATE, Op.PAIR, Op.CHOICE, Op.IN_HULL})
_HIDING_NAN = frozenset({Op.LESS, Op.AT_MOST, Op.EQUAL, Op.AND, Op.OR, Op.NOT, Op.POWER})
_WORTH_SCIPY = 20_000
"""The array size from which importing scipy costs less than a loop in Python."""


def evaluate(
    graph: Graph, roots: Iterable[int], leaf: Callable[[Node], Any], *, strict: bool = False
) -> list[Floats]:
    """The value of each root. `leaf` gives those of the unknowns; their shapes broadcast.

    Truth is 1.0 or 0.0. What is undefined is NaN, with no warning, and compares as false;
    if `strict`, it makes all that depends on it NaN.
    """
    wanted = list(roots)
    values: dict[int, Floats] = {}
    with np.errstate(all="ignore"):
        for position in graph.needed_by(wanted):
            node = graph.nodes[position]
            if node.op in LEAVES:
                values[position] = np.asarray(leaf(node), np.float64)
                continue
            arguments = [values[argument] for argument in node.arguments]
            values[position] = operate(node, arguments)
            if strict and node.op in _HIDING_NAN:
                missing = reduce(np.logical_or, map(np.isnan, arguments))
                values[position] = np.where(missing, np.nan, values[position])
    return [values[root] for root in wanted]


def operate(node: Node, arguments: Sequence[Any]) -> Floats:
    """The value of one node that is not a leaf, from those of its arguments."""
    if node.op is Op.CONSTANT:
        return np.asarray(float(node.payload))
    if node.op is Op.PICK:
        return np.asarray(arguments[0][..., node.payload])
    if node.op is Op.STATIONARY:
        weights = np.stack(np.broadcast_arrays(*arguments), -1) if arguments else np.zeros(0)
        return np.apply_along_axis(lambda row: stationary(node.payload, row), -1, weights)
    if node.op in _UNARY:
        return np.asarray(_UNARY[node.op](arguments[0]), np.float64)
    return np.asarray(reduce(_BINARY[node.op], arguments), np.float64)


def _phi(x: Any) -> Any:
    if np.size(x) >= _WORTH_SCIPY:
        from scipy.special import ndtr

        return ndtr(x)
    return np.frompyfunc(lambda z: math.erfc(-z / math.sqrt(2)) / 2, 1, 1)(x)


def _inverse_phi(p: Any) -> Any:
    if np.size(p) >= _WORTH_SCIPY:
        from scipy.special import ndtri

        return ndtri(p)
    from statistics import NormalDist

    quantile, ends = NormalDist().inv_cdf, {0.0: -math.inf, 1.0: math.inf}
    return np.frompyfunc(lambda q: quantile(q) if 0 < q < 1 else ends.get(q, math.nan), 1, 1)(p)


_UNARY: dict[Op, Callable[[Any], Any]] = {
    Op.ABS: np.abs,
    Op.EXP: np.exp,
    Op.LOG: np.log,
    Op.SQRT: np.sqrt,
    Op.LOGISTIC: lambda x: 1 / (1 + np.exp(-x)),
    Op.LOGIT: lambda p: np.log(p) - np.log1p(-p),
    Op.PHI: _phi,
    Op.INVERSE_PHI: _inverse_phi,
    Op.NOT: np.logical_not,
}
_BINARY: dict[Op, Callable[[Any, Any], Any]] = {
    Op.SUM: np.add,
    Op.SUBTRACT: np.subtract,
    Op.MULTIPLY: np.multiply,
    Op.DIVIDE: np.divide,
    Op.POWER: np.power,
    Op.MIN: np.minimum,
    Op.MAX: np.maximum,
    Op.LESS: np.less,
    Op.AT_MOST: np.less_equal,
    Op.EQUAL: np.equal,
    Op.AND: np.logical_and,
    Op.OR: np.logical_or,
}
