"""A grid of text, whatever it was read from. Nothing here knows what a column means."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import polars as pl

from marterdsl.datasets import limits
from marterdsl.support.arrays import Ints

HEAD_ROWS = limits.HEADER_LINES + 50
"""Enough to hold the lowest header allowed, and a sample of the rows under it."""


class Body(NamedTuple):
    """The rows under a header."""

    cells: pl.LazyFrame
    """Text columns "0", "1", ..., with one more than the header has, to catch overlong rows."""
    lines: int | Ints
    """The line on which each row begins. One number means a row on every line from there on."""

    def row_lines(self, rows: int) -> Ints:
        first = self.lines
        return (
            np.arange(first, first + rows, dtype=np.int32)
            if isinstance(first, int)
            else first[:rows]
        )


class Sheet(ABC):
    name: str
    separator: str = ""
    tab: str | None = None
    """Its name within a workbook."""
    hidden: bool = False
    """Whether it is a hidden worksheet that the user did not ask for."""
    value_labels: Mapping[int, Mapping[str, str]] = MappingProxyType({})
    """For the columns of an SPSS or Stata file, by position, the label of each stored code."""
    encoding: str | None = None
    """The encoding that its text was read in, unless that is Unicode."""

    @property
    @abstractmethod
    def head(self) -> list[list[str]]:
        """The first rows."""

    @abstractmethod
    def body(self, first_row: int, width: int, *, standardise: bool) -> Body:
        """With `standardise`, text that strays from RFC 4180 is first rewritten to follow it."""

    def line(self, row: int) -> int:
        return row + 1


class GridSheet(Sheet):
    def __init__(self, name: str, grid: pl.DataFrame, names: list[str] | None = None) -> None:
        """The columns of `grid` are called 0, 1, ... Any `names` become a header row above it."""
        self.name = name
        self._grid = grid
        self._above = [] if names is None else [names]

    @cached_property
    def head(self) -> list[list[str]]:
        rows = self._grid.head(HEAD_ROWS).select(pl.all().cast(pl.String)).iter_rows()
        return self._above + [[(cell or "").strip() for cell in row] for row in rows]

    def body(self, first_row: int, width: int, *, standardise: bool) -> Body:
        rows = self._grid.lazy().slice(max(first_row - len(self._above), 0))
        # Cells beyond the header are side notes here: they cannot have shifted the others.
        present = min(width, self._grid.width)
        columns = [pl.col(str(i)) if i < present else pl.lit(None) for i in range(width + 1)]
        named = [column.cast(pl.String).alias(str(i)) for i, column in enumerate(columns)]
        return Body(rows.select(named), first_row + 1)
