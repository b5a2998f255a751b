"""What a transition graph shows of a model: its states and edges, with names and numbers."""

import math
from collections.abc import Sequence
from dataclasses import replace

from marterdsl.model.components import LatentStates, Process
from marterdsl.model.graph import Op
from marterdsl.model.matrices import values_of
from marterdsl.model.model import Model, Parameter
from marterdsl.results.fit import Fit
from marterdsl.results.graph import GraphEdge, GraphResult, GraphState

LEAST_SHARE = 0.005


def graph_of(model: Model, component: LatentStates, fit: Fit | None = None) -> GraphResult:
    """With a fit of the model, every number is its estimate, and absent if it has none."""
    if fit:
        model = replace(model, parameters=tuple(_estimated(p, fit) for p in model.parameters))
    process, names = component.process, [state.name for state in component.states]
    values = _numbers(model, [edge.node for edge in process.edges])
    long_run = _numbers(model, process.long_run) if process.long_run else [None] * len(names)
    if fit and fit.matrices.stationary:
        long_run = list(map(dict(zip(fit.states, fit.matrices.stationary, strict=True)).get, names))
    unused = _negligible(fit, dict(zip(names, long_run, strict=True))) if fit else []
    drawn = set(fit.states if fit else names) - set(unused)
    stays = [1.0 if process.kind == "transitions" else math.nan] * len(names)
    for edge, value in zip(process.edges, values, strict=True):
        stays[edge.source] -= math.nan if value is None else value

    states = [
        GraphState(
            name=state.name,
            intransitive=state.intransitive,
            probability=long_run[at],
            stay=None if math.isnan(stays[at]) else round(stays[at], 12),
            weight=_declared_name(model, process.start[at]) if process.kind == "mixture" else None,
        )
        for at, state in enumerate(component.states)
        if state.name in drawn
    ]
    edges = [
        GraphEdge(
            source=names[edge.source],
            target=names[edge.target],
            label=None if edge.label == "free" or _is_number(model, edge.node) else edge.label,
            value=value,
        )
        for edge, value in zip(process.edges, values, strict=True)
        if names[edge.source] in drawn and names[edge.target] in drawn
    ]
    return GraphResult(
        model=model.name,
        kind=process.kind,
        clock=process.clock,
        fitted=fit is not None,
        states=states,
        edges=edges,
        unused_states=unused,
        copies=_copies(model, process, fit) if fit else {},
    )


def _negligible(fit: Fit, long_run: dict[str, float | None]) -> list[str]:
    """The unused states, but for those that the fitted model expects a longer study to visit."""
    found = [name for name in fit.unused_states if (long_run[name] or 0) < LEAST_SHARE]
    return found if len(found) < len(fit.states) else []


def _estimated(parameter: Parameter, fit: Fit) -> Parameter:
    entry = fit.parameters.get(parameter.name)
    if entry is None and parameter.pinned:
        return parameter
    return replace(parameter, value=entry.estimate if entry else None, level_values=())


def _numbers(model: Model, nodes: Sequence[int]) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values_of(model, nodes).tolist()]


def _is_number(model: Model, node: int) -> bool:
    return model.graph.nodes[node].op is Op.CONSTANT


def _declared_name(model: Model, position: int) -> str | None:
    node = model.graph.nodes[position]
    parameter = model.parameters[node.payload.parameter] if node.op is Op.PARAMETER else None
    return parameter.name if parameter and parameter.declared else None


def _copies(model: Model, process: Process, fit: Fit) -> dict[str, float]:
    roots = [*process.start, *(edge.node for edge in process.edges)]
    used = (model.parameters[position] for position in model.graph.parameters_of(roots))
    prefixes = tuple(f"{parameter.name}[" for parameter in used if parameter.by)
    return {
        name: entry.estimate
        for name, entry in fit.parameters.items()
        if name.startswith(prefixes) and entry.estimate is not None
    }
