"""The built-in indexed names: prob[S], error[AB], move[a, b] and their kin."""

from collections.abc import Sequence

import numpy as np

from marterdsl.compiler.problems import follow_on, unknown
from marterdsl.compiler.workspace import Workspace
from marterdsl.language.syntax.tree import Tree
from marterdsl.model.graph import Op
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.wording import listed

_FORMS = {
    "prob": "prob[111], prob[111, 222] or prob[intransitive]",
    "start": "start[111]",
    "error": "error[AB], error[AB when 1] or error[AB in tired]",
    "move": "move[111, 221]",
    "stay": "stay[111]",
    "response": "response[112 when 111]",
}


def built_in(work: Workspace, tree: Tree) -> int:
    name, selectors = tree.parts[0].word, tree.parts[1:]
    if work.binary:
        raise tree.error(
            f"a binary model has no states, so it has no {name}[...]", "speak of P(A, B)"
        )
    count = {"move": 2, "prob": len(selectors), "start": len(selectors)}.get(name, 1)
    qualifiers = [part.kind for selector in selectors for part in selector.parts[1:]]
    expected = {"response": ["when"], "error": qualifiers}.get(name, [])
    if len(selectors) != count or qualifiers != expected:
        raise tree.error(f"this is not a form of {name}[...]", f"write {_FORMS[name]}")
    if name in ("prob", "start"):
        return _probability(work, tree)
    if name in ("move", "stay"):
        return _movement(work, tree)
    return _error(work, tree) if name == "error" else _response(work, tree)


def members(work: Workspace, tree: Tree) -> Ints:
    """The states that prob[...] unites."""
    return np.unique(
        np.concatenate([work.states.matching(selector.parts[0]) for selector in tree.parts[1:]])
    )


def share(work: Workspace, weights: Sequence[int], states: Sequence[int]) -> int:
    kept = work.states.kept
    inside = [state for state in states if kept[state]]
    whole = len(inside) == np.count_nonzero(kept)
    return work.algebra.one if whole else work.algebra.total([weights[state] for state in inside])


def _probability(work: Workspace, tree: Tree) -> int:
    states = members(work, tree)
    work.problems.spend(len(states), tree)
    if not work.states.complete:
        raise follow_on()
    if not work.states.kept[states].any():
        return work.algebra.zero
    process = work.process.get(tree)
    weights = process.start if tree.parts[0].word == "start" else process.long_run
    if weights is None:
        message = "this chain has several closed classes, so it has no single long run"
        raise tree.error(message, "connect its states, or speak of start[...]")
    return share(work, weights, states.tolist())


def _movement(work: Workspace, tree: Tree) -> int:
    source, *targets = (work.states.one(selector.parts[0]) for selector in tree.parts[1:])
    process, algebra = work.process.get(tree), work.algebra
    if process.kind == "mixture":
        raise tree.error(
            f"a mixture has no {tree.parts[0].word}[...]", "use prob[...], or a transitions block"
        )
    work.problems.spend(len(process.edges) // 20, tree)
    exits = {edge.target: edge.node for edge in process.edges if edge.source == source}
    if targets and targets != [source]:
        return exits.get(targets[0], algebra.zero)
    if targets and process.kind == "rates":
        raise tree.error("staying put has no rate", "use stay[...], the expected stay")
    total = algebra.total(list(exits.values()))
    if not targets and not exits:
        raise tree.error(f"{work.states.names[source]} is never left", "remove this")
    return algebra.rest(total) if targets else algebra.apply(Op.DIVIDE, algebra.one, total)


def error_cells(work: Workspace, selector: Tree) -> Bools:
    """[state, choice]: what a selector such as `AB when 1 in tired` covers."""
    states = work.states
    work.problems.spend(1 + states.rows.size // 1000, selector)
    covered = np.tile(_choices(work, selector.parts[0]), (len(states), 1))
    within = selector.find("within")
    for when in [*selector.every("when"), *(within.every("when") if within else ())]:
        digit = when.parts[0]
        if digit.word not in work.sets.scale.digits:
            raise digit.error(
                "when takes the true preference, 1 or 2", f"for a state write in {digit.brief}"
            )
        covered &= states.rows == ord(digit.word)
    if within:
        covered &= np.isin(np.arange(len(states)), states.select(within.parts[0]))[:, None]
    return covered


def _choices(work: Workspace, tree: Tree) -> Bools:
    names = [choice.name for choice in work.choices]
    work.problems.spend(1 + len(names) // 10, tree)
    if tree.kind == "complement":
        return ~_choices(work, tree.parts[0])
    if tree.kind in ("union", "united", "intersection"):
        parts = np.array([_choices(work, part) for part in tree.parts])
        return np.asarray(parts.all(axis=0) if tree.kind == "intersection" else parts.any(axis=0))
    if tree.kind not in ("name", "string"):
        hint = f"name all or one of {listed(names)}; for a state write all in {tree.brief}"
        raise tree.error(f"{tree.brief} is not a choice", hint)
    if tree.word in work.states.named and tree.word not in names:
        raise tree.error(f"{tree.word} is a state, not a choice", f"write all in {tree.word}")
    if tree.word not in (*names, "all"):
        raise unknown(tree, "a choice", ["all", *names])
    return np.array([tree.word in (name, "all") for name in names])


def _error(work: Workspace, tree: Tree) -> int:
    covered, emission = error_cells(work, tree.parts[1]), work.emission.get(tree)
    if emission.matrix:
        raise tree.error("an error matrix has no rate for a choice", f"write {_FORMS['response']}")
    live = covered & work.states.kept[:, None]
    rates = set(emission.table[live if live.any() else covered].tolist())
    if work.algebra.faulty in rates or not work.states.complete:
        raise follow_on()
    if not rates:
        raise tree.error(f"no state has the preference that {tree.brief} speaks of", "remove it")
    if len(rates) > 1:
        raise tree.error(
            f"{tree.brief} covers {len(rates)} different rates", f"narrow it: {_FORMS['error']}"
        )
    return int(rates.pop())


def _response(work: Workspace, tree: Tree) -> int:
    pattern, when = tree.parts[1].parts
    state, emission = work.states.one(when.parts[0]), work.emission.get(tree)
    if not emission.matrix:
        raise tree.error("response[...] is a cell of an error matrix", f"write {_FORMS['error']}")
    if len(found := work.sets.patterns(pattern)) != 1:
        raise pattern.error("a response is one pattern", f"write {_FORMS['response']}")
    return int(emission.table[state, work.sets.scale.pattern_index(found[0])])
