"""The posterior probability of an ordinal region, exactly, by polynomials in Bernstein form.

Let y <= 1/2 be the probability of a pair's less likely response, which was given b times against
the other's a. Its density is proportional to y^b (1 - y)^a. For a state of the decision diagram in
`regions.geometry.orders`, the integral over all its orders that lie below y is the polynomial

    sum over i of  m[i] * y^(low + i) * (1 - y)^(high - i),   low = sum of (b + 1), high = sum of a.

Placing a pair leaves the coefficients as they are, and integrating is a recurrence in positive
terms, so even the smallest probability keeps its relative accuracy. The coefficients span more than
a float's range, so each block of them has a logarithmic scale of its own.
"""

import math

import numpy as np

from marterdsl.kernels.jit import inner, kernel
from marterdsl.support.arrays import Floats, Ints

BLOCK = 32
EMPTY = -1e300
"""The scale of a block of zeros."""
_RESCALE_BEYOND = 1e10


@kernel
def lay_out(
    first_edge: Ints, source: Ints, variable: Ints, codes: Ints, counts: Ints, shape: Ints
) -> int:
    """Fill `shape[state]` = (wanted, low, high, first block); return the number of blocks.

    On entry, only the end states to be summed are marked as wanted.
    """
    for state in range(len(codes) - 1, 0, -1):
        if shape[state, 0]:
            for edge in range(first_edge[state], first_edge[state + 1]):
                shape[source[edge], 0] = 1
    blocks = 1
    for state in range(1, len(codes)):
        if shape[state, 0]:
            parent, placed = source[first_edge[state]], np.int64(variable[first_edge[state]])
            side = codes[state] >> 3 * placed + 1 & 1
            shape[state, 1] = shape[parent, 1] + counts[placed, 1 - side] + 1
            shape[state, 2] = shape[parent, 2] + counts[placed, side]
            shape[state, 3] = blocks
            blocks += (shape[state, 2] + 1) // BLOCK + 1
    return blocks


@inner
def _add(values: Floats, scales: Floats, to: int, more: Floats, of: int, scale: float) -> None:
    """Add block `of` of `more`, which has that scale, to block `to`."""
    if scale > scales[to]:
        factor = math.exp(scales[to] - scale) if scales[to] > EMPTY else 0.0
        scales[to] = scale
        for i in range(BLOCK):
            values[to, i] = values[to, i] * factor + more[of, i]
    elif scale > EMPTY:
        factor = 1.0 if scale == scales[to] else math.exp(scale - scales[to])
        for i in range(BLOCK):
            values[to, i] += factor * more[of, i]


@inner
def _rescale(values: Floats, scales: Floats, block: int, carry: float) -> float:
    """Keep a block's largest value near 1, and return the carry in its new scale."""
    total = carry
    for i in range(BLOCK):
        total += values[block, i]
    if total == 0:
        scales[block] = EMPTY
    elif not 1 / _RESCALE_BEYOND < total < _RESCALE_BEYOND:
        shift = np.floor(math.log(total))
        factor = math.exp(-shift)
        scales[block] += shift
        for i in range(BLOCK):
            values[block, i] *= factor
        return carry * factor
    return carry


@inner
def _align_scales(values: Floats, scales: Floats, block: int, carry: float, scale: float) -> float:
    """Bring a block and the carry from its neighbour to one scale; return the carry in it."""
    if scale <= scales[block]:
        return carry * math.exp(scale - scales[block])
    factor = math.exp(scales[block] - scale)
    scales[block] = scale
    for i in range(BLOCK):
        values[block, i] *= factor
    return carry


