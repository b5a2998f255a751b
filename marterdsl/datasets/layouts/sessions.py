"""Gathering rows into sessions, and putting each person's sessions in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from marterdsl.datasets.keys import (
    Grouping,
    Key,
    combined,
    count_distinct,
    count_repeats,
    first_varying,
    grouped,
    occurrence,
)
from marterdsl.datasets.layouts.duplicates import distinguishing_columns, repeated_rows
from marterdsl.datasets.layouts.ordering import given_order, session_order
from marterdsl.datasets.layouts.showings import verify_showings
from marterdsl.datasets.remedies import assigning, spelt
from marterdsl.datasets.tables.dates import times_of, verify_not_short_dates
from marterdsl.datasets.tables.numbers import numbers_of
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.diagnostics import DataError

_SEVEN_DIGITS = 1_000_000
_TIME_HINT = (
    "give the times with --column time=NAME, or use the session numbers with --column time="
)


@dataclass(frozen=True)
class Sessions:
    rows: Grouping
    """Sorted by person, then session."""
    numbers: Ints
    """[session]"""


def group_sessions(
    table: SourceTable, people: Mapping[str, Key], slots: Mapping[str, Key], keep: Sequence[str]
) -> Sessions:
    """Group rows into sessions.

    The `slots`, choice and replicate, tell the rows of one session apart. The `keep` columns are
    those that a model uses, and they may mark phases in which the session numbers begin again.
    """
    person = combined(*people.values())
    if "session" not in table.roles:
        return _sessions_by_showing(table, people, slots, keep)
    order, numbers = session_order(table)
    key = combined(person, order)
    phases: list[str] = []
    if count_repeats(cell := combined(key, *slots.values())):
        phases, left = distinguishing_columns(table, cell, keep)
        if left:
            parts = {**people, "session": order, **slots}
            parts |= {f" {column}": table[column].key for column in phases}
            raise repeated_rows(table, parts, "the same choice" if slots else "")
    if numbers is None:
        name = table.of("session").name
        table.notes.append(f"Each person's sessions are numbered in the order of {name}.")
    if phases:
        return _in_phases(table, person, phases, order, numbers)
    rows = grouped(key)
    if numbers is None:
        return Sessions(rows, _positions(person, rows))
    return Sessions(rows, numbers.take(order.codes[rows.first_rows]))


def _positions(person: Key, rows: Grouping) -> Ints:
    return occurrence(Key(person.codes[rows.first_rows], person.size)).codes + 1


def _sessions_by_showing(
    table: SourceTable, people: Mapping[str, Key], slots: Mapping[str, Key], keep: Sequence[str]
) -> Sessions:
    """With no session column, the k-th showing of each choice is session k."""
    person = combined(*people.values())
    trial = _trial_order(table, people, slots)
    if slots and not table.wide:
        order_name = "the file" if trial is None else table.of("trial").name
        table.notes.append(
            "There is no session column, so the k-th showing of each choice, in the order of "
            f"{order_name}, is session k."
        )
    showing = occurrence(combined(person, *slots.values()), trial)
    rows = grouped(combined(person, showing))
    phases = [column for column in keep if first_varying(table[column].codes, rows) is not None]
    if phases:
        split = combined(person, *(table[column].key for column in phases))
        # A column with a value for each choice, or for each trial, does not mark out phases.
        slot = combined(*slots.values())
        if 2 * count_distinct(combined(split, slot)) > count_distinct(split) * count_distinct(slot):
            showing = occurrence(combined(split, *slots.values()), trial)
            verify_showings(table, split, slots, showing, numbered=trial is not None)
            return _in_phases(table, person, phases, showing, None)
    verify_showings(table, person, slots, showing, numbered=trial is not None)
    return Sessions(rows, showing.codes[rows.first_rows] + 1)


def _trial_order(
    table: SourceTable, people: Mapping[str, Key], slots: Mapping[str, Key]
) -> Key | None:
    """The trial numbers, if they put all of a person's rows in order."""
    column = table.role("trial")
    if column is None or np.isnan(numbers_of(table, column)).any():
        return None
    if table.wide:  # The trial numbers in column names begin again in each row.
        return combined(table.row_key(), column.key)
    parts = {**people, "trial": column.key}
    repeats = count_repeats(combined(*parts.values()))
    copies = repeats and count_repeats(combined(*parts.values(), *slots.values()))
    if 0 < repeats == copies < len(table) / 4:
        raise repeated_rows(table, {**parts, **slots}, "the same choice")
    return None if repeats else column.key


