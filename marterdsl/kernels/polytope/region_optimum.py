"""The greatest binomial likelihood on a union of polytopes, by branch and bound.

Each node of the search requires some of the rows, and is a convex problem. Its optimum bounds all
below it; where that breaks an OR, the search branches on the OR's parts.
"""

import math

import numpy as np

from marterdsl.kernels.jit import inner, kernel
from marterdsl.support.arrays import Bools, Floats, Ints

MARGIN = 1e-9
"""The slack that a strict inequality must have. Without it, P = 1/2 would escape every premise."""
TOLERANCE = 1e-11
FREE = 1 << 30
"""The depth recorded for a node that no level of the search requires."""
_FLAT = 1e-4
"""The curvature given to a variable that has no responses, so that it moves only if it must."""
_DEPENDENT = 1e-20


@inner
def _orthogonalise(basis: Floats, size: int, vector: Floats, along: Floats) -> float:
    """Gram-Schmidt against the first `size` basis vectors. Returns the squared length left."""
    for j in range(size):
        along[j] = 0.0
    for _ in range(2):
        for j in range(size):
            share = 0.0
            for v in range(len(vector)):
                share += basis[j, v] * vector[v]
            along[j] += share
            for v in range(len(vector)):
                vector[v] -= share * basis[j, v]
    left = 0.0
    for v in range(len(vector)):
        left += vector[v] * vector[v]
    return left


@inner
def _project(rows: Floats, count: int, scale: Floats, x: Floats, work: Floats, held: Ints) -> bool:
    """Move x to the nearest point with `rows[:count] @ (x, 1) >= 0`, in units of `scale`.

    This is Goldfarb and Idnani's dual method. False if there is no such point.
    """
    d = len(x)
    basis, upper = work[: d + 1], work[d + 1 : 2 * d + 2]
    dual, ray = work[2 * d + 2], work[2 * d + 3]
    size, worst = 0, -1
    for _ in range(100 * d + 100):
        slack = -TOLERANCE
        if worst < 0:
            dual[size] = 0.0
        for row in range(count) if worst < 0 else range(worst, worst + 1):
            value = rows[row, d]
            for v in range(d):
                value += rows[row, v] * x[v]
            if value < slack:
                slack, worst = value, row
        if worst < 0:
            return True
        whole = 0.0
        for v in range(d):
            basis[size, v] = rows[worst, v] * scale[v]
            whole += basis[size, v] ** 2
        left = _orthogonalise(basis, size, basis[size, :d], upper[size])
        step, dropped = -slack / left if left > _DEPENDENT * whole else math.inf, -1
        for j in range(size - 1, -1, -1):
            ray[j] = upper[size, j]
            for later in range(j + 1, size):
                ray[j] -= upper[later, j] * ray[later]
            ray[j] /= upper[j, j]
            if ray[j] > 1e-9 and dual[j] / ray[j] < step:
                step, dropped = dual[j] / ray[j], j
        if step == math.inf:
            return False
        if left > _DEPENDENT * whole:
            for v in range(d):
                x[v] += step * basis[size, v] * scale[v]
        for j in range(size):
            dual[j] -= step * ray[j]
        dual[size] += step
        first, held[size] = size, worst
        if dropped < 0:
            size, worst = size + 1, -1
        else:
            for j in range(dropped, size):
                held[j], dual[j] = held[j + 1], dual[j + 1]
            first, size = dropped, size - 1
        for j in range(first, size):
            for v in range(d):
                basis[j, v] = rows[held[j], v] * scale[v]
            upper[j, j] = math.sqrt(_orthogonalise(basis, j, basis[j, :d], upper[j]))
            for v in range(d):
                basis[j, v] /= upper[j, j]
    return False


@inner
def log_binomial(first: float, second: float, x: float) -> float:
    """The log-likelihood of two counts. A count of zero adds nothing, even where x is 0 or 1."""
    return (first * math.log(x) if first else 0.0) + (second * math.log(1 - x) if second else 0.0)


@inner
def _log_likelihood(counts: Floats, x: Floats) -> float:
    total = 0.0
    for v in range(len(x)):
        total += log_binomial(counts[v, 0], counts[v, 1], x[v])
    return total


@inner
def _maximize(
    rows: Floats, count: int, counts: Floats, start: Floats, x: Floats, work: Floats, held: Ints
) -> float:
    """Newton's method on one polytope, leaving the optimum in x. Minus infinity if it is empty.

    The first step is least squares, which is already the optimum under order constraints.
    """
    d = len(x)
    scale, aim, trial = work[2 * d + 4, :d], work[2 * d + 5, :d], work[2 * d + 6, :d]
    for v in range(d):
        x[v], scale[v] = start[v], 1 / math.sqrt(counts[v, 0] + counts[v, 1] + _FLAT)
    if not _project(rows, count, scale, x, work, held):
        return -math.inf
    value = _log_likelihood(counts, x)
    for _ in range(100):
        for v in range(d):
            slope, curvature = 0.0, _FLAT
            if counts[v, 0] > 0:
                slope, curvature = counts[v, 0] / x[v], counts[v, 0] / x[v] ** 2
            if counts[v, 1] > 0:
                slope -= counts[v, 1] / (1 - x[v])
                curvature += counts[v, 1] / (1 - x[v]) ** 2
            aim[v], scale[v] = x[v] + slope / curvature, 1 / math.sqrt(curvature)
        if not _project(rows, count, scale, aim, work, held):
            break
        distance = 0.0
        for v in range(d):
            distance += ((aim[v] - x[v]) / scale[v]) ** 2
        if distance < 1e-13:
            break
        share, better = 2.0, -math.inf
        while not better > value and share > 1e-3:
            share /= 2
            for v in range(d):
                trial[v] = x[v] + share * (aim[v] - x[v])
            better = _log_likelihood(counts, trial)
        if not better > value:
            break
        value = better
        for v in range(d):
            x[v] = trial[v]
    return value