@kernel
def forward(first_edge: Ints, source: Ints, shape: Ints, values: Floats, scales: Floats) -> float:
    """Fill in every wanted state's coefficients; `values` starts at 0 and `scales` at EMPTY.

    Returns the logarithm of the sum of the end states' coefficients.
    """
    values[0, 0], scales[0] = 1.0, 0.0
    degree = 0
    for state in range(1, len(shape)):
        if not shape[state, 0]:
            continue
        low, high, start = shape[state, 1], shape[state, 2], shape[state, 3]
        degree = low + high
        for edge in range(first_edge[state], first_edge[state + 1]):
            parent = source[edge]
            for block in range(shape[parent, 2] // BLOCK + 1):
                other = shape[parent, 3] + block
                _add(values, scales, start + block, values, other, scales[other])
        carry, scale = 0.0, EMPTY
        for block in range(high // BLOCK + 1):
            here, offset = start + block, block * BLOCK
            carry = _align_scales(values, scales, here, carry, scale)
            for i in range(min(BLOCK, high + 1 - offset)):
                share = 1.0 / (low + offset + i)
                carry = values[here, i] * share + (high + 1 - offset - i) * share * carry
                values[here, i] = carry
            carry = _rescale(values, scales, here, carry)
            scale = scales[here]
    total, scale = 0.0, EMPTY
    for state in range(len(shape) - 1, 0, -1):
        if shape[state, 0] and shape[state, 1] + shape[state, 2] < degree:
            break
        if shape[state, 0]:
            for here in range(shape[state, 3], shape[state, 3] + shape[state, 2] // BLOCK + 1):
                if scales[here] > scale:
                    total, scale = total * math.exp(scale - scales[here]), scales[here]
                factor = math.exp(scales[here] - scale)
                for i in range(BLOCK):
                    total += factor * values[here, i]
    return scale + math.log(total)


@kernel
def backward(
    first_edge: Ints,
    source: Ints,
    variable: Ints,
    codes: Ints,
    shape: Ints,
    values: Floats,
    scales: Floats,
    weights: Floats,
    weight_scales: Floats,
    first_end: int,
    log_total: float,
    means: Floats,
) -> None:
    """Add each variable's mean chance of response 1 to `means`, by the adjoint of `forward`.

    A mean has one more factor of y or 1 - y in its integrand, so the adjoint runs one degree up.
    `weights` starts at 0 and `weight_scales` at EMPTY.
    """
    for state in range(len(shape) - 1, 0, -1):
        if not shape[state, 0]:
            continue
        low, high, start = shape[state, 1], shape[state, 2] + 1, shape[state, 3]
        carry, scale = 0.0, EMPTY
        for block in range(high // BLOCK, -1, -1):
            here, offset = start + block, block * BLOCK
            if state >= first_end:
                weight_scales[here] = 0.0
                for i in range(BLOCK):
                    weights[here, i] = 0.5
            carry = _align_scales(weights, weight_scales, here, carry, scale)
            for i in range(BLOCK - 1, -1, -1):
                if offset + i > high:
                    weights[here, i] = 0.0
                else:
                    share = 1.0 / (low + offset + i)
                    carry = weights[here, i] * share + (high - offset - i) * share * carry
                    weights[here, i] = carry
            carry = _rescale(weights, weight_scales, here, carry)
            scale = weight_scales[here]
        for edge in range(first_edge[state], first_edge[state + 1]):
            parent, placed = source[edge], np.int64(variable[edge])
            side = codes[state] >> 3 * placed + 1 & 1
            for block in range((shape[parent, 2] + 1) // BLOCK + 1):
                here, there = start + block, shape[parent, 3] + block
                _add(weights, weight_scales, there, weights, here, weight_scales[here])
                # Response 1 brings the factor 1 - y where it is favoured, and otherwise y, which
                # moves each coefficient up by one.
                total = 0.0
                for i in range(BLOCK - side):
                    total += values[there, i] * weights[here, i + side]
                if total > 0:
                    means[placed] += total * math.exp(
                        scales[there] + weight_scales[here] - log_total
                    )
                if side and values[there, BLOCK - 1] > 0:
                    total = values[there, BLOCK - 1] * weights[here + 1, 0]
                    exponent = scales[there] + weight_scales[here + 1] - log_total
                    means[placed] += total * math.exp(exponent)
