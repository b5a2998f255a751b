"""Probabilities that sum to 1: a mixture, a start block, or a row of an error matrix."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from marterdsl.compiler.blocks.builder import BlockBuilder
from marterdsl.compiler.blocks.precedence import Coverage, winners
from marterdsl.compiler.expressions.pending import Subject
from marterdsl.compiler.problems import follow_on
from marterdsl.language.syntax import ast
from marterdsl.model.graph import Op
from marterdsl.support.diagnostics import Span
from marterdsl.support.wording import listed

FREE, REST = -1, -2


class Share(NamedTuple):
    node: int
    """Or FREE or REST."""
    span: Span | None
    text: str = ""


def read_share(builder: BlockBuilder, tree: ast.Expression) -> Share:
    special = {"free": FREE, "rest": REST}.get(tree.word) if isinstance(tree, ast.Name) else None
    return Share(special or builder.lower(tree), tree.span, tree.brief)


def simplex(
    builder: BlockBuilder,
    shares: Sequence[Share],
    name: Callable[[int], str],
    whole: str,
    span: Span | None,
) -> list[int]:
    """A node for each share, summing to 1. With no `rest`, the last free one takes what is left."""
    algebra = builder.algebra
    builder.problems.spend(8 * len(shares))
    nodes = [share.node for share in shares]
    free = [at for at, node in enumerate(nodes) if node == FREE]
    rest = [at for at, node in enumerate(nodes) if node == REST] or free[-1:]
    for at, share in enumerate(shares):
        if share.node >= 0:
            hint = "a probability cannot be negative"
            subject = Subject(share.node, f"{name(at)} is", hint, share.span)
            builder.require(subject, ">=", 0, f"{share.text} >= 0")
        elif share.node == FREE and at != rest[0]:
            nodes[at] = builder.free(name(at), 1.0, share.span)
    total = algebra.total([node for node in nodes if node >= 0])
    if not rest:
        hint = "they must sum to 1: write fractions such as 1/3, or let one be rest"
        builder.require(Subject(total, f"{whole} sum to", hint, span), "=", 1, f"{whole} sum to 1")
        return [algebra.one] if len(nodes) == 1 else nodes
    others = f"without {name(rest[0])}, {whole} sum to"
    subject = Subject(total, others, "they may sum to at most 1", span)
    builder.require(subject, "<=", 1, f"{name(rest[0])} >= 0")
    each = algebra.apply(Op.DIVIDE, algebra.rest(total), algebra.constant(len(rest)))
    return [node if node >= 0 else each for node in nodes]


def state_weights(builder: BlockBuilder, block: ast.Mixture | ast.Start | None) -> tuple[int, ...]:
    """A node for each listed state. With no block, or no entries, all are free."""
    states, span = builder.states, block.span if block else None
    is_start = isinstance(block, ast.Start)
    prefix, whose = ("start", "the start") if is_start else ("prob", "the mixture's")
    if block and block.body and not isinstance(block.body, ast.Free):
        shares = _written(builder, block, block.body.parts)
    elif len(states):
        shares = dict.fromkeys(range(len(states)), Share(FREE, span))
    else:
        raise follow_on()

    def name(state: int) -> str:
        return f"{prefix}[{states.label(state)}]"

    for state, share in shares.items():
        if not states.kept[state] and share.node >= 0:
            removed = f"a constraint removes this state, but {name(state)} is"
            hint = "make its weight a parameter, or free"
            subject = Subject(share.node, removed, hint, share.span)
            builder.require(subject, "=", 0, f"{name(state)} = 0")
    kept = [state for state in shares if states.kept[state]]
    whole = f"{whose} probabilities"
    nodes = simplex(builder, [shares[s] for s in kept], lambda at: name(kept[at]), whole, span)
    weights = dict(zip(kept, nodes, strict=True))
    return tuple(weights.get(state, builder.algebra.zero) for state in range(len(states)))


def _written(
    builder: BlockBuilder, block: ast.Statement, entries: Sequence[ast.Weight]
) -> dict[int, Share]:
    states, problems = builder.states, builder.problems
    covered, shares, before = [], list[Share](), problems.errors
    for entry in entries:
        share = read_share(builder, entry.value)
        if share.node == REST and any(earlier.node == REST for earlier in shares):
            hint = "give this one a parameter, or free"
            problems.report(entry.value.error("only one entry can take the rest", hint))
        with problems.noting():
            covered.append(Coverage(entry.states, states.select(entry.states)))
            shares.append(share)
    cells, owners = winners(covered, lambda s: f"the probability of {states.names[s]}", problems)
    if len(covered) < len(entries) or not states.final:
        raise follow_on()
    if not covered:
        hint = f"give each state a probability, or write {block.keyword} free"
        raise block.error(f"this {block.keyword} block is empty", hint)
    found = {s: shares[owner] for s, owner in zip(cells.tolist(), owners.tolist(), strict=True)}
    unnamed = [name for state, name in enumerate(states.names) if state not in found]
    if unnamed and isinstance(block, ast.Mixture) and problems.errors == before:
        message = f"the mixture gives no probability to {listed(unnamed)}"
        problems.warn(block.span, message, "name them, or take them out of the states block")
    return found
