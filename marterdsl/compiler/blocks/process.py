"""How the true state changes: the mixture, transitions or rates block, with its start."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, cast

from marterdsl.compiler.blocks.edges import read_edges
from marterdsl.compiler.blocks.weights import state_weights
from marterdsl.compiler.problems import follow_on, unknown
from marterdsl.compiler.workspace import Workspace
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.chain import closed_classes
from marterdsl.model.components import Clock, Edge, Process
from marterdsl.model.graph import Op, Topology
from marterdsl.support.diagnostics import Span, SpecError
from marterdsl.support.wording import listed

Kind = Literal["mixture", "transitions", "rates"]
_CLOCKS = ("trial", "replicate", "session", "participant")
_REFUSED = {
    ("transitions", "trial"): "the order of the trials within a replicate is not kept",
    ("transitions", "participant"): "a chain never steps from one participant to the next",
    ("rates", "trial"): "only sessions have a time",
    ("rates", "replicate"): "only sessions have a time",
    ("rates", "participant"): "a chain never steps from one participant to the next",
}


def read_process(work: Workspace) -> Process:
    block, initial = work.spec.blocks.get("process"), work.spec.blocks.get("initial")
    kind = cast(Kind, block.marks[0]) if block else "mixture"
    clock: Clock = "session"
    with work.problems.noting():
        clock = _clock(block, kind)
    if block and kind != "mixture":
        return _chain(work, block, kind, clock)
    if initial:
        hint = "remove it, or add a transitions or rates block"
        work.problems.report(
            initial.error("a mixture has no start: it draws each state afresh", hint)
        )
    weights = state_weights(work, block, "prob")
    return Process("mixture", clock, weights, weights, span=block.span if block else None)


def _clock(block: Tree | None, kind: Kind) -> Clock:
    written = block.find("clock") if block else None
    if written is None:
        return "session"
    word = written.parts[0].word
    if word not in _CLOCKS:
        raise unknown(written.parts[0], "a clock", _CLOCKS)
    if reason := _REFUSED.get((kind, word)):
        hint = f"write mixture per {word}, or {kind} per session"
        raise written.error(f"{kind} cannot be per {word}: {reason}", hint)
    return cast(Clock, word)


def _chain(work: Workspace, block: Tree, kind: Kind, clock: Clock) -> Process:
    if len(block.marks) == 1:
        hint = f"write {kind} {{ 111 -> 221: p }} or {kind} free, or extend a model that has {kind}"
        raise block.error(f"this {kind} block has no edges, and there are none to inherit", hint)
    before, initial = work.problems.errors, work.spec.blocks.get("initial")
    edges = read_edges(work, block)
    start = state_weights(work, initial, "start") if initial else None
    if work.problems.errors > before or not work.states.complete:
        raise follow_on()
    classes = classes_of(work, edges)
    long_run = _long_run(work, edges, classes[0]) if len(classes) == 1 else None
    if (start := start or long_run) is None:
        raise not_unique(work, classes, block.span)
    return Process(kind, clock, start, long_run, tuple(edges), block.span)


def classes_of(work: Workspace, edges: Sequence[Edge]) -> list[list[int]]:
    found = closed_classes(len(work.states), ((edge.source, edge.target) for edge in edges))
    return [members for members in found if work.states.kept[members[0]]]


def not_unique(work: Workspace, classes: list[list[int]], span: Span | None) -> SpecError:
    names = work.states.names
    shown = listed(
        (f"{{{listed((names[state] for state in members), 4)}}}" for members in classes), 4
    )
    count = {2: "two", 3: "three"}.get(len(classes), f"{len(classes):,}")
    message = f"this chain has {count} closed classes, {shown}, so its start is not settled"
    first = names[classes[0][0]]
    return SpecError(
        message, span, f"add a start block (start {{ {first}: 1 }} or start free), or connect them"
    )


def _balanced(edges: Sequence[Edge]) -> bool:
    """Whether each state is entered by the very terms that leave it, so that all are as likely."""
    return Counter((e.source, e.node) for e in edges) == Counter((e.target, e.node) for e in edges)


def _long_run(work: Workspace, edges: Sequence[Edge], closed: list[int]) -> tuple[int, ...]:
    algebra = work.algebra
    place = {state: at for at, state in enumerate(work.states.kept.nonzero()[0].tolist())}
    if len(place) == 1:
        return tuple(
            algebra.one if state in closed else algebra.zero for state in range(len(work.states))
        )
    if _balanced(edges):
        share = algebra.constant(Fraction(1, len(place)))
        return tuple(share if state in place else algebra.zero for state in range(len(work.states)))
    topology = Topology(
        len(place), tuple(place[e.source] for e in edges), tuple(place[e.target] for e in edges)
    )
    whole = algebra.add(Op.STATIONARY, *(edge.node for edge in edges), payload=topology)
    return tuple(
        algebra.add(Op.PICK, whole, payload=place[state]) if state in place else algebra.zero
        for state in range(len(work.states))
    )
