"""Coordinates in which bounds and sums of probabilities hold by themselves.

A probability is a square, or a share of a sum of squares. Zero is then an ordinary point, which an
optimiser reaches as fast as any other, and the information is nearly the same in every direction.
"""

import math
from typing import NamedTuple

from marterdsl.kernels.jit import in_place, in_place_kernel
from marterdsl.support.arrays import Floats, Ints

FIXED, UNBOUNDED, ONE_SIDED, INTERVAL, SHARE, MINOR_SHARE = range(6)


class ParameterTransform(NamedTuple):
    """theta = origin + span * u, where u is, for each kind of coordinate x:

    UNBOUNDED x, ONE_SIDED x^2, INTERVAL sin(x)^2, SHARE x^2 over the group's sum of squares, and
    MINOR_SHARE sin(x)^2 over 1 + the group's sum of them, so that the rest is the largest share.
    Coordinates past the parameters are the shares that groups leave over; their span is 0.
    """

    kinds: Ints
    origins: Floats
    spans: Floats
    groups: Ints
    """[coordinate]: its group, or the last, spare one."""
    sums: Floats
    """[group + 1, 3], work: the sum of weights, the mean slope, and the data's pull."""


@in_place
def _weight(kind: int, x: float) -> float:
    if kind in (INTERVAL, MINOR_SHARE):
        return math.sin(x) ** 2
    return x if kind == UNBOUNDED else 0.0 if kind == FIXED else x * x


@in_place_kernel
def to_parameters(transform: ParameterTransform, x: Floats, theta: Floats) -> None:
    """`theta` is as long as `x`."""
    kinds, groups, sums = transform.kinds, transform.groups, transform.sums
    for i in range(len(x)):
        sums[groups[i], 0] = 1.0 if kinds[i] == MINOR_SHARE else 0.0
    for i in range(len(x)):
        theta[i] = _weight(kinds[i], x[i])
        sums[groups[i], 0] += theta[i]
    sums[len(sums) - 1, 0] = 1.0
    for i in range(len(x)):
        theta[i] = transform.origins[i] + transform.spans[i] * theta[i] / sums[groups[i], 0]


@in_place
def pull_back(
    transform: ParameterTransform,
    x: Floats,
    theta: Floats,
    adjoints: Floats,
    pulls: Floats,
    slopes: Floats,
    gradient: Floats,
    information: Floats,
) -> None:
    """From derivatives by the parameters: those by each weight (`slopes`) and by each coordinate,
    and the information on each coordinate if the true states were seen, as in EM."""
    kinds, groups, sums = transform.kinds, transform.groups, transform.sums
    for group in range(len(sums)):
        sums[group, 1], sums[group, 2] = 0.0, 0.0
    for i in range(len(x)):
        slopes[i], information[i] = 0.0, 0.0
        if transform.spans[i] != 0.0:
            slopes[i] = adjoints[i] * transform.spans[i]
            pull = max(pulls[i] * abs(transform.spans[i]), abs(slopes[i]))
            up, down = 0.5 * (pull + slopes[i]), 0.5 * (pull - slopes[i])
            u = (theta[i] - transform.origins[i]) / transform.spans[i]
            sums[groups[i], 1] += u * slopes[i]
            sums[groups[i], 2] = max(sums[groups[i], 2], down)
            information[i] = u * up + (1.0 - u) * down if kinds[i] == INTERVAL else up
            if kinds[i] == UNBOUNDED:
                information[i] = 0.125 * pull
    for i in range(len(x)):
        kind, group = kinds[i], groups[i]
        if kind >= SHARE:
            slopes[i] = (slopes[i] - sums[group, 1]) / sums[group, 0]
            information[i] = max(sums[group, 2] + sums[group, 1], information[i]) / sums[group, 0]
        rate = math.sin(2.0 * x[i]) if kind in (INTERVAL, MINOR_SHARE) else 2.0 * x[i]
        gradient[i] = slopes[i] if kind == UNBOUNDED else slopes[i] * rate
        information[i] = 4.0 * information[i] + 1e-2
