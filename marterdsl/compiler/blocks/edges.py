"""The entries of a transitions or rates block, as edges between states."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from marterdsl.compiler.blocks.builder import BlockBuilder
from marterdsl.compiler.blocks.precedence import Coverage, winners
from marterdsl.compiler.blocks.rules import PairRule, verify_edges
from marterdsl.compiler.blocks.weights import FREE
from marterdsl.compiler.expressions.pending import Subject
from marterdsl.compiler.problems import follow_on
from marterdsl.compiler.states.selection import States
from marterdsl.compiler.symbols import Kind
from marterdsl.language.syntax import ast
from marterdsl.model import limits
from marterdsl.model.algebra import Algebra
from marterdsl.model.components import Edge
from marterdsl.support.arrays import Ints
from marterdsl.support.diagnostics import Span


class _Arrow(NamedTuple):
    """The edges that one written arrow makes, numbered source * states + target."""

    coverage: Coverage
    nodes: Ints
    text: str
    span: Span
    named: bool = False
    """Whether it joins single states, and so overrides any rule."""


def compile_edges(builder: BlockBuilder, block: ast.Chain, body: ast.Body[ast.Edge]) -> list[Edge]:
    """The edges between kept states, in order. One whose weight is the constant 0 is no edge."""
    states, n, rates = builder.states, len(builder.states), isinstance(block, ast.Rates)
    if n > limits.CHAIN_STATES:
        message = f"a chain may have at most {limits.CHAIN_STATES:,} states, and this has {n:,}"
        raise block.error(message, "list fewer states, use a mixture, or use --each triple")
    arrows = []
    if isinstance(body, ast.Free):
        kept = np.flatnonzero(states.kept)
        verify_edges(len(kept) * (len(kept) - 1), block)
        cells = (kept[:, None] * n + kept)[kept[:, None] != kept]
        arrows = [_Arrow(Coverage(block, cells), np.full(len(cells), FREE), "free", block.span)]
    for entry in body.parts:
        with builder.problems.noting():
            arrows += _arrows(builder, entry)
    chosen: dict[int, tuple[int, _Arrow]] = {}
    for named in (False, True):
        tier = [arrow for arrow in arrows if arrow.named == named]
        coverages = [arrow.coverage for arrow in tier]
        cells, owners = winners(coverages, lambda cell: _describe(states, cell), builder.problems)
        for at, arrow in enumerate(tier):
            own = arrow.coverage.cells
            won = owners[np.searchsorted(cells, own)] == at
            for cell, node in zip(own[won].tolist(), arrow.nodes[won].tolist(), strict=True):
                chosen[cell] = node, arrow
    verify_edges(len(chosen), block)
    edges = list(_edges(builder, chosen, rates))
    last = {edge.source: chosen[edge.source * n + edge.target][1].span for edge in edges}
    for state, exits in exits_by_state(builder.algebra, edges).items() if not rates else ():
        name = f"the exits of {states.names[state]} sum to"
        hint = "they may sum to at most 1, as staying put takes what is left"
        builder.require(Subject(exits, name, hint, last[state]), "<=", 1, f"{name} at most 1")
    return edges


def exits_by_state(algebra: Algebra, edges: Sequence[Edge]) -> dict[int, int]:
    leaving = defaultdict(list)
    for edge in edges:
        leaving[edge.source].append(edge.node)
    return {state: algebra.total(nodes) for state, nodes in leaving.items()}


def _describe(states: States, cell: int) -> str:
    return "the edge " + " -> ".join(states.names[end] for end in divmod(cell, len(states)))


def _edges(
    builder: BlockBuilder, chosen: dict[int, tuple[int, _Arrow]], rates: bool
) -> Iterator[Edge]:
    states = builder.states
    kept, labels = states.kept.tolist(), [states.label(state) for state in range(len(states))]
    seen: set[int] = set()
    for cell in sorted(chosen):
        (source, target), (node, arrow) = divmod(cell, len(labels)), chosen[cell]
        if node == builder.algebra.zero or not (kept[source] and kept[target]):
            continue
        if node == FREE:
            name = f"move[{labels[source]}, {labels[target]}]"
            node = builder.free(name, math.inf if rates else 1.0, arrow.span)
        elif node not in seen:
            seen.add(node)
            name = f"{_describe(states, cell)} has the value"
            subject = Subject(node, name, "it cannot be negative", arrow.span)
            builder.require(subject, ">=", 0, f"{arrow.text} >= 0")
        yield Edge(source, target, node, arrow.text)


def _arrows(builder: BlockBuilder, entry: ast.Edge) -> list[_Arrow]:
    path, states, n = entry.path, builder.states, len(builder.states)
    variables = {
        end: end.word
        for end in path.parts
        if isinstance(end, ast.Name) and builder.symbols.kind(end) is Kind.STATE_VARIABLE
    }
    if len(path.parts) > 2 and variables:
        raise path.error("a rule has one arrow", "write s -> t where ...")
    if len(set(variables.values())) < len(variables):
        hint = "write s -> t; staying put takes what is left"
        raise path.error("a rule is about two different states", hint)
    ends = []
    for end in path.parts:
        with builder.problems.noting():
            ends.append(np.arange(n) if end in variables else states.select(end))
    rule = PairRule(builder.context, entry, {w: path.parts.index(e) for e, w in variables.items()})
    if len(ends) < len(path.parts):
        rule.apply(np.zeros(0, int), np.zeros(0, int))
        raise follow_on()
    named = not entry.condition and all(
        ast.is_one_pattern(end) or builder.symbols.kind(end) is Kind.STATE for end in path.parts
    )
    text = entry.value.word if isinstance(entry.value, ast.Word) else entry.value.text
    made = []
    for operator, (left, right), (sources, targets) in zip(
        path.operators, pairwise(path.parts), pairwise(ends), strict=True
    ):
        place = left.through(right)
        cells, nodes = rule.apply(sources, targets)
        if not len(cells) and named:
            hint = "remove it: staying put takes what is left"
            raise place.error("a state has no edge to itself", hint)
        if not len(cells) and not rule.faulty and states.complete:
            message = "this rule covers no pair of states"
            builder.problems.warn(entry.span, message, "remove or widen it")
        if operator == "<->" and named and not np.intersect1d(sources, targets).size:
            made.append((Coverage(place, cells % n * n + cells // n), nodes))
        elif operator == "<->":
            cells, nodes = _both_ways(cells, nodes, n, place)
        made.append((Coverage(place, cells), nodes))
    return [_Arrow(coverage, nodes, text, entry.value.span, named) for coverage, nodes in made]


def _both_ways(cells: Ints, nodes: Ints, n: int, place: ast.Node) -> tuple[Ints, Ints]:
    cells, nodes = np.concatenate([cells, cells % n * n + cells // n]), np.tile(nodes, 2)
    unique, first, inverse = np.unique(cells, return_index=True, return_inverse=True)
    if (nodes[first][inverse] != nodes).any():
        message = "this rule gives one edge two values, one from each direction"
        raise place.error(message, "write ->")
    return unique, nodes[first]
