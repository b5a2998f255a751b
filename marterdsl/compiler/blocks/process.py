"""How the true state changes: the mixture, transitions or rates block, with its start."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Literal, cast, get_args

from marterdsl.compiler.blocks.builder import BlockBuilder
from marterdsl.compiler.blocks.edges import compile_edges
from marterdsl.compiler.blocks.weights import state_weights
from marterdsl.compiler.constraints.interval_arithmetic import intervals
from marterdsl.compiler.context import Context
from marterdsl.compiler.problems import follow_on, unknown
from marterdsl.compiler.states.selection import States
from marterdsl.language.syntax import ast
from marterdsl.model.chain import closed_classes
from marterdsl.model.components import Clock, Edge, LatentStates, Process
from marterdsl.model.graph import Op, Topology
from marterdsl.model.model import Model, nodes_of
from marterdsl.support.diagnostics import Span, SpecError
from marterdsl.support.wording import listed

_REFUSED: dict[tuple[type[ast.Process], str], str] = {
    (ast.Transitions, "trial"): "the order of the trials within a replicate is not kept",
    (ast.Transitions, "participant"): "a chain never steps from one participant to the next",
    (ast.Rates, "trial"): "only sessions have a time",
    (ast.Rates, "replicate"): "only sessions have a time",
    (ast.Rates, "participant"): "a chain never steps from one participant to the next",
}


def compile_process(context: Context) -> Context:
    builder, process, block = BlockBuilder(context), None, context.spec.block(ast.Process)
    clock: Clock = "session"
    with context.problems.noting():
        clock = _clock(block)
    with context.problems.noting():
        if isinstance(block, ast.Chain):
            process = _chain(builder, block, clock)
        else:
            process = _mixture(builder, context.spec.block(ast.Mixture), clock)
    return replace(builder.extended(), process=process)


def _clock(block: ast.Process | None) -> Clock:
    if block is None or block.clock is None:
        return "session"
    kind, unit = block.keyword, block.clock.unit.word
    if unit not in get_args(Clock):
        raise unknown(block.clock.unit, "a clock", get_args(Clock))
    if reason := _REFUSED.get((type(block), unit)):
        hint = f"write mixture per {unit}, or {kind} per session"
        raise block.clock.error(f"{kind} cannot be per {unit}: {reason}", hint)
    return cast(Clock, unit)


def _mixture(builder: BlockBuilder, block: ast.Mixture | None, clock: Clock) -> Process:
    if start := builder.context.spec.block(ast.Start):
        message = "a mixture has no start: it draws each state afresh"
        builder.problems.report(
            start.error(message, "remove it, or add a transitions or rates block")
        )
    weights = state_weights(builder, block)
    return Process("mixture", clock, weights, weights, span=block.span if block else None)


def _chain(builder: BlockBuilder, block: ast.Chain, clock: Clock) -> Process:
    kind: Literal["transitions", "rates"] = "rates" if type(block) is ast.Rates else "transitions"
    if block.body is None:
        hint = f"write {kind} {{ 111 -> 221: p }} or {kind} free, or extend a model that has {kind}"
        raise block.error(f"this {kind} block has no edges, and there are none to inherit", hint)
    spec, states, before = builder.context.spec, builder.states, builder.problems.errors
    edges, initial = compile_edges(builder, block, block.body), spec.block(ast.Start)
    start = state_weights(builder, initial) if initial else None
    if builder.problems.errors > before or not states.final or spec.lost(ast.Start):
        raise follow_on()
    classes = _closed_classes(states, edges)
    long_run = _stationary(builder, edges) if len(classes) == 1 else None
    if (start := start or long_run) is None:
        raise _not_unique(states, classes, block.span)
    return Process(kind, clock, start, long_run, tuple(edges), block.span)


def recheck_chain(context: Context, model: Model) -> Model:
    """A parameter pinned at zero may cut a chain in two, which then has no single long run."""
    process, pins = context.process, any(parameter.pinned for parameter in context.parameters)
    if not (pins and process and process.edges and process.long_run):
        return model
    nodes = list({edge.node for edge in process.edges})
    ranges = intervals(context.algebra, nodes, context.parameters)
    dead = {node for node, (_, high) in zip(nodes, ranges, strict=True) if high == 0}
    classes = _closed_classes(context.states, [e for e in process.edges if e.node not in dead])
    if len(classes) == 1:
        return model
    quantities = tuple(quantity for quantity in model.quantities if quantity.kind != "prob")
    (component,) = model.components_of(LatentStates)
    component = replace(component, process=replace(process, long_run=None))
    model = replace(model, components=(component,), quantities=quantities)
    if context.algebra.uses(nodes_of(model), Op.STATIONARY) or not context.spec.block(ast.Start):
        raise _not_unique(context.states, classes, process.span)
    return model


def _closed_classes(states: States, edges: Sequence[Edge]) -> list[list[int]]:
    found = closed_classes(len(states), ((edge.source, edge.target) for edge in edges))
    return [members for members in found if states.kept[members[0]]]


def _not_unique(states: States, classes: list[list[int]], span: Span | None) -> SpecError:
    names, first = states.names, states.names[classes[0][0]]
    shown = listed((f"{{{listed((names[s] for s in members), 4)}}}" for members in classes), 4)
    count = {2: "two", 3: "three"}.get(len(classes), f"{len(classes):,}")
    message = f"this chain has {count} closed classes, {shown}, so its start is not settled"
    hint = f"add a start block (start {{ {first}: 1 }} or start free), or connect them"
    return SpecError(message, span, hint)


def _is_doubly_stochastic(edges: Sequence[Edge]) -> bool:
    """Whether the terms that enter each state are those that leave it, for any parameters."""
    return Counter((e.source, e.node) for e in edges) == Counter((e.target, e.node) for e in edges)


def _stationary(builder: BlockBuilder, edges: Sequence[Edge]) -> tuple[int, ...]:
    """Each state's stationary probability. A doubly stochastic chain's are equal."""
    algebra = builder.algebra
    place = {state: at for at, state in enumerate(builder.states.kept.nonzero()[0].tolist())}
    if _is_doubly_stochastic(edges):
        nodes = dict.fromkeys(place, algebra.constant(Fraction(1, len(place))))
    else:
        sources, targets = (place[e.source] for e in edges), (place[e.target] for e in edges)
        topology = Topology(len(place), tuple(sources), tuple(targets))
        whole = algebra.add(Op.STATIONARY, *(edge.node for edge in edges), payload=topology)
        nodes = {state: algebra.add(Op.PICK, whole, payload=at) for state, at in place.items()}
    return tuple(nodes.get(state, algebra.zero) for state in range(len(builder.states)))
