"""Crosstabs of response patterns."""

import numpy as np

from marterdsl.support.arrays import Bools, Floats, Ints

MOST_CHOICES = 4
"""A crosstab of more choices is too wide to read."""


def pattern_codes(responses: Ints) -> tuple[Ints, Bools]:
    """[row]: its responses as bits, with 1 for response 2; and whether it has them all."""
    cells = responses.reshape(len(responses), -1)
    codes: Ints = np.zeros(len(cells), np.int16 if cells.shape[1] < 16 else np.int64)
    complete = np.ones(len(cells), np.bool_)
    for column in cells.T:
        codes += codes + (column == 2)
        complete &= column > 0
    return codes, complete


def crosstab(responses: Ints, weights: Floats | None = None) -> Floats:
    """The first replicate's pattern by the second's (one column if there is no second).

    Sessions with a gap in either are left out.
    """
    first_two = responses[:, :2]
    codes, complete = pattern_codes(first_two)
    kept = None if weights is None else weights[complete]
    counts = np.bincount(codes[complete], kept, 2 ** first_two[0].size)
    return counts.astype(np.float64).reshape(2 ** responses.shape[2], -1)
