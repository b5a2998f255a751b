"""Readings that follow the rules but may not be what the user meant: refused, or said aloud."""

import re
from collections.abc import Iterable

import numpy as np

from marterdsl.datasets.checks.duplicates import assignment, is_wordy
from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.datasets.layouts.assemble import Assembled, Needs
from marterdsl.datasets.layouts.keys import Key, combined, count_repeats, first_varying, grouped
from marterdsl.datasets.layouts.roles import TRUE_STATE, squashed
from marterdsl.datasets.readers.table import SourceTable
from marterdsl.datasets.readers.values import plainly_spelt
from marterdsl.support.diagnostics import DataError
from marterdsl.support.wording import argument, counted, listed

_MOST_CONDITIONS = 12
_PERSON = re.compile(
    r"id|(participant|subj(?!ective)|person|respondent|observer|listener).*|(user|sona|s|p)id|vp|vpn"
)
_SMALL_TABLE = 4096
_MOST_COMPARED = 1000


def verify_participants(table: SourceTable) -> None:
    """Many people's rows would pass for one person's if their column has an unknown name."""
    if "participant" in table.roles or "participant" in table.options.column:
        return
    for key in table.others():
        if _PERSON.fullmatch(squashed(key)) and len(table[key]) > 1:
            name = table.names[key]
            message = f"no column is called participant, but {name} may say who responded"
            hint = (
                f"add --column {argument('participant=' + name)}, or --column participant= if "
                "these are one person's data"
            )
            raise DataError(message, table.headers[0].span, hint)


def verify_sides(table: SourceTable) -> None:
    """Where a choice changes sides, a response of 1 may mean its first stimulus or the left one."""
    left, choice = table.find("left"), table.role("choice")
    unused = left in table.others() and table.find("right") in table.others()
    if (
        not (unused and left and choice and "response" in table.roles)
        or "left" in table.options.column
    ):
        return
    if (row := first_varying(table[left].codes, grouped(choice.key))) is not None:
        message = "a response may give the side that was chosen, or a stimulus of the named choice"
        hint = "add --column choice= if it gives the side, or --column left= if it does not"
        raise table.error(message, row, hint)


def verify_sessions(assembled: Assembled) -> None:
    """Pattern counts whose count column has an unknown name would pass for a few sessions."""
    table, dataset = assembled.table, assembled.dataset
    plain = table.layout == "sessions" and not table.roles.keys() & {"session", "time"}
    if not plain or "count" in table.options.column or not 4 <= len(dataset) <= _SMALL_TABLE:
        return
    flat = dataset.responses.reshape(len(dataset), -1)
    person = dataset.participant.key
    key = combined(person, *(Key(digits, dataset.scale.radix) for digits in flat.T))
    listing = (np.diff(key.codes) > 0).all() or len(dataset) % dataset.scale.n_patterns(
        flat.shape[1]
    ) == 0
    if count_repeats(key) or not listing or len(dataset) < 4 * person.size:
        return
    for column in (table[key] for key in table.others() if key != TRUE_STATE):
        if not column.is_text and len(column) > 1 and not (np.diff(column.codes) == 1).all():
            message = f"each pattern is listed once, so {column.name} may say how often it occurred"
            hint = (
                f"add --column {argument('count=' + column.name)}, or --column count= if each "
                "row is one session"
            )
            raise DataError(message, table.headers[0].span, hint)


def note_assumptions(assembled: Assembled, needs: Needs) -> None:
    table, notes = assembled.table, assembled.table.notes
    if titles := sum(header.titles for header in table.headers):
        notes.append(f"Skipped {counted(titles, 'line')} above the table.")
    if not all(header.written for header in table.headers) and not table.options.column:
        notes.append("There is no header, so each row is a session and each column a replicate.")
    if any(header.shifted for header in table.headers):
        notes.append("The header is one cell short, so the first column was taken as row names.")
    if tabs := list(
        dict.fromkeys(header.sheet.tab for header in table.headers if header.sheet.tab)
    ):
        notes.append(f"Read the sheet {listed(tabs)}.")
    for encoding in dict.fromkeys(header.sheet.encoding for header in table.headers):
        if encoding and table.options.encoding:
            notes.append(f"Read the text as {encoding}.")
        elif encoding:
            notes.append(
                f"The text is not Unicode, so it was read as Windows-1252 ({encoding}). If names "
                "look wrong, give its encoding, as in --encoding cp1251."
            )
    participant = table.role("participant")
    if (
        participant is None
        and "session" not in table.roles
        and set(table.others()) - {TRUE_STATE}
        and assembled.dataset.weight is None
    ):
        notes.append("There is no participant column, so the data are taken as one person's.")
    elif table.roles.get("participant") == "file":
        notes.append("Each file is one participant.")
    if participant is not None and participant.is_text:
        alike = participant.text.str.to_lowercase().str.strip_chars_start("0")
        if (twins := participant.text.filter(alike.is_duplicated())).len():
            notes.append(f"These participants are taken as different people: {listed(twins)}.")
    _note_pooled(assembled, needs)


def note_near_twins(table: SourceTable, keys: Iterable[str]) -> None:
    """Values that sort rows into conditions, and may be one condition typed in two ways."""
    for key in dict.fromkeys(keys):
        column = table[key]
        if column.is_text and len(column) <= _MOST_COMPARED and key not in table.roles.values():
            spellings: dict[object, list[str]] = {}
            for text in column.texts:
                spellings.setdefault(_meaning(text), []).append(text)
            if twins := [text for alike in spellings.values() if alike[1:] for text in alike]:
                note = f"These values of {column.name} are taken as different: {listed(twins)}."
                table.notes.append(note)


def _meaning(text: str) -> object:
    plain = plainly_spelt(text)
    return float(plain) if re.fullmatch(r"-?[0-9]*\.?[0-9]+", plain) else plain


def _note_pooled(assembled: Assembled, needs: Needs) -> None:
    """Conditions that the analysis does not tell apart."""
    table, dataset = assembled.table, assembled.dataset
    pooled = []
    for name, key in needs.columns.items():
        column = dataset.columns.get(name)
        unused = key not in (*needs.by, *needs.keep, *table.roles.values())
        if not (unused and column and 1 < len(table[key]) <= _MOST_CONDITIONS):
            continue
        # What changes within sessions that the file itself marks out belongs to the trial.
        if _numbers_sessions(dataset, column) or (column.varies_at and "session" in table.roles):
            continue
        taken_on_trust = "session" in table.roles and "session" not in table.options.column
        if taken_on_trust and is_wordy(table[key]) and _is_order_of(assembled, name):
            table.notes.append(
                f"No two of a person's sessions have the same {table.names[key]}, so "
                f"{table.names[table.roles['session']]} may not number the sessions. If so, add "
                f"--by {argument(table.names[key])}, or give their order with --column "
                f"{argument(assignment(table, 'session', key))}."
            )
        else:
            pooled.append(f"{table.names[key]} ({len(table[key])} values)")
    if pooled:
        table.notes.append(f"Rows are not told apart by {listed(pooled, 5)}; --by would do so.")


def _numbers_sessions(dataset: Dataset, column: Column) -> bool:
    return column.numbers is not None and np.array_equal(
        column.numbers[column.codes], dataset.session
    )


def _is_order_of(assembled: Assembled, name: str) -> bool:
    dataset = assembled.dataset
    person = dataset.participant.key
    several = count_repeats(person) > 0
    return several and not count_repeats(combined(person, dataset.columns[name].key))