def _in_phases(
    table: SourceTable, person: Key, phases: Sequence[str], order: Key, numbers: Ints | None
) -> Sessions:
    """Join each person's sessions into one sequence, where their numbers restart in each phase."""
    phase = combined(*(table[column].key for column in phases))
    rows = grouped(combined(person, phase, order))
    who, stage = person.codes[rows.first_rows], phase.codes[rows.first_rows]
    same = (who[1:] == who[:-1]) & (stage[1:] == stage[:-1])
    when, basis = _earliest_times(table, rows), "of their times"
    if when is None or (np.diff(when)[same] < 0).any():
        when, basis = rows.first_rows.astype(float), "of the file"
    if (np.diff(when)[same] < 0).any():
        when, basis = np.zeros(len(when)), "of those values (the rows are not in order)"
    sequence = np.lexsort((when, who))
    gaps = np.ones(len(sequence), np.int64)
    if numbers is not None:  # Within a phase, skipped sessions stay skipped.
        follows = (np.diff(sequence) == 1) & np.append(same, False)[sequence[:-1]]
        gaps[1:][follows] = np.diff(numbers[order.codes[rows.first_rows[sequence]]])[follows]
    steps = gaps.cumsum()
    starts = grouped(Key(who[sequence], person.size))
    names = " and ".join(table[column].name for column in phases)
    table.notes.append(
        f"Sessions are counted anew for each value of {names}; each person's were put in the "
        f"order {basis} and numbered through."
    )
    index = np.argsort(sequence).astype(np.int32).take(rows.codes)
    numbered = steps - steps[starts.first_rows].take(starts.codes) + 1
    return Sessions(Grouping(index, rows.first_rows[sequence]), numbered)


def _earliest_times(table: SourceTable, rows: Grouping) -> Floats | None:
    try:
        return _times(table, rows)[0] if "time" in table.roles else None
    except DataError:
        return None


def _row_times(table: SourceTable) -> tuple[Floats, bool]:
    """[row]: its time, or NaN; and whether times are dates."""
    column = table.of("time")
    values, dated = given_order(table, "time"), False
    if values is None:
        verify_not_short_dates(table, column, _TIME_HINT)
        values, dated = times_of(table, column)
    unreadable = np.isnan(values) & ~column.absent()
    table.refuse(column, unreadable, "is neither a number nor a date", _TIME_HINT)
    return column.by_row(values), dated


def _times(table: SourceTable, rows: Grouping) -> tuple[Floats, bool]:
    """[session]: the earliest time among its rows; and whether times are dates."""
    column = table.of("time")
    times, dated = _row_times(table)
    earliest = times[rows.first_rows]
    if len(earliest) < len(times):
        np.fmin.at(earliest, rows.codes, times)
    if np.isnan(earliest).any():
        row = int(rows.first_rows[np.isnan(earliest).argmax()])
        raise table.error(f"this session has no time in {column.name}", row, _TIME_HINT)
    return earliest, dated


def session_times(
    table: SourceTable, person: Key, sessions: Sessions, *, needed: bool
) -> Floats | None:
    """Each session's time. A column that gives none is an error only if times are `needed`."""
    if "time" not in table.roles and _sessions_are_dates(table):
        table.roles["time"] = table.roles["session"]
    if "time" not in table.roles:
        return None
    dated = False
    try:
        times, dated = _times(table, sessions.rows)
        _verify_rising(table, times, person, sessions.rows)
    except DataError as error:
        orders_sessions = table.roles["time"] == table.roles.get("session")
        rows_misordered = dated and "session" not in table.roles
        if (needed and not orders_sessions) or rows_misordered or "time" in table.options.column:
            raise
        name = table.names[table.roles.pop("time")]
        if not orders_sessions:
            table.notes.append(f"The column {name} gives no times: {error.diagnostics[0].message}.")
        return None
    return times


def _sessions_are_dates(table: SourceTable) -> bool:
    column = table.role("session")
    if column is None or "time" in table.options.column:
        return False
    unlisted = given_order(table, "session") is None
    possible = unlisted and (column.is_text or column.levels[0] >= _SEVEN_DIGITS)
    return possible and times_of(table, column, whole=True)[1]


def _verify_rising(table: SourceTable, times: Floats, person: Key, rows: Grouping) -> None:
    column, who = table.of("time"), person.codes[rows.first_rows]
    if (back := (times[1:] < times[:-1]) & (who[1:] == who[:-1])).any():
        before, row = (_earliest_row(table, rows, int(back.argmax()) + step) for step in (0, 1))
        message = (
            f"{column.name} goes back to {column.at(row)} here, from {column.at(before)} in the "
            f"session before (line {table.place(before).line})"
        )
        option = assigning("session", column.name)
        hint = f"order the sessions by it with {spelt(option)}; or {_TIME_HINT}"
        raise table.error(message, row, hint, option)


def _earliest_row(table: SourceTable, rows: Grouping, session: int) -> int:
    members = np.flatnonzero(rows.codes == session)
    return int(members[np.nanargmin(_row_times(table)[0][members])])
