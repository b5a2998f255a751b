"""The forward-backward algorithm: the likelihood of weighted sequences, and its derivatives.

An epoch is the responses that share one state. The forward weights are rescaled only when they grow
small, and the backward weights by the same factors, so that their products are posterior
probabilities with no division at each epoch. Rows over states are padded with zeros to a multiple
of the SIMD width, LANES.
"""

import math
from typing import NamedTuple

import numpy as np

from marterdsl.kernels.hmm.emission import Emission
from marterdsl.kernels.hmm.lanes import LANES, load, plus, splat, store, times, total
from marterdsl.kernels.hmm.steps import Steps
from marterdsl.kernels.jit import in_place, integers, unrolled
from marterdsl.support.arrays import Floats, Ints

ZERO, FOUR, EIGHT = integers(0, 4, 8)
SMALL = 1e-30
HUGE = 1e200
ROUNDING = 1e-12
"""A probability that is computed as 1 minus the others may come out this far below zero."""


class Sequences(NamedTuple):
    first: Ints
    """[sequence + 1]: its first epoch."""
    starts: Ints
    """[sequence]: its row of `start_slots`."""
    symbols: Ints
    tables: Ints
    """[epoch]: the symbol of its responses, and the transition table that leads into it."""
    start_slots: Ints
    """[version, state]."""
    logliks: Floats
    """[sequence], written by each pass."""
    weights: Floats
    """[epoch * state], work. A backward pass leaves its last sequence's posterior here."""
    scales: Floats
    """[epoch], work."""
    backward: Floats
    carried: Floats
    """[state], work."""


@unrolled
def _times_dense(
    width: int, source: Floats, at: int, matrices: Floats, table: int, out: Floats, to: int
) -> None:
    """out[to:] = source[at:] times a dense matrix.

    Two SIMD vectors of columns share each load from the source. If their number is odd, the last is
    computed twice.
    """
    for j in range(0, width, 2 * LANES):
        k = min(j + LANES, width - LANES)
        left, right, left_odd, right_odd = (splat(0.0), splat(0.0), splat(0.0), splat(0.0))
        for i in range(0, width, 2):
            row = (table * width + i) * width
            even, odd = (splat(source[np.uint64(at + i)]), splat(source[np.uint64(at + i + 1)]))
            left = plus(left, times(even, load(matrices, row + j)))
            right = plus(right, times(even, load(matrices, row + k)))
            left_odd = plus(left_odd, times(odd, load(matrices, row + width + j)))
            right_odd = plus(right_odd, times(odd, load(matrices, row + width + k)))
        store(out, to + j, plus(left, left_odd))
        store(out, to + k, plus(right, right_odd))


@unrolled
def _add_outer(
    width: int, source: Floats, at: int, ahead: Floats, sums: Floats, table: int
) -> None:
    """Add the outer product of source[at:] and `ahead` to a dense matrix."""
    for j in range(0, width, 2 * LANES):
        k = min(j + LANES, width - LANES)
        left, right = load(ahead, j), load(ahead, k)
        for i in range(width):
            row, factor = (table * width + i) * width, splat(source[np.uint64(at + i)])
            first = plus(load(sums, row + j), times(factor, left))
            second = plus(load(sums, row + k), times(factor, right))
            store(sums, row + j, first)
            store(sums, row + k, second)


@unrolled
def _forward(
    width: int, sequences: Sequences, emission: Emission, steps: Steps, begin: int, end: int
) -> tuple[float, float]:
    """The forward pass, from the initial distribution in `weights`. Returns the log-likelihood and
    the sum of the last forward weights."""
    alpha, scales = sequences.weights, sequences.scales
    loglik, norm = 0.0, 0.0
    for t in range(end - begin):
        symbol, here = sequences.symbols[np.uint64(begin + t)], t * width
        if t:
            table = sequences.tables[np.uint64(begin + t)]
            if steps.dense:
                _times_dense(width, alpha, here - width, steps.tables, table, alpha, here)
            else:
                before, after = alpha[here - width : here], alpha[here : here + width]
                _scatter(steps.row_first, steps.columns, steps.tables[table], before, after)
        sums = splat(0.0)
        for j in range(0, width, LANES):
            joint = times(load(alpha, here + j), load(emission.relative, symbol * width + j))
            store(alpha, here + j, joint)
            sums = plus(sums, joint)
        norm, scale = total(sums), 1.0
        loglik += emission.shift[np.uint64(symbol)]
        if not norm > SMALL:
            if not norm > 0.0:
                return -math.inf, 0.0
            whole = np.ceil(math.log(norm))  # A whole number, so that the sum stays exact.
            scale = math.exp(-whole)
            loglik, norm = loglik + whole, norm * scale
            for j in range(0, width, LANES):
                store(alpha, here + j, times(load(alpha, here + j), splat(scale)))
        scales[np.uint64(t)] = scale
    return loglik + math.log(norm), norm


