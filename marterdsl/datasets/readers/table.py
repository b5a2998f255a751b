"""The rows of one or more sources as a single table, whose columns are read when asked for."""

import os
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from marterdsl.datasets.layouts import crosstab
from marterdsl.datasets.layouts.roles import TRUE_STATE, Layout, position_of, squashed
from marterdsl.datasets.options import DataOptions, Source
from marterdsl.datasets.readers.columns import encode
from marterdsl.datasets.readers.header import Header, find_header
from marterdsl.datasets.readers.sheets import Body
from marterdsl.datasets.readers.sources import readings_of
from marterdsl.datasets.readers.values import Values, marked_in_all
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.diagnostics import DataError, Span, UsageError, did_you_mean
from marterdsl.support.wording import counted, listed, shown

_OVERFLOW, _SOURCE = " overflow", " source"
"""Keys of the table's own columns. No header can clash with them, since names are stripped."""
_MAY_BE_ABSENT = ("participant", "time", "trial", "replicate")


class SourceTable:
    """Columns are known by key: the lower-cased name."""

    def __init__(self, sources: Sequence[Source], options: DataOptions, *, design: bool) -> None:
        self.options = options
        self.notes: list[str] = []
        self.names: dict[str, str] = {}
        """Each column as its header spells it."""
        self.roles: dict[str, str] = {}
        self.samples: dict[str, list[str]] = {}
        """The first cells of each column."""
        self.headers = [
            find_header(readings_of(source, options), options, design=design) for source in sources
        ]
        self.layout: Layout = self.headers[0].layout
        self.separator = self.headers[0].sheet.separator
        self.files = tuple(header.sheet.name for header in self.headers)
        self._verify_sources(sources)
        self._open(standardise=False)
        self._read: dict[str, Values] = {}
        self._lines: Ints | None = None
        self._rows: Ints | None = None
        """Which of the sources' rows are left; None for all."""

    def _verify_sources(self, sources: Sequence[Source]) -> None:
        paths = [os.path.realpath(s) for s in sources if isinstance(s, str | os.PathLike)]
        if len(set(paths)) < len(paths):
            twice = next(path for path in paths if paths.count(path) > 1)
            raise UsageError(f"the data file {Path(twice).name} is given twice")
        first = self.headers[0]
        for header in self.headers[1:]:
            differing = header.roles.keys() ^ first.roles.keys()
            odd = sorted(role for role in differing if not role.startswith(_MAY_BE_ABSENT))
            if header.layout != first.layout or odd:
                how = f"only one has {listed(odd)}" if odd else f"{header.layout}, {first.layout}"
                message = f"this file's layout is not that of {first.sheet.name} ({how})"
                raise DataError(message, header.span, "give files with the same columns")

    def _open(self, *, standardise: bool) -> None:
        self._bodies = [self._body(number, standardise) for number in range(len(self.headers))]
        self._cells = pl.concat([body.cells for body in self._bodies], how="diagonal")

    def _body(self, number: int, standardise: bool) -> Body:
        """One source's rows, with its columns under the table's keys."""
        header = self.headers[number]
        if header.layout == "crosstab":
            body = crosstab.melted(header, self.notes)
            header, sample = replace(header, names=crosstab.NAMES, roles=crosstab.ROLES), []
        else:
            body = header.sheet.body(header.first_row, len(header.names), standardise=standardise)
            sample = header.sheet.head[header.first_row :]
        keys = self._keys(header)
        columns = [pl.col(str(position)).alias(key) for key, position in keys.items()]
        columns.append(pl.col(str(len(header.names))).alias(_OVERFLOW))
        for key, position in keys.items():
            cells = [row[position] for row in sample if position < len(row)]
            self.samples.setdefault(key, cells)
        own = self._own_columns(number, header, keys)
        columns += [pl.lit(text, pl.String).alias(key) for key, text in own.items()]
        return Body(body.cells.select(columns), body.lines)

    def _keys(self, header: Header) -> dict[str, int]:
        keys = {}
        for role, position in header.roles.items():
            name = header.names[position]
            keys[self.roles.setdefault(role, _key(name))] = position
        for position, name in enumerate(header.names):
            if name and position not in header.roles.values():
                keys.setdefault(_key(name), position)
        for key, position in keys.items():
            self.names.setdefault(key, header.names[position])
        return dict(sorted(keys.items(), key=lambda item: item[1]))

    def _own_columns(self, number: int, header: Header, keys: dict[str, int]) -> dict[str, str]:
        """With several files each row knows its file, which names its participant if none does."""
        assigned = self.options.column.get("participant")
        if len(self.files) == 1 and not (
            assigned and assigned.name and "participant" not in header.roles
        ):
            return {}
        stems = [Path(name).stem for name in self.files]
        label = stems[number] if stems.count(stems[number]) == 1 else self.files[number]
        if self.files.count(self.files[number]) > 1:
            label = str(number + 1)
        own = {_SOURCE: str(number)}
        if "file" not in keys:
            own["file"] = label
            self.names.setdefault("file", "file")
        if "participant" not in header.roles and (assigned is None or assigned.name):
            named = [
                h.names[h.roles["participant"]] for h in self.headers if "participant" in h.roles
            ]
            key = self.roles.setdefault("participant", _key(named[0]) if named else "file")
            self.names.setdefault(key, named[0] if named else "file")
            own[key] = label
        return own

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
        own = [_OVERFLOW, _SOURCE][: 1 + (len(self.files) > 1)] if first_pass else []
        wanted = {key: self.names.get(key, key) for key in [*keys, *own] if key not in self._read}
        if not wanted:
            return
        samples = {**self.samples, _OVERFLOW: [], _SOURCE: []}
        measures = wanted.keys() - {key for role, key in self.roles.items() if role != "time"}
        try:
            found = encode(self._cells, wanted, samples, measures)
        except pl.exceptions.PolarsError:
            # Rewriting the quotes takes twice as long as parsing, so only files that need it pay.
            self._open(standardise=True)
            found = encode(self._cells, wanted, samples, measures)
        for key, values in found.items():
            self._read[key] = values if self._rows is None else values.take(self._rows)
        if first_pass:
            self._number_lines(self._read.pop(_OVERFLOW))

    def _number_lines(self, overflow: Values) -> None:
        sizes = [len(overflow.codes)]
        if source := self._read.get(_SOURCE):
            sizes = np.bincount(self._sources(source), minlength=len(self.files)).tolist()
        parts = [body.row_lines(size) for body, size in zip(self._bodies, sizes, strict=True)]
        self._lines = np.concatenate(parts) if len(parts) > 1 else parts[0]
        if (row := overflow.first_row(~overflow.among([""]))) is not None:
            message = f"this row has more cells than the header: {shown(overflow.at(row))} is extra"
            raise self.error(message, row, 'a cell that holds the separator must be in "quotes"')

    @staticmethod
    def _sources(source: Values) -> Ints:
        return source.spread(source.levels.cast(pl.Int32).to_numpy())

    def __getitem__(self, key: str) -> Values:
        self.read([key])
        return self._read[key]

    def filled(self) -> Bools | None:
        """[row]: whether it has anything in the columns read so far; None if all have."""
        columns = [self._read[key] for key in self.samples if key in self._read]
        empty = marked_in_all([(column, column.among([""])) for column in columns])
        return None if empty is None else ~empty

    def role(self, role: str) -> Values | None:
        return self[self.roles[role]] if role in self.roles else None

    def others(self) -> list[str]:
        """The columns with no role."""
        return [key for key in self.names if key not in self.roles.values()]

    def find(self, name: str) -> str | None:
        """The key of a column that the user named, by its own name or by its role."""
        keys = list(self.names)
        if name.lower() == "participant" and "participant" in self.roles:
            return self.roles["participant"]
        position = position_of(name, [self.names[key] for key in keys])
        return self.roles.get(name.lower()) if position is None else keys[position]

    def require(self, name: str, option: str) -> str:
        if key := self.find(name):
            return key
        near = did_you_mean(name, self.names.values())
        hint = f"{near + ' ' if near else ''}The columns are {listed(self.names.values(), 40)}"
        raise DataError(f"{option}: there is no column called {name}", self.headers[0].span, hint)

    def keeping(self, kept: Bools, note: str | None = None) -> "SourceTable":
        """The marked rows. The note says why the others went, after their count."""
        if kept.all():
            return self
        rows = np.flatnonzero(kept).astype(np.int32)
        if note:
            self.notes.append(f"Left out {counted(len(kept) - len(rows), 'row')} {note}.")
        smaller = copy(self)
        smaller._rows = rows if self._rows is None else self._rows[rows]
        smaller._lines = self.lines[rows]
        smaller._read = {key: values.take(rows) for key, values in self._read.items()}
        return smaller

    def origins(self, rows: Ints | slice) -> Ints:
        """[row, 2]: the position in `files`, and the line."""
        lines = self.lines[rows]
        origins = np.zeros((len(lines), 2), np.int32)
        origins[:, 1] = lines
        if source := self._read.get(_SOURCE):
            origins[:, 0] = self._sources(source)[rows]
        return origins

    def place(self, row: int) -> Span:
        ((file, line),) = self.origins(slice(row, row + 1))
        return Span(self.files[file], int(line))

    def error(self, message: str, row: int | None = None, hint: str | None = None) -> DataError:
        return DataError(message, Span(self.files[0]) if row is None else self.place(row), hint)


def _key(name: str) -> str:
    if squashed(name) == squashed(TRUE_STATE):
        return TRUE_STATE
    # Polars would take a name such as ^x$ or * for a pattern.
    return name.lower() if name[0] not in "^*" else f"_{name.lower()}"
