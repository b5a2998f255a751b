"""Evaluating an expression graph with NumPy."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np

from marterdsl.model.chain import stationary
from marterdsl.model.graph import Graph, Node, Op
from marterdsl.support.arrays import Floats

LEAVES = frozenset({Op.PARAMETER, Op.COVARIATE, Op.PAIR, Op.CHOICE, Op.IN_HULL})
_HIDING_NAN = frozenset({Op.LESS, Op.AT_MOST, Op.EQUAL, Op.AND, Op.OR, Op.NOT, Op.POWER})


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
    return np.asarray(apply(node.op, arguments), np.float64)


def apply(op: Op, arguments: Sequence[Any]) -> Any:
    """An elementwise operation. Arithmetic and comparisons of fractions stay exact."""
    return _UNARY[op](arguments[0]) if op in _UNARY else reduce(_BINARY[op], arguments)


def _special(name: str) -> Callable[[Any], Any]:
    """A function of scipy.special, which is loaded only by the specs that call one."""
    return lambda x: getattr(import_module("scipy.special"), name)(x)


_UNARY: dict[Op, Callable[[Any], Any]] = {
    Op.ABS: np.abs,
    Op.EXP: np.exp,
    Op.LOG: np.log,
    Op.SQRT: np.sqrt,
    Op.LOGISTIC: lambda x: 1 / (1 + np.exp(-x)),
    Op.LOGIT: lambda p: np.log(p) - np.log1p(-p),
    Op.PHI: _special("ndtr"),
    Op.INVERSE_PHI: _special("ndtri"),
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
