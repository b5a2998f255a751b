"""The true patterns that models allow, and the choices that tell them apart."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from marterdsl.model.choice import Choice
from marterdsl.model.components import LatentStates, State
from marterdsl.model.matrices import values_of
from marterdsl.model.model import Model
from marterdsl.model.patterns import ONE, Rows, to_keys, to_rows
from marterdsl.support.diagnostics import SpecError
from marterdsl.support.wording import listed


def allowed_patterns(model: Model, choices: Sequence[Choice]) -> dict[str, bool]:
    """Whether each is intransitive. They are rewritten for the order and sides of `choices`."""
    states = _possible_states(model)
    columns, reversed_ = _alignment(model, choices)
    rows = to_rows([state.pattern for state in states], len(choices))[:, columns]
    rows = np.where((rows == ONE) != reversed_, ord("1"), ord("2")).astype(np.uint8)
    pairs = zip(to_keys(rows).tolist(), states, strict=True)
    return {key.decode(): state.intransitive for key, state in pairs}


def _possible_states(model: Model) -> list[State]:
    """Those that can be reached without a probability that the spec fixes at 0."""
    if not (components := list(model.components_of(LatentStates))):
        message = f"{model.name} is a binary model, so it has no true patterns to set beside others"
        raise SpecError(message, model.span, "compile it alone, or compare the models on data")
    (component,) = components
    process = component.process
    nodes = list({*process.start, *(edge.node for edge in process.edges)})
    zero = {
        node
        for node, value in zip(nodes, values_of(model, nodes), strict=True)
        if value == 0 and all(model.parameters[p].pinned for p in model.graph.parameters_of([node]))
    }
    targets = defaultdict(set)
    for edge in process.edges:
        if edge.node not in zero:
            targets[edge.source].add(edge.target)
    reached = fresh = {state for state, node in enumerate(process.start) if node not in zero}
    while fresh := {target for state in fresh for target in targets[state]} - reached:
        reached = reached | fresh
    return [component.states[state] for state in sorted(reached)]


def _alignment(model: Model, choices: Sequence[Choice]) -> tuple[list[int], list[bool]]:
    """For each of the choices, its place among the model's, and whether its sides are swapped."""

    def problem(choice: Choice) -> frozenset[str | None]:
        return frozenset([choice.first, choice.second] if choice.first else [choice.name])

    left, columns = dict(enumerate(model.choices)), []
    for choice in choices:
        alike = [at for at, own in left.items() if problem(own) == problem(choice)]
        if alike:  # A pair that is asked twice is matched by its name.
            columns.append(min(alike, key=lambda at: left[at].name != choice.name))
            del left[columns[-1]]
    if left or len(columns) < len(choices):
        own, others = (listed(c.name for c in each) for each in (model.choices, choices))
        message = f"{model.name} has the choices {own}, but another of these specs has {others}"
        raise SpecError(message, model.span, "give the specs the same choices")
    swapped = [model.choices[at].first != c.first for at, c in zip(columns, choices, strict=True)]
    return columns, swapped


def separating_choices(first: Rows, second: Rows) -> list[int]:
    """Columns on which no pattern of just one set looks like a pattern of the other.

    The smallest such set is a minimum hitting set, which is too costly to find. Backward
    elimination gives one from which no column can be dropped. It first tries those on which the two
    sets are most alike, so that a column that separates them by itself is the one left.
    """
    ones = [rows == ONE for rows in (first, second)]
    # A pattern's key is a sum of random numbers, so that dropping a column is one subtraction.
    weights = np.random.default_rng(0).integers(2**64, size=first.shape[1:], dtype=np.uint64)
    keys = [rows @ weights for rows in ones]
    unshared = [~np.isin(keys[0], keys[1], kind="sort"), ~np.isin(keys[1], keys[0], kind="sort")]
    contrast = np.abs(ones[0].mean(axis=0) - ones[1].mean(axis=0))
    needed = []
    for column in np.argsort(-contrast, kind="stable")[::-1].tolist():
        a, b = (
            key - rows[:, column] * weights[column] for key, rows in zip(keys, ones, strict=True)
        )
        if (
            np.isin(a[unshared[0]], b, kind="sort").any()
            or np.isin(b[unshared[1]], a, kind="sort").any()
        ):
            needed.append(column)
        else:
            keys = [a, b]
    return sorted(needed)
