"""The inner loops of sampling from a region of choice probabilities."""

import math

from marterdsl.kernels.jit import inner, kernel
from marterdsl.kernels.polytope.region_optimum import log_binomial
from marterdsl.support.arrays import Bools, Floats, Ints


@kernel
def violations(
    row_start: Ints,
    column: Ints,
    coefficient: Floats,
    offsets: Floats,
    nonlinear: Floats,
    gate_start: Ints,
    gate_part: Ints,
    every: Bools,
    points: Floats,
    work: Floats,
    found: Floats,
) -> None:
    """The violation of an AND is the sum of its parts' violations, and that of an OR the least."""
    rows, atoms = len(offsets), len(offsets) + len(nonlinear)
    for first in range(0, len(found), work.shape[1]):
        width = min(work.shape[1], len(found) - first)
        for row in range(rows):
            violated = work[row]
            for i in range(width):
                violated[i] = -offsets[row]
            for entry in range(row_start[row], row_start[row + 1]):
                values, factor = points[column[entry], first:], coefficient[entry]
                for i in range(width):
                    violated[i] -= factor * values[i]
            for i in range(width):
                violated[i] = violated[i] if violated[i] > 0 else 0.0
        for atom in range(len(nonlinear)):
            for i in range(width):
                work[rows + atom, i] = nonlinear[atom, first + i]
        for gate in range(len(every)):
            violated = work[atoms + gate]
            for i in range(width):
                violated[i] = 0.0 if every[gate] else math.inf
            for entry in range(gate_start[gate], gate_start[gate + 1]):
                part = work[gate_part[entry]]
                if every[gate]:
                    for i in range(width):
                        violated[i] += part[i]
                else:
                    for i in range(width):
                        violated[i] = part[i] if part[i] < violated[i] else violated[i]
        for i in range(width):
            found[first + i] = work[-1, i]


@inner
def _between(table: Floats, origin: int, cells: int, x: float) -> float:
    cell = min(int(x * cells), cells - 1)
    left = table[origin + cell]
    return float(left + (x * cells - cell) * (table[origin + cell + 1] - left))


@kernel
def draw_in_turn(
    order: Ints,
    first_bound: Ints,
    bound_start: Ints,
    column: Ints,
    coefficient: Floats,
    offsets: Floats,
    is_lower: Bools,
    below: Floats,
    log_density: Floats,
    counts: Floats,
    uniforms: Floats,
    work: Floats,
    found: Ints,
    points: Floats,
    log_weights: Floats,
) -> None:
    """Draw each variable from its proposal, cut to the interval that the earlier ones leave.

    Proposals are constant within equal cells, a power of two of them. `below[variable]` holds one's
    distribution function at the cells' edges, and then its mirror image's, which keeps the upper
    tail's digits. A point that meets an empty interval gets no weight.
    """
    cells, size = log_density.shape[1], len(log_weights)
    limits, lows, highs, masses, targets = work[0], work[1], work[2], work[3], work[4]
    for task in range((size + len(limits) - 1) // len(limits) * len(order)):
        first, step = task // len(order) * len(limits), task % len(order)
        variable, width = order[step], min(len(limits), size - first)
        for i in range(width):
            lows[i], highs[i] = 0.0, 1.0
        for bound in range(first_bound[step], first_bound[step + 1]):
            for i in range(width):
                limits[i] = offsets[bound]
            for entry in range(bound_start[bound], bound_start[bound + 1]):
                values, factor = points[column[entry], first:], coefficient[entry]
                for i in range(width):
                    limits[i] += factor * values[i]
            if is_lower[bound]:
                for i in range(width):
                    lows[i] = limits[i] if limits[i] > lows[i] else lows[i]
            else:
                for i in range(width):
                    highs[i] = limits[i] if limits[i] < highs[i] else highs[i]
        table = below[variable]
        for i in range(width):
            low, high, share = min(lows[i], 1.0), max(highs[i], 0.0), uniforms[step, first + i]
            mirrored = low > 0 and table[int(low * cells)] > 0.999
            if mirrored:
                low, high, share = 1 - high, 1 - low, 1 - share
            found[i] = origin = (cells + 1) * mirrored
            start = _between(table, origin, cells, low) if low > 0 else 0.0
            masses[i] = (_between(table, origin, cells, high) if high < 1 else 1.0) - start
            targets[i] = start + share * masses[i]
        # The searches advance together, so that they do not wait on each other's loads.
        stride = cells >> 1
        while stride:
            for i in range(width):
                found[i] += stride * (table[found[i] + stride] < targets[i])
            stride >>= 1
        first_count, second_count = counts[variable, 0], counts[variable, 1]
        for i in range(width):
            left, cell = table[found[i]], found[i] - (cells + 1) * (found[i] > cells)
            x = (cell + (targets[i] - left) / (table[found[i] + 1] - left)) * (1 / cells)
            if found[i] > cells:
                x, cell = 1 - x, cells - 1 - cell
            x = min(max(x, lows[i]), highs[i])
            if not (lows[i] < highs[i] and masses[i] > 0 and 0 < x < 1):
                points[variable, first + i], log_weights[first + i] = 0.5, -math.inf
                continue
            gain = math.log(masses[i]) if masses[i] < 1 else 0.0
            gain += log_binomial(first_count, second_count, x)
            points[variable, first + i] = x
            log_weights[first + i] += gain - log_density[variable, cell]
