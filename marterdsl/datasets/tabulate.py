"""Crosstabs of response patterns."""

import numpy as np

from marterdsl.model.scale import FORCED_CHOICE, ResponseScale
from marterdsl.support.arrays import Floats, Ints

MOST_CHOICES = 4
"""A crosstab of more choices is too wide to read."""


def crosstab(
    responses: Ints, weights: Floats | None = None, scale: ResponseScale = FORCED_CHOICE
) -> Floats:
    """The first replicate's pattern by the second's (one column if there is no second).

    Sessions with a gap in either are left out.
    """
    first_two = responses[:, :2]
    codes, complete = scale.pattern_indices(first_two)
    kept = None if weights is None else weights[complete]
    counts = np.bincount(codes[complete], kept, scale.n_patterns(first_two[0].size))
    return counts.astype(np.float64).reshape(scale.n_patterns(responses.shape[2]), -1)
