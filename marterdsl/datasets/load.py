"""Loading data sets from any source and layout. Every command reads its data through here."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from marterdsl.datasets import groups as reshape
from marterdsl.datasets import limits
from marterdsl.datasets.checks import ambiguities
from marterdsl.datasets.checks.screens import verify_no_practice, without_screens
from marterdsl.datasets.checks.tallies import settle_tallies
from marterdsl.datasets.dataset import Dataset
from marterdsl.datasets.groups import Group
from marterdsl.datasets.hashing import data_hash
from marterdsl.datasets.headers.header import UnknownLayout
from marterdsl.datasets.headers.roles import TRUE_STATE
from marterdsl.datasets.keys import distinct
from marterdsl.datasets.layouts.assemble import Assembled, Request, assemble
from marterdsl.datasets.layouts.choices import OtherChoices, in_natural_order, label
from marterdsl.datasets.options import DataOptions, DataSource, Source
from marterdsl.datasets.readers.sources import held, sources_of
from marterdsl.datasets.suggestions import with_suggestion
from marterdsl.datasets.tables.reshape import (
    add_joined,
    add_stacked,
    assign_respondents,
    melted,
    number_respondents,
)
from marterdsl.datasets.tables.rows import data_rows, selected_rows, verify_unbroken
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.write import clean_frame, escaped
from marterdsl.model.choice import Choice, stimuli_of
from marterdsl.results.reading import Reading
from marterdsl.support.wording import counted, listed

_FEW_VALUES = 12
_FILES_OFFERED = 8
_LAYOUTS = {"session": "sessions", "pattern": "pattern counts", "response": "choice counts"}


@dataclass(frozen=True)
class Loaded:
    reading: Reading
    groups: list[Group]
    paths: tuple[Path, ...]
    rows: int
    """How many rows the sources have under their headers, empty ones aside."""
    rows_used: int


def load_data(
    source: DataSource,
    options: DataOptions,
    wanted: tuple[Choice, ...] | None,
    *,
    keep: Collection[str] = (),
    timed: bool = False,
    all_columns: bool = False,
) -> Loaded:
    """The data, split into the groups that --by and --each ask for.

    Each data set has the `wanted` choices, or with None all that it holds. It carries the `keep`
    columns, which models use, and others only if they have few values or `all_columns` is set.
    If `timed`, a time column that does not give each session a time is an error.
    """
    sources = sources_of(source)
    first = sources[0]
    as_it_is = len(sources) == 1 and options == DataOptions()
    if as_it_is and isinstance(first, Dataset) and wanted in (None, first.choices):
        digest = data_hash(first, first.columns if all_columns else keep, options)
        reading = Reading(files=[], layout=_LAYOUTS[first.unit], roles={}, hash=digest)
        return Loaded(reading, [Group({}, first)], (), len(first), len(first))
    sources = held(sources)
    try:
        return _load(sources, options, wanted, keep, timed=timed, all_columns=all_columns)
    except UnknownLayout as error:
        first_few = sources[:_FILES_OFFERED]
        attempt = partial(_load, first_few, wanted=None, keep=(), timed=False)
        names = [os.fspath(one) for one in first_few if isinstance(one, os.PathLike)]
        raise with_suggestion(error, options, names, attempt) from None


def load_design(
    source: DataSource,
    options: DataOptions,
    wanted: tuple[Choice, ...] | None,
    keep: Collection[str] = (),
    *,
    timed: bool = False,
) -> Loaded:
    """Load only the participants, sessions and covariates of a file, for simulation.

    It may have no responses, and then has no replicates; or responses to other choices, and then
    every one of the `wanted` choices counts as answered in each replicate.
    """
    load = partial(_load, held(source), options, keep=keep, timed=timed, design=True)
    try:
        return load(wanted=wanted)
    except OtherChoices:
        if wanted is None or options.choices:
            raise
    loaded = load(wanted=None)
    groups = []
    for group in loaded.groups:
        answered = group.dataset.responses.any(axis=2, keepdims=True).astype(np.int8)
        responses = np.repeat(answered, len(wanted), axis=2)
        groups.append(
            Group(group.labels, replace(group.dataset, choices=wanted, responses=responses))
        )
    return replace(loaded, groups=groups)


def _load(
    sources: list[Source],
    options: DataOptions,
    wanted: tuple[Choice, ...] | None,
    keep: Collection[str],
    *,
    timed: bool,
    all_columns: bool = True,
    design: bool = False,
) -> Loaded:
    tables = [escaped(clean_frame(one)) if isinstance(one, Dataset) else one for one in sources]
    table = SourceTable(tables, options, design=design)
    assign_respondents(table)
    request = _request(table, None if options.each else wanted, keep, timed, all_columns)
    filters = [table.require(one.column, "--where") for one in options.where]
    table, rows = _selected(table, request, filters)
    ambiguities.verify_sides(table)
    settle_tallies(table, [*request.by, *request.keep])
    assembled = assemble(without_screens(table), request)
    dataset = assembled.dataset
    if table.layout != "design" and not dataset.responses.any():
        raise table.error("every response is missing")
    verify_no_practice(assembled.table, [*filters, *request.by, *request.keep])
    ambiguities.note_assumptions(assembled, request)
    groups = _groups(assembled, request, wanted)
    used = dataset.columns if all_columns and not design else [*keep, *request.by]
    layout = _LAYOUTS[dataset.unit] if dataset.unit == "response" else table.layout
    reading = Reading(
        files=list(table.files),
        layout="wide" if table.wide else layout,
        roles=_role_names(table),
        hash=data_hash(dataset, used, options),
        notes=list(dict.fromkeys(table.notes)),
    )
    names = (os.fspath(one) for one in sources if isinstance(one, str | os.PathLike))
    paths = tuple(Path(name) for name in names if name != "-")
    return Loaded(reading, groups, paths, rows, assembled.table.count_source_rows())


def _role_names(table: SourceTable) -> dict[str, str]:
    """The participant first, and without the roles that a wide file's template already shows."""
    roles = sorted(table.roles, key=lambda role: role != "participant")
    labelled = table.headers[0].roles.labelled
    return {role: table.names[table.roles[role]] for role in roles if role not in labelled}


