"""Leaving out of a model all that nothing uses: dead nodes, unused parameters, removed states."""

from collections.abc import Sequence
from dataclasses import replace

from marterdsl.model.components import Edge, LatentStates
from marterdsl.model.graph import Graph, Node, Op
from marterdsl.model.model import Model, nodes_of


def without_states(model: Model, kept: Sequence[bool]) -> Model:
    """The errors already have rows for the kept states only."""
    if all(kept):
        return model
    (component,) = model.components_of(LatentStates)
    place = {old: new for new, old in enumerate(state for state, keep in enumerate(kept) if keep)}
    old = component.process
    process = replace(
        old,
        start=tuple(old.start[state] for state in place),
        long_run=old.long_run and tuple(old.long_run[state] for state in place),
        edges=tuple(Edge(place[e.source], place[e.target], e.node, e.label) for e in old.edges),
    )
    quantities = tuple(
        replace(q, states=tuple(place[s] for s in q.states if s in place)) for q in model.quantities
    )
    states = tuple(component.states[state] for state in place)
    component = replace(component, states=states, process=process)
    return replace(model, components=(component,), quantities=quantities)


def compacted(model: Model) -> Model:
    order = model.graph.needed_by(nodes_of(model))
    new = {old: at for at, old in enumerate(order)}
    used = {old: at for at, old in enumerate(sorted(model.graph.parameters_of(order)))}

    def moved(node: Node) -> Node:
        payload = (
            node.payload._replace(parameter=used[node.payload.parameter])
            if node.op is Op.PARAMETER
            else node.payload
        )
        return Node(node.op, tuple(map(new.__getitem__, node.arguments)), payload)

    graph = Graph(
        tuple(moved(model.graph.nodes[at]) for at in order),
        tuple(model.graph.spans[at] for at in order),
    )
    parameters = tuple(model.parameters[old] for old in used)
    return replace(model.map_nodes(new.__getitem__), graph=graph, parameters=parameters)
