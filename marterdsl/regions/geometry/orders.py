"""Ordinal regions, such as weak, moderate and strong stochastic transitivity.

A probability's side is whether it lies above or below one half, and its strength is its distance
from one half. The sides of all variables pick an orthant of the cube, and the order of their
strengths picks a simplex in that orthant, which is called a cell. An ordinal region is a union of
cells.

The cells are too many to list, so they are stored as the paths through a decision diagram that
places the variables one at a time, strongest first. Two partial paths share a state if they have
placed the same variables and leave the same sides open to the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import permutations, product

import numpy as np

from marterdsl.regions.geometry.formula import HALF, Formula, Gate, HalfSpace, atoms, variables_of
from marterdsl.regions.geometry.subregions import Subregion
from marterdsl.support.arrays import Bools, Ints

MOST_STATES = 1_000_000
MOST_ORTHANTS = 400_000
MOST_ORDERED = 21
"""A state takes three bits a variable, in one 64-bit integer."""
_PLACED = 4
"""The bit that marks a variable as placed. Its other two bits say which sides are still open."""

Tables = dict[tuple[int, ...], Bools]
"""For up to three variables: [order, side of each...], whether the rules allow that cell."""


@dataclass(frozen=True)
class Paths:
    """The decision diagram. States are numbered layer by layer, and edges sorted by target."""

    codes: Ints
    first_edge: Ints
    """[state + 1]: where the edges into each state begin."""
    source: Ints
    variable: Ints
    """[edge]: the variable that it places."""
    ends: Ints
    """The states with everything placed."""
    orthants: Ints
    """[end, variable]: its side, which is 0 if response 1 is the likelier and otherwise 1."""


def tables_of(subregion: Subregion) -> Tables | None:
    """The truth of the clauses in each cell, or None if the subregion is not ordinal."""
    position = {variable: index for index, variable in enumerate(subregion.variables)}
    tables: Tables = {}
    for clause in subregion.clauses:
        variables = sorted(variables_of(clause))
        if len(variables) > 3 or not all(map(_is_ordinal, atoms(clause))):
            return None
        offsets = _cells(len(variables))
        truth = _truth(clause, dict(zip(variables, offsets, strict=True)))
        key = tuple(position[variable] for variable in variables)
        tables[key] = tables.get(key, True) & truth
    return tables


def _is_ordinal(atom: Formula) -> bool:
    """Whether it compares a probability with one half, another, or another's complement."""
    if not isinstance(atom, HalfSpace):
        return False
    coefficients = list(atom.form.coefficients.values())
    at_centre = atom.form.offset + HALF * sum(coefficients, Fraction(0))
    return len(coefficients) <= 2 and all(c in (1, -1) for c in coefficients) and not at_centre


@lru_cache
def _cells(size: int) -> Ints:
    """[variable, order, side of each...]: a point of each cell, as offsets from one half."""
    orders = list(permutations(range(size)))
    offsets = np.zeros((size, len(orders), *[2] * size), np.int64)
    for (number, order), sides in product(enumerate(orders), product((0, 1), repeat=size)):
        for rank, variable in enumerate(order):
            offsets[variable, number, *sides] = (size - rank) * (1 - 2 * sides[variable])
    return offsets


def _truth(formula: Formula, offsets: dict[int, Ints]) -> Bools:
    if isinstance(formula, HalfSpace):
        return (
            np.asarray(sum(int(c) * offsets[v] for v, c in formula.form.coefficients.items())) > 0
        )
    assert isinstance(formula, Gate)
    parts = [_truth(part, offsets) for part in formula.parts]
    return np.asarray(np.all(parts, 0) if formula.every else np.any(parts, 0))


def ignores_strength(tables: Tables) -> bool:
    return all((table == table[0]).all() for table in tables.values())


def orthants_of(tables: Tables, size: int) -> Ints | None:
    """[orthant, variable]: the sides that the rules allow in some order. None if too many."""
    orthants = np.zeros((1, size), np.int8)
    placed: set[int] = set()
    for variable in closing_order(list(tables), size):
        orthants = np.repeat(orthants, 2, axis=0)
        orthants[1::2, variable] = 1
        placed.add(variable)
        for key, table in tables.items():
            if variable in key and placed.issuperset(key):
                allowed = np.asarray(table.any(axis=0))
                orthants = orthants[allowed[tuple(orthants[:, v] for v in key)]]
        if len(orthants) > MOST_ORTHANTS:
            return None
    return orthants


def closing_order(clauses: Sequence[Sequence[int]], size: int) -> list[int]:
    """A greedy order of the variables in which clauses get all of theirs as early as possible."""
    missing = np.zeros((len(clauses), size))
    for row, clause in zip(missing, clauses, strict=True):
        row[list(clause)] = 1
    order: list[int] = []
    for _ in range(size):
        urgency = 16.0 ** -missing.sum(axis=1) @ missing
        urgency[order] = -1
        order.append(int(urgency.argmax()))
        missing[:, order[-1]] = 0
    return order


