"""The built-in indexed names, such as prob[S], error[AB] and move[a, b]."""

from collections.abc import Sequence

import numpy as np

from marterdsl.compiler.context import Context, Emission
from marterdsl.compiler.problems import follow_on, unknown
from marterdsl.language.syntax import ast
from marterdsl.model.graph import Op
from marterdsl.support.arrays import Bools
from marterdsl.support.wording import listed

_FORMS = {
    "prob": "prob[111], prob[111, 222] or prob[intransitive]",
    "start": "start[111]",
    "error": "error[AB], error[AB when 1] or error[AB in tired]",
    "move": "move[111, 221]",
    "stay": "stay[111]",
    "response": "response[112 when 111]",
}


def built_in(context: Context, tree: ast.Index) -> int:
    name, plain = tree.name.word, all(selector.is_plain for selector in tree.selectors)
    if context.spec.is_binary:
        message = f"a binary model has no states, so it has no {name}[...]"
        raise tree.error(message, "speak of P(A, B)")
    match name, tree.selectors:
        case ("prob" | "start", _) if plain:
            return _probability(context, tree)
        case ("move", [_, _]) | ("stay", [_]) if plain:
            return _movement(context, tree)
        case ("error", [selector]):
            return _error(context, tree, error_cells(context, selector))
        case ("response", [ast.Selector(when=ast.PatternSet() as state, within=None)]):
            return _response(context, tree, context.states.one(state))
    raise tree.error(f"this is not a form of {name}[...]", f"write {_FORMS[name]}")


def share(context: Context, weights: Sequence[int], states: Sequence[int]) -> int:
    """The total weight of some states, which is exactly 1 if they are all that are kept."""
    kept, algebra = context.states.kept, context.algebra
    inside = [weights[state] for state in states if kept[state]]
    return algebra.one if len(inside) == np.count_nonzero(kept) else algebra.total(inside)


def _probability(context: Context, tree: ast.Index) -> int:
    states, process = context.states.united(tree.selectors), context.process
    context.problems.spend(len(states), tree)
    if context.states.final and not context.states.kept[states].any():
        return context.algebra.zero
    if process is None or not context.states.final:
        raise follow_on()
    weights = process.start if tree.name.word == "start" else process.long_run
    if weights is None:
        message = "this chain has several closed classes, so it has no single long run"
        raise tree.error(message, "connect its states, or speak of start[...]")
    return share(context, weights, states.tolist())


def _movement(context: Context, tree: ast.Index) -> int:
    source, *targets = (context.states.one(selector.subject) for selector in tree.selectors)
    process, algebra = context.process, context.algebra
    if process is None:
        raise follow_on()
    if process.kind == "mixture":
        hint = "use prob[...], or a transitions block"
        raise tree.error(f"a mixture has no {tree.name.word}[...]", hint)
    context.problems.spend(len(process.edges) // 20, tree)
    exits = {edge.target: edge.node for edge in process.edges if edge.source == source}
    if targets and targets != [source]:
        return exits.get(targets[0], algebra.zero)
    if targets and process.kind == "rates":
        raise tree.error("staying put has no rate", "use stay[...], the expected stay")
    total = algebra.total(list(exits.values()))
    if not targets and not exits:
        raise tree.error(f"{context.states.names[source]} is never left", "remove this")
    return algebra.rest(total) if targets else algebra.apply(Op.DIVIDE, algebra.one, total)


def error_cells(context: Context, selector: ast.Selector) -> Bools:
    """[state, choice]: what a selector such as `AB when 1 in tired` covers."""
    states = context.states
    context.problems.spend(1 + states.rows.size // 1000, selector)
    covered = np.tile(_choices(context, selector.subject), (len(states), 1))
    for digit in selector.preferences:
        if not isinstance(digit, ast.Word) or digit.word not in context.sets.scale.digits:
            hint = f"for a state write in {digit.brief}"
            raise digit.error("when takes the true preference, 1 or 2", hint)
        covered &= states.rows == ord(digit.word)
    if selector.within:
        covered &= np.isin(np.arange(len(states)), states.select(selector.within))[:, None]
    return covered


def _choices(context: Context, tree: ast.PatternSet) -> Bools:
    names = [choice.name for choice in context.sets.choices]
    context.problems.spend(1 + len(names) // 10, tree)
    match tree:
        case ast.Complement():
            return ~_choices(context, tree.operand)
        case ast.Union():
            return np.asarray(np.any([_choices(context, part) for part in tree.parts], axis=0))
        case ast.Intersection():
            return np.asarray(np.all([_choices(context, part) for part in tree.parts], axis=0))
        case ast.Name(word=word) | ast.String(word=word):
            if word in context.states.named and word not in names:
                raise tree.error(f"{word} is a state, not a choice", f"write all in {word}")
            if word not in (*names, "all"):
                raise unknown(tree, "a choice", ["all", *names])
            return np.array([word in (name, "all") for name in names])
    hint = f"name all or one of {listed(names)}; for a state write all in {tree.brief}"
    raise tree.error(f"{tree.brief} is not a choice", hint)


def _emission(context: Context) -> Emission:
    if context.emission is None:
        raise follow_on()
    return context.emission


def _error(context: Context, tree: ast.Index, covered: Bools) -> int:
    emission = _emission(context)
    if emission.matrix:
        raise tree.error("an error matrix has no rate for a choice", f"write {_FORMS['response']}")
    live = covered & context.states.kept[:, None]
    rates = set(emission.table[live if live.any() else covered].tolist())
    if context.algebra.faulty in rates or not context.states.final:
        raise follow_on()
    if not rates:
        raise tree.error(f"no state has the preference that {tree.brief} speaks of", "remove it")
    if len(rates) > 1:
        message = f"{tree.brief} covers {len(rates)} different rates"
        raise tree.error(message, f"narrow it: {_FORMS['error']}")
    return int(rates.pop())


def _response(context: Context, tree: ast.Index, state: int) -> int:
    pattern, emission = tree.selectors[0].subject, _emission(context)
    if not emission.matrix:
        raise tree.error("response[...] is a cell of an error matrix", f"write {_FORMS['error']}")
    if len(found := context.sets.patterns(pattern)) != 1:
        raise pattern.error("a response is one pattern", f"write {_FORMS['response']}")
    return int(emission.table[state, context.sets.scale.pattern_index(found[0])])