@unrolled
def _backward(
    width: int, sequences: Sequences, emission: Emission, steps: Steps, begin: int, end: int
) -> None:
    """The backward pass. It leaves the derivative by the initial distribution in `carried`."""
    alpha, beta, carried = sequences.weights, sequences.backward, sequences.carried
    visits, by_step = emission.visits, steps.adjoints
    for t in range(end - begin - 1, -1, -1):
        row, here = sequences.symbols[np.uint64(begin + t)] * width, t * width
        for j in range(0, width, LANES):
            ahead = load(beta, j)
            posterior = times(load(alpha, here + j), ahead)
            store(alpha, here + j, posterior)
            store(visits, row + j, plus(load(visits, row + j), posterior))
            store(carried, j, times(ahead, load(emission.relative, row + j)))
        scale = sequences.scales[np.uint64(t)]
        if scale != 1.0:
            for j in range(width):
                # A state that cannot be reached may otherwise gather an infinite weight.
                carried[j] = max(min(carried[j] * scale, HUGE), -HUGE)
        if not t:
            return
        table = sequences.tables[np.uint64(begin + t)]
        if not steps.dense:
            for i in range(width):
                weight, leaving = alpha[here - width + i], 0.0
                for entry in range(steps.row_first[i], steps.row_first[i + 1]):
                    onward = carried[steps.columns[np.uint64(entry)]]
                    leaving += steps.tables[np.uint64(table), np.uint64(entry)] * onward
                    by_step[np.uint64(table), np.uint64(entry)] += weight * onward
                beta[i] = leaving
            continue
        _times_dense(width, carried, ZERO, steps.transposed, table, beta, ZERO)
        _add_outer(width, alpha, here - width, carried, by_step, table)


@in_place
def _scatter(row_first: Ints, columns: Ints, moves: Floats, before: Floats, after: Floats) -> None:
    for j in range(len(after)):
        after[j] = 0.0
    for i in range(len(before)):
        for entry in range(row_first[i], row_first[i + 1]):
            after[columns[np.uint64(entry)]] += before[i] * moves[np.uint64(entry)]


@unrolled
def _sweep(
    width: int,
    sequences: Sequences,
    emission: Emission,
    steps: Steps,
    tape: tuple[Floats, Floats],
    which: Ints,
    weights: Floats,
) -> float:
    weighted, (values, adjoints) = 0.0, tape
    for position in range(len(which)):
        sequence, weight = which[position], weights[position]
        begin, end = sequences.first[sequence], sequences.first[sequence + 1]
        start = sequences.start_slots[sequences.starts[sequence]]
        for j in range(width):
            value = values[start[j]] if j < len(start) else 0.0
            sequences.weights[j] = 0.0 if -ROUNDING < value < 0.0 else value
        loglik, norm = _forward(width, sequences, emission, steps, begin, end)
        sequences.logliks[sequence] = loglik
        if weight == 0.0:
            continue
        if loglik == -math.inf:
            return loglik
        weighted += weight * loglik
        for j in range(0, width, LANES):
            store(sequences.backward, j, splat(weight / norm))
        _backward(width, sequences, emission, steps, begin, end)
        for j in range(len(start)):
            adjoints[start[j]] += sequences.carried[j]
    return weighted


@in_place
def forward_backward(
    sequences: Sequences,
    emission: Emission,
    steps: Steps,
    tape: tuple[Floats, Floats],
    which: Ints,
    weights: Floats,
) -> float:
    """The weighted log-likelihood of the sequences `which`, adding up its derivatives.

    `tape` holds the value and the derivative of each slot.
    """
    width = len(sequences.backward)
    if width == 4:
        return _sweep(FOUR, sequences, emission, steps, tape, which, weights)
    if width == 8:
        return _sweep(EIGHT, sequences, emission, steps, tape, which, weights)
    return _sweep(width, sequences, emission, steps, tape, which, weights)
