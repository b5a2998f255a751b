"""The rows of one or more sources as a single table, whose columns are read when asked for."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from marterdsl.datasets.keys import Key, combined, count_distinct
from marterdsl.datasets.options import DataOptions, Source
from marterdsl.datasets.remedies import Option, remediable
from marterdsl.datasets.tables.columns import encode
from marterdsl.datasets.tables.schema import OVERFLOW, SOURCE, Schema
from marterdsl.datasets.tables.values import Values
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.diagnostics import DataError, Span
from marterdsl.support.wording import counted, shown

_MEASURED = ("time", "count", "chose_first", "chose_second")


class SourceTable(Schema):
    def __init__(self, sources: Sequence[Source], options: DataOptions, *, design: bool) -> None:
        super().__init__(sources, options, design=design)
        self._read: dict[str, Values] = {}
        self._lines: Ints | None = None
        self.source_rows: Ints | None = None
        """[row]: which of the sources' rows it comes from; None if that is the same."""

    def add(self, role: str, values: Values) -> None:
        self._read[self.roles[role]] = values

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def lines(self) -> Ints:
        if self._lines is None:
            self.read([])
        assert self._lines is not None
        return self._lines

    def read(self, keys: Iterable[str]) -> None:
        """Read columns together, which is quicker than one by one."""
        first_pass = self._lines is None
        own = [OVERFLOW, SOURCE][: 1 + (len(self.files) > 1)] if first_pass else []
        unread = [key for key in keys if key not in self._read and not key.startswith(" ")]
        if not (wanted := {key: self.names.get(key, key) for key in [*unread, *own]}):
            return
        naming = {key for role, key in self.roles.items() if role not in _MEASURED}
        samples = {**self.samples, OVERFLOW: [], SOURCE: []}
        thousands = {";": ".", "": ""}.get(self.separator, ",")
        run = partial(
            encode,
            names=wanted,
            samples=samples,
            measures=wanted.keys() - naming,
            thousands=thousands,
            whole_rows=first_pass,
        )
        try:
            found = run(self._cells)
        except pl.exceptions.PolarsError:
            # Rewriting the rows takes several times as long as parsing, so only odd files pay.
            self._open(standardise=True)
            found = run(self._cells)
        self._read |= {key: self._remaining(values) for key, values in found.items()}
        if first_pass:
            self._number_lines(self._read.pop(OVERFLOW))

    def stacked(self, name: str, keys: Sequence[str | None]) -> Values:
        """Several columns read as one, whose codes are [row, column]. None is an empty column."""
        self.read([])
        columns = self._cells.select(list(dict.fromkeys(filter(None, keys)))).collect()
        empty = pl.Series(dtype=pl.String).extend_constant(None, columns.height)
        cells = pl.concat([columns[key] if key else empty for key in keys], rechunk=True)
        (values,) = encode(cells.to_frame("cells").lazy(), {"cells": name}, {}).values()
        return self._remaining(replace(values, codes=values.codes.reshape(len(keys), -1).T))

    def _remaining(self, values: Values) -> Values:
        return values if self.source_rows is None else values.take(self.source_rows)

    def _number_lines(self, overflow: Values) -> None:
        sizes = [len(overflow.codes)]
        if source := self._read.get(SOURCE):
            sizes = np.bincount(self._sources(source), minlength=len(self.files)).tolist()
        parts = [body.row_lines(size) for body, size in zip(self._bodies, sizes, strict=True)]
        self._lines = np.concatenate(parts) if len(parts) > 1 else parts[0]
        if (row := overflow.first_row(~overflow.among([""]))) is not None:
            message = f"this row has more cells than the header: {shown(overflow.at(row))} is extra"
            raise self.error(message, row, 'a cell that holds the separator must be in "quotes"')

    @staticmethod
    def _sources(source: Values) -> Ints:
        return source.by_row(source.levels.cast(pl.Int32).to_numpy())

    def __getitem__(self, key: str) -> Values:
        self.read([key])
        return self._read[key]

    def has(self, key: str) -> bool:
        """Whether the column can be read yet. A joined or melted one has to be added first."""
        return key in self._read or not key.startswith(" ")

    def written_columns(self) -> dict[str, Values]:
        """The columns read so far, without those that come from the names of files."""
        keys = [*self.samples, *(self.roles[role] for role in self.wide)]
        return {key: self._read[key] for key in keys if key in self._read}

    def of(self, role: str) -> Values:
        return self[self.roles[role]]

    def key_of(self, *roles: str) -> Key:
        """A key that sorts by the columns of these roles, passing over those that no column has."""
        keys = (self.of(role).key for role in roles if role in self.roles)
        return combined(Key.constant(len(self)), *keys)

    def role(self, role: str) -> Values | None:
        return self[self.roles[role]] if role in self.roles else None

    def heading(self, column: Values, row: int) -> str:
        """The name of the column in which the file has this row's value."""
        for role, columns in self.wide.items():
            if self._read.get(self.roles[role]) is column:
                labels = tuple((r, self[self.roles[r]].at(row)) for r, _ in next(iter(columns)))
                return self.names.get(columns.get(labels, ""), column.name)
        return column.name

    def keeping(self, kept: Bools, note: str | None = None) -> "SourceTable":
        """Keep the marked rows. `note` completes the sentence "Left out 3 rows ..."."""
        if kept.all():
            return self
        rows = np.flatnonzero(kept).astype(np.int32)
        if note:
            self.notes.append(f"Left out {counted(len(kept) - len(rows), 'row')} {note}.")
        return self.taking(rows)

    def taking(self, rows: Ints, without: Collection[str] = ()) -> "SourceTable":
        other = copy(self)
        other.source_rows = rows if self.source_rows is None else self.source_rows[rows]
        other._lines = self.lines[rows]
        other._read = {k: values.take(rows) for k, values in self._read.items() if k not in without}
        return other

    def row_key(self) -> Key:
        """Which of the sources' rows each row comes from. A melted table has several from each."""
        rows = np.arange(len(self)) if self.source_rows is None else self.source_rows
        return Key(rows, int(rows[-1]) + 1)

    def count_source_rows(self) -> int:
        return count_distinct(self.row_key()) if self.wide else len(self)

    def origins(self, rows: Ints | slice) -> Ints:
        """[row, 2]: the position in `files`, and the line."""
        lines = self.lines[rows]
        origins = np.zeros((len(lines), 2), np.int32)
        origins[:, 1] = lines
        if source := self._read.get(SOURCE):
            origins[:, 0] = self._sources(source)[rows]
        return origins

    def place(self, row: int) -> Span:
        ((file, line),) = self.origins(slice(row, row + 1))
        return Span(self.files[file], int(line))

    def refuse(self, column: Values, marked: Bools, problem: str, hint: str | None = None) -> None:
        """Stop at the first row whose value is marked, if there is one, and quote that value."""
        if (row := column.first_row(marked)) is not None:
            raise self.error(f"{shown(column.at(row))} in {column.name} {problem}", row, hint)

    def error(
        self, message: str, row: int | None = None, hint: str | None = None, *remedy: Option
    ) -> DataError:
        """`remedy` is the first set of options that the hint offers."""
        span = Span(self.files[0]) if row is None else self.place(row)
        return remediable(message, span, hint, remedy)
