"""Sorting and grouping rows by whole-number keys, in linear time where the keys allow."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from marterdsl.support.arrays import Ints

_DENSE_ENOUGH = 8
_SMALL_LOOKUP = 2**16


class Key(NamedTuple):
    codes: Ints
    size: int
    """An upper bound: every code is below it."""

    @classmethod
    def constant(cls, rows: int) -> "Key":
        return cls(np.zeros(rows, np.int8), 1)


class Grouping(NamedTuple):
    codes: Ints
    """[row]: its group. Groups are numbered in the order of their keys."""
    first_rows: Ints
    """[group]"""

    @property
    def key(self) -> Key:
        return Key(self.codes, len(self.first_rows))


def combined(first: Key, *others: tuple[Ints, int]) -> Key:
    """One key that sorts by the first and then by the others, as a mixed-radix number."""
    codes, size = first
    own = False
    for digits, base in others:
        if size == 1:
            codes, size = digits, base
        elif base > 1:
            if size * base >= 2**63:
                codes, size = grouped(Key(codes, size)).key
            size *= base
            codes, own = codes.astype(np.int32 if size < 2**31 else np.int64, copy=not own), True
            codes *= base
            codes += digits
    return Key(codes, size)


def grouped(key: Key) -> Grouping:
    codes, rows = key.codes, len(key.codes)
    if not (codes[1:] < codes[:-1]).any():
        starts = np.ones(rows, bool)
        np.not_equal(codes[1:], codes[:-1], out=starts[1:])
        if starts.all():
            positions = np.arange(rows, dtype=np.int32)
            return Grouping(positions, positions)
        first_rows = np.flatnonzero(starts)
        sizes = np.diff(first_rows, append=rows)
        return Grouping(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), first_rows)
    if key.size <= _DENSE_ENOUGH * rows + min(_SMALL_LOOKUP, 64 * rows):
        first = np.full(key.size, rows, np.int32)
        np.minimum.at(first, codes, np.arange(rows, dtype=np.int32))
        used = first < rows
        return Grouping((np.cumsum(used, dtype=np.int32) - 1).take(codes), first[used])
    _, first_rows, index = np.unique(codes, return_index=True, return_inverse=True)
    return Grouping(index.astype(np.int32), first_rows)


def distinct(rows: int, columns: Iterable[tuple[Ints, int]]) -> Grouping:
    """Number the distinct rows of some columns, each given as its codes and their bound."""
    return grouped(combined(Key.constant(rows), *columns))


def count_repeats(key: Key) -> int:
    """How many rows have the key of an earlier row."""
    codes = key.codes
    if (codes[1:] > codes[:-1]).all():
        return 0
    if key.size <= 4 * _DENSE_ENOUGH * len(codes):
        seen = np.zeros(key.size, bool)
        seen[codes.astype(np.intp)] = True
        return len(codes) - int(np.count_nonzero(seen))
    ordered = np.sort(codes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def count_distinct(key: Key) -> int:
    return len(key.codes) - count_repeats(key)


def occurrence(key: Key, within: Key | None = None) -> Key:
    """[row]: how many rows with its key come before it, in the order of `within` or of the file."""
    ordering = key if within is None else combined(key, within)
    small = ordering.codes.astype(np.uint16) if ordering.size <= 2**16 else ordering.codes
    order = np.argsort(small, kind="stable")  # A radix sort, for 16 bits.
    runs = grouped(Key(key.codes[order], key.size))
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32) - runs.first_rows.take(runs.codes)
    return Key(ranks, int(ranks.max()) + 1)


def first_varying(codes: Ints, grouping: Grouping) -> int | None:
    """The first row that differs from the first of its group."""
    if len(grouping.first_rows) == len(codes):
        return None
    differs = codes[grouping.first_rows].take(grouping.codes) != codes
    return int(differs.argmax()) if differs.any() else None
