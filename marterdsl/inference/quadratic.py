"""Limits from the curvature alone, for large samples and where profiles would take too long."""

import numpy as np

from marterdsl.arrays import Floats
from marterdsl.inference.curvature import Curvature


def quadratic_steps(
    values: Floats, ranges: Floats, gradients: Floats, curvature: Curvature, critical: Floats
) -> Floats:
    """[quantity, 2]: how far below and above its value each limit lies.

    The limits are Wilson's, the variance shrinking towards a bound as a proportion's does. That is
    too lopsided where noise, not rarity, sets the variance, so the skew is capped.
    """
    variance = np.maximum(((gradients @ curvature.covariance) * gradients).sum(axis=1), 0.0)
    half = np.sqrt(critical * variance)
    below, above = (values - ranges[:, 0]).clip(1e-300), (ranges[:, 1] - values).clip(1e-300)
    # A limit d away solves d^2 = half^2 (1 + d / below)(1 - d / above).
    with np.errstate(all="ignore"):
        a, b = 1 + half**2 / (below * above), half**2 * (1 / below - 1 / above)
        root = np.sqrt(b**2 + 4 * a * half**2)
        wilson = np.stack([root - b, root + b], axis=1) / (2 * a[:, None])
    rooms = np.stack([below, above], axis=1)
    steps = np.minimum(np.nan_to_num(wilson, nan=np.inf), 2 * half[:, None])
    steps = np.where(half[:, None] >= rooms, rooms, steps)
    if len(curvature.exits):
        shifts = (gradients @ curvature.exits.T) * curvature.reach(critical)
        extremes = np.stack([-shifts.min(axis=1), shifts.max(axis=1)], axis=1)
        steps = np.maximum(steps, np.nan_to_num(extremes, posinf=np.inf))
    return np.asarray(np.minimum(steps, rooms))
