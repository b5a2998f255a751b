"""Transitive patterns written as rankings, such as C > B > A."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from marterdsl.model.choice import Choice
from marterdsl.model.components import LatentStates
from marterdsl.model.model import Model

Sides = Sequence[Sequence[str] | None]
"""The first and second stimulus of each choice, or None for a choice that has none."""


def sides_of(choices: Iterable[Choice]) -> Sides:
    return tuple((c.first, c.second) if c.first and c.second else None for c in choices)


def ranking(sides: Sides, pattern: str) -> str | None:
    """None if the pattern holds a cycle, leaves a choice open, or compares no stimuli.

    Where the choices do not settle one order of all the stimuli, each chain of the partial order's
    transitive reduction is given, as in "A > B > C, A > D".
    """
    if "?" in pattern:
        return None
    beaten: dict[str, list[str]] = {name: [] for pair in sides for name in pair or ()}
    for pair, digit in zip(sides, pattern, strict=True):
        if pair:
            winner, loser = pair if digit == "1" else pair[::-1]
            beaten[winner].append(loser)
    try:
        worst_first = list(TopologicalSorter(beaten).static_order())
    except CycleError:
        return None
    below: dict[str, set[str]] = {}
    for name in worst_first:
        implied = set[str]().union(*(below[loser] for loser in beaten[name]))
        below[name] = implied.union(beaten[name])
        beaten[name] = [loser for loser in dict.fromkeys(beaten[name]) if loser not in implied]
    chains = []
    for name in sorted(beaten, key=lambda name: -len(below[name])):
        while beaten[name]:
            chain = [name]
            while beaten[chain[-1]]:
                chain.append(beaten[chain[-1]].pop(0))
            chains.append(" > ".join(chain))
    return ", ".join(chains) or None


def rankings_of(model: Model, patterns: Iterable[str] | None = None) -> dict[str, str]:
    """The ranking of each transitive state by its name, and of any further patterns."""
    sides = sides_of(model.choices)
    states = (state for part in model.components_of(LatentStates) for state in part.states)
    named = [(state.name, state.pattern) for state in states if not state.intransitive]
    return dict(_rankings(sides, (*named, *((pattern, pattern) for pattern in patterns or ()))))


@lru_cache(maxsize=16)
def _rankings(sides: Sides, named: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Cached, because one model is often fitted to many groups."""
    return {name: found for name, pattern in named if (found := ranking(sides, pattern))}
