"""A model's matrices at its parameters' values."""

import math
from collections.abc import Sequence

import numpy as np

from marterdsl.model.evaluate import evaluate
from marterdsl.model.graph import Node, Op, Reference
from marterdsl.model.model import ErrorMatrix, Model, Process
from marterdsl.model.patterns import ONE, to_rows
from marterdsl.support.arrays import Floats

MOST_CELLS = 65_536
"""A larger matrix is of no use to a reader."""


def values_of(model: Model, nodes: Sequence[int]) -> Floats:
    """NaN where a parameter has no value, or the data would be needed."""

    def leaf(node: Node) -> float:
        if node.op is not Op.PARAMETER:
            return math.nan
        reference: Reference = node.payload
        return model.parameters[reference.parameter].value_at(reference.level)

    distinct = list(set(nodes))
    found = dict(
        zip(distinct, map(float, evaluate(model.graph, distinct, leaf, strict=True)), strict=True)
    )
    return np.array([found[node] for node in nodes], float)


def rate_matrix(model: Model, process: Process) -> Floats | None:
    """Each edge's probability or rate, with minus the row's total on the diagonal."""
    n = len(model.states)
    if n * n > MOST_CELLS:
        return None
    flow = np.zeros((n, n))
    places = [edge.source * n + edge.target for edge in process.edges]
    flow.flat[places] = values_of(model, [edge.node for edge in process.edges])
    return np.asarray(flow - np.diag(flow.sum(axis=1)))


def transition_matrix(model: Model, process: Process) -> Floats | None:
    """Over one tick of the clock; for rates, one unit of time."""
    flow, n = rate_matrix(model, process), len(model.states)
    if flow is None or not np.isfinite(flow).all():
        return None
    if process.kind == "rates":
        return _exponential(flow)
    if process.kind == "transitions" or process.clock == "participant":
        return np.eye(n) + flow
    return np.tile(values_of(model, process.start), (n, 1))


def _exponential(rates: Floats) -> Floats:
    """By scaling and squaring. scipy's would triple the time that `compile` takes to start."""
    halvings = max(math.frexp(float(np.abs(rates).max()))[1], 0) + 4
    scaled = np.ldexp(rates, -halvings)
    total = term = np.eye(len(rates))
    for order in range(1, 14):
        term = term @ scaled / order
        total = total + term
    for _ in range(halvings):
        total = total @ total
        total /= total.sum(axis=1, keepdims=True)
    return total


def error_matrix(model: Model) -> Floats | None:
    """[state, response pattern, ascending]"""
    n, width = len(model.states), len(model.choices)
    if model.errors is None or n << width > MOST_CELLS:
        return None
    rates = values_of(model, [node for row in model.errors.rows for node in row]).reshape(n, -1)
    if isinstance(model.errors, ErrorMatrix):
        return rates
    prefers_first = to_rows([state.pattern for state in model.states], width) == ONE
    ones, twos = np.where(prefers_first, [1 - rates, rates], [rates, 1 - rates])
    matrix = np.ones((n, 1))
    for responses in np.stack([ones, twos], axis=-1).swapaxes(0, 1):
        matrix = (matrix[:, :, None] * responses[:, None, :]).reshape(n, -1)
    return matrix
