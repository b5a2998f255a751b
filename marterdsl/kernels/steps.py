"""The matrices that carry the state from one epoch to the next, and their derivatives.

In continuous time a step is exp(Q t), by uniformisation: a Poisson mixture of the powers of
I + Q / rate, which all intervals share. Long intervals are halved first and squared afterwards.
"""

import math
from typing import NamedTuple

import numpy as np

from marterdsl.arrays import Floats, Ints
from marterdsl.kernels.jit import in_place, in_place_kernel

POWERS = 26
"""Enough terms for full precision up to LONGEST expected jumps."""
LONGEST = 2.0
MOST_HALVINGS = 60


class Steps(NamedTuple):
    """A table holds a matrix row by row: in full if `dense`, else just its possible moves."""

    slots: Ints
    """[version, edge]: the tape slot of the edge's probability or rate."""
    edges: Ints
    """[edge, 2]: where in a table the edge lies, and where its source stays put."""
    stays: Ints
    """[state]: where in a table it stays put."""
    row_first: Ints
    columns: Ints
    dense: bool
    table_first: Ints
    """[version + 1]: each version's tables, one for each interval."""
    intervals: Floats
    """[table]; empty in discrete time."""
    tables: Floats
    transposed: Floats
    adjoints: Floats
    """[table, entry]: the derivative of the log-likelihood."""
    work: Floats
    """[matrix, entry], continuous time only: the powers, their adjoints, and the squares."""


@in_place
def _fill(steps: Steps, version: int, values: Floats, scale: float, table: Floats) -> None:
    for entry in range(len(table)):
        table[entry] = 0.0
    for entry in steps.stays:
        table[entry] = 1.0
    for edge in range(len(steps.edges)):
        value = scale * values[steps.slots[version, edge]]
        table[steps.edges[edge, 0]] = value
        table[steps.edges[edge, 1]] -= value


@in_place
def _add(work: Floats, target: int, weight: float, source: Floats) -> None:
    for entry in range(len(source)):
        work[target, entry] += weight * source[entry]


@in_place
def _clear(work: Floats, target: int) -> None:
    for entry in range(work.shape[1]):
        work[target, entry] = 0.0


@in_place
def _multiply(work: Floats, n: int, target: int, left: int, right: int) -> None:
    """A product of stochastic matrices, its rows rescaled so that rounding cannot build up."""
    _clear(work, target)
    for i in range(n):
        for k in range(n):
            factor = work[left, i * n + k]
            if factor != 0.0:
                for j in range(n):
                    work[target, i * n + j] += factor * work[right, k * n + j]
        total = 0.0
        for j in range(n):
            total += work[target, i * n + j]
        for j in range(n):
            work[target, i * n + j] /= total


@in_place
def _multiply_adjoint(
    work: Floats, n: int, product: int, factors: tuple[int, int], adjoints: tuple[int, int]
) -> None:
    """Add to `adjoints` what the adjoint of the factors' product owes each."""
    for i in range(n):
        for k in range(n):
            factor, total = work[factors[0], i * n + k], 0.0
            for j in range(n):
                total += work[product, i * n + j] * work[factors[1], k * n + j]
                work[adjoints[1], k * n + j] += factor * work[product, i * n + j]
            work[adjoints[0], i * n + k] += total


@in_place
def _exponentiate(steps: Steps, version: int, values: Floats, backward: bool) -> float:
    """Fill a version's tables; or, `backward`, leave the adjoint of I + Q / rate in the work array
    at POWERS + 1. Returns the rate."""
    work, n = steps.work, len(steps.stays)
    squares = 2 * POWERS
    _fill(steps, version, values, 1.0, work[1])
    rate = 1e-12
    for entry in steps.stays:
        rate = max(rate, 1.0 - work[1, entry])
    _fill(steps, version, values, 0.0, work[0])
    _fill(steps, version, values, 1.0 / rate, work[1])
    for k in range(POWERS):
        _clear(work, POWERS + k)
        if k > 1:
            _multiply(work, n, k, 1, k - 1)
    for table in range(steps.table_first[version], steps.table_first[version + 1]):
        jumps, halvings = rate * steps.intervals[table], 0
        while jumps > LONGEST and halvings < MOST_HALVINGS:
            jumps, halvings = jumps / 2, halvings + 1
        jumps = min(jumps, LONGEST)
        _clear(work, squares)
        weight = math.exp(-jumps)
        for k in range(POWERS):
            _add(work, squares, weight, work[k])
            weight *= jumps / (k + 1)
            if weight < 1e-19 and k > 0:
                break
        for h in range(halvings):
            _multiply(work, n, squares + h + 1, squares + h, squares + h)
        last = squares + halvings
        if not backward:
            for entry in range(n * n):
                steps.tables[table, entry] = work[last, entry]
            continue
        owed, spare = len(work) - 1, len(work) - 2
        _clear(work, owed)
        _add(work, owed, 1.0, steps.adjoints[table])
        for square in range(last - 1, squares - 1, -1):
            _clear(work, spare)
            _multiply_adjoint(work, n, owed, (square, square), (spare, spare))
            owed, spare = spare, owed
        weight = math.exp(-jumps)
        for k in range(POWERS):
            _add(work, POWERS + k, weight, work[owed])
            weight *= jumps / (k + 1)
            if weight < 1e-19 and k > 0:
                break
    if backward:
        for k in range(POWERS - 1, 1, -1):
            _multiply_adjoint(work, n, POWERS + k, (1, k - 1), (POWERS + 1, POWERS + k - 1))
    return rate


@in_place_kernel
def make_steps(steps: Steps, values: Floats) -> None:
    for version in range(len(steps.slots)):
        if len(steps.intervals):
            _exponentiate(steps, version, values, np.bool_(False))
        else:
            _fill(steps, version, values, 1.0, steps.tables[version])
    n = len(steps.stays)
    for table in range(len(steps.transposed)):
        for i in range(n):
            for j in range(n):
                steps.transposed[table, j * n + i] = steps.tables[table, i * n + j]


@in_place
def steps_adjoint(steps: Steps, values: Floats, adjoints: Floats, pulls: Floats) -> None:
    """Add the derivative by each edge to `adjoints`, and its two opposing parts to `pulls`."""
    for version in range(len(steps.slots)):
        scale, owed = 1.0, steps.adjoints[version]
        if len(steps.intervals):
            scale = 1.0 / _exponentiate(steps, version, values, np.bool_(True))
            owed = steps.work[POWERS + 1]
        for edge in range(len(steps.edges)):
            move, stay = owed[steps.edges[edge, 0]], owed[steps.edges[edge, 1]]
            adjoints[steps.slots[version, edge]] += scale * (move - stay)
            pulls[steps.slots[version, edge]] += scale * (move + stay)
