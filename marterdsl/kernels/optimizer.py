"""Limited-memory BFGS on a chart, preconditioned as EM is.

It is compiled whole because a resample's fit takes less time than a library's optimiser spends
between two evaluations.
"""

import math

from marterdsl.arrays import Floats
from marterdsl.kernels.chart import (
    FIXED,
    INTERVAL,
    MINOR_SHARE,
    ONE_SIDED,
    UNBOUNDED,
    Chart,
    pull_back,
    to_parameters,
)
from marterdsl.kernels.jit import in_place, in_place_kernel, integers, pasted
from marterdsl.kernels.objective import Arrays, Objective, evaluate

MEMORY = 16
X, GRADIENT, INFORMATION, SLOPES, THETA, DIRECTION, OLD_X, OLD_GRADIENT, MOVES = integers(*range(9))
(NONE,) = integers(0)
CHANGES = MOVES + MEMORY
WORK_ROWS = CHANGES + MEMORY
CONVERGED, OUT_OF_ITERATIONS, STALLED, UNDEFINED = range(4)
LONGEST_STEP = 0.5
MOST_RELEASES = 4


@in_place
def _dot(work: Floats, a: int, b: int) -> float:
    total = 0.0
    for i in range(work.shape[1]):
        total += work[a, i] * work[b, i]
    return total


@in_place
def _combine(work: Floats, target: int, base: int, factor: float, other: int) -> None:
    for i in range(work.shape[1]):
        work[target, i] = work[base, i] + factor * work[other, i]


@in_place
def _direct(work: Floats, scalars: Floats, stored: int, kept: int) -> None:
    """The two-loop recursion, over the last `kept` of `stored` pairs."""
    _combine(work, DIRECTION, GRADIENT, 0.0, GRADIENT)
    for age in range(kept):
        k = (stored - 1 - age) % MEMORY
        scalars[1, k] = _dot(work, MOVES + k, DIRECTION) / scalars[0, k]
        _combine(work, DIRECTION, DIRECTION, -scalars[1, k], CHANGES + k)
    scale = 1.0
    if kept:
        k, length = (stored - 1) % MEMORY, 0.0
        for i in range(work.shape[1]):
            length += work[CHANGES + k, i] ** 2 / work[INFORMATION, i]
        scale = scalars[0, k] / length
    for i in range(work.shape[1]):
        work[DIRECTION, i] *= scale / work[INFORMATION, i]
    for age in range(kept - 1, -1, -1):
        k = (stored - 1 - age) % MEMORY
        excess = scalars[1, k] - _dot(work, CHANGES + k, DIRECTION) / scalars[0, k]
        _combine(work, DIRECTION, DIRECTION, excess, MOVES + k)


@in_place
def _reach(chart: Chart, work: Floats) -> float:
    """The longest multiple of the direction that moves no coordinate far."""
    reach = 1e8
    for i in range(work.shape[1]):
        open_ended = chart.kinds[i] in (UNBOUNDED, ONE_SIDED)
        room = LONGEST_STEP * (2.0 + abs(work[OLD_X, i]) if open_ended else 1.0)
        reach = min(reach, room / (abs(work[DIRECTION, i]) + 1e-300))
    return reach


@in_place
def _release(chart: Chart, work: Floats, tolerance: float) -> bool:
    """Move inside any coordinate that rests on a bound although the objective rises away from it.

    The gradient in the chart vanishes on a bound, so it cannot show this.
    """
    released = False
    for i in range(work.shape[1]):
        kind, x, inward = chart.kinds[i], work[X, i], work[SLOPES, i]
        if kind in (FIXED, UNBOUNDED):
            continue
        bound = 0.0
        if kind in (INTERVAL, MINOR_SHARE):
            quarters = math.floor(2.0 * x / math.pi + 0.5)
            bound, inward = 0.5 * math.pi * quarters, -inward if quarters % 2 else inward
        step = min(4.0 * inward / work[INFORMATION, i], 0.01)
        if step * inward > 10.0 * tolerance and inward > 0.0 and (x - bound) ** 2 < 0.1 * step:
            work[X, i] = bound + math.sqrt(step)
            released = True
    return released


