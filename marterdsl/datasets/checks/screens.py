"""Rows of an experiment's log that name a choice but may not be trials of the study."""

import re
from collections.abc import Collection

import numpy as np

from marterdsl.datasets.headers.roles import normalised
from marterdsl.datasets.layouts.trials import answer_role, naming_roles
from marterdsl.datasets.remedies import filtering, spelt
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.support.arrays import Bools
from marterdsl.support.wording import counted, shown

SCREEN_TYPE = re.compile(
    r"task|(trial|test)(type|part|tag)|screen(name)?|zone(type|name)|sender|event(type)?"
    r"|procedure.*|responsetype"
)
"""The names that jsPsych, Gorilla, lab.js and E-Prime give to the kind of a row."""
_LOOP_COUNTER = re.compile(r".+[._]this(n|repn|trialn|index)")
_PRACTICE = (
    r"(?i)^((practi[cs]e|warm.?up|übung|uebung|oefen|práctica)\S*( \S+)?( [0-9]+)?"
    r"|prac(([^a-z]|list|proc|trial|block).*)?|(survey )?preview|spam)$"
)
"""A label such as `Practice block 1`, but not a remark such as `practice went well`."""
_PRACTICE_FLAG = re.compile(r"(is)?(practi[cs]e|warmup)(trial|block)?")
_FEW_VALUES = 12


def without_screens(table: SourceTable) -> SourceTable:
    """An unanswered row counts as a showing, so it must be a trial that had no response.

    PsychoPy's loop counters show which rows are not. Elsewhere the user has to say.
    """
    if table.layout != "trials" or table.wide or "count" in table.roles:
        return table
    answer = table.of(str(answer_role(table)))
    if not answer.absent().any():
        return table
    names = [table.of(role) for role in naming_roles(table)]
    named = np.logical_and.reduce([column.by_row(~column.absent()) for column in names])
    blank = answer.by_row(answer.absent())
    answered, unanswered = named & ~blank, named & blank
    if not (answered.any() and unanswered.any()):
        return table
    for key in filter(_LOOP_COUNTER.fullmatch, table.others()):
        outside = table[key].by_row(table[key].absent())
        if (outside & unanswered).any() and not (outside & answered).any():
            note = (
                f"with no response and no {table.names[key]}, which PsychoPy writes outside a loop"
            )
            return without_screens(table.keeping(~(outside & unanswered), note))
    if "" not in table.options.missing:
        _verify_unanswered(table, answered, unanswered)
    return table


def _verify_unanswered(table: SourceTable, answered: Bools, unanswered: Bools) -> None:
    answer = table.of(str(answer_role(table)))
    paired = _accompany_trials(table, answered, unanswered)
    row, remedy = int(unanswered.argmax()), []
    # The kind of screen is sought in every column only once the rows themselves look suspect.
    for key in sorted(table.others(), key=lambda key: not SCREEN_TYPE.fullmatch(normalised(key))):
        if paired or SCREEN_TYPE.fullmatch(normalised(key)):
            column = table[key]
            kinds = np.unique(column.codes[answered])
            if len(kinds) <= 2 and (other := unanswered & ~np.isin(column.codes, kinds)).any():
                remedy = [filtering(column.name, column.texts[kind]) for kind in kinds]
                row = int(other.argmax())
                break
    if paired or remedy:
        remedy = remedy or [filtering(answer.name, answer.at(row), keeps=False)]
        message = (
            "this row names a choice but has no response, so it may be a screen and not a trial"
        )
        hint = (
            f"add {spelt(*remedy)} to leave such rows out, or {spelt(('missing', ''))} if each is "
            "a showing that got no response"
        )
        raise table.error(message, row, hint, *remedy)


def _accompany_trials(table: SourceTable, answered: Bools, unanswered: Bools) -> bool:
    """Whether most trials are next to an unanswered row with the same choice."""
    choice = table.key_of(*naming_roles(table)).codes
    if 2 * unanswered.sum() < answered.sum() or np.ptp(choice[answered]) == 0:
        return False
    same = choice[1:] == choice[:-1]
    before, after = unanswered[:-1] & answered[1:], answered[:-1] & unanswered[1:]
    return bool(2 * max((same & before).sum(), (same & after).sum()) > answered.sum())


def verify_no_practice(table: SourceTable, named: Collection[str]) -> None:
    """Stop at practice trials or survey previews, unless their column is among those `named`."""
    columns = table.written_columns()
    for key in table.others():
        column = columns.get(key)
        if key in named or column is None or not 1 < len(column) <= _FEW_VALUES:
            continue
        practice = column.text.str.contains(_PRACTICE).to_numpy()
        if _PRACTICE_FLAG.fullmatch(normalised(key)):
            practice = practice | column.among(["1", "true", "yes", "y"])
        if (row := column.first_row(practice)) is not None and not practice.all():
            texts = np.array(column.texts, object)
            remedy = [filtering(column.name, text, keeps=False) for text in texts[practice]]
            if np.count_nonzero(~practice) == 1:
                remedy = [filtering(column.name, texts[~practice][0])]
            rows = counted(table.keeping(column.by_row(practice)).count_source_rows(), "row")
            message = (
                f"{rows} may not be part of the study: {column.name} is {shown(column.at(row))}"
            )
            every = spelt(*(filtering(column.name, text) for text in texts))
            hint = f"add {spelt(*remedy)} to leave them out, or {every} to keep them"
            raise table.error(message, row, hint, *remedy)
