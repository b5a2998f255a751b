"""The rows of one or more sources as a single table, whose columns are read when asked for."""

import os
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from marterdsl.datasets.headers import crosstab
from marterdsl.datasets.headers.header import FROM_FILE, Header, find_header, no_such_column
from marterdsl.datasets.headers.roles import (
    TRUE_STATE,
    Layout,
    normalised,
    position_of,
    replicate_roles,
)
from marterdsl.datasets.headers.templates import Labels
from marterdsl.datasets.keys import Key, combined, grouped
from marterdsl.datasets.options import DataOptions, Source
from marterdsl.datasets.readers.sheets import Body
from marterdsl.datasets.readers.sources import sheets_of
from marterdsl.datasets.remedies import Option, remediable
from marterdsl.datasets.tables.columns import encode, with_labels
from marterdsl.datasets.tables.values import Values
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.diagnostics import DataError, Span, UsageError
from marterdsl.support.wording import counted, listed, shown

_OVERFLOW, _SOURCE = " overflow", " source"
"""Keys of the table's own columns. No header can clash with them, since names are stripped."""
_MAY_BE_ABSENT = ("participant", "time", "trial", "replicate")
_MEASURED = ("time", "count", "chose_first", "chose_second")


class SourceTable:
    """Columns are known by key, which is the lower-cased name.

    A role that several columns or their names give has a key of its own, and `add` supplies its
    values: see reshape.py.
    """

    def __init__(self, sources: Sequence[Source], options: DataOptions, *, design: bool) -> None:
        self.options = options
        self.notes: list[str] = []
        self.names: dict[str, str] = {}
        """Each column as its header spells it."""
        self.roles: dict[str, str] = {}
        self.joined: dict[str, list[str]] = {}
        """The columns that define a role together."""
        self.wide: dict[str, dict[Labels, str]] = {}
        """For a role of a wide file, its column for each question and showing."""
        self.samples: dict[str, list[str]] = {}
        """The first cells of each column of the sources."""
        self.headers = [
            find_header(sheets_of(source, options), options, design=design) for source in sources
        ]
        self.layout: Layout = self.headers[0].layout
        self.separator = self.headers[0].sheet.separator
        self.files = tuple(header.sheet.name for header in self.headers)
        self._verify_sources(sources)
        self._verify_labels()
        self._open(standardise=False)
        self._read: dict[str, Values] = {}
        self._lines: Ints | None = None
        self.source_rows: Ints | None = None
        """[row]: which of the sources' rows it comes from; None if that is the same."""

    def _verify_sources(self, sources: Sequence[Source]) -> None:
        paths = [os.path.realpath(s) for s in sources if isinstance(s, str | os.PathLike)]
        if len(set(paths)) < len(paths):
            twice = next(path for path in paths if paths.count(path) > 1)
            raise UsageError(f"the data file {Path(twice).name} is given twice")
        first = self.headers[0]
        for header in self.headers[1:]:
            differing = header.roles.names ^ first.roles.names
            odd = sorted(role for role in differing if not role.startswith(_MAY_BE_ABSENT))
            if (
                header.layout != first.layout
                or odd
                or header.roles.wide.keys() != first.roles.wide.keys()
            ):
                how = f"only one has {listed(odd)}" if odd else f"{header.layout}, {first.layout}"
                message = f"this file's layout is not that of {first.sheet.name} ({how})"
                raise DataError(message, header.span, "give files with the same columns")

    def _verify_labels(self) -> None:
        """Files that code one label in two ways would split its rows into two conditions."""
        codes: dict[tuple[str, str], str] = {}
        for header in self.headers:
            for position, labels in header.sheet.value_labels.items():
                name = header.names[position]
                for code, label in labels.items():
                    if (earlier := codes.setdefault((name.lower(), label), code)) != code:
                        message = f"{label} in {name} is coded {code} here, but {earlier} before"
                        raise DataError(
                            message, header.span, "give the files the same value labels"
                        )

    def _open(self, *, standardise: bool) -> None:
        self._bodies = [self._body(number, standardise) for number in range(len(self.headers))]
        self._cells = pl.concat([body.cells for body in self._bodies], how="diagonal")

    def _body(self, number: int, standardise: bool) -> Body:
        """One source's rows, with its columns under the table's keys."""
        header = self.headers[number]
        if header.layout == "crosstab":
            body = crosstab.melted(header, self.notes)
            header = replace(header, names=crosstab.NAMES, roles=crosstab.ROLES)
        else:
            body = header.sheet.body(header.first_row, len(header.names), standardise=standardise)
        keys = self._keys(header)
        # A person is known by their code, and a pattern is its digits, whatever their labels.
        coded = {self.roles.get(role) for role in ("participant", *replicate_roles(self.roles))}
        columns = [pl.col(str(len(header.names))).alias(_OVERFLOW)]
        for key, position in keys.items():
            cells, labels = pl.col(str(position)), header.sheet.value_labels.get(position)
            if labels and key not in coded:
                cells, self.samples[key] = with_labels(cells, labels), [f"{n} " for n in labels]
            elif key not in self.samples:
                self.samples[key] = [] if header.layout == "crosstab" else header.cells(position)
            columns.append(cells.alias(key))
        own = self._own_columns(number, header, keys)
        columns += [pl.lit(text, pl.String).alias(key) for key, text in own.items()]
        return Body(body.cells.select(columns), body.lines)

    def _keys(self, header: Header) -> dict[str, int]:
        """Enter the header's columns and roles in the table; return the position of each key."""
        keys, roles, names = {}, header.roles, header.names
        for role, position in roles.single.items():
            keys[self.roles.setdefault(role, _key(names[position]))] = position
        for position, name in enumerate(names):
            if name and position not in roles.single.values():
                keys.setdefault(_key(name), position)
        keys = dict(sorted(keys.items(), key=lambda item: item[1]))
        for key, position in keys.items():
            self.names.setdefault(key, names[position])
        for role, positions in roles.joined.items():
            self.joined[role] = [_key(names[position]) for position in positions if names[position]]
            self.declare(role, "+".join(self.names[key] for key in self.joined[role]))
        for role, found in roles.wide.items():
            columns = {labels: _key(names[position]) for labels, position in found.items()}
            self.wide.setdefault(role, {}).update(columns)
            self.declare(role, roles.templates[role])
        for role in sorted(roles.labelled):
            self.declare(role, role)
        return keys

    def declare(self, role: str, name: str) -> None:
        """Give a role to a column that no source has, and that `add` will supply."""
        self.roles[role] = f" {role}"
        self.names[f" {role}"] = name

    def add(self, role: str, values: Values) -> None:
        self._read[self.roles[role]] = values

    @property
    def rows_are_people(self) -> bool:
        """Whether a row is one respondent, as in a survey, unless a column says otherwise."""
        survey = bool(self.wide) or any(header.survey_rows for header in self.headers)
        return survey and not any("session" in header.roles.single for header in self.headers)

    def _own_columns(self, number: int, header: Header, keys: dict[str, int]) -> dict[str, str]:
        """With several files each row knows its file, which names its participant if none does."""
        given = {role: one.name for role, one in self.options.column.items()}
        from_file = [r for r in FROM_FILE if given.get(r) and r not in header.roles.names]
        from_file = [role for role in from_file if str(given[role]).lower() == "file"]
        if len(self.files) == 1 and not from_file:
            return {}
        stems = [Path(name).stem for name in self.files]
        label = stems[number] if stems.count(stems[number]) == 1 else self.files[number]
        if self.files.count(self.files[number]) > 1:
            label = str(number + 1)
        own = {_SOURCE: str(number)}
        if "file" not in keys:
            own["file"] = label
            self.names.setdefault("file", "file")
        self.roles.update(dict.fromkeys(from_file, "file"))
        named = [
            h.names[h.roles.single["participant"]]
            for h in self.headers
            if "participant" in h.roles.single
        ]
        unnamed = "participant" not in {*header.roles.names, *given}
        if unnamed and (named or not (from_file or self.rows_are_people)):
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
        unread = [key for key in keys if key not in self._read and not key.startswith(" ")]
        if not (wanted := {key: self.names.get(key, key) for key in [*unread, *own]}):
            return
        naming = {key for role, key in self.roles.items() if role not in _MEASURED}
        samples = {**self.samples, _OVERFLOW: [], _SOURCE: []}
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
            self._number_lines(self._read.pop(_OVERFLOW))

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
        if source := self._read.get(_SOURCE):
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
        """False for a role's column that has been declared but not yet added."""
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

    def others(self) -> list[str]:
        """The columns with no role."""
        wide = (columns.values() for columns in self.wide.values())
        used = {*self.roles.values(), *chain(*self.joined.values(), *wide)}
        return [key for key in self.names if key not in used]

    def find(self, name: str) -> str | None:
        """The key of a column that the user named, by its own name or by its role."""
        keys = list(self.names)
        if name.lower() == "participant" and "participant" in self.roles:
            return self.roles["participant"]
        position = position_of(name, [self.names[key] for key in keys])
        return self.roles.get(name.lower()) if position is None else keys[position]

    def heading(self, column: Values, row: int) -> str:
        """The name of the column in which the file has this row's value."""
        for role, columns in self.wide.items():
            if self._read.get(self.roles[role]) is column:
                labels = tuple((r, self[self.roles[r]].at(row)) for r, _ in next(iter(columns)))
                return self.names.get(columns.get(labels, ""), column.name)
        return column.name

    def require(self, name: str, option: str) -> str:
        if key := self.find(name):
            return key
        raise no_such_column(name, self.names.values(), self.headers[0].span, f"{option}: ")

    def keeping(self, kept: Bools, note: str | None = None) -> "SourceTable":
        """The marked rows. The note says why the others went, after their count."""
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
        return len(grouped(self.row_key()).first_rows) if self.wide else len(self)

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

    def error(
        self, message: str, row: int | None = None, hint: str | None = None, *remedy: Option
    ) -> DataError:
        """`remedy` is the first set of options that the hint offers."""
        return remediable(
            message, Span(self.files[0]) if row is None else self.place(row), hint, remedy
        )


def _key(name: str) -> str:
    if normalised(name) == normalised(TRUE_STATE):
        return TRUE_STATE
    # Polars would take a name such as ^x$ or * for a pattern.
    return name.lower() if name[0] not in "^*" else f"_{name.lower()}"