@pasted
def _visit(arrays: Arrays, objective: Objective, chart: Chart, work: Floats, count: int) -> float:
    x, theta, tape = work[X], work[THETA], arrays.tape
    to_parameters(chart, x, theta)
    value = evaluate(arrays, objective, theta[:count])
    slopes, gradient, information = work[SLOPES], work[GRADIENT], work[INFORMATION]
    pull_back(chart, x, theta, tape.adjoints, tape.pulls, slopes, gradient, information)
    size = 0.0
    for i in range(len(x)):
        size += abs(gradient[i])
    return value if math.isfinite(value + size) else -math.inf


@in_place_kernel
def climb(
    arrays: Arrays,
    objective: Objective,
    chart: Chart,
    work: Floats,
    scalars: Floats,
    count: int,
    tolerance: float,
    most_iterations: int,
) -> tuple[float, int, int]:
    """Maximise from `work[X]`, leaving the result there and its parameters in `work[THETA]`.

    `work` has WORK_ROWS rows, `scalars` is [2, MEMORY], and `count` is the number of parameters.
    Returns the value, a status and the number of iterations.
    """
    value = _visit(arrays, objective, chart, work, count)
    if value == -math.inf:
        return value, UNDEFINED, 0
    stored, kept, quiet, releases = NONE, NONE, 0, 0
    for iteration in range(most_iterations):
        noise = 1e-14 * abs(value) + 1e-13
        _direct(work, scalars, stored, kept)
        _combine(work, OLD_X, X, 0.0, X)
        _combine(work, OLD_GRADIENT, GRADIENT, 0.0, GRADIENT)
        slope, before = _dot(work, GRADIENT, DIRECTION), value

        reach = _reach(chart, work)
        step, shrunk = min(1.0, reach), False
        for _ in range(40):
            _combine(work, X, OLD_X, step, DIRECTION)
            value = _visit(arrays, objective, chart, work, count)
            if value >= before + 1e-4 * step * slope - noise:
                steep = _dot(work, GRADIENT, DIRECTION) > 0.9 * slope
                if shrunk or step >= reach or not steep or step * slope < noise:
                    break
                step = min(4.0 * step, reach)
            else:
                peak = 0.5 * slope * step / (slope * step + before - value)
                step, shrunk = step * min(max(peak, 0.1), 0.5), True
        else:
            _combine(work, X, OLD_X, 0.0, OLD_X)
            value, step = _visit(arrays, objective, chart, work, count), 0.0

        k = stored % MEMORY
        _combine(work, MOVES + k, X, -1.0, OLD_X)
        _combine(work, CHANGES + k, OLD_GRADIENT, -1.0, GRADIENT)
        scalars[0, k] = _dot(work, MOVES + k, CHANGES + k)
        stuck = step * slope < noise and slope > tolerance + noise
        if stuck and not kept:
            return value, STALLED if slope > 1e3 * tolerance else CONVERGED, iteration + 1
        if stuck:
            kept = 0
        elif scalars[0, k] > 1e-8 * step * slope > 0.0:
            stored, kept = stored + 1, min(kept + 1, MEMORY)
        else:
            kept = min(kept, MEMORY - 1)

        quiet = quiet + 1 if max(slope, value - before) < tolerance + noise else 0
        if quiet >= 2:
            if releases == MOST_RELEASES or not _release(chart, work, tolerance + noise):
                return value, CONVERGED, iteration + 1
            released = _visit(arrays, objective, chart, work, count)
            quiet, releases = 0, releases + 1
            if released < value - 1.0:
                _combine(work, X, OLD_X, step, DIRECTION)
                return _visit(arrays, objective, chart, work, count), CONVERGED, iteration + 1
            value = released
    return value, OUT_OF_ITERATIONS, most_iterations
