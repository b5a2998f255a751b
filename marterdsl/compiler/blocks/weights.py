"""Probabilities that sum to 1: a mixture, a start block, or a row of an error matrix."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from marterdsl.compiler.blocks.precedence import Claim, winners
from marterdsl.compiler.constraints.pending import Subject
from marterdsl.compiler.expressions.scope import Scope
from marterdsl.compiler.problems import follow_on
from marterdsl.compiler.workspace import Workspace
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.graph import Op
from marterdsl.support.diagnostics import Span
from marterdsl.support.wording import listed

FREE, REST = -1, -2


class Share(NamedTuple):
    node: int
    """Or FREE or REST."""
    span: Span | None
    text: str = ""


def read_share(work: Workspace, tree: Tree) -> Share:
    special = {"free": FREE, "rest": REST}.get(tree.word) if tree.kind == "name" else None
    return Share(special or Scope(work).lower(tree), tree.span, tree.brief)


def complete(
    work: Workspace,
    shares: Sequence[Share],
    name: Callable[[int], str],
    whole: str,
    span: Span | None,
) -> list[int]:
    """The node of each share. With no `rest`, the last free share takes what is left."""
    algebra, implied = work.algebra, work.implied
    work.problems.spend(8 * len(shares))
    nodes = [share.node for share in shares]
    free = [at for at, node in enumerate(nodes) if node == FREE]
    rest = [at for at, node in enumerate(nodes) if node == REST] or free[-1:]
    for at, share in enumerate(shares):
        if share.node >= 0:
            subject = Subject(share.node, f"{name(at)} is", "a probability cannot be negative")
            implied.add(subject, ">=", algebra.zero, f"{share.text} >= 0", share.span)
        elif share.node == FREE and at != rest[0]:
            nodes[at] = work.unknowns.free(name(at), 1.0, share.span)
    total = algebra.total([node for node in nodes if node >= 0])
    if not rest:
        hint = "they must sum to 1: write fractions such as 1/3, or let one be rest"
        implied.add(
            Subject(total, f"{whole} sum to", hint), "=", algebra.one, f"{whole} sum to 1", span
        )
        return [algebra.one] if len(nodes) == 1 else nodes
    subject = Subject(
        total, f"without {name(rest[0])}, {whole} sum to", "they may sum to at most 1"
    )
    implied.add(subject, "<=", algebra.one, f"{name(rest[0])} >= 0", span)
    each = algebra.apply(Op.DIVIDE, algebra.rest(total), algebra.constant(len(rest)))
    return [node if node >= 0 else each for node in nodes]


def state_weights(work: Workspace, block: Tree | None, prefix: str) -> tuple[int, ...]:
    """A node for each listed state, from a mixture or start block; `prefix` names free ones."""
    states, span = work.states, block.span if block else None
    if not (len(states) or (block and "{" in block.marks)):
        raise follow_on()
    shares = (
        _written(work, block)
        if block and "{" in block.marks
        else dict.fromkeys(range(len(states)), Share(FREE, span))
    )
    for state, share in shares.items():
        if not states.kept[state] and share.node >= 0:
            name = f"{prefix}[{states.label(state)}]"
            subject = Subject(
                share.node,
                f"a constraint removes this state, but {name} is",
                "make its weight a parameter, or free",
            )
            work.implied.add(subject, "=", work.algebra.zero, f"{name} = 0", share.span)
    kept = [state for state in shares if states.kept[state]]
    whole = "the mixture's probabilities" if prefix == "prob" else "the start probabilities"
    nodes = complete(
        work,
        [shares[s] for s in kept],
        lambda at: f"{prefix}[{states.label(kept[at])}]",
        whole,
        span,
    )
    weights = dict(zip(kept, nodes, strict=True))
    return tuple(weights.get(state, work.algebra.zero) for state in range(len(states)))


def _written(work: Workspace, block: Tree) -> dict[int, Share]:
    states, problems = work.states, work.problems
    claims, shares, before = [], list[Share](), problems.errors
    for entry in block.every("weight"):
        share = read_share(work, entry.parts[1])
        if share.node == REST and any(earlier.node == REST for earlier in shares):
            problems.report(
                entry.parts[1].error(
                    "only one entry can take the rest", "give this one a parameter, or free"
                )
            )
        with problems.noting():
            claims.append(Claim(entry.parts[0], states.select(entry.parts[0])))
            shares.append(share)
    cells, owners = winners(
        claims, lambda state: f"the probability of {states.names[state]}", problems
    )
    if len(claims) < len(block.every("weight")) or not states.complete:
        raise follow_on()
    if not claims:
        raise block.error(
            f"this {block.marks[0]} block is empty",
            f"give each state a probability, or write {block.marks[0]} free",
        )
    found = {
        state: shares[owner] for state, owner in zip(cells.tolist(), owners.tolist(), strict=True)
    }
    unnamed = [name for state, name in enumerate(states.names) if state not in found]
    if unnamed and block.kind == "process" and problems.errors == before:
        message = f"the mixture gives no probability to {listed(unnamed)}"
        problems.warn(block.span, message, "name them, or take them out of the states block")
    return found
