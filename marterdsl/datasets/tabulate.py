"""Crosstabs of response patterns."""

from itertools import product

import numpy as np

from marterdsl.arrays import Floats, Ints

MOST_CHOICES = 4
"""A crosstab of more choices is too wide to read."""


def pattern_names(choices: int) -> list[str]:
    return ["".join(digits) for digits in product("12", repeat=choices)]


def crosstab(responses: Ints, weights: Floats | None = None) -> Floats:
    """The first replicate's pattern by the second's (one column if there is no second).

    Sessions with a gap in either are left out.
    """
    first_two = responses[:, :2]
    cells = np.zeros(len(responses), np.int16)
    complete = np.ones(len(responses), np.bool_)
    for column in first_two.reshape(len(responses), -1).T:
        cells += cells + (column == 2)
        complete &= column > 0
    kept = None if weights is None else weights[complete]
    counts = np.bincount(cells[complete], kept, 2 ** first_two[0].size)
    return counts.astype(np.float64).reshape(2 ** responses.shape[2], -1)
