"""Seeing, from two compiled models alone, that one is a special case of the other."""

from marterdsl.model.graph import Op
from marterdsl.model.model import IndependentErrors, Model


def is_special_case(model: Model, larger: Model) -> bool:
    """True only where it is certain. A model is no special case of itself."""
    if model.hash == larger.hash:
        return False
    if model.parent and (model.parent.hash == larger.hash or is_special_case(model.parent, larger)):
        return True
    return _free_weights(larger) and _within_states(model, larger) and _within_errors(model, larger)


def _free_weights(model: Model) -> bool:
    """Whether it is a mixture in which nothing but their sum restricts the weights."""
    process = model.process
    if (
        process is None
        or process.kind != "mixture"
        or any(not c.implied for c in model.constraints)
    ):
        return False
    weights = [model.parameters[p] for p in model.graph.parameters_of(process.start)]
    plain = all(not p.declared and (p.lower, p.upper) == (0, 1) for p in weights)
    return plain and len(weights) == len(model.states) - 1


def _within_states(model: Model, larger: Model) -> bool:
    if model.process is None or larger.process is None:
        return False
    patterns = [state.pattern for state in model.states]
    return (
        (model.process.kind, model.process.clock) == ("mixture", larger.process.clock)
        and not any(parameter.by for parameter in model.parameters)
        and not any(node.op is Op.COVARIATE for node in model.graph.nodes)
        and len(set(patterns)) == len(patterns)
        and set(patterns) <= {state.pattern for state in larger.states}
    )


def _within_errors(model: Model, larger: Model) -> bool:
    """Whether each rate of the larger model is free, and covers just one rate of the smaller."""
    if not isinstance(model.errors, IndependentErrors) or not isinstance(
        larger.errors, IndependentErrors
    ):
        return False
    rows = {
        state.pattern: row for state, row in zip(larger.states, larger.errors.rates, strict=True)
    }
    covered: dict[int, int] = {}
    for state, rates in zip(model.states, model.errors.rates, strict=True):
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
