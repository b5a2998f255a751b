"""The probability of an epoch's responses in each state.

An epoch's responses are summarised as a symbol: a count of each kind of event in it. An event is
one response to one choice (independent errors) or one response pattern (an error matrix).
"""

import math
from typing import NamedTuple

import numpy as np

from marterdsl.kernels.jit import in_place
from marterdsl.support.arrays import Floats, Ints

TINY = 1e-100
"""Stands in for a zero probability, so that the derivative there is still right."""
GRID = 1024.0
LEAST_LOG_RATIO = -500.0


class Emission(NamedTuple):
    slots: Ints
    """[event, state]: the tape slot of the event's probability."""
    first: Ints
    """[symbol + 1]: where its terms begin."""
    events: Ints
    counts: Floats
    """[term]: which event, and how often."""
    logs: Floats
    """[event, state], work: log probabilities on the way out, expected counts on the way back."""
    relative: Floats
    """[symbol, state]: the probability over exp(shift)."""
    shift: Floats
    """[symbol]: about the log probability in the likeliest state."""
    visits: Floats
    """[symbol, state]: the expected number of epochs."""


@in_place
def emit(emission: Emission, values: Floats) -> None:
    slots, logs, relative = emission.slots, emission.logs, emission.relative
    n_states = slots.shape[1]
    negative = False
    for event in range(len(slots)):
        known, log = -1, 0.0
        for s in range(n_states):
            if slots[event, s] != known:
                known = slots[event, s]
                log = math.log(TINY if abs(values[known]) < TINY else abs(values[known]))
                negative |= values[known] < -TINY
            logs[event, s] = log
    for symbol in range(len(relative)):
        for s in range(n_states):
            relative[symbol, s] = 0.0
        for term in range(emission.first[symbol], emission.first[symbol + 1]):
            event, count = emission.events[term], emission.counts[term]
            for s in range(n_states):
                relative[symbol, s] += count * logs[event, s]
        top = relative[symbol, 0]
        for s in range(1, n_states):
            top = max(top, relative[symbol, s])
        # On a coarse binary grid, millions of shifts add up with no rounding at all.
        top = emission.shift[symbol] = np.ceil(top * GRID) / GRID
        for s in range(n_states):
            relative[symbol, s] = math.exp(max(relative[symbol, s] - top, LEAST_LOG_RATIO))
        # The optimiser may step just past a constraint; the polynomial must stay smooth there.
        if negative:
            for term in range(emission.first[symbol], emission.first[symbol + 1]):
                for s in range(n_states):
                    below = values[slots[emission.events[term], s]] < -TINY
                    if below and int(emission.counts[term]) % 2:
                        relative[symbol, s] = -relative[symbol, s]


@in_place
def count_events(emission: Emission) -> None:
    """Turn the visits into expected counts of each event, in `logs`."""
    expected, visits = emission.logs, emission.visits
    n_states = expected.shape[1]
    for event in range(len(expected)):
        for s in range(n_states):
            expected[event, s] = 0.0
    for symbol in range(len(visits)):
        size = 0.0
        for s in range(n_states):
            size += abs(visits[symbol, s])
        if size == 0.0:
            continue
        for term in range(emission.first[symbol], emission.first[symbol + 1]):
            event, count = emission.events[term], emission.counts[term]
            for s in range(n_states):
                expected[event, s] += count * visits[symbol, s]


@in_place
def emission_adjoint(emission: Emission, values: Floats, adjoints: Floats) -> None:
    slots = emission.slots
    for event in range(len(slots)):
        for s in range(slots.shape[1]):
            value = values[slots[event, s]]
            adjoints[slots[event, s]] += emission.logs[event, s] / (
                value if abs(value) > TINY else TINY
            )
