"""Passes over the sessions in order: simulating responses, and predicting each by filtering."""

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
    levels: Floats
    """[level]: the share of each error level."""
    errors: Floats
    """[version, column, event]: the chance of each response to each choice, or of each pattern.
    The columns are the states of each level in turn."""
    matrix: bool
    n_responses: int


class People(NamedTuple):
    """How the sessions of one person depend on each other, beyond what the model says.

    A person has one error level. Where a mixture draws a state afresh, they keep the last one with
    probability `persistence`, and otherwise draw from weights of their own. Those are Dirichlet
    around the model's, with `correlation` = 1 / (concentration + 1). A person's error rate e on
    each choice is moved up or down, with equal chances, by `unevenness` * e * (1 - 2 e).
    """

    owners: Ints
    """[row]: its person. If it is empty, every fresh start is a new person."""
    correlation: float
    persistence: float
    unevenness: float


UNRELATED = People(np.zeros(0, np.int32), 0.0, 0.0, 0.0)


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
def draw(
    walk: Walk, people: People, rng: np.random.Generator, responses: Ints, states: Ints
) -> None:
    """Fill `responses[row, replicate, choice]` and `states[row, replicate]`.

    A person's own Dirichlet weights are simulated by a Polya urn. The urn holds the quantiles of
    their earlier states rather than the states, so it also serves where the weights change between
    sessions.
    """
    rows, replicates, choices = responses.shape
    steps, chances, size, state = walk.steps, walk.errors, walk.n_responses, 0
    owners, correlation, persistence, unevenness = people
    urn, tilts = np.empty(len(owners)), np.empty(choices)
    n_states, n_levels = walk.starts.shape[1], len(walk.levels)
    level, drawn, quantile = 0, 0, 0.0
    for row in range(rows):
        start, table, errors = walk.versions[walk.contexts[row]]
        moves = walk.gaps[row]
        if moves == FRESH:
            known = 0 < row < len(owners) and owners[row] == owners[row - 1]
            if not known:
                level, drawn = _pick(walk.levels, rng.random()) if n_levels > 1 else 0, 0
                for choice in range(choices):
                    tilts[choice] = -unevenness if unevenness and rng.random() < 0.5 else unevenness
            if not known or rng.random() >= persistence:
                quantile = rng.random()
                copying = drawn * correlation / (1.0 + (drawn - 1) * correlation)
                if quantile < copying:
                    quantile = urn[min(int(drawn * quantile / copying), drawn - 1)]
                else:
                    quantile = (quantile - copying) / (1.0 - copying)
                if len(urn):
                    urn[drawn], drawn = quantile, drawn + 1
            state = _pick(walk.starts[start], quantile)
        for replicate in range(replicates):
            for _ in range(moves):
                begin, end = steps.row_first[state], steps.row_first[state + 1]
                state = steps.columns[begin + _pick(steps.tables[table, begin:end], rng.random())]
            moves = 1 if walk.within else 0
            states[row, replicate] = state
            own, guessing = level * n_states + state, (n_levels - 1) * n_states + state
            if walk.matrix:
                pattern = _pick(chances[errors, own], rng.random())
                for choice in range(choices - 1, -1, -1):
                    responses[row, replicate, choice] = 1 + pattern % size
                    pattern //= size
                continue
            for choice in range(choices):
                first, towards_guessing = size * choice, 0.0
                if unevenness:
                    likeliest = chances[errors, own, first : first + size].max()
                    towards_guessing = 2.0 * (1.0 - likeliest) * tilts[choice]
                # Inversion without branches, which random responses would mispredict.
                uniform, response = rng.random(), 1
                for event in range(first, first + size - 1):
                    own_chance, guess = (
                        chances[errors, own, event],
                        chances[errors, guessing, event],
                    )
                    uniform -= own_chance + towards_guessing * (guess - own_chance)
                    response += uniform >= 0.0
                responses[row, replicate, choice] = response


@in_place
def _over_levels(levels: Floats, n_states: int, belief: Floats) -> None:
    """Expand the filtered probabilities, which the first columns hold, over the error levels."""
    for level in range(len(levels) - 1, -1, -1):
        for s in range(n_states):
            belief[level * n_states + s] = levels[level] * belief[s]


@in_place
def _step(steps: Steps, table: int, n_states: int, belief: Floats, spare: Floats) -> None:
    """Sum the filtered probabilities over the error levels, and advance them by one transition."""
    for s in range(n_states):
        spare[s] = 0.0
        for column in range(s, len(belief), n_states):
            spare[s] += belief[column]
        belief[s] = 0.0
    for s in range(n_states):
        for entry in range(steps.row_first[s], steps.row_first[s + 1]):
            target = steps.columns[np.uint64(entry)]
            if target < n_states:
                belief[target] += spare[s] * steps.tables[table, np.uint64(entry)]


@in_place
def _given(chances: Floats, seen: int, seconds: int, bit: int) -> float:
    """From a row of an error matrix: the chance of response 1 at `bit`, given earlier responses.
    The bits of `seen` mark the earlier choices, and `seconds` those with response 2."""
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
    Returns the first row with an impossible response, or -1. `work` is [2, column].
    """
    rows, replicates, choices = responses.shape
    belief, chance, n_states = work[0], work[1], walk.starts.shape[1]
    previous, last_row, last_replicate = 0, 0, 0
    for row in range(rows):
        start, table, version = walk.versions[walk.contexts[row]]
        errors, moves, lag = walk.errors[version], walk.gaps[row], 2
        if moves == FRESH:
            lag, previous = 0, 0
            for s in range(n_states):
                belief[s] = max(walk.starts[start, s], 0.0)
            _over_levels(walk.levels, n_states, belief)
        for replicate in range(replicates):
            for _ in range(moves):
                _step(walk.steps, table, n_states, belief, chance)
                _over_levels(walk.levels, n_states, belief)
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
