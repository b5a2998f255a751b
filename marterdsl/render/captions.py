"""The words on a transition graph, the same in a drawing and in DOT."""

from marterdsl.results.graph import GraphEdge, GraphResult, GraphState


def number(value: float) -> str:
    """Three decimals, or two figures where that would look like zero."""
    if 1e-6 <= abs(value) < 0.001:
        return f"{value:.2g}"
    return f"{round(value, 3) + 0.0:g}"


def named_value(name: str | None, value: float | None, graph: GraphResult) -> str:
    if value is None:
        return name or ("?" if graph.fitted else "free")
    return f"{name} = {number(value)}" if name else number(value)


def edge_text(edge: GraphEdge, graph: GraphResult) -> str:
    return named_value(edge.label, edge.value, graph)


def weight_text(state: GraphState, graph: GraphResult) -> str:
    return named_value(state.weight, state.probability, graph)


def title(graph: GraphResult) -> str:
    what = {
        "mixture": f"a fresh state for each {graph.clock}",
        "transitions": f"transition probabilities per {graph.clock}",
        "rates": "transition rates per unit of time",
    }[graph.kind]
    return f"{graph.model}{', fitted' if graph.fitted else ''}: {what}"
