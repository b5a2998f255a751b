"""The probability of an epoch's responses in each state.

An epoch's responses are summarised as a symbol: a count of each kind of event in it. An event is
one response to one choice (independent errors) or one response pattern (an error matrix). Where
error rates come in several levels, a column stands for one level and one state, and a state's
probability is the sum over its columns. Being at the level is then one more event of every symbol.
"""

import math
from typing import NamedTuple

import numpy as np

from marterdsl.kernels.jit import in_place, unrolled
from marterdsl.support.arrays import Floats, Ints

TINY = 1e-100
"""This replaces a probability of zero, so that the derivative there is still right."""
GRID = 1024.0
LEAST_LOG_RATIO = -500.0
LOG_TWO = math.log(2.0)
TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


class Emission(NamedTuple):
    slots: Ints
    """[probability]: the tape slot of each distinct probability of an event."""
    probabilities: Ints
    """[event, column]: which of them the event has."""
    n_states: int
    first: Ints
    """[symbol + 1]: where its terms begin."""
    events: Ints
    counts: Floats
    """[term]: which event, and how often."""
    each: Floats
    """[probability], work: its logarithm in the forward pass, its expected count afterwards."""
    logs: Floats
    """[event, column], work: the same for every event."""
    columns: Floats
    """[symbol, column]: the probability over exp(shift)."""
    relative: Floats
    """[symbol, state]: the same, summed over the levels."""
    shift: Floats
    """[symbol]: the largest log probability of any column, taken out to prevent underflow."""
    visits: Floats
    """[symbol, state]: the expected number of epochs."""
    row: Floats
    """[column], work."""


@unrolled
def _exp(x: float) -> float:
    """exp(x) for x from -700 to 0, to full precision, in a form that the compiler vectorises."""
    twos = np.floor(x / LOG_TWO + 0.5)
    rest, power = x - twos * LOG_TWO, 0.0
    for coefficient in TAYLOR:
        power = power * rest + coefficient
    # The sum's lowest bits hold the biased exponent, and the shift moves them into its place.
    exponent = np.int64(np.float64(twos + (2.0**52 + 1023)).view(np.int64) << 52)
    return power * float(exponent.view(np.float64))


@in_place
def emit(emission: Emission, values: Floats) -> None:
    logs, columns, relative, row = emission.logs, emission.columns, emission.relative, emission.row
    n_states, width = emission.n_states, len(row)
    negative = False
    for at in range(len(emission.slots)):
        value = values[emission.slots[at]]
        emission.each[at] = math.log(TINY if abs(value) < TINY else abs(value))
        negative |= value < -TINY
    for event in range(len(logs)):
        for c in range(width):
            logs[event, c] = emission.each[np.uint32(emission.probabilities[event, c])]
    for symbol in range(len(relative)):
        for c in range(width):
            row[c] = 0.0
        for term in range(emission.first[symbol], emission.first[symbol + 1]):
            event, count = emission.events[term], emission.counts[term]
            for c in range(width):
                row[c] += count * logs[event, c]
        top = row[0]
        for c in range(width):
            top = row[c] if row[c] > top else top
        # The sum over the levels must not pass 1, or a long record's forward weights overflow.
        top += math.log(width // n_states)
        # On a coarse binary grid, millions of shifts add up with no rounding at all.
        top = emission.shift[symbol] = np.ceil(top * GRID) / GRID
        for c in range(width):
            columns[symbol, c] = _exp(max(row[c] - top, LEAST_LOG_RATIO))
        # The optimiser may step just past a constraint; the polynomial must stay smooth there.
        for term in range(emission.first[symbol], emission.first[symbol + 1] * negative):
            for c in range(width):
                slot = emission.slots[emission.probabilities[emission.events[term], c]]
                if values[slot] < -TINY and int(emission.counts[term]) % 2:
                    columns[symbol, c] = -columns[symbol, c]
        for s in range(n_states):
            relative[symbol, s] = 0.0
        for level in range(width // n_states):
            for s in range(n_states):
                relative[symbol, s] += columns[symbol, np.uint64(level * n_states + s)]


@in_place
def count_events(emission: Emission) -> None:
    """Turn the visits into expected counts of each event, in `logs`."""
    expected, visits, row = emission.logs, emission.visits, emission.row
    n_states, width = emission.n_states, len(row)
    for event in range(len(expected)):
        for c in range(width):
            expected[event, c] = 0.0
    for symbol in range(len(visits)):
        size = 0.0
        for s in range(n_states):
            size += abs(visits[symbol, s])
        if size == 0.0:
            continue
        for s in range(n_states):
            row[s] = visits[symbol, s] / emission.relative[symbol, s]
        for c in range(n_states, width):
            row[c] = row[np.uint64(c - n_states)]
        for c in range(width):
            row[c] *= emission.columns[symbol, c]
        for term in range(emission.first[symbol], emission.first[symbol + 1]):
            event, count = emission.events[term], emission.counts[term]
            for c in range(width):
                expected[event, c] += count * row[c]


@in_place
def emission_adjoint(emission: Emission, values: Floats, adjoints: Floats) -> None:
    each, probabilities = emission.each, emission.probabilities
    for at in range(len(each)):
        each[at] = 0.0
    for event in range(len(probabilities)):
        for c in range(probabilities.shape[1]):
            each[np.uint32(probabilities[event, c])] += emission.logs[event, c]
    for at in range(len(each)):
        value = values[emission.slots[at]]
        adjoints[emission.slots[at]] += each[at] / (value if abs(value) > TINY else TINY)
