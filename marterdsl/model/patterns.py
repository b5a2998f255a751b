"""Patterns such as 221: as rows of characters, so that sets of them can be tested at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.uint8]
"""[pattern, choice]. With fewer columns than choices, the beginnings of patterns."""

ONE, EITHER = b"1?"


def to_rows(patterns: Sequence[str], width: int) -> Rows:
    return np.frombuffer("".join(patterns).encode(), np.uint8).reshape(len(patterns), width)


def to_keys(rows: Rows) -> NDArray[np.bytes_]:
    return np.ascontiguousarray(rows).view(f"S{rows.shape[1]}").ravel()
