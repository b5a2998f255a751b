"""Without a session column, rows are taken in order. These checks stop where that may be wrong."""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np

from marterdsl.datasets.headers.roles import normalised
from marterdsl.datasets.keys import Key, combined, count_repeats, first_varying, grouped
from marterdsl.datasets.readers.file_names import doubtful_step
from marterdsl.datasets.remedies import assigning, spelt
from marterdsl.datasets.tables.dates import times_of
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import DataError
from marterdsl.support.wording import shown

OCCASIONS = (
    "day|date|week|month|wave|visit|block|round|run|occasion|sess?|session|timepoint|timestamp"
    "|datetime|iteration|cycle|sitzung|tag|datum|woche|runde|durchgang|messzeitpunkt|termin"
    "|s[eé]ance|jour|semaine|bloc|sesi[oó]n|d[ií]a|fecha|semana|bloque|sessione|giorno|sessie|dag"
    "|blok|sess[aã]o|сессия|день|дата|блок|日期"
)
"""The usual words for an occasion of testing, in several languages."""
_SHOWINGS = (
    "repetition|rep|repeat|showing|presentation|wiederholung|wdh|r[eé]p[eé]tition|repetici[oó]n"
    "|ripetizione|herhaling|repeti[cç][aã]o|повтор|повторение"
)
_FORM = (
    "(test|testing|study|exp|experiment|session|start|end|trial)?({})"
    "(n[or]?|num|number|nummer|index|idx|id)?"
)
_SHOWING, _OCCASION = (re.compile(_FORM.format(words)) for words in (_SHOWINGS, OCCASIONS))


def _names_showings(name: str) -> bool:
    return bool(_SHOWING.fullmatch(normalised(name)))


def may_give_order(name: str) -> bool:
    return _names_showings(name) or bool(_OCCASION.fullmatch(normalised(name)))


def verify_showings(
    table: SourceTable, person: Key, slots: Mapping[str, Key], showing: Key, *, numbered: bool
) -> None:
    """Stop if a column such as `repetition` or `day` disagrees with the count of the showings.

    If the trials are `numbered`, their order is trusted.
    """
    if "session" in table.options.column or showing.size == 1:
        return
    if table.wide or not numbered:
        _verify_file_order(table, person)
    keys = list(filter(may_give_order, table.others()))
    if not keys and "time" not in table.roles:
        return
    cell, sessions = combined(person, *slots.values()), grouped(combined(person, showing))
    # A time that changes from trial to trial is more likely a response time.
    if (time := table.role("time")) and first_varying(time.codes, sessions) is None:
        keys.append(table.roles["time"])
    places = {key: found for key in keys if (found := _places(table, table[key])) is not None}
    if places and not numbered:
        # Trial numbers that begin again in each block still order the rows within one.
        within = combined(person, table.key_of("trial"), *(table[key].key for key in places))
        if "trial" in table.roles and not count_repeats(within):
            trials = _places(table, table.of("trial"))
            places |= {} if trials is None else {table.roles["trial"]: trials}
        _verify_rising(table, places, cell, showing)
    for key in filter(_names_showings, places):
        if row := first_varying(table[key].codes, sessions):
            first = int(sessions.first_rows[sessions.codes[row]])
            raise _disagreement(table, table[key], cell, row, "would be in one session with", first)


def _places(table: SourceTable, column: Values) -> Floats | None:
    """[row]: the number, date or numbered name; None if the column gives no order."""
    try:
        places = times_of(table, column, whole=True)[0]
    except DataError:
        return None
    if np.isnan(places).all():
        if column.text.str.replace_all("[0-9]+", "0").n_unique() > 1:
            return None
        places = np.arange(len(column), dtype=float)
    return column.by_row(places)


def _verify_rising(
    table: SourceTable, places: Mapping[str, Floats], cell: Key, showing: Key
) -> None:
    """Stop where a column falls, unless another rises there, as repetitions do in a new block."""
    order = grouped(combined(cell, showing)).first_rows
    steps = {key: np.diff(values[order]) for key, values in places.items()}
    follows = np.diff(cell.codes[order]) == 0
    falls = [key for key in steps if (follows & (steps[key] < 0)).any()]
    for key in steps.keys() - falls:
        follows &= ~(steps[key] > 0)
    for key in falls:
        if (back := follows & (steps[key] < 0)).any():
            before, row = order[back.argmax() :][:2].tolist()
            raise _disagreement(table, table[key], cell, row, "comes after", before)


def _disagreement(
    table: SourceTable, column: Values, cell: Key, row: int, problem: str, other: int
) -> DataError:
    message = (
        f"there is no session column, and in the order of the rows {column.name} "
        f"{shown(column.at(row))} {problem} {shown(column.at(other))} "
        f"(line {table.place(other).line})"
    )
    ignoring, using = assigning("session"), assigning("session", column.name)
    otherwise = f"or add {spelt(ignoring)} to take the rows as they are"
    if column is table.role("trial") or count_repeats(combined(cell, column.key)):
        return table.error(message, row, f"put the rows in order, {otherwise}", ignoring)
    hint = f"add {spelt(using)} if it gives the sessions, "
    if table.layout == "trials" and "replicate" not in table.roles and _names_showings(column.name):
        hint += f"{spelt(assigning('replicate', column.name))} if the replicates, "
    return table.error(message, row, hint + otherwise, using)


def _verify_file_order(table: SourceTable, person: Key) -> None:
    """Stop if one person's files may be in alphabetical order, and not in order of time."""
    if len(table.files) == 1:
        return
    files = table.origins(slice(None))[:, 0]
    starts = grouped(combined(person, Key(files, len(table.files)))).first_rows
    steps = {
        (table.files[files[before]], table.files[files[row]]): int(row)
        for before, row in pairwise(starts)
        if person.codes[before] == person.codes[row]
    }
    if step := doubtful_step(list(steps)):
        earlier, later = (Path(name).name for name in step)
        message = f"{earlier} comes before {later}, and that order may be only alphabetical"
        ignoring = assigning("session")
        hint = f"give the files from first to last, and add {spelt(ignoring)} to keep that order"
        raise table.error(message, steps[step], hint, ignoring)
