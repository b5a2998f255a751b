"""The numbers that a fit reports."""

from collections.abc import Iterator

import numpy as np

from marterdsl.compiler.blocks.builtins import share
from marterdsl.compiler.blocks.edges import exits_by_state
from marterdsl.compiler.blocks.errors import rate_name, response_name
from marterdsl.compiler.context import Context, Emission
from marterdsl.language.syntax import ast
from marterdsl.model.components import Process
from marterdsl.model.graph import Op
from marterdsl.model.model import Quantity

_REMOVED_SHOWN = 64
_EDGES_SHOWN = 300


def built_in_quantities(context: Context, process: Process, emission: Emission) -> list[Quantity]:
    found = [*_probabilities(context, process), *_movements(context, process)]
    found += _errors(context, emission)
    return list({quantity.name: quantity for quantity in found}.values())


def _probabilities(context: Context, process: Process) -> Iterator[Quantity]:
    states, weights = context.states, process.long_run
    shown = np.flatnonzero(states.kept | (len(states) <= _REMOVED_SHOWN)).tolist()
    if weights is not None:

        def united(name: str, members: list[int]) -> Quantity:
            return Quantity(
                f"prob[{name}]", share(context, weights, members), "prob", tuple(members)
            )

        for state in shown:
            yield Quantity(f"prob[{states.label(state)}]", weights[state], "prob", (state,))
        for pattern, sharing in states.with_pattern.items():
            if len(sharing) > 1:
                yield united(pattern, sharing)
        if context.sets.cycles.possible:
            yield united("intransitive", np.flatnonzero(states.intransitive).tolist())
    given = context.spec.block(ast.Start)
    if given and any(context.algebra.value(node) is None for node in process.start):
        for state in np.flatnonzero(states.kept).tolist():
            yield Quantity(f"start[{states.label(state)}]", process.start[state], "start", (state,))


def _movements(context: Context, process: Process) -> Iterator[Quantity]:
    label, algebra, few = context.states.label, context.algebra, len(process.edges) <= _EDGES_SHOWN
    for edge in process.edges:
        if few or edge.label == "free":
            name = f"move[{label(edge.source)}, {label(edge.target)}]"
            yield Quantity(name, edge.node, "move", (edge.source, edge.target))
    for state, exits in exits_by_state(algebra, process.edges).items() if few else ():
        if exits != algebra.zero:
            stay = algebra.apply(Op.DIVIDE, algebra.one, exits)
            yield Quantity(f"stay[{label(state)}]", stay, "stay", (state,))


def _errors(context: Context, emission: Emission) -> Iterator[Quantity]:
    states, kept, table = context.states, context.states.kept, emission.table
    if emission.matrix:
        for state in np.flatnonzero(kept).tolist():
            row = table[state].tolist()
            estimated = any(context.algebra.value(node) is None for node in row)
            for column, node in enumerate(row if estimated else ()):
                yield Quantity(response_name(states, state, column), node, "response", (state,))
        return
    for choice, rates in enumerate(table.T):
        distinct = list(dict.fromkeys(rates[kept].tolist()))
        if len(distinct) == 1:
            yield Quantity(rate_name(states, choice, kept | True, False), distinct[0], "error")
        for node in distinct:
            covered = rates == node
            name = rate_name(states, choice, covered, emission.by_preference)
            of_one_state = " in " in name and np.count_nonzero(covered) == 1 < len(kept)
            yield Quantity(name, node, "error", (int(covered.argmax()),) if of_one_state else ())
