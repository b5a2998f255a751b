"""A reparameterisation that turns bounds and sums of probabilities into an unconstrained problem.

A probability is a squared sine, or one term of a sum of squares over that sum. Unlike under the
logit, zero then lies at a finite point, which an optimiser reaches as fast as any other. The square
root also stabilises the variance, so the information is nearly the same in every direction.
"""

import math
from typing import NamedTuple

from marterdsl.kernels.jit import in_place, in_place_kernel
from marterdsl.support.arrays import Floats, Ints

FIXED, UNBOUNDED, ONE_SIDED, INTERVAL, SIMPLEX, DOMINATED = range(6)


class ParameterTransform(NamedTuple):
    """theta = origin + span * u, where the normalised value u depends on the kind of coordinate x.

    It is x for UNBOUNDED, x^2 for ONE_SIDED, and sin(x)^2 for INTERVAL. For SIMPLEX it is x^2 over
    the group's sum of squares. For DOMINATED it is sin(x)^2 over 1 + the group's sum of them, so
    that the remainder is at least as large as any member. Coordinates past the parameters are slack
    variables, for groups that may sum to less than 1; their span is 0.
    """

    kinds: Ints
    origins: Floats
    spans: Floats
    groups: Ints
    """[coordinate]: its simplex. Coordinates that are in none have the last number."""
    sums: Floats
    """[group + 1, 3], work: the sum of weights, the mean slope, and the largest negative part."""


@in_place
def _weight(kind: int, x: float) -> float:
    if kind in (INTERVAL, DOMINATED):
        return math.sin(x) ** 2
    return x if kind == UNBOUNDED else 0.0 if kind == FIXED else x * x


@in_place_kernel
def to_parameters(transform: ParameterTransform, x: Floats, theta: Floats) -> None:
    """`theta` is as long as `x`."""
    kinds, groups, sums = transform.kinds, transform.groups, transform.sums
    for i in range(len(x)):
        sums[groups[i], 0] = 1.0 if kinds[i] == DOMINATED else 0.0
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
    magnitudes: Floats,
    slopes: Floats,
    gradient: Floats,
    information: Floats,
) -> None:
    """The chain rule, from the derivatives by the parameters to the `gradient` by the coordinates.

    `slopes` receives the derivatives by the squares, which are not zero on a bound. `information`
    receives each coordinate's complete-data information, as if the true states were observed.
    """
    kinds, groups, sums = transform.kinds, transform.groups, transform.sums
    for group in range(len(sums)):
        sums[group, 1], sums[group, 2] = 0.0, 0.0
    for i in range(len(x)):
        slopes[i], information[i] = 0.0, 0.0
        if transform.spans[i] != 0.0:
            slopes[i] = adjoints[i] * transform.spans[i]
            magnitude = max(magnitudes[i] * abs(transform.spans[i]), abs(slopes[i]))
            up, down = 0.5 * (magnitude + slopes[i]), 0.5 * (magnitude - slopes[i])
            u = (theta[i] - transform.origins[i]) / transform.spans[i]
            sums[groups[i], 1] += u * slopes[i]
            sums[groups[i], 2] = max(sums[groups[i], 2], down)
            information[i] = u * up + (1.0 - u) * down if kinds[i] == INTERVAL else up
            if kinds[i] == UNBOUNDED:
                information[i] = 0.125 * magnitude
    for i in range(len(x)):
        kind, group = kinds[i], groups[i]
        if kind >= SIMPLEX:
            slopes[i] = (slopes[i] - sums[group, 1]) / sums[group, 0]
            information[i] = max(sums[group, 2] + sums[group, 1], information[i]) / sums[group, 0]
        rate = math.sin(2.0 * x[i]) if kind in (INTERVAL, DOMINATED) else 2.0 * x[i]
        gradient[i] = slopes[i] if kind == UNBOUNDED else slopes[i] * rate
        information[i] = 4.0 * information[i] + 1e-2