def _selected(table: SourceTable, request: Request, filters: list[str]) -> tuple[SourceTable, int]:
    """The rows of data that --where keeps, in long form; and the number of rows in the sources."""
    parts = list(chain(*table.joined.values()))
    table.read([*table.roles.values(), *parts, *request.by, *request.columns.values(), *filters])
    add_stacked(table)
    table, rows = data_rows(table)
    add_joined(table)
    number_respondents(table)
    # The roles that a wide file's column names give can be filtered only once it is melted.
    where = list(zip(table.options.where, map(table.has, filters), strict=True))
    conditions = [*filters, *request.by, *request.keep]
    ambiguities.note_similar_values(table, filter(table.has, conditions))
    table = selected_rows(table, [one for one, ready in where if ready])
    ambiguities.verify_participants(table)
    ambiguities.verify_files_are_people(table)
    table = selected_rows(melted(table), [one for one, ready in where if not ready])
    used = [key for role, key in table.roles.items() if role != "time" or request.timed]
    verify_unbroken(table, [*parts, *used, *request.by, *request.keep], table.options.missing)
    return table, rows


def _request(
    table: SourceTable,
    choices: tuple[Choice, ...] | None,
    keep: Collection[str],
    timed: bool,
    all_columns: bool,
) -> Request:
    by = [
        table.require(name, "--by") for name in table.options.by if not _is_one_person(table, name)
    ]
    found = {name.lower(): table.find(name) for name in keep if name.lower() != "participant"}
    if found.get("session") == table.roles.get("session"):
        found.pop("session", None)
    kept = {name: key for name, key in found.items() if key}
    # If a model's column is absent, the data set needs the others to suggest one.
    everything = all_columns or len(kept) < len(found)
    others = [key for key in table.others() if key != TRUE_STATE]
    # A column called time may turn out to hold something else.
    if table.roles.get("time") not in (None, table.roles.get("session")):
        others.append(table.roles["time"])
    carried = [k for k in others if everything or len(set(table.samples.get(k, ()))) <= _FEW_VALUES]
    if table.wide:
        carried = _within_limits(table, carried)
    carried += [key for key in by if key in others]
    spare = [key for key in kept.values() if key in (*others, TRUE_STATE)]
    return Request(choices, by, spare, {key: key for key in carried} | kept, timed)


def _within_limits(table: SourceTable, keys: list[str]) -> list[str]:
    """The other columns of a wide file that fit the limits, once copied for each question."""
    cells = len(table) * max(map(len, table.wide.values()))
    most = min(limits.REPEATED_CELLS // max(cells, 1), limits.REPEATED_COLUMNS)
    if len(keys) > most:
        table.notes.append(f"Of the other columns, only the first {most:,} were read.")
    return keys[:most]


def _is_one_person(table: SourceTable, name: str) -> bool:
    """Whether this is --by participant for data with no such column, which are one person's."""
    return name.lower() == "participant" and table.find(name) is None


def _groups(
    assembled: Assembled, request: Request, wanted: tuple[Choice, ...] | None
) -> list[Group]:
    table, options = assembled.table, assembled.table.options
    keys = ((table[key].codes[assembled.rows], len(table[key])) for key in request.by)
    rows = len(assembled.rows)
    bounds = np.append(distinct(rows, keys).first_rows if request.by else 0, rows)
    reshape.verify_group_count(len(bounds) - 1)
    columns = {
        name: None if _is_one_person(table, name) else table[table.require(name, "--by")]
        for name in options.by
    }
    named = table.layout in ("trials", "choice counts")
    own_choices = named and request.choices is None and not options.choices
    groups = []
    for first, end in pairwise(bounds.tolist()):
        dataset, row = assembled.dataset, int(assembled.rows[first])
        if len(bounds) > 2:
            dataset = reshape.trimmed(dataset.take(slice(first, end)), choices_too=own_choices)
        if options.pair_sessions:
            dataset = reshape.paired(dataset)
        labels = {
            name: "1" if column is None else column.at(row) for name, column in columns.items()
        }
        groups.append(Group(labels, dataset))
    if options.pair_sessions:
        alone = 2 * sum(len(group.dataset) for group in groups) - len(assembled.dataset)
        lacking = f"; {counted(alone, 'session')} had no partner" if alone else ""
        table.notes.append(f"Successive sessions were paired as two replicates{lacking}.")
    if not (each := options.each):
        return groups
    parts = [part for group in groups for part in reshape.subsets(group, each, wanted, len(groups))]
    if not any(parts):
        found = listed(map(label, assembled.dataset.choices))
        raise table.error(f"the data hold no {each} with all its choices; they have {found}")
    if None in parts:
        table.notes.append(f"Left out {counted(parts.count(None), each)} for lack of a pair.")
    if wanted:
        names = ", ".join(in_natural_order(set(stimuli_of(wanted))))
        table.notes.append(f"The spec's {names} stand for the stimuli of each {each} in order.")
    return [part for part in parts if part]
