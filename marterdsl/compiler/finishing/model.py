"""The draft of a model, and the removal from it of all that nothing uses."""

from collections.abc import Sequence
from dataclasses import replace

from marterdsl.compiler.context import Context
from marterdsl.compiler.finishing.quantities import built_in_quantities
from marterdsl.language.syntax import ast
from marterdsl.model.components import (
    Component,
    Edge,
    ErrorMatrix,
    IndependentErrors,
    LatentStates,
    Region,
    Rule,
    State,
)
from marterdsl.model.graph import Graph, Node, Op
from marterdsl.model.model import Model, Quantity, nodes_of


def draft_model(context: Context, rules: Sequence[Rule]) -> Model:
    """The model with all its listed states, and as yet no parameters or constraints."""
    spec, sets, states = context.spec, context.sets, context.states
    quantities = [Quantity(n, context.derived[d], "derived") for n, d in spec.derived.items()]
    block = spec.block(ast.Binary) or spec.block(ast.Errors)
    span = block.span if block else None
    component: Component = Region(sets.choices, tuple(rules), span)
    if (process := context.process) and (emission := context.emission):
        rows = tuple(map(tuple, emission.table[states.kept].tolist()))
        matrix = ErrorMatrix(rows, emission.free, span) if emission.matrix else None
        listed = tuple(map(State, states.names, states.patterns, states.intransitive.tolist()))
        errors = matrix or IndependentErrors(rows, span)
        component = LatentStates(sets.choices, listed, process, errors)
        quantities += built_in_quantities(context, process, emission)
    return Model(
        name=spec.name,
        graph=context.algebra.view(),
        components=(component,),
        scale=sets.scale,
        quantities=tuple(quantities),
        size=spec.design.size,
        theories=tuple(filter(None, sets.predictions.values())),
        title=spec.title,
        citations=spec.citations,
        span=spec.span,
    )


def without_states(model: Model, kept: Sequence[bool]) -> Model:
    """Drop the removed states and renumber the rest. The errors have no rows for them anyway."""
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
    """Dead-code elimination: only the nodes and parameters that the model needs are kept."""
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
