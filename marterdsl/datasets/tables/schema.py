"""The columns of one or more sources, brought together under common keys and roles."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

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
from marterdsl.datasets.options import DataOptions, Source
from marterdsl.datasets.readers.sheets import Body
from marterdsl.datasets.readers.sources import sheets_of
from marterdsl.datasets.tables.columns import with_labels
from marterdsl.support.diagnostics import DataError, UsageError
from marterdsl.support.wording import listed

OVERFLOW, SOURCE = " overflow", " source"
"""Keys of the table's own columns. No header can clash with them, since names are stripped."""
_MAY_BE_ABSENT = ("participant", "time", "trial", "replicate")


class Schema:
    """Columns are known by key, which is the lower-cased name.

    A role that several columns or their names give has a key of its own. Its values are added
    later, by reshape.py.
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

    def _verify_sources(self, sources: Sequence[Source]) -> None:
        paths = [os.path.realpath(s) for s in sources if isinstance(s, str | os.PathLike)]
        if len(set(paths)) < len(paths):
            twice = next(path for path in paths if paths.count(path) > 1)
            raise UsageError(f"the data file {Path(twice).name} is given twice")
        first = self.headers[0]
        for header in self.headers[1:]:
            differing = header.roles.names ^ first.roles.names
            odd = sorted(role for role in differing if not role.startswith(_MAY_BE_ABSENT))
            wide_alike = header.roles.wide.keys() == first.roles.wide.keys()
            if header.layout != first.layout or odd or not wide_alike:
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
        columns = [pl.col(str(len(header.names))).alias(OVERFLOW)]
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
        """Give a role to a column that no source has, and whose values will be added."""
        self.roles[role] = f" {role}"
        self.names[f" {role}"] = name

    @property
    def rows_are_people(self) -> bool:
        """Whether a row is one respondent, as in a survey, unless a column says otherwise."""
        survey = bool(self.wide) or any(header.survey_rows for header in self.headers)
        return survey and not any(
            h.roles.single.keys() & {"session", "count"} for h in self.headers
        )

    def _own_columns(self, number: int, header: Header, keys: dict[str, int]) -> dict[str, str]:
        """Give each row its file's number and name. The name serves if no participant is given."""
        given = {role: one.name for role, one in self.options.column.items()}
        absent = [role for role in FROM_FILE if role not in header.roles.names]
        from_file = [role for role in absent if str(given.get(role)).lower() == "file"]
        if len(self.files) == 1 and not from_file:
            return {}
        stems = [Path(name).stem for name in self.files]
        label = stems[number] if stems.count(stems[number]) == 1 else self.files[number]
        if self.files.count(self.files[number]) > 1:
            label = str(number + 1)
        own = {SOURCE: str(number)}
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

    def require(self, name: str, option: str) -> str:
        if key := self.find(name):
            return key
        raise no_such_column(name, self.names.values(), self.headers[0].span, f"{option}: ")


def _key(name: str) -> str:
    if normalised(name) == normalised(TRUE_STATE):
        return TRUE_STATE
    # Polars would take a name such as ^x$ or * for a pattern.
    return name.lower() if name[0] not in "^*" else f"_{name.lower()}"
