"""A dictionary-encoded column: its distinct values, and a code for each row.

Each distinct value, or level, is parsed or tested only once, and the outcome reaches the rows by
look-up. In this package a docstring that begins "[level]" or "[row]" gives an array's index.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from marterdsl.datasets.cells import MISSING_WORDS
from marterdsl.datasets.keys import Key
from marterdsl.support.arrays import Bools, Ints

_SAMPLING_STEP = 61


@dataclass(frozen=True)
class Values:
    name: str
    codes: Ints
    """[row], or [row, column] for the question columns of a wide file."""
    levels: pl.Series
    """The distinct values in natural order, as numbers or as text. An empty text cell is ""."""
    stored: pl.Series | None = None
    """[level]: the code that an SPSS or Stata file stores for the label. It sets the order."""

    @classmethod
    def of(cls, name: str, texts: Sequence[str] | pl.Series, codes: Ints | pl.Series) -> "Values":
        """The column whose rows hold `texts[codes]`."""
        texts = pl.Series(texts, dtype=pl.String)
        levels = naturally_sorted(texts.unique())
        positions = (
            texts.cast(pl.Enum(levels)).to_physical().to_numpy().astype(smallest_int(len(levels)))
        )
        return cls(name, pl.Series(positions).gather(codes).to_numpy(), levels).compacted()

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def key(self) -> Key:
        return Key(self.codes, len(self))

    @property
    def is_text(self) -> bool:
        return self.levels.dtype == pl.String

    @cached_property
    def text(self) -> pl.Series:
        return self.levels.cast(pl.String).fill_null("")

    @cached_property
    def texts(self) -> list[str]:
        return self.text.to_list()

    def at(self, row: int) -> str:
        level = self.levels[int(self.codes[row])]
        return "" if level is None else str(level)

    def among(self, words: Iterable[str]) -> Bools:
        """[level]: whether it is one of the words, in any letter case."""
        lowered = {word.lower() for word in words}
        if self.is_text or any(word.isdecimal() for word in lowered):
            return np.array([text.lower() in lowered for text in self.texts], bool)
        marks = np.zeros(len(self), bool)
        marks[:1] = "" in lowered and self.levels.has_nulls()  # An empty cell sorts first.
        return marks

    def absent(self, *codes: str) -> Bools:
        """[level]: whether it stands for no value, by the usual words or by one of the codes."""
        return self.among([*MISSING_WORDS, *codes])

    def by_row(self, per_level: NDArray[Any]) -> NDArray[Any]:
        return per_level.take(self.codes, axis=0)

    def first_row(self, marked: Bools) -> int | None:
        """The first row whose level is marked."""
        return int(self.by_row(marked).argmax()) if marked.any() else None

    def in_file_order(self) -> list[str]:
        return [self.texts[code] for code in pl.Series(self.codes).unique(maintain_order=True)]

    def take(self, rows: Ints | Bools) -> "Values":
        return replace(self, codes=self.codes[rows]).compacted()

    def compacted(self) -> "Values":
        used = np.zeros(len(self), bool)
        # A sample of the rows is usually enough to show that every level is used.
        for step in (_SAMPLING_STEP, 1):
            used[self.codes[::step].astype(np.intp)] = True
            if used.all():
                return self
        stored = None if self.stored is None else self.stored.filter(used)
        renumbered = (np.cumsum(used) - 1).astype(smallest_int(int(used.sum())))
        return Values(self.name, renumbered.take(self.codes), self.levels.filter(used), stored)


def marked_in_all(marks: Sequence[tuple[Values, Bools]]) -> Bools | None:
    """The rows whose level is marked in every column; None if the levels show that none can be."""
    if not marks or not all(mark.any() for _, mark in marks):
        return None
    cells = [column.by_row(mark) for column, mark in marks]
    rows: Bools = np.logical_and.reduce([one.all(axis=1) if one.ndim > 1 else one for one in cells])
    return rows


def plainly_spelt(text: str) -> str:
    """Remove what careless typing changes: letter case, wide letters and a final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def smallest_int(size: int) -> type[np.signedinteger[Any]]:
    """The smallest integer type that can count to `size`."""
    return next(t for t in (np.int8, np.int16, np.int32, np.int64) if size <= np.iinfo(t).max)


def naturally_sorted(texts: pl.Series) -> pl.Series:
    """Numbers by size, and then names with 2 before 10, whatever their letter case."""
    text = pl.first()
    number = pl.when(text == "").then(-np.inf).otherwise(text.cast(pl.Float64, strict=False))
    words = pl.when(number.is_null()).then(text.str.to_lowercase())
    padded = words.str.replace_all("[0-9]+", "0" * 12 + "${0}").str.replace_all(
        "0*([0-9]{12})", "${1}"
    )
    return texts.to_frame().sort(number, padded, text, nulls_last=True).to_series()
