"""Rows that each hold one choice: which one it is, and what was chosen."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from marterdsl.datasets.cells import MISSING_WORDS
from marterdsl.datasets.keys import combined, grouped
from marterdsl.datasets.layouts.answers import TrialType, pairs_from_answers, responses_of
from marterdsl.datasets.layouts.choices import Place, label, match
from marterdsl.datasets.options import unordered
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import smallest_int
from marterdsl.model.choice import Choice
from marterdsl.model.scale import FIRST, MISSING
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.wording import counted, listed


@dataclass(frozen=True)
class Trials:
    table: SourceTable
    """Without the rows of other choices."""
    choices: tuple[Choice, ...]
    choice: Ints
    """[row]"""
    response: NDArray[np.int8]
    """[row]. In choice counts, this is the response that `chose_first` counts."""


def read_trials(table: SourceTable, wanted: tuple[Choice, ...] | None) -> Trials:
    role = answer_role(table)
    index, kinds = _trial_types(table, role)
    kinds = _with_stimuli(table, role, kinds, wanted)
    held = list(dict.fromkeys(kind.shown for kind in kinds if kind.shown))
    if not held:
        raise table.error("no row names a choice")
    choices, matched = match(table, held, wanted)
    kinds = [_placed(kind, matched, table.options.choices or choices) for kind in kinds]
    used = np.array([kind.place is not None for kind in kinds])
    places = [kind.place or (0, False) for kind in kinds]
    position, flipped = np.array(places, smallest_int(len(choices))).T
    response = np.full(len(kinds), FIRST, np.int8)
    if role:
        response[used] = responses_of(table, role, [kind for kind in kinds if kind.place])
    response = np.where(flipped, table.options.scale.flipped(response), response)
    if (missing := response == MISSING).any() and "count" not in table.roles:
        _note_missing(table, index, kinds, missing)
    if not used.all():
        _note_left_out(table, np.bincount(index), kinds)
        kept = used.take(index)
        table, index = table.keeping(kept), index[kept]
    return Trials(table, choices, position.take(index), response.take(index))


def _trial_types(table: SourceTable, role: str | None) -> tuple[Ints, list[TrialType]]:
    """Group the rows by choice and answer, so that each combination is interpreted only once."""
    naming = naming_roles(table)
    columns = [table.of(one) for one in (*naming, role) if one]
    rows = grouped(combined(*(column.key for column in columns)))
    cells = [column.text.gather(column.codes[rows.first_rows]).to_list() for column in columns]
    choices = map(_shown, zip(*cells[: len(naming)], strict=True))
    answers = codes = cells[-1] if role else [""] * len(rows.first_rows)
    if role and (stored := columns[-1].stored) is not None:
        codes = stored.gather(columns[-1].codes[rows.first_rows]).to_list()
    return rows.codes, list(map(TrialType, rows.first_rows.tolist(), choices, answers, codes))


def _with_stimuli(
    table: SourceTable, role: str | None, kinds: list[TrialType], wanted: tuple[Choice, ...] | None
) -> list[TrialType]:
    """Replace a choice's bare name by its pair, as --choices gives it or as its answers show it."""
    pairs = {name.casefold(): pair for name, pair in table.options.pairs.items()}
    if not pairs and role and (found := pairs_from_answers(table, role, kinds)):
        # A spec that calls its choices by the data's names may still know their stimuli.
        asked = {choice.name: choice for choice in table.options.choices or wanted or ()}
        if found.keys() & asked.keys():
            return kinds
        pairs = {name.casefold(): pair for name, pair in found.items()}
        meanings = listed(f"{name} is {label(pair)}" for name, pair in found.items())
        table.notes.append(f"Each choice's stimuli were taken from its answers: {meanings}.")
    return [
        kind._replace(shown=pairs.get(kind.shown.name.casefold(), kind.shown))
        if pairs and kind.shown and not kind.shown.first
        else kind
        for kind in kinds
    ]


def _placed(kind: TrialType, places: dict[Choice, Place], choices: tuple[Choice, ...]) -> TrialType:
    if kind.shown is None or (place := places.get(kind.shown)) is None:
        return kind
    if kind.shown.first:
        return kind._replace(place=place, sides=(kind.shown.first, kind.shown.second))
    named = choices[place[0]]
    return kind._replace(place=place, sides=(named.first, named.second)[:: -1 if place[1] else 1])


def naming_roles(table: SourceTable) -> tuple[str, ...]:
    forms = (("left", "right"), ("first", "second"), ("choice",))
    return next(roles for roles in forms if roles[0] in table.roles)


def answer_role(table: SourceTable) -> str | None:
    if table.layout == "choice counts":
        return None
    return next(role for role in ("chosen", "response", "choice") if role in table.roles)


def _shown(names: tuple[str, ...]) -> Choice | None:
    """The row's choice, or None for an instruction screen or a stimulus against itself."""
    if len(names) == 1:
        return None if names[0].lower() in MISSING_WORDS else Choice(names[0])
    if not all(names) or names[0] == names[1]:
        return None
    return Choice.between(*names)


def _note_left_out(table: SourceTable, sizes: Ints, kinds: list[TrialType]) -> None:
    rows = Counter[Choice | None]()
    for size, kind in zip(sizes.tolist(), kinds, strict=True):
        rows.update({} if kind.place else {kind.shown: size})
    if screens := rows.pop(None, 0):
        table.notes.append(
            f"Left out {counted(screens, 'row')} with no choice between two stimuli."
        )
    if others := {unordered(choice): label(choice) for choice in reversed(rows) if choice}:
        choices = f"{counted(len(others), 'other choice')} ({listed(sorted(others.values()), 4)})"
        table.notes.append(f"Left out {counted(rows.total(), 'row')} of {choices}.")


def _note_missing(table: SourceTable, index: Ints, kinds: list[TrialType], missing: Bools) -> None:
    sizes, tally = np.bincount(index), Counter[str]()
    for kind in np.flatnonzero(missing):
        tally[kinds[kind].answer or "empty"] += int(sizes[kind])
    spelt = listed(f"{word} {count:,}" for word, count in tally.most_common())
    table.notes.append(f"Took {counted(tally.total(), 'response')} as missing ({spelt}).")