@inner
def _most_violated_or(
    rows: Floats,
    gate_start: Ints,
    gate_part: Ints,
    every: Bools,
    required: Ints,
    x: Floats,
    violated: Floats,
) -> int:
    """Fill in each node's violation at x; return the required OR with the largest, or -1."""
    for row in range(len(rows)):
        value = rows[row, len(x)]
        for v in range(len(x)):
            value += rows[row, v] * x[v]
        violated[row] = -value if value < -10 * TOLERANCE else 0.0
    worst, largest = -1, 0.0
    for gate in range(len(every)):
        node, total = len(rows) + gate, 0.0 if every[gate] else math.inf
        for entry in range(gate_start[gate], gate_start[gate + 1]):
            part = violated[gate_part[entry]]
            total = total + part if every[gate] else min(total, part)
        violated[node] = total
        if not every[gate] and required[node] < FREE and total > largest:
            worst, largest = gate, total
    return worst


@kernel
def search(
    rows: Floats,
    box: Floats,
    gate_start: Ints,
    gate_part: Ints,
    every: Bools,
    counts: Floats,
    start: Floats,
    floor: float,
    budget: int,
    best: Floats,
) -> tuple[float, bool]:
    """The greatest log-likelihood above `floor`, or else `floor`, and whether the search ended.

    The rows of `box` always hold. The best point is left in `best`.
    """
    d, atoms, nodes = len(best), len(rows), len(rows) + len(every)
    chosen, work = np.empty((len(box) + 2 * atoms, d + 1)), np.empty((2 * d + 7, d + 1))
    x, violated, held = np.empty(d), np.empty(nodes), np.empty(d + 2, np.int64)
    ranks = np.empty(len(gate_part))
    required, refused = np.empty(nodes, np.int64), np.empty(nodes, np.int64)
    # For each depth: the OR that it branches on, and the part being tried.
    gates, trying, bounds = np.empty(nodes, np.int64), np.empty(nodes, np.int64), np.empty(nodes)
    for node in range(nodes):
        required[node] = refused[node] = FREE
    for row in range(len(box)):
        for v in range(d + 1):
            chosen[row, v] = box[row, v]
    required[nodes - 1] = depth = 0
    for _ in range(budget):
        for gate in range(len(every) - 1, -1, -1):
            if every[gate] and required[atoms + gate] == depth:
                for entry in range(gate_start[gate], gate_start[gate + 1]):
                    required[gate_part[entry]] = min(required[gate_part[entry]], depth)
        count = len(box)
        for row in range(atoms):
            for sign in (1.0, -1.0):
                if (required[row] if sign > 0 else refused[row]) < FREE:
                    for v in range(d + 1):
                        chosen[count, v] = sign * rows[row, v]
                    chosen[count, d] -= MARGIN if sign < 0 else 0.0
                    count += 1
        value = _maximize(chosen, count, counts, start, x, work, held)
        close = 1e-7 + 1e-9 * abs(value)
        if value - close > floor:
            gate = _most_violated_or(rows, gate_start, gate_part, every, required, x, violated)
            if gate < 0:
                floor = value
                for v in range(d):
                    best[v] = x[v]
            else:
                depth += 1
                gates[depth], trying[depth], bounds[depth] = gate, -1, value - close
                for entry in range(gate_start[gate], gate_start[gate + 1]):
                    ranks[entry] = violated[gate_part[entry]]
        # Go on to the nearest part not yet tried, at the deepest OR that has one.
        while depth:
            for node in range(nodes):
                required[node] = required[node] if required[node] < depth else FREE
                refused[node] = refused[node] if refused[node] <= depth else FREE
            if 0 <= trying[depth] < atoms:
                refused[trying[depth]] = min(refused[trying[depth]], depth)
            nearest, gate = -1, gates[depth]
            for entry in range(gate_start[gate], gate_start[gate + 1]):
                untried = ranks[entry] < math.inf and refused[gate_part[entry]] == FREE
                if untried and (nearest < 0 or ranks[entry] < ranks[nearest]):
                    nearest = entry
            if nearest >= 0 and bounds[depth] > floor:
                trying[depth], ranks[nearest] = gate_part[nearest], math.inf
                required[trying[depth]] = min(required[trying[depth]], depth)
                break
            depth -= 1
        if not depth:
            return floor, True
    return floor, False
