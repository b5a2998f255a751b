"""What a fit maximises, and its gradient by the parameters."""

import math
from typing import NamedTuple

import numpy as np

from marterdsl.kernels.hmm.emission import Emission, count_events, emission_adjoint, emit
from marterdsl.kernels.hmm.forward_backward import Sequences, forward_backward
from marterdsl.kernels.hmm.steps import Steps, Timing, make_steps, steps_adjoint
from marterdsl.kernels.jit import in_place, in_place_kernel
from marterdsl.kernels.optimize.tape import Tape, run_backward, run_forward
from marterdsl.support.arrays import Bools, Floats, Ints

VARIANCE_MAGNITUDE = 0.03
"""The optimiser scales each step by `Tape.magnitudes`. The error levels depend on the square root
of their variance, whose magnitude is therefore infinite at 0. This fraction of the standard
deviation's is used in its place. The value affects only the number of iterations."""


class Arrays(NamedTuple):
    """A model bound to data."""

    tape: Tape
    emission: Emission
    steps: Steps
    timing: Timing | None
    sequences: Sequences
    spread_slots: Ints
    """The slots of the error levels' variance and standard deviation; empty without levels."""


class Cells(NamedTuple):
    """A frequency table to fit in place of the likelihood; empty for the likelihood itself."""

    sequences: Ints
    cells: Ints
    """[outcome]: the sequence that has the outcome's probability, and the cell it falls in."""
    observed: Floats
    totals: Floats
    """[cell]: its frequency, and the number of sessions that could have fallen in it."""
    expected: Floats
    """[cell], written by each pass."""
    pearson: bool
    """Whether to minimise half of Pearson's chi-square, or else half of G."""


class Penalties(NamedTuple):
    """Augmented-Lagrangian terms for `value = target` or `value >= target`."""

    slots: Ints
    equalities: Bools
    targets: Floats
    multipliers: Floats
    weights: Floats


class Objective(NamedTuple):
    which: Ints
    weights: Floats
    """The sequences to sum over, and their weights. Fitting a table overwrites the weights."""
    table: Cells
    penalties: Penalties


_NO_INTEGERS, _NO_FLOATS = np.zeros(0, np.int32), np.zeros(0)
NO_TABLE = Cells(_NO_INTEGERS, _NO_INTEGERS, _NO_FLOATS, _NO_FLOATS, _NO_FLOATS, False)
NO_PENALTIES = Penalties(_NO_INTEGERS, np.zeros(0, np.bool_), _NO_FLOATS, _NO_FLOATS, _NO_FLOATS)


@in_place
def _clear(array: Floats) -> None:
    for i in range(array.shape[0]):
        for j in range(array.shape[1]):
            array[i, j] = 0.0


@in_place
def _fit_of_table(table: Cells, logliks: Floats, weights: Floats) -> float:
    """Minus half the table's G or chi-square. It also sets the sequences' weights so that their
    weighted log-likelihood has the same gradient, which the backward pass can then compute."""
    expected, observed = table.expected, table.observed
    for cell in range(len(expected)):
        expected[cell] = 1e-300
    for outcome in range(len(table.cells)):
        cell = table.cells[outcome]
        expected[cell] += table.totals[cell] * math.exp(logliks[table.sequences[outcome]])
    for outcome in range(len(table.cells)):
        cell, sequence = table.cells[outcome], table.sequences[outcome]
        ratio = observed[cell] / expected[cell]
        slope = 0.5 * ratio * ratio if table.pearson else ratio
        weights[sequence] += slope * table.totals[cell] * math.exp(logliks[sequence])
    value = 0.0
    for cell in range(len(expected)):
        if observed[cell] > 0.0:
            ratio = observed[cell] / expected[cell]
            value -= observed[cell] * (0.5 * (ratio - 1.0) if table.pearson else math.log(ratio))
    return value


@in_place
def _penalize(penalties: Penalties, tape: Tape) -> float:
    value = 0.0
    for k in range(len(penalties.slots)):
        slot, multiplier = penalties.slots[k], penalties.multipliers[k]
        excess = tape.values[slot] - penalties.targets[k]
        slope = multiplier - penalties.weights[k] * excess
        if penalties.equalities[k] or not slope <= 0.0:
            value -= excess * (0.5 * penalties.weights[k] * excess - multiplier)
            tape.adjoints[slot] += slope
        else:
            value += 0.5 * multiplier * multiplier / penalties.weights[k]
    return value


@in_place_kernel
def evaluate(arrays: Arrays, objective: Objective, theta: Floats) -> float:
    """The objective at `theta`. Its gradient is left in the first slots of the tape's adjoints.

    An empty `theta` keeps the parameters of the last call.
    """
    tape, emission, steps, timing, sequences, spread_slots = arrays
    if len(theta):
        run_forward(tape, theta)
        emit(emission, tape.values)
        make_steps(steps, timing, tape.values)
    _clear(emission.visits)
    _clear(steps.adjoints)
    for slot in range(len(tape.adjoints)):
        tape.adjoints[slot] = 0.0

    which, weights, table = objective.which, objective.weights, objective.table
    # A table takes two passes: one with no weights for its cells, and one for its gradient.
    has_table, value = len(table.cells) > 0, 0.0
    for sequence in range(len(weights) if has_table else 0):
        weights[sequence] = 0.0
    for second in range(1 + has_table):
        if second:
            value = _fit_of_table(table, sequences.logliks, weights)
        loglik = forward_backward(
            sequences, emission, steps, (tape.values, tape.adjoints), which, weights
        )
        value = value if has_table else loglik

    count_events(emission)
    emission_adjoint(emission, tape.values, tape.adjoints)
    for slot in range(len(tape.adjoints)):
        tape.magnitudes[slot] = abs(tape.adjoints[slot])
    if len(which):
        steps_adjoint(steps, timing, tape.values, tape.adjoints, tape.magnitudes)
    value += _penalize(objective.penalties, tape)
    run_backward(tape)
    if len(spread_slots):
        tape.magnitudes[spread_slots[0]] = VARIANCE_MAGNITUDE * tape.magnitudes[spread_slots[1]]
    return value
