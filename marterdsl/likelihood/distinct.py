"""Numbering the distinct rows of a table of small integers, in time linear in its size."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from marterdsl.arrays import Ints

LOOKUP_SIZE = 1 << 16


class Distinct(NamedTuple):
    codes: Ints
    """[row]: its number. Numbers rise with the first column, then the second, and so on."""
    examples: Ints
    """[number]: a row that has it."""


def distinct(rows: int, columns: Iterable[tuple[Ints, int]]) -> Distinct:
    """`columns` gives each column with a bound that its values stay below."""
    keys: Ints = np.zeros(rows, np.int32)
    bound = 1
    for values, size in columns:
        if size <= 1:
            continue
        if bound * size >= 1 << 62:
            keys, examples = _number(keys, bound)
            bound = len(examples)
        bound *= size
        if bound >= 1 << 31:
            keys = keys.astype(np.int64, copy=False)
        keys *= size
        keys += values
    return _number(keys, bound)


def _number(keys: Ints, bound: int) -> Distinct:
    if bound == 1:
        return Distinct(keys, np.zeros(min(len(keys), 1), np.intp))
    if bound > min(LOOKUP_SIZE, 64 * len(keys)) + 4 * len(keys):
        _, examples, codes = np.unique(keys, return_index=True, return_inverse=True)
        return Distinct(codes.astype(np.int32), examples)
    example = np.full(bound, -1, np.int32)
    example[keys] = np.arange(len(keys), dtype=np.int32)
    present = example >= 0
    numbers = np.cumsum(present, dtype=np.int32) - np.int32(1)
    return Distinct(numbers[keys], example[present])
