"""Seeing, from two compiled models alone, that one is a special case of the other."""

from marterdsl.model.components import ErrorMatrix, LatentStates
from marterdsl.model.graph import Op
from marterdsl.model.model import Model


def is_special_case(model: Model, larger: Model) -> bool:
    """True only where it is certain. A model is no special case of itself."""
    if model.hash == larger.hash:
        return False
    if model.parent and (model.parent.hash == larger.hash or is_special_case(model.parent, larger)):
        return True
    match model.components, larger.components:
        case [LatentStates() as own], [LatentStates() as general]:
            return (
                _free_weights(larger, general)
                and _within_states(model, own, general)
                and _within_errors(model, own, larger, general)
            )
    return False


def _free_weights(model: Model, component: LatentStates) -> bool:
    """Whether it is a mixture in which nothing but their sum restricts the weights."""
    process = component.process
    if process.kind != "mixture" or any(not c.implied for c in model.constraints):
        return False
    weights = [model.parameters[p] for p in model.graph.parameters_of(process.start)]
    plain = all(not p.declared and (p.lower, p.upper) == (0, 1) for p in weights)
    return plain and len(weights) == len(component.states) - 1


def _within_states(model: Model, own: LatentStates, general: LatentStates) -> bool:
    patterns = [state.pattern for state in own.states]
    return (
        (own.process.kind, own.process.clock) == ("mixture", general.process.clock)
        and not any(parameter.by for parameter in model.parameters)
        and not any(node.op is Op.COVARIATE for node in model.graph.nodes)
        and len(set(patterns)) == len(patterns)
        and set(patterns) <= {state.pattern for state in general.states}
    )


def _within_errors(model: Model, inner: LatentStates, larger: Model, outer: LatentStates) -> bool:
    """Whether each rate of the larger model is free, and covers just one rate of the smaller."""
    if isinstance(inner.errors, ErrorMatrix) or isinstance(outer.errors, ErrorMatrix):
        return False
    rows = {s.pattern: row for s, row in zip(outer.states, outer.errors.rates, strict=True)}
    covered: dict[int, int] = {}
    for state, rates in zip(inner.states, inner.errors.rates, strict=True):
        for rate, general in zip(rates, rows[state.pattern], strict=True):
            op, _, payload = larger.graph.nodes[general]
            if op is not Op.PARAMETER or covered.setdefault(general, rate) != rate:
                return False
            parameter, own = larger.parameters[payload.parameter], model.graph.nodes[rate]
            if (parameter.lower, parameter.upper) != (0, 0.5) or (
                own.op is Op.CONSTANT and own.payload > 0.5
            ):
                return False
    return True
