"""The entries of a transitions or rates block, as edges between states."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from marterdsl.compiler.blocks.precedence import Claim, winners
from marterdsl.compiler.blocks.rules import PairRule, verify_edges
from marterdsl.compiler.blocks.weights import FREE
from marterdsl.compiler.constraints.pending import Subject
from marterdsl.compiler.problems import follow_on
from marterdsl.compiler.states.selection import is_variable
from marterdsl.compiler.workspace import Workspace
from marterdsl.language.syntax.tree import Tree
from marterdsl.model import limits
from marterdsl.model.components import Edge
from marterdsl.support.arrays import Ints


class _Link(NamedTuple):
    """Edges are numbered source * states + target."""

    claim: Claim
    nodes: Ints
    value: Tree
    named: bool


def read_edges(work: Workspace, block: Tree) -> list[Edge]:
    """The edges between kept states, in order. One whose weight is the constant 0 is no edge."""
    states, n = work.states, len(work.states)
    if n > limits.CHAIN_STATES:
        message = f"a chain may have at most {limits.CHAIN_STATES:,} states, and this has {n:,}"
        raise block.error(message, "list fewer states, use a mixture, or use --each triple")
    if "free" in block.marks:
        kept = np.flatnonzero(states.kept)
        verify_edges(len(kept) * (len(kept) - 1), block)
        cells = (kept[:, None] * n + kept)[kept[:, None] != kept]
        free = Tree("name", block.place, word="free")
        links = [_Link(Claim(block, cells), np.full(len(cells), FREE), free, False)]
    else:
        links = _links(work, block)
    chosen: dict[int, tuple[int, _Link]] = {}
    for named in (False, True):
        tier = [link for link in links if link.named == named]
        cells, owners = winners(
            [link.claim for link in tier],
            lambda cell: f"the edge {_arrow(work, *divmod(cell, n))}",
            work.problems,
        )
        for at, link in enumerate(tier):
            won = owners[np.searchsorted(cells, link.claim.cells)] == at
            for cell, node in zip(
                link.claim.cells[won].tolist(), link.nodes[won].tolist(), strict=True
            ):
                chosen[cell] = node, link
    verify_edges(len(chosen), block)
    edges = list(_edges(work, chosen, block.marks[0] == "rates"))
    last = {edge.source: chosen[edge.source * n + edge.target][1].value for edge in edges}
    for state, exits in exits_by_state(work, edges).items() if block.marks[0] != "rates" else ():
        name = f"the exits of {states.names[state]} sum to"
        subject = Subject(
            exits, name, "they may sum to at most 1, as staying put takes what is left"
        )
        work.implied.add(subject, "<=", work.algebra.one, f"{name} at most 1", last[state].span)
    return edges


def exits_by_state(work: Workspace, edges: Sequence[Edge]) -> dict[int, int]:
    leaving = defaultdict(list)
    for edge in edges:
        leaving[edge.source].append(edge.node)
    return {state: work.algebra.total(nodes) for state, nodes in leaving.items()}


def _arrow(work: Workspace, source: int, target: int) -> str:
    return f"{work.states.names[source]} -> {work.states.names[target]}"


def _edges(work: Workspace, chosen: dict[int, tuple[int, _Link]], rates: bool) -> Iterator[Edge]:
    states, algebra = work.states, work.algebra
    kept, labels = states.kept.tolist(), [states.label(state) for state in range(len(states))]
    values = {link.value for _, link in chosen.values()}
    written = {value: (value.word or value.text, value.span) for value in values}
    seen: set[int] = set()
    for cell in sorted(chosen):
        (source, target), (node, link) = divmod(cell, len(states)), chosen[cell]
        if node == algebra.zero or not (kept[source] and kept[target]):
            continue
        text, span = written[link.value]
        if node == FREE:
            node = work.unknowns.free(
                f"move[{labels[source]}, {labels[target]}]", math.inf if rates else 1.0, span
            )
        elif node not in seen:
            seen.add(node)
            subject = Subject(
                node,
                f"the edge {_arrow(work, source, target)} has the value",
                "it cannot be negative",
            )
            work.implied.add(subject, ">=", algebra.zero, f"{text} >= 0", span)
        yield Edge(source, target, node, text)


def _links(work: Workspace, block: Tree) -> list[_Link]:
    links: list[_Link] = []
    whole = True
    for entry in block.every("edge"):
        before = len(links)
        with work.problems.noting():
            links += _entry(work, entry)
        whole = whole and len(links) > before
    if not whole:
        # The rest of the checks still run, but the chain as a whole is not judged.
        work.problems.report(follow_on())
    return links


def _entry(work: Workspace, entry: Tree) -> list[_Link]:
    path, value, n = entry.parts[0], entry.parts[-1], len(work.states)
    variables = [end for end in path.parts if is_variable(end, entry, work.states.named)]
    if len(path.parts) > 2 and variables:
        raise path.error("a rule has one arrow", "write s -> t where ...")
    if len(variables) == 2 and variables[0].word == variables[1].word:
        raise path.error(
            "a rule is about two different states", "write s -> t; staying put takes what is left"
        )
    ends = []
    for end in path.parts:
        with work.problems.noting():
            ends.append(np.arange(n) if end in variables else work.states.select(end))
    rule = PairRule(work, entry, {end.word: path.parts.index(end) for end in variables})
    if len(ends) < len(path.parts):
        rule.apply(np.zeros(0, int), np.zeros(0, int))
        raise follow_on()
    named = (
        not entry.find("condition")
        and not variables
        and all(_is_single(work, end) for end in path.parts)
    )
    links = []
    for mark, (left, right), (sources, targets) in zip(
        path.marks, pairwise(path.parts), pairwise(ends), strict=True
    ):
        place = Tree("path", (path.source, left.start, right.end))
        cells, nodes = rule.apply(sources, targets)
        if not len(cells) and named:
            raise place.error(
                "a state has no edge to itself", "remove it: staying put takes what is left"
            )
        if not len(cells) and not rule.faulty and work.states.complete:
            work.problems.warn(
                entry.span, "this rule covers no pair of states", "remove or widen it"
            )
        if mark == "<->" and named and not np.intersect1d(sources, targets).size:
            links.append(_Link(Claim(place, cells % n * n + cells // n), nodes, value, named))
        elif mark == "<->":
            cells, nodes = _both_ways(cells, nodes, n, place)
        links.append(_Link(Claim(place, cells), nodes, value, named))
    return links


def _is_single(work: Workspace, end: Tree) -> bool:
    return end.is_one_pattern or end.word in work.states.named


def _both_ways(cells: Ints, nodes: Ints, n: int, place: Tree) -> tuple[Ints, Ints]:
    cells, nodes = np.concatenate([cells, cells % n * n + cells // n]), np.tile(nodes, 2)
    unique, first, inverse = np.unique(cells, return_index=True, return_inverse=True)
    if (nodes[first][inverse] != nodes).any():
        raise place.error(
            "this rule gives one edge two values, one from each direction", "write ->"
        )
    return unique, nodes[first]
