"""Limits from the observed information alone. They are also where each profile's search begins."""

import numpy as np

from marterdsl.inference.intervals.curvature import Curvature, variances
from marterdsl.support.arrays import Floats


def quadratic_steps(
    values: Floats, ranges: Floats, gradients: Floats, curvature: Curvature, critical: Floats
) -> Floats:
    """[quantity, 2]: how far below and above its value each limit lies.

    The limits are those of Wilson's score interval, in which the variance shrinks towards a bound
    as a proportion's does. That is too skewed where the variance comes from response errors, so no
    limit lies more than twice as far out as Wald's.
    """
    halves = np.sqrt(critical * variances(gradients, curvature.covariance)[:, None])
    sides = np.array([-1.0, 1.0])
    rooms = (sides * (ranges - values[:, None])).clip(1e-300)
    # A limit d away solves d^2 = half^2 (1 - d / room ahead) (1 + d / room behind).
    with np.errstate(all="ignore"):
        a = 1 + halves**2 / rooms.prod(axis=1, keepdims=True)
        b = halves**2 * (1 / rooms[:, ::-1] - 1 / rooms)
        wilson = (np.sqrt(b**2 + 4 * a * halves**2) + b) / (2 * a)
    steps = np.where(halves >= rooms, rooms, np.fmin(wilson, 2 * halves))
    if len(curvature.off_bound):
        derivatives = sides[:, None] * (gradients @ curvature.off_bound.T)[:, None]
        moved = derivatives > 1e-12 * np.linalg.norm(gradients, axis=1)[:, None, None]
        shifts = np.where(moved, curvature.critical_steps(critical), 0.0) * derivatives
        steps = np.maximum(steps, shifts.max(axis=2))
    return np.asarray(np.minimum(steps, rooms))
