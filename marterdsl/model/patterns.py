"""Patterns such as 221: as text, as rows of characters, and by their place in ascending order."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.uint8]
"""[pattern, choice]. With fewer columns than choices, the beginnings of patterns."""

ONE, TWO, EITHER = b"12?"


def pattern_names(choices: int) -> list[str]:
    return ["".join(digits) for digits in product("12", repeat=choices)]


def column_of(pattern: str) -> int:
    """A pattern's place in `pattern_names`."""
    return int(pattern.replace("1", "0").replace("2", "1"), 2)


def pattern_at(column: int, choices: int) -> str:
    return f"{column:0{choices}b}".replace("1", "2").replace("0", "1")


def to_rows(patterns: Sequence[str], width: int) -> Rows:
    return np.frombuffer("".join(patterns).encode(), np.uint8).reshape(len(patterns), width)


def to_keys(rows: Rows) -> NDArray[np.bytes_]:
    return np.ascontiguousarray(rows).view(f"S{rows.shape[1]}").ravel()
