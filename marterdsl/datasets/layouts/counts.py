"""The layouts whose rows say how often something occurred."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from marterdsl.datasets import limits
from marterdsl.datasets.headers.roles import normalised
from marterdsl.datasets.keys import Key, combined, count_repeats, grouped
from marterdsl.datasets.layouts.duplicates import repeated_rows
from marterdsl.datasets.layouts.trials import Trials, answer_role, naming_roles
from marterdsl.datasets.tables.numbers import numbers_of
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.model.scale import FIRST, MISSING
from marterdsl.support.arrays import Ints
from marterdsl.support.wording import counted

Counted = tuple[Ints, NDArray[np.int8], Ints]
"""For each row of the data set: the table's row, the responses and the weight."""

_OTHER_ANSWERS = ("indiff", "tie", "neither", "nopref", "noresponse", "undecided", "chose", "miss")


def pattern_counts(
    table: SourceTable, cells: Mapping[str, Key], responses: NDArray[np.int8]
) -> Counted:
    flat = responses.reshape(len(table), -1)
    patterns = combined(*(Key(digits, table.options.scale.radix) for digits in flat.T))
    order = _in_order(table, {**cells, "patterns": patterns}, "the same patterns")
    weights = weights_of(table)
    rows = order[weights[order] > 0]
    return rows, responses[rows], weights[rows]


def weights_of(table: SourceTable) -> Ints:
    weights = _counts(table, "count")
    if (weights < 0).any():
        row = int(weights.argmin())
        raise table.error("a count is missing from this row", row, "write 0 for none")
    return weights


def tallied_trials(trials: Trials, cells: Mapping[str, Key]) -> Counted:
    """Rows of trials, each with the number of times that its answer was given."""
    table, response, weights = trials.table, trials.response, weights_of(trials.table)
    shown = table.key_of(*naming_roles(table), str(answer_role(table)), "trial")
    parts = {**cells, "choice": Key(trials.choice, len(trials.choices)), "as shown": shown}
    order = _in_order(table, parts, "the same pair and answer")
    if unanswered := int(weights[response == MISSING].sum()):
        table.notes.append(f"Left out {counted(unanswered, 'showing')} with no response.")
    rows = order[(weights[order] > 0) & (response[order] != MISSING)]
    return rows, _one_response_each(trials, rows, response[rows]), weights[rows]


def _one_response_each(trials: Trials, rows: Ints, response: Ints) -> NDArray[np.int8]:
    limits.verify_cells(len(rows), 1, len(trials.choices))
    responses = np.zeros((len(rows), 1, len(trials.choices)), np.int8)
    responses[np.arange(len(rows)), 0, trials.choice[rows]] = response
    return responses


def choice_counts(trials: Trials, cells: Mapping[str, Key]) -> Counted:
    table, size = trials.table, len(trials.choices)
    order = _in_order(table, {**cells, "choice": Key(trials.choice, size)}, "the same pair")
    counts = np.stack([_counts(table, "chose_first"), _counts(table, "chose_second")], axis=1)
    absent = (counts < 0).sum(axis=1)
    if (absent == 1).any():
        row = int((absent == 1).argmax())
        raise table.error("this row has only one of its two counts", row, "write 0 for none")
    if absent.any():
        table.notes.append(f"Left out {counted(int((absent > 0).sum()), 'row')} with no counts.")
    _note_other_answers(table)
    counts = np.where(trials.response[:, None] == FIRST, counts, counts[:, ::-1])[order]
    positions, sides = np.nonzero(counts > 0)
    rows = order[positions]
    return rows, _one_response_each(trials, rows, sides + 1), counts[positions, sides]


def _in_order(table: SourceTable, parts: dict[str, Key], what: str) -> Ints:
    for role in ("session", "replicate"):
        if column := table.role(role):
            parts[role] = column.key
            table.notes.append(f"Counts are added up over {column.name}.")
    key = combined(*parts.values())
    if count_repeats(key):
        raise repeated_rows(table, parts, what)
    return grouped(key).first_rows


def _counts(table: SourceTable, role: str) -> Ints:
    """[row]: the count, or -1 for an empty cell."""
    column = table.of(role)
    numbers, absent = numbers_of(table, column, whole=True), column.absent()
    sound = (numbers >= 0) & (numbers % 1 == 0)
    hint = "counts are whole numbers from 0 up, not proportions"
    table.refuse(column, ~sound & ~absent, "is not a count", hint)
    table.refuse(column, numbers > limits.COUNT, f"is past the limit for a count, {limits.COUNT:,}")
    return column.by_row(np.where(absent, -1, numbers).astype(np.int64))


def _note_other_answers(table: SourceTable) -> None:
    for key in table.others():
        if normalised(key).startswith(_OTHER_ANSWERS):
            column = table[key]
            numbers = column.by_row(numbers_of(table, column, whole=True))
            if not np.isnan(numbers).all():
                table.notes.append(
                    f"Left out the {np.nansum(numbers):,.0f} answers counted in {column.name}: "
                    "proportions are of the answers that chose a stimulus."
                )
