"""The distinct circumstances of a design's sessions, as far as a model can tell them apart."""

import numpy as np

from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.datasets.keys import Grouping, Key, distinct
from marterdsl.model.columns import columns_used, covariates_used
from marterdsl.model.model import Model
from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.diagnostics import DataError

Columns = frozenset[str]


class Contexts:
    """A context is one combination of the model's columns and of the time since the last row.

    All rows of one context have the same probabilities, so those are computed only once.
    """

    def __init__(self, model: Model, design: Dataset, intervals: Floats | None) -> None:
        columns = {name: design.column(name, at) for name, at in columns_used(model).items()}
        self.covariates = frozenset(covariates_used(model))
        for name, column in columns.items():
            _verify_values(design, name, column, numeric=name in self.covariates)
        keys = [column.key for column in columns.values()]
        if intervals is not None:
            lengths, codes = np.unique(intervals, return_inverse=True)
            keys.append(Key(codes, len(lengths)))
        self.of_row, examples = distinct(len(design), keys)
        self.count = len(examples)
        self.columns = {name: column.take(examples) for name, column in columns.items()}
        self.intervals = None if intervals is None else intervals[examples]
        self._copies: dict[Columns, Grouping] = {}

    def copies(self, names: Columns) -> Grouping:
        """Group the contexts by their values in these columns."""
        if names not in self._copies:
            keys = [column.key for name, column in self.columns.items() if name in names]
            self._copies[names] = distinct(self.count, keys)
        return self._copies[names]

    def levels(self, names: tuple[str, ...], contexts: Ints) -> list[tuple[str, ...]]:
        chosen = [self.columns[name.lower()] for name in names]
        return [tuple(c.levels[c.codes[context]] for c in chosen) for context in contexts]

    def numbers(self, name: str, contexts: Ints) -> Floats:
        column = self.columns[name.lower()]
        assert column.numbers is not None
        return column.numbers[column.codes[contexts]]


def _verify_values(design: Dataset, name: str, column: Column, *, numeric: bool) -> None:
    if numeric:
        numbers = np.full(len(column.levels), np.nan) if column.numbers is None else column.numbers
        bad = ~np.isfinite(numbers)
    else:
        bad = np.array([not level for level in column.levels]) & (len(column.levels) > 1)
    rows = np.flatnonzero(bad[column.codes]).tolist() if bad.any() else []
    if len(rows):
        value = column.levels[column.codes[rows[0]]]
        problem = f"holds {value!r}, which is not a number" if value else "is empty"
        message = f"the model needs the column {name}, and here it {problem}"
        raise DataError(message, design.place(rows[0]), "fill it in, or leave these rows out")
