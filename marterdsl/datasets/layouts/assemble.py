"""From a table's rows to one data set, sorted by group, participant and session."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from marterdsl.datasets import limits
from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.datasets.keys import Key, combined, count_repeats, first_varying, occurrence
from marterdsl.datasets.layouts import counts
from marterdsl.datasets.layouts.ordering import replicate_order, verify_filled
from marterdsl.datasets.layouts.patterns import read_patterns
from marterdsl.datasets.layouts.sessions import Sessions, group_sessions, session_times
from marterdsl.datasets.layouts.trials import Trials, read_trials
from marterdsl.datasets.tables.dates import times_of
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.model.choice import Choice
from marterdsl.support.arrays import Ints
from marterdsl.support.diagnostics import DataError


@dataclass(frozen=True)
class Request:
    """What the caller needs of the table. Columns are given by key."""

    choices: tuple[Choice, ...] | None
    by: Sequence[str]
    keep: Sequence[str]
    """Columns that a model uses, which may tell repeated rows apart."""
    columns: Mapping[str, str]
    """All that the data set is to carry, under the names it will have."""
    timed: bool


@dataclass(frozen=True)
class Assembled:
    table: SourceTable
    dataset: Dataset
    rows: Ints
    """[row of the data set]: its first row in the table."""


def assemble(table: SourceTable, request: Request) -> Assembled:
    trials, responses = None, np.zeros((len(table), 0, len(request.choices or ())), np.int8)
    choices = request.choices or table.options.choices or ()
    if table.layout in ("trials", "choice counts"):
        trials = read_trials(table, request.choices)
        table, choices = trials.table, trials.choices
    elif table.layout != "design":
        choices, responses = read_patterns(table, request.choices)
    for role in ("participant", "session", "replicate"):
        if role in table.roles:
            verify_filled(table, role)
    people = {f" {key}": table[key].key for key in request.by}
    people["participant"] = table.key_of("participant")
    if table.layout in ("sessions", "trials", "design") and "count" not in table.roles:
        return _sessions(table, request, people, choices, trials or responses)
    if table.wide and "count" in table.roles and trials:
        return _weighted(_sessions(table, request, people, choices, trials))
    cells = people | {f" {key}": table[key].key for key in request.keep}
    if trials is None:
        rows, responses, weight = counts.pattern_counts(table, cells, responses)
    else:
        read = counts.tallied_trials if table.layout == "trials" else counts.choice_counts
        rows, responses, weight = read(trials, cells)
    if not len(rows):
        raise table.error("every count is zero")
    dataset = _dataset(table, request, rows, choices, responses)
    dataset = replace(dataset, unit="response" if trials else "pattern", weight=weight)
    return Assembled(table, dataset, rows)


def _sessions(
    table: SourceTable,
    request: Request,
    people: Mapping[str, Key],
    choices: tuple[Choice, ...],
    answers: Trials | NDArray[np.int8],
) -> Assembled:
    slots = {}
    if isinstance(answers, Trials):
        if "replicate" in table.roles:
            slots["replicate"] = replicate_order(table)
        slots["choice"] = Key(answers.choice, len(choices))
        if table.wide and "trial" not in table.roles:
            slots = _with_showings_in_a_row(table, slots)
    sessions = group_sessions(table, people, slots, request.keep)
    rows = sessions.rows.first_rows
    if isinstance(answers, Trials):
        responses = _filled(answers, sessions, slots)
    else:
        # Rows that are already in order share their index with the grouping, and need no copy.
        responses = answers if rows is sessions.rows.codes else answers.take(rows, axis=0)
    time = session_times(table, combined(*people.values()), sessions, needed=request.timed)
    dataset = _dataset(table, request, rows, choices, responses, sessions)
    return Assembled(table, replace(dataset, time=time), rows)


def _weighted(sessions: Assembled) -> Assembled:
    """The rows of a wide file with a count, as pattern counts."""
    weight = counts.weights_of(sessions.table)[sessions.rows]
    if not weight.any():
        raise sessions.table.error("every count is zero")
    zeros = np.zeros(len(weight), np.int32)
    dataset = replace(sessions.dataset, unit="pattern", weight=weight, session=zeros, time=None)
    return Assembled(sessions.table, dataset.take(weight > 0), sessions.rows[weight > 0])


def _with_showings_in_a_row(table: SourceTable, slots: dict[str, Key]) -> dict[str, Key]:
    """Columns of a wide row that hold the same pair, as AB and BA do, are further replicates."""
    cell = combined(table.row_key(), table.key_of("session"), *slots.values())
    if not count_repeats(cell):
        return slots
    table.notes.append("Columns that hold the same pair were taken as replicates, in their order.")
    replicate = combined(slots.get("replicate", Key.constant(len(table))), occurrence(cell))
    return {"replicate": replicate, "choice": slots["choice"]}


def _filled(trials: Trials, sessions: Sessions, slots: Mapping[str, Key]) -> NDArray[np.int8]:
    table, session, choice = trials.table, sessions.rows.key, slots["choice"]
    replicate = slots.get("replicate", Key.constant(len(table)))
    if (
        "replicate" in table.roles
        and replicate.size > 2
        and 2 * len(table) <= session.size * replicate.size * choice.size
    ):
        # Replicates may be numbered through the whole study, as trials are.
        showing = occurrence(combined(session, choice), replicate)
        if 2 * showing.size <= replicate.size:
            replicate = showing
            name = table.of("replicate").name
            table.notes.append(f"Each session's replicates are numbered in the order of {name}.")
    limits.verify_cells(session.size, replicate.size, choice.size)
    responses = np.zeros((session.size, replicate.size, choice.size), np.int8)
    cells = combined(session, replicate, choice).codes.astype(np.intp)
    responses.reshape(-1)[cells] = trials.response
    return responses


def _dataset(
    table: SourceTable,
    request: Request,
    rows: Ints,
    choices: tuple[Choice, ...],
    responses: NDArray[np.int8],
    sessions: Sessions | None = None,
) -> Dataset:
    zeros, columns = np.zeros(len(rows), np.int8), {}
    for name, key in request.columns.items():
        if key == table.roles.get("time" if sessions and name == "time" else "count"):
            continue  # The data set holds these as its times or its weights.
        if sessions and (row := first_varying(table[key].codes, sessions.rows)) is not None:
            columns[name] = Column(zeros, ("",), varies_at=table.place(row))
        else:
            columns[name] = _as_column(table, table[key], rows, strict=key in request.keep)
    people = table.role("participant") or Values.of("", ["1"], np.zeros(len(table), np.int8))
    return Dataset(
        choices=choices,
        responses=responses,
        participant=_as_column(table, people, rows, strict=False),
        session=sessions.numbers if sessions else zeros.astype(np.int32),
        columns=columns,
        files=table.files,
        origin=table.origins(rows),
        scale=table.options.scale,
    )


def _as_column(table: SourceTable, values: Values, rows: Ints, *, strict: bool) -> Column:
    """An ambiguous number is an error only in a column that a model may read as numbers."""
    try:
        numbers = times_of(table, values)[0]
    except DataError:
        if strict:
            raise
        numbers = np.full(len(values), np.nan)
    return Column(
        values.codes[rows], tuple(values.texts), None if np.isnan(numbers).all() else numbers
    )
