"""The transition matrices from one epoch to the next, and their derivatives.

`Timing` is a separate argument because Numba then compiles the code for continuous time only when a
model needs it.
"""

from typing import NamedTuple

from marterdsl.kernels.hmm.exponential import (
    exponential,
    exponential_adjoint,
    powers_adjoint,
    raise_to_powers,
)
from marterdsl.kernels.jit import in_place, in_place_kernel
from marterdsl.support.arrays import Floats, Ints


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
    tables: Floats
    transposed: Floats
    adjoints: Floats
    """[table, entry]: the derivative of the log-likelihood."""


class Timing(NamedTuple):
    """For continuous time, where each version of the rates has a table for each time interval."""

    first: Ints
    """[version + 1]: where its tables begin."""
    intervals: Floats
    """[table]."""
    work: Floats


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
def _uniformise(steps: Steps, version: int, values: Floats, work: Floats) -> float:
    """Put the powers of I + Q / rate in `work`, and return the rate: the fastest exit rate."""
    _fill(steps, version, values, 1.0, work[1])
    rate = 1e-12
    for entry in steps.stays:
        rate = max(rate, 1.0 - work[1, entry])
    _fill(steps, version, values, 0.0, work[0])
    _fill(steps, version, values, 1.0 / rate, work[1])
    raise_to_powers(work, len(steps.stays))
    return rate


@in_place_kernel
def make_steps(steps: Steps, timing: Timing | None, values: Floats) -> None:
    n = len(steps.stays)
    for version in range(len(steps.slots)):
        if timing is None:
            _fill(steps, version, values, 1.0, steps.tables[version])
        else:
            rate = _uniformise(steps, version, values, timing.work)
            for table in range(timing.first[version], timing.first[version + 1]):
                row = exponential(timing.work, n, rate * timing.intervals[table])
                for entry in range(n * n):
                    steps.tables[table, entry] = timing.work[row, entry]
    for table in range(len(steps.transposed)):
        for i in range(n):
            for j in range(n):
                steps.transposed[table, j * n + i] = steps.tables[table, i * n + j]


@in_place
def steps_adjoint(
    steps: Steps, timing: Timing | None, values: Floats, adjoints: Floats, magnitudes: Floats
) -> None:
    """Add the derivative by each edge to `adjoints`. It is the gain from moving less the loss from
    not staying, and the sum of those two is added to `magnitudes`."""
    for version in range(len(steps.slots)):
        if timing is None:
            rate, by_entry = 1.0, steps.adjoints[version]
        else:
            n, work = len(steps.stays), timing.work
            rate = _uniformise(steps, version, values, work)
            for table in range(timing.first[version], timing.first[version + 1]):
                exponential_adjoint(work, n, rate * timing.intervals[table], steps.adjoints[table])
            by_entry = work[powers_adjoint(work, n)]
        for edge in range(len(steps.edges)):
            move, stay = by_entry[steps.edges[edge, 0]], by_entry[steps.edges[edge, 1]]
            adjoints[steps.slots[version, edge]] += (move - stay) / rate
            magnitudes[steps.slots[version, edge]] += (move + stay) / rate
