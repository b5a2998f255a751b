"""Explaining rows that repeat a key: which they are, and what would tell them apart."""

from collections.abc import Iterable, Mapping

import numpy as np

from marterdsl.datasets.headers.roles import TRUE_STATE, normalised
from marterdsl.datasets.keys import Key, combined, count_repeats, grouped
from marterdsl.datasets.remedies import Option, assigning, filtering, spelt
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.support.diagnostics import DataError
from marterdsl.support.wording import counted, listed

_MOST_CONDITIONS = 50
_LIKELY_ROLES = {
    "participant": ("file", "id", "name", "code", "worker", "listener", "observer", "rater", "vp"),
    "session": ("time", "day", "date", "week", "wave", "visit", "block", "occasion", "file"),
    "replicate": ("repetition", "rep", "repeat", "showing", "presentation"),
}


def distinguishing_columns(
    table: SourceTable, key: Key, columns: Iterable[str]
) -> tuple[list[str], int]:
    """Greedily pick columns that tell repeated rows apart; also count the repeats left."""
    left, found, pool = count_repeats(key), [], list(columns)
    while left and pool:
        scores = {c: (count_repeats(combined(key, table[c].key)), len(table[c])) for c in pool}
        best = min(pool, key=scores.__getitem__)
        if scores[best][0] == left:
            break
        left, key = scores[best][0], combined(key, table[best].key)
        found.append(best)
        pool.remove(best)
    return found, left


def repeated_rows(table: SourceTable, parts: Mapping[str, Key], what: str) -> DataError:
    """Make the error for two rows that agree in all `parts`. `what` names those with no role."""
    key = combined(*parts.values())
    rows = grouped(key)
    earlier = rows.first_rows[rows.codes]
    row = int((earlier != np.arange(len(table))).argmax())
    first = table.place(int(earlier[row]))
    where = f"line {first.line}" if first.file == table.place(row).file else str(first)
    named = [role for role in parts if role in table.roles and role != "choice"]
    same = [f"{role} {table.of(role).at(row)}" for role in named]
    message = f"this row repeats {where}: {', '.join([*same, *filter(None, [what])])}"
    if (repeats := count_repeats(key)) > 1:
        message += f" ({counted(repeats, 'row')} repeat an earlier one)"
    spare = [*table.others(), *(table.roles[r] for r in ("time", "trial") if r in table.roles)]
    spare = [column for column in spare if column not in (TRUE_STATE, table.roles.get("session"))]
    table.read(spare)
    if mended := _distinguishing_options(table, dict(parts), spare):
        hint, remedy = mended
        session = table.role("session") if table.layout == "trials" else None
        # PsychoPy and E-Prime write session 1 in every row, however often a choice is shown.
        if session and len(session) == 1 and all(name == "by" for name, _ in remedy):
            remedy = [assigning("session")]
            hint += f"; or count each showing as a session with {spelt(*remedy)}"
        return table.error(message, row, hint, *remedy)
    differing = [table[c].name for c in spare if table[c].at(row) != table[c].at(int(earlier[row]))]
    hint = f"they differ in {listed(differing)}" if differing else "no column tells them apart"
    hint += ". Remove the row if it is a copy"
    if table.layout == "trials" and "session" in table.roles:
        hint += (
            "; if not, number the showings with --column replicate=NAME, or count each as a "
            "session with --column session="
        )
        return table.error(message, row, hint, assigning("session"))
    if table.layout == "choice counts":
        hint += "; a pair has one row, whichever stimulus comes first"
    return table.error(message, row, hint)


def _distinguishing_options(
    table: SourceTable, parts: dict[str, Key], spare: list[str]
) -> tuple[str, list[Option]] | None:
    original = combined(*parts.values())
    repeats = count_repeats(original)
    open_roles = {"trials": _LIKELY_ROLES, "sessions": ("participant", "session")}
    roles = {}
    for role in open_roles.get(table.layout, ("participant",)):
        if role in table.options.column or (role in table.roles and role == "replicate"):
            continue
        for column in spare:
            likely = normalised(column) in _LIKELY_ROLES[role] and (
                role not in table.roles or role == "session" or column == "file"
            )
            if likely and count_repeats(combined(original, table[column].key)) < repeats:
                roles[role], parts[role] = column, table[column].key
                break
    most = min(_MOST_CONDITIONS, max(len(table) // 2, 2))
    taken = {*roles.values(), table.roles.get("trial")}
    conditions = [column for column in spare if column not in taken and len(table[column]) <= most]
    by, left = distinguishing_columns(table, combined(*parts.values()), conditions)
    if left:
        return None
    names = [table[column].name for column in [*by, *roles.values()]]
    options = [("by", table[column].name) for column in by]
    options += [assignment(table, role, column) for role, column in roles.items()]
    hint = f"they are told apart by {', '.join(names)}: add {spelt(*options)}"
    if by:
        hint += f" (or keep one value: {spelt(filtering(names[0], table[by[0]].at(0)))})"
    if "session" in roles and "session" in table.roles:
        name = table.of("session").name
        hint += f". The column called {name} does not seem to number the sessions"
    return hint, options


def has_unordered_text(column: Values) -> bool:
    """Whether some of its values are plain words, which give no order."""
    return column.is_text and column.stored is None and not column.text.str.contains("[0-9]").all()


def assignment(table: SourceTable, role: str, key: str) -> Option:
    """The option that gives the column the role, with words in the order of the file."""
    column = table[key]
    unordered = role == "session" and len(column) <= _MOST_CONDITIONS and has_unordered_text(column)
    return assigning(role, column.name, order=column.in_file_order() if unordered else ())
