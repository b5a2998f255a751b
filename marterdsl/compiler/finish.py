"""Leaving out of a model all that nothing uses: dead nodes, unused parameters, removed states."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from marterdsl.model.graph import Graph, Node, Op
from marterdsl.model.model import Edge, IndependentErrors, Model


def likelihood_roots(model: Model) -> Iterator[int]:
    """The nodes that the probability of the data is made from."""
    if model.process:
        yield from model.process.start
        yield from {edge.node for edge in model.process.edges}
    if model.errors:
        yield from {node for row in set(model.errors.rows) for node in row}
    if model.region:
        yield from (rule.node for rule in model.region.rules)


def stated_roots(model: Model) -> list[int]:
    """The nodes that are constrained or reported."""
    return [c.node for c in model.constraints] + [q.node for q in model.quantities]


def without_states(model: Model, kept: Sequence[bool]) -> Model:
    """`model.errors` already has rows for the kept states only."""
    if model.process is None or all(kept):
        return model
    place = {old: new for new, old in enumerate(state for state, keep in enumerate(kept) if keep)}
    old = model.process
    process = replace(
        old,
        start=tuple(old.start[state] for state in place),
        long_run=old.long_run and tuple(old.long_run[state] for state in place),
        edges=tuple(Edge(place[e.source], place[e.target], e.node, e.label) for e in old.edges),
    )
    quantities = tuple(
        replace(q, states=tuple(place[s] for s in q.states if s in place)) for q in model.quantities
    )
    states = tuple(model.states[state] for state in place)
    return replace(model, states=states, process=process, quantities=quantities)


def compacted(model: Model) -> Model:
    roots = [*likelihood_roots(model), *stated_roots(model)]
    roots += (model.process.long_run or ()) if model.process else ()
    order = model.graph.needed_by(roots)
    new = {old: at for at, old in enumerate(order)}
    used = {old: at for at, old in enumerate(sorted(model.graph.parameters_of(order)))}

    def moved(node: Node) -> Node:
        payload = (
            node.payload._replace(parameter=used[node.payload.parameter])
            if node.op is Op.PARAMETER
            else node.payload
        )
        return Node(node.op, nodes(node.arguments), payload)

    def nodes(old: Sequence[int]) -> tuple[int, ...]:
        return tuple(map(new.__getitem__, old))

    process, errors, region = model.process, model.errors, model.region
    if process:
        edges = tuple(Edge(e.source, e.target, new[e.node], e.label) for e in process.edges)
        process = replace(
            process,
            start=nodes(process.start),
            long_run=process.long_run and nodes(process.long_run),
            edges=edges,
        )
    if isinstance(errors, IndependentErrors):
        rows = {row: nodes(row) for row in set(errors.rates)}
        errors = replace(errors, rates=tuple(rows[row] for row in errors.rates))
    elif errors:
        errors = replace(errors, cells=tuple(map(nodes, errors.cells)))
    if region:
        region = replace(
            region, rules=tuple(replace(rule, node=new[rule.node]) for rule in region.rules)
        )
    return replace(
        model,
        graph=Graph(
            tuple(moved(model.graph.nodes[at]) for at in order),
            tuple(model.graph.spans[at] for at in order),
        ),
        parameters=tuple(model.parameters[old] for old in used),
        process=process,
        errors=errors,
        region=region,
        constraints=tuple(replace(c, node=new[c.node]) for c in model.constraints),
        quantities=tuple(type(q)(q.name, new[q.node], q.kind, q.states) for q in model.quantities),
    )