def paths_of(tables: Tables, size: int) -> Paths | None:
    """None if the graph would be too large."""
    if size > MOST_ORDERED:
        return None
    moves = [
        [(key, _survivors(table, key, v)) for key, table in tables.items() if v in key]
        for v in range(size)
    ]
    layers, edges = [np.array([sum(3 << 3 * v for v in range(size))], np.int64)], []
    for _ in range(size):
        steps = [_place(layers[-1], v, side, moves[v]) for v in range(size) for side in (0, 1)]
        sources, reached = (np.concatenate(part) for part in zip(*steps, strict=True))
        placed = np.repeat(np.arange(2 * size, dtype=np.int8) // 2, [len(s) for s, _ in steps])
        codes, targets = np.unique(reached, return_inverse=True)
        layers.append(codes)
        edges.append((sources, targets.astype(np.int32), placed))
        if sum(map(len, layers)) > MOST_STATES:
            return None
    return _without_dead_ends(layers, edges)


def _survivors(table: Bools, key: tuple[int, ...], variable: int) -> Ints:
    """[side, the clause's bits of a state]: the mask to apply on placing the variable, or 0.

    A mask of 0 forbids the move. A state need not record the order of two placed variables, because
    placing the second has already closed the sides of the third that this order rules out.
    """
    local = _local_survivors(table.tobytes(), len(key), key.index(variable))
    masks = np.full(local.shape[:2], -1, np.int64)
    for index, other in enumerate(key):
        masks &= ~((7 ^ local[..., index]) << 3 * other)
    return np.where((local & 3).all(axis=-1), masks, 0)


@lru_cache(maxsize=512)
def _local_survivors(table_bytes: bytes, size: int, mover: int) -> Ints:
    orders = list(permutations(range(size)))
    table = np.frombuffer(table_bytes, bool).reshape(len(orders), *[2] * size)
    bits = np.arange(8**size)[:, None] >> 3 * np.arange(size) & 7
    placed = bits >= _PLACED
    survivors = np.full((2, 8**size, size), _PLACED, np.int64)
    for number, *sides in np.argwhere(table).tolist():
        earlier = np.isin(np.arange(size), orders[number][: orders[number].index(mover)])
        side_bits = 1 << np.array(sides)
        fits = (placed == earlier).all(axis=1) & (bits & side_bits).all(axis=1)
        survivors[sides[mover], fits] |= side_bits
    return survivors


def _place(
    states: Ints, variable: int, side: int, moves: list[tuple[tuple[int, ...], Ints]]
) -> tuple[Ints, Ints]:
    """The states that can place the variable next on this side, and where that leads."""
    shift = 3 * variable
    sources = np.flatnonzero(states >> shift & (_PLACED | 1 << side) == 1 << side).astype(np.int32)
    reached = states[sources]
    for key, masks in moves:
        bits = sum((reached >> 3 * other & 7) << 3 * index for index, other in enumerate(key))
        mask = masks[side, bits]
        alive = mask != 0
        sources, reached = sources[alive], (reached & mask)[alive]
    return sources, reached & ~(7 << shift) | (_PLACED | 1 << side) << shift


def _without_dead_ends(layers: Sequence[Ints], edges: Sequence[tuple[Ints, Ints, Ints]]) -> Paths:
    alive = [np.zeros(len(layer), bool) for layer in layers]
    alive[0][:] = alive[-1][:] = True
    for depth in reversed(range(len(edges))):
        sources, targets, _ = edges[depth]
        alive[depth][sources[alive[depth + 1][targets]]] = True
    starts = np.cumsum([0, *map(np.count_nonzero, alive)])
    numbers = [start + np.cumsum(kept) - 1 for start, kept in zip(starts, alive, strict=False)]
    parts = []
    for depth, (sources, targets, placed) in enumerate(edges):
        kept = np.flatnonzero(alive[depth + 1][targets])
        kept = kept[np.argsort(targets[kept], kind="stable")]
        parts.append(
            (numbers[depth][sources[kept]], numbers[depth + 1][targets[kept]], placed[kept])
        )
    source, target, variable = (np.concatenate(part) for part in zip(*parts, strict=True))
    codes = np.concatenate([layer[kept] for layer, kept in zip(layers, alive, strict=True)])
    orthants = (layers[-1][:, None] >> 3 * np.arange(len(edges)) + 1 & 1).astype(np.int8)
    first_edge = np.searchsorted(target, np.arange(len(codes) + 1))
    ends = np.arange(starts[-2], starts[-1])
    return Paths(codes, first_edge, source.astype(np.int32), variable, ends, orthants)
