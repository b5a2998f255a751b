"""Limited-memory BFGS (L-BFGS), in the unconstrained coordinates of a `ParameterTransform`.

Its diagonal preconditioner is the complete-data information, so the first step is nearly that of
the EM algorithm. The whole loop is compiled, because a resample's fit takes less time than a
library's optimiser spends between two evaluations.
"""

import math

from marterdsl.kernels.jit import in_place, in_place_kernel, integers
from marterdsl.kernels.optimize.objective import Arrays, Objective, evaluate
from marterdsl.kernels.optimize.transform import (
    DOMINATED,
    FIXED,
    INTERVAL,
    ONE_SIDED,
    UNBOUNDED,
    ParameterTransform,
    pull_back,
    to_parameters,
)
from marterdsl.support.arrays import Floats, Ints

MEMORY = 16
X, GRADIENT, INFORMATION, SLOPES, THETA, DIRECTION, OLD_X, OLD_GRADIENT, MOVES = integers(*range(9))
(NONE,) = integers(0)
CHANGES = MOVES + MEMORY
WORK_ROWS = CHANGES + MEMORY
CONVERGED, OUT_OF_ITERATIONS, STALLED, UNDEFINED = range(4)
LONGEST_STEP = 0.5
MOST_TRIES = 40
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
def _search_direction(work: Floats, scalars: Floats, stored: int, kept: int) -> None:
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
def _step_limit(transform: ParameterTransform, work: Floats) -> float:
    """The largest multiple of the direction that moves no coordinate far."""
    limit = 1e8
    for i in range(work.shape[1]):
        open_ended = transform.kinds[i] in (UNBOUNDED, ONE_SIDED)
        room = LONGEST_STEP * (2.0 + abs(work[OLD_X, i]) if open_ended else 1.0)
        limit = min(limit, room / (abs(work[DIRECTION, i]) + 1e-300))
    return limit


@in_place
def _off_bounds(transform: ParameterTransform, work: Floats, tolerance: float) -> bool:
    """Move a coordinate off its bound if the objective rises towards the interior.

    The transformed gradient is zero on a bound, so L-BFGS alone would stop there.
    """
    released = False
    for i in range(work.shape[1]):
        kind, x, inward = transform.kinds[i], work[X, i], work[SLOPES, i]
        if kind in (FIXED, UNBOUNDED):
            continue
        bound = 0.0
        if kind in (INTERVAL, DOMINATED):
            quarters = math.floor(2.0 * x / math.pi + 0.5)
            bound, inward = 0.5 * math.pi * quarters, -inward if quarters % 2 else inward
        step = min(4.0 * inward / work[INFORMATION, i], 0.01)
        if step * inward > 10.0 * tolerance and inward > 0.0 and (x - bound) ** 2 < 0.1 * step:
            work[X, i] = bound + math.sqrt(step)
            released = True
    return released


@in_place
def _next_step(
    step: float, limit: float, tries: int, slopes: tuple[float, float], gain: float, noise: float
) -> float:
    """A line search for the Wolfe conditions: the same step if it meets them, or else the next.

    `slopes` are the directional derivatives at the old point and the new. No step may grow past
    `limit`, so 0 forbids growing.
    """
    predicted = step * slopes[0]
    if gain >= 1e-4 * predicted - noise:
        still_steep = slopes[1] > 0.9 * slopes[0] and predicted > noise
        return min(4.0 * step, limit) if still_steep and step < limit else step
    if tries > MOST_TRIES:
        return 0.0
    return step * min(max(0.5 * predicted / (predicted - gain), 0.1), 0.5)


@in_place
def _store_pair(work: Floats, scalars: Floats, stored: int) -> float:
    """Store the last move and its change of gradient in the memory. Returns their product."""
    k = stored % MEMORY
    _combine(work, MOVES + k, X, -1.0, OLD_X)
    _combine(work, CHANGES + k, OLD_GRADIENT, -1.0, GRADIENT)
    scalars[0, k] = _dot(work, MOVES + k, CHANGES + k)
    return float(scalars[0, k])


@in_place_kernel
def lbfgs(
    arrays: Arrays,
    objective: Objective,
    transform: ParameterTransform,
    work: Floats,
    scalars: Floats,
    pairs: Ints,
    count: int,
    tolerance: float,
    most_iterations: int,
) -> tuple[float, int, int]:
    """Maximise from `work[X]`, leaving the result there and its parameters in `work[THETA]`.

    `work` has WORK_ROWS rows and `scalars` is [2, MEMORY]. `pairs` counts the moves ever stored in
    them and those still kept, so that a run can be resumed. `count` is the number of parameters.
    Returns the value, a status and the number of iterations.
    """
    # One loop with one evaluation, as every call that passes the arrays is slow to compile.
    tape, theta = arrays.tape, work[THETA]
    rounding = 1e-14 + 1e-15 * math.sqrt(len(objective.which))
    stored, kept, tries, small_gains, releases, iterations = pairs[0], pairs[1], NONE, 0, 0, 0
    before, step, slope, limit = -math.inf, 0.0, 0.0, 0.0
    while True:
        to_parameters(transform, work[X], theta)
        value = evaluate(arrays, objective, theta[:count])
        pull_back(
            transform,
            work[X],
            theta,
            tape.adjoints,
            tape.magnitudes,
            work[SLOPES],
            work[GRADIENT],
            work[INFORMATION],
        )
        if not math.isfinite(value + _dot(work, GRADIENT, GRADIENT)):
            value = -math.inf
        if not iterations and value == -math.inf:
            return value, UNDEFINED, 0
        noise = rounding * abs(before if iterations else value) + 1e-13

        if tries:
            slopes = slope, _dot(work, GRADIENT, DIRECTION)
            following = _next_step(step, limit, tries, slopes, value - before, noise)
            if following != step:
                step, limit, tries = following, limit if following > step else 0.0, tries + 1
                _combine(work, X, OLD_X, step, DIRECTION)
                continue
            curvature, predicted = _store_pair(work, scalars, stored), step * slope
            if predicted < noise and slope > tolerance + noise:
                if not kept:
                    return value, STALLED if slope > 1e3 * tolerance else CONVERGED, iterations
                kept = NONE
            elif curvature > 1e-8 * predicted > 0.0:
                stored, kept = stored + 1, min(kept + 1, MEMORY)
            else:
                kept = min(kept, MEMORY - 1)
            pairs[0], pairs[1] = stored, kept
            small_gains = small_gains + 1 if max(slope, value - before) < tolerance + noise else 0
            if small_gains >= 2:
                if releases >= MOST_RELEASES or not _off_bounds(transform, work, tolerance + noise):
                    return value, CONVERGED, iterations
                before, tries, small_gains, releases = value, NONE, 0, releases + 1
                continue
        elif value < before - 1.0:  # Leaving the bounds lowered the objective, so undo it for good.
            _combine(work, X, OLD_X, step, DIRECTION)
            before, releases = -math.inf, MOST_RELEASES
            continue

        if iterations == most_iterations:
            return value, OUT_OF_ITERATIONS, iterations
        _search_direction(work, scalars, stored, kept)
        _combine(work, OLD_X, X, 0.0, X)
        _combine(work, OLD_GRADIENT, GRADIENT, 0.0, GRADIENT)
        before, slope = value, _dot(work, GRADIENT, DIRECTION)
        limit = _step_limit(transform, work)
        step, tries, iterations = min(1.0, limit), NONE + 1, iterations + 1
        _combine(work, X, OLD_X, step, DIRECTION)
