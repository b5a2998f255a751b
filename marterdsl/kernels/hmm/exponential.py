"""exp(Q t) for many intervals t, and its derivative, by uniformisation.

It is a Poisson mixture of the powers of I + Q / rate, which all intervals share. Long intervals
are halved first and squared afterwards. Matrices are rows of a work array, known by their numbers.
"""

import math

from marterdsl.kernels.jit import in_place, integers
from marterdsl.support.arrays import Floats

POWERS = 26
"""Enough terms for full precision up to LONGEST expected jumps."""
LONGEST = 2.0
MOST_HALVINGS = 60
FIRST, ADJOINTS, SQUARES = integers(1, POWERS, 2 * POWERS)
WORK_ROWS = 2 * POWERS + MOST_HALVINGS + 3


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
    """Reverse-mode differentiation of a matrix product: add to the adjoints of its two factors."""
    for i in range(n):
        for k in range(n):
            factor, total = work[factors[0], i * n + k], 0.0
            for j in range(n):
                total += work[product, i * n + j] * work[factors[1], k * n + j]
                work[adjoints[1], k * n + j] += factor * work[product, i * n + j]
            work[adjoints[0], i * n + k] += total


@in_place
def raise_to_powers(work: Floats, n: int) -> None:
    """Compute the powers from I and I + Q / rate in rows 0 and 1, and clear their adjoints."""
    for k in range(POWERS):
        _clear(work, ADJOINTS + k)
        if k > 1:
            _multiply(work, n, k, FIRST, k - 1)


@in_place
def _halved(jumps: float) -> tuple[float, int]:
    halvings = 0
    while jumps > LONGEST and halvings < MOST_HALVINGS:
        jumps, halvings = jumps / 2, halvings + 1
    return min(jumps, LONGEST), halvings


@in_place
def exponential(work: Floats, n: int, expected_jumps: float) -> int:
    """Compute one exponential in `work`, and return the number of the row that holds it."""
    jumps, halvings = _halved(expected_jumps)
    _clear(work, SQUARES)
    weight = math.exp(-jumps)
    for k in range(POWERS):
        _add(work, SQUARES, weight, work[k])
        weight *= jumps / (k + 1)
        if weight < 1e-19 and k > 0:
            break
    for square in range(SQUARES, SQUARES + halvings):
        _multiply(work, n, square + 1, square, square)
    return SQUARES + halvings


@in_place
def exponential_adjoint(work: Floats, n: int, expected_jumps: float, adjoint: Floats) -> None:
    """Carry one exponential's adjoint back to the powers."""
    jumps, halvings = _halved(expected_jumps)
    if halvings:
        exponential(work, n, expected_jumps)
    current, spare = len(work) - 1, len(work) - 2
    _clear(work, current)
    _add(work, current, 1.0, adjoint)
    for square in range(SQUARES + halvings - 1, SQUARES - 1, -1):
        _clear(work, spare)
        _multiply_adjoint(work, n, current, (square, square), (spare, spare))
        current, spare = spare, current
    weight = math.exp(-jumps)
    for k in range(POWERS):
        _add(work, ADJOINTS + k, weight, work[current])
        weight *= jumps / (k + 1)
        if weight < 1e-19 and k > 0:
            break


@in_place
def powers_adjoint(work: Floats, n: int) -> int:
    """The row that holds the adjoint of I + Q / rate."""
    for k in range(POWERS - 1, 1, -1):
        _multiply_adjoint(work, n, ADJOINTS + k, (FIRST, k - 1), (ADJOINTS + 1, ADJOINTS + k - 1))
    return ADJOINTS + 1
