"""The numbers that a fit reports."""

from collections.abc import Iterator

import numpy as np

from marterdsl.compiler.blocks.edges import exits_by_state
from marterdsl.compiler.blocks.errors import rate_name, response_name
from marterdsl.compiler.expressions.builtins import share
from marterdsl.compiler.workspace import Emission, Workspace
from marterdsl.model.components import Process
from marterdsl.model.graph import Op
from marterdsl.model.model import Quantity

_REMOVED_SHOWN = 64
_EDGES_SHOWN = 300


def built_in_quantities(work: Workspace, process: Process, emission: Emission) -> list[Quantity]:
    found = [*_probabilities(work, process), *_movements(work, process), *_errors(work, emission)]
    return list({quantity.name: quantity for quantity in found}.values())


def _probabilities(work: Workspace, process: Process) -> Iterator[Quantity]:
    states, weights = work.states, process.long_run
    shown = [
        state
        for state, kept in enumerate(states.kept.tolist())
        if kept or len(states) <= _REMOVED_SHOWN
    ]
    if weights is not None:
        for state in shown:
            yield Quantity(f"prob[{states.label(state)}]", weights[state], "prob", (state,))
        for pattern, sharing in states.with_pattern.items():
            if len(sharing) > 1:
                yield Quantity(
                    f"prob[{pattern}]", share(work, weights, sharing), "prob", tuple(sharing)
                )
        if work.sets.cycles.possible:
            cyclic = np.flatnonzero(states.intransitive).tolist()
            yield Quantity(
                "prob[intransitive]", share(work, weights, cyclic), "prob", tuple(cyclic)
            )
    given = "initial" in work.spec.blocks
    if given and any(work.algebra.value(node) is None for node in process.start):
        for state in np.flatnonzero(states.kept).tolist():
            yield Quantity(f"start[{states.label(state)}]", process.start[state], "start", (state,))


def _movements(work: Workspace, process: Process) -> Iterator[Quantity]:
    label, algebra, few = work.states.label, work.algebra, len(process.edges) <= _EDGES_SHOWN
    for edge in process.edges:
        if few or edge.label == "free":
            yield Quantity(
                f"move[{label(edge.source)}, {label(edge.target)}]",
                edge.node,
                "move",
                (edge.source, edge.target),
            )
    for state, exits in exits_by_state(work, process.edges).items() if few else ():
        if exits != algebra.zero:
            yield Quantity(
                f"stay[{label(state)}]",
                algebra.apply(Op.DIVIDE, algebra.one, exits),
                "stay",
                (state,),
            )


def _errors(work: Workspace, emission: Emission) -> Iterator[Quantity]:
    kept, table = work.states.kept, emission.table
    if emission.matrix:
        for state in np.flatnonzero(kept).tolist():
            row = table[state].tolist()
            estimated = any(work.algebra.value(node) is None for node in row)
            for column, node in enumerate(row if estimated else ()):
                yield Quantity(response_name(work, state, column), node, "response", (state,))
        return
    for choice, rates in enumerate(table.T):
        distinct = list(dict.fromkeys(rates[kept].tolist()))
        if len(distinct) == 1:
            yield Quantity(rate_name(work, choice, kept | True, False), distinct[0], "error")
        for node in distinct:
            covered = rates == node
            only = (
                np.flatnonzero(covered).tolist()
                if np.count_nonzero(covered) == 1 < len(kept)
                else []
            )
            name = rate_name(work, choice, covered, emission.by_preference)
            yield Quantity(name, node, "error", tuple(only) if " in " in name else ())
