"""The data columns that a model reads."""

from marterdsl.model.graph import Op
from marterdsl.model.model import Model
from marterdsl.support.diagnostics import Span


def columns_used(model: Model) -> dict[str, Span | None]:
    """The data columns that the model reads, each with the place that first asks for it."""
    used: dict[str, Span | None] = {}
    for parameter in model.parameters:
        for name in parameter.by:
            used.setdefault(name.lower(), parameter.span)
    for name, span in covariates_used(model).items():
        used.setdefault(name, span)
    return used


def covariates_used(model: Model) -> dict[str, Span | None]:
    graph = model.graph
    return {
        node.payload.lower(): span
        for node, span in zip(graph.nodes, graph.spans, strict=True)
        if node.op is Op.COVARIATE
    }
