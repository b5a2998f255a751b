"""Going through sessions one response at a time: to draw them, or to predict each from the past."""

from typing import NamedTuple

import numpy as np

from marterdsl.kernels.hmm.steps import Steps
from marterdsl.kernels.jit import in_place, in_place_kernel, kernel
from marterdsl.support.arrays import Floats, Ints

FRESH = -1


class Walk(NamedTuple):
    """A design and the model's probabilities on it."""

    contexts: Ints
    gaps: Ints
    """[row]: its context, and the steps since the row before, or FRESH for a new start."""
    versions: Ints
    """[context, 3]: its start, its step table, and its errors."""
    within: bool
    """Whether the state also steps between replicates."""
    starts: Floats
    """[version, state]."""
    steps: Steps
    errors: Floats
    """[version, state, event]: the chance of each response to each choice, or of each pattern."""
    matrix: bool
    n_responses: int


@in_place
def _pick(chances: Floats, uniform: float) -> int:
    last = 0
    for position in range(len(chances)):
        if chances[position] > 0.0:
            last = position
            uniform -= chances[position]
            if uniform < 0.0:
                break
    return last


@kernel
def draw(walk: Walk, rng: np.random.Generator, responses: Ints, states: Ints) -> None:
    """Fill `responses[row, replicate, choice]` and `states[row, replicate]`."""
    rows, replicates, choices = responses.shape
    steps, size, state = walk.steps, walk.n_responses, 0
    for row in range(rows):
        start, table, errors = walk.versions[walk.contexts[row]]
        moves = walk.gaps[row]
        if moves == FRESH:
            state = _pick(walk.starts[start], rng.random())
        for replicate in range(replicates):
            for _ in range(moves):
                begin, end = steps.row_first[state], steps.row_first[state + 1]
                state = steps.columns[begin + _pick(steps.tables[table, begin:end], rng.random())]
            moves = 1 if walk.within else 0
            states[row, replicate] = state
            chances = walk.errors[errors, state]
            if walk.matrix:
                pattern = _pick(chances, rng.random())
                for choice in range(choices - 1, -1, -1):
                    responses[row, replicate, choice] = 1 + pattern % size
                    pattern //= size
                continue
            for choice in range(choices):
                # Inversion without branches, which random responses would mispredict.
                uniform, response = rng.random(), 1
                for event in range(size * choice, size * choice + size - 1):
                    uniform -= chances[event]
                    response += uniform >= 0.0
                responses[row, replicate, choice] = response


@in_place
def _step(steps: Steps, table: int, belief: Floats, spare: Floats) -> None:
    for s in range(len(belief)):
        spare[s], belief[s] = belief[s], 0.0
    for s in range(len(belief)):
        for entry in range(steps.row_first[s], steps.row_first[s + 1]):
            target = steps.columns[np.uint64(entry)]
            if target < len(belief):
                belief[target] += spare[s] * steps.tables[table, np.uint64(entry)]


@in_place
def _given(chances: Floats, seen: int, seconds: int, bit: int) -> float:
    """From a row of an error matrix: the chance of response 1 at `bit`, given those `seen`."""
    first, either = 0.0, 0.0
    for pattern in range(len(chances)):
        if pattern & seen == seconds:
            either += chances[pattern]
            first += 0.0 if pattern & bit else chances[pattern]
    return first / either if either > 0.0 else 0.5


@in_place_kernel
def predict(walk: Walk, responses: Ints, work: Floats, tally: Floats, whole: bool) -> int:
    """Compare each response with its chance given all earlier ones, on a scale of two responses.

    `tally[lag, history, choice]` gains the responses, those that were 1, and the mean and variance
    of that number. The lag is 0 at a start, 1 within a session and 2 between sessions. With
    `whole`, history is the previous pattern and `choice` stands for this pattern so far; otherwise
    it is the previous response to this choice and the response to the choice before.
    Returns the first row with an impossible response, or -1. `work` is [2, state].
    """
    rows, replicates, choices = responses.shape
    belief, chance = work[0], work[1]
    previous, last_row, last_replicate = 0, 0, 0
    for row in range(rows):
        start, table, version = walk.versions[walk.contexts[row]]
        errors, moves, lag = walk.errors[version], walk.gaps[row], 2
        if moves == FRESH:
            lag, previous = 0, 0
            for s in range(len(belief)):
                belief[s] = max(walk.starts[start, s], 0.0)
        for replicate in range(replicates):
            for _ in range(moves):
                _step(walk.steps, table, belief, chance)
            moves = 1 if walk.within else 0
            prefix, before, seen, seconds = 1, 0, 0, 0
            for choice in range(choices):
                response = responses[row, replicate, choice]
                if response:
                    bit = 1 << (choices - 1 - choice) if walk.matrix else 0
                    first, second = 0.0, 0.0
                    for s in range(len(belief)):
                        chance[s] = (
                            _given(errors[s], seen, seconds, bit) if bit else errors[s, 2 * choice]
                        )
                        first += belief[s] * chance[s]
                        second += belief[s] * (1.0 - chance[s])
                    given = first if response == 1 else second
                    if given <= 0.0:
                        return row
                    base, sign = (
                        (0.0, 1.0 / given) if response == 1 else (1.0 / given, -1.0 / given)
                    )
                    for s in range(len(belief)):
                        belief[s] *= base + sign * chance[s]
                    earlier = responses[last_row, last_replicate, choice] if lag else 0
                    history, place = (
                        (previous, prefix - 1) if whole else (3 * earlier + before, choice)
                    )
                    tally[lag, history, place, 0] += 1.0
                    tally[lag, history, place, 1] += 2 - response
                    tally[lag, history, place, 2] += first
                    tally[lag, history, place, 3] += first * second
                    seen, seconds = seen | bit, seconds | (bit if response == 2 else 0)
                prefix, before = 2 * prefix + (response == 2), response
            previous = prefix - (1 << choices) if whole else 0
            lag, last_row, last_replicate = 1, row, replicate
    return -1
