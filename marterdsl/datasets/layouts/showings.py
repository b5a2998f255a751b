"""Without a session column, rows are taken in order. These checks stop where that may be wrong."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from marterdsl.datasets.headers.roles import normalised
from marterdsl.datasets.keys import Key, combined, count_repeats, first_varying, grouped
from marterdsl.datasets.readers.sources import YEAR_LAST
from marterdsl.datasets.remedies import assigning, spelt
from marterdsl.datasets.tables.dates import times_of
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import DataError
from marterdsl.support.wording import shown

_SHOWING = re.compile(r"(repetition|rep|repeat|showing|presentation)(n[or]?|num|number|index)?")
_OCCASION = re.compile(
    r"(day|date|week|month|wave|visit|block|round|run|occasion|sess?|timepoint|timestamp|datetime"
    r"|startdate)(n[or]?|num|number|index)?"
)


def may_give_order(name: str) -> bool:
    return any(names.fullmatch(normalised(name)) for names in (_SHOWING, _OCCASION))


def verify_showings(
    table: SourceTable, person: Key, slots: Mapping[str, Key], showing: Key, *, numbered: bool
) -> None:
    """Stop if a column such as `repetition` or `day` disagrees with the count of the showings.

    If the trials are `numbered`, their order is trusted.
    """
    if "session" in table.options.column or showing.size == 1:
        return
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
    for key in places:
        if _SHOWING.fullmatch(normalised(key)) and (
            row := first_varying(table[key].codes, sessions)
        ):
            first = int(sessions.first_rows[sessions.codes[row]])
            problem = "would be in one session with"
            raise _disagreement(table, table[key], cell, row, problem, first)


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
    """A column may begin again where another one rises, as repetitions do in a new block."""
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
    if (
        table.layout == "trials"
        and "replicate" not in table.roles
        and _SHOWING.fullmatch(normalised(column.name))
    ):
        hint += f"{spelt(assigning('replicate', column.name))} if the replicates, "
    return table.error(message, row, hint + otherwise, using)


def _verify_file_order(table: SourceTable, person: Key) -> None:
    """A shell lists 01-02-2024.csv before 30-01-2024.csv."""
    dated = [name for name in table.files if YEAR_LAST.search(Path(name).name)]
    if len(dated) < 2 or dated != sorted(dated):
        return
    if (row := first_varying(table.origins(slice(None))[:, 0], grouped(person))) is not None:
        message = "the files are in alphabetical order, which may not be that of their dates"
        ignoring = assigning("session")
        hint = f"give them from first to last, and add {spelt(ignoring)} to take them in that order"
        raise table.error(message, row, hint, ignoring)
