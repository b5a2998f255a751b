"""Errors and notes for tables that can be read, but may not mean what they seem to."""

import re
from collections.abc import Iterable

import numpy as np

from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.datasets.headers.roles import TRUE_STATE, normalised
from marterdsl.datasets.keys import combined, count_repeats, first_varying, grouped
from marterdsl.datasets.layouts.assemble import Assembled, Request
from marterdsl.datasets.layouts.duplicates import assignment, has_unordered_text
from marterdsl.datasets.layouts.showings import OCCASIONS
from marterdsl.datasets.remedies import assigning, remediable, spelt
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import plainly_spelt
from marterdsl.support.wording import counted, listed

_MOST_CONDITIONS = 12
PERSON = re.compile(
    r"id|(participant|subj(?!ective)|person|respondent|observer|listener).*|(user|sona|s|p)id|vp|vpn|who"
)
_NUMBERED_OCCASION = re.compile(rf"(?<![^\W\d_])(?:{OCCASIONS})[ _-]?0*([0-9]{{1,3}})(?![0-9])")
_MOST_COMPARED = 1000


def verify_participants(table: SourceTable) -> None:
    """Stop if a column without a role may name people, who would otherwise be pooled as one."""
    numbered = table.names.get(" participant") == "row"
    if ("participant" in table.roles and not numbered) or "participant" in table.options.column:
        return
    for key in table.others():
        if not PERSON.fullmatch(normalised(key)) or table[key].absent().all():
            continue
        # Where each row is a person anyway, a name matters only if it recurs.
        if len(table[key]) < len(table) if numbered else len(table[key]) > 1:
            name = table.names[key]
            message = f"no column is called participant, but {name} may say who responded"
            using = assigning("participant", name)
            hint = f"add {spelt(using)}, or --column participant= if these are one person's data"
            raise remediable(message, table.headers[0].span, hint, [using])


def verify_files_are_people(table: SourceTable) -> None:
    """Stop if files such as day1 and day2 would each be taken for another participant."""
    if table.roles.get("participant") != "file" or "participant" in table.options.column:
        return
    names = table.of("participant").texts
    occasions = {tuple(_NUMBERED_OCCASION.findall(name.lower())) for name in names}
    if len(occasions - {()}) > 1:
        message = f"there is no participant column, so {listed(names, 4)} would be different people"
        using = (
            assigning("participant") if "session" in table.roles else assigning("session", "file")
        )
        hint = (
            f"add {spelt(using)} if they are one person's sessions, or "
            f"{spelt(assigning('participant', 'file'))} if each file is another person; for "
            "several people with several files each, add a participant column"
        )
        raise table.error(message, None, hint, using)


def verify_sides(table: SourceTable) -> None:
    """Stop if a response of 1 could mean either the left stimulus or the one named first."""
    left, choice = table.find("left"), table.role("choice")
    unused = left in table.others() and table.find("right") in table.others()
    settled = "left" in table.options.column or "response" not in table.roles
    if settled or not (unused and left and choice):
        return
    if (row := first_varying(table[left].codes, grouped(choice.key))) is not None:
        message = "a response may give the side that was chosen, or a stimulus of the named choice"
        hint = "add --column choice= if it gives the side, or --column left= if it does not"
        raise table.error(message, row, hint, assigning("choice"))


def note_assumptions(assembled: Assembled, request: Request) -> None:
    table, notes = assembled.table, assembled.table.notes
    if titles := sum(header.titles for header in table.headers):
        notes.append(f"Skipped {counted(titles, 'line')} above the table.")
    if not all(header.written for header in table.headers) and not table.options.column:
        notes.append("There is no header, so each row is a session and each column a replicate.")
    if skipped := sum(header.survey_rows for header in table.headers):
        notes.append(f"Skipped {counted(skipped, 'further header row')} that Qualtrics wrote.")
    if any(header.shifted for header in table.headers):
        notes.append("The header is one cell short, so the first column was taken as row names.")
    sheets = [header.sheet for header in table.headers]
    if tabs := dict.fromkeys(sheet.tab for sheet in sheets if sheet.tab):
        notes.append(f"Read the sheet {listed(tabs)}.")
    for encoding in dict.fromkeys(sheet.encoding for sheet in sheets):
        if encoding and (table.options.encoding or not table.separator):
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
    _note_pooled(assembled, request)


def note_similar_values(table: SourceTable, keys: Iterable[str]) -> None:
    """Name the values of a condition that differ only in spelling, such as pre and PRE."""
    for key in dict.fromkeys(keys):
        column = table[key]
        if column.is_text and len(column) <= _MOST_COMPARED and key not in table.roles.values():
            spellings: dict[object, list[str]] = {}
            for text in column.texts:
                spellings.setdefault(_canonical(text), []).append(text)
            if twins := [text for alike in spellings.values() if alike[1:] for text in alike]:
                note = f"These values of {column.name} are taken as different: {listed(twins)}."
                table.notes.append(note)


def _canonical(text: str) -> object:
    plain = plainly_spelt(text)
    return float(plain) if re.fullmatch(r"-?[0-9]*\.?[0-9]+", plain) else plain


def _note_pooled(assembled: Assembled, request: Request) -> None:
    """Name the columns that look like conditions, but that the analysis pools."""
    table, dataset = assembled.table, assembled.dataset
    pooled = []
    for name, key in request.columns.items():
        column = dataset.columns.get(name)
        unused = key not in (*request.by, *request.keep, *table.roles.values())
        if not (unused and column and 1 < len(table[key]) <= _MOST_CONDITIONS):
            continue
        # What changes within sessions that the file itself marks out belongs to the trial.
        if _numbers_sessions(dataset, column) or (column.varies_at and "session" in table.roles):
            continue
        assumed = "session" in table.roles and "session" not in table.options.column
        if assumed and has_unordered_text(table[key]) and _is_order_of(assembled, name):
            table.notes.append(
                f"No two of a person's sessions have the same {table.names[key]}, so "
                f"{table.names[table.roles['session']]} may not number the sessions. If so, add "
                f"{spelt(('by', table.names[key]))}, or give their order with "
                f"{spelt(assignment(table, 'session', key))}."
            )
        else:
            pooled.append(f"{table.names[key]} ({len(table[key])} values)")
    if pooled:
        table.notes.append(f"Rows are not told apart by {listed(pooled, 5)}; --by would do so.")


def _numbers_sessions(dataset: Dataset, column: Column) -> bool:
    numbers = column.numbers
    return numbers is not None and np.array_equal(numbers[column.codes], dataset.session)


def _is_order_of(assembled: Assembled, name: str) -> bool:
    dataset = assembled.dataset
    person = dataset.participant.key
    several = count_repeats(person) > 0
    return several and not count_repeats(combined(person, dataset.columns[name].key))
