"""A model's matrices at its parameters' values."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marterdsl.model.components import ErrorMatrix, IndependentErrors, LatentStates, Process
from marterdsl.model.evaluate import evaluate
from marterdsl.model.graph import GraphBuilder, Node, Op, Reference
from marterdsl.model.model import Model
from marterdsl.model.patterns import to_rows
from marterdsl.model.scale import ResponseScale
from marterdsl.support.arrays import Floats, Ints

MOST_CELLS = 65_536
"""Larger matrices are not written out, since nobody could read them."""


def values_of(model: Model, nodes: Sequence[int]) -> Floats:
    """The nodes at the parameters' values. NaN where a value is missing or data are needed."""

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
    n = len(process.start)
    if n * n > MOST_CELLS:
        return None
    flow = np.zeros((n, n))
    places = [edge.source * n + edge.target for edge in process.edges]
    flow.flat[places] = values_of(model, [edge.node for edge in process.edges])
    return np.asarray(flow - np.diag(flow.sum(axis=1)))


def transition_matrix(model: Model, process: Process) -> Floats | None:
    """Over one tick of the clock; for rates, one unit of time."""
    flow, n = rate_matrix(model, process), len(process.start)
    if flow is None or not np.isfinite(flow).all():
        return None
    if process.kind == "rates":
        return _exponential(flow)
    if process.kind == "transitions" or process.clock == "participant":
        return np.eye(n) + flow
    return np.tile(values_of(model, process.start), (n, 1))


def _exponential(rates: Floats) -> Floats:
    """The matrix exponential by scaling and squaring, with the rows rescaled to 1 at each step.

    Without it, as in scipy's `expm`, slow rates lose their digits beside very fast ones.
    """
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


def error_matrix(model: Model, component: LatentStates) -> Floats | None:
    """[state, response pattern, ascending]"""
    n, errors = len(component.states), component.errors
    if n * model.scale.n_patterns(len(component.choices)) > MOST_CELLS:
        return None
    if isinstance(errors, ErrorMatrix):
        return values_of(model, np.ravel(errors.cells).tolist()).reshape(n, -1)
    builder = GraphBuilder(model.graph)
    nodes = response_nodes(component, errors, model.scale, builder)
    chances = values_of(replace(model, graph=builder.freeze()), nodes.ravel().tolist())
    matrix = np.ones((n, 1))
    for responses in chances.reshape(nodes.shape).swapaxes(0, 1):
        matrix = (matrix[:, :, None] * responses[:, None, :]).reshape(n, -1)
    return matrix


def response_nodes(
    component: LatentStates, errors: IndependentErrors, scale: ResponseScale, builder: GraphBuilder
) -> Ints:
    """[state, choice, response]: the node of its chance. Wrong responses share a rate equally."""
    rates, positions = np.unique(errors.rates, return_inverse=True)
    right = np.array([builder.rest(rate) for rate in rates.tolist()])
    wrong = np.array([builder.share(rate, scale.size - 1) for rate in rates.tolist()])
    truth = to_rows([state.pattern for state in component.states], len(component.choices))
    positions = positions.reshape(*truth.shape, 1)
    agrees = truth[..., None] == to_rows(scale.digits, 1).ravel()
    return np.where(agrees, right[positions], wrong[positions])
