"""Rows that each hold one choice: which one it is, and what was chosen."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marterdsl.datasets.layouts.choices import Matching, Place, label, match
from marterdsl.datasets.layouts.keys import combined, grouped
from marterdsl.datasets.readers.table import SourceTable
from marterdsl.datasets.readers.values import MISSING_WORDS, Values, narrow
from marterdsl.model.choice import Choice
from marterdsl.model.scale import MISSING
from marterdsl.support.arrays import Bools, Ints
from marterdsl.support.diagnostics import DataError
from marterdsl.support.wording import argument, counted, listed, shown

_SIDE_WORDS: list[tuple[str, ...]] = [("left", "right"), ("first", "second")]


@dataclass(frozen=True)
class Trials:
    table: SourceTable
    """Without the rows of other choices."""
    choices: tuple[Choice, ...]
    choice: Ints
    """[row]"""
    flipped: Bools | None = None
    """[row], for counts: the row has the choice's stimuli the other way round."""
    response: NDArray[np.int8] | None = None
    """[row], for trials."""


class _Kind(NamedTuple):
    """Rows with the same choice as shown and the same answer. There are few, however many rows."""

    row: int
    """The first of them."""
    shown: Choice | None
    answer: str
    place: Place | None = None
    """None if the choice is left out."""
    sides: tuple[str | None, ...] = ()
    """The stimuli, in the row's order."""


def read_trials(table: SourceTable, wanted: tuple[Choice, ...] | None) -> Trials:
    role = _answer_role(table)
    index, kinds = _kinds(table, role)
    held = list(dict.fromkeys(kind.shown for kind in kinds if kind.shown))
    if not held:
        raise table.error("no row names a choice")
    matching = match(table, held, wanted)
    kinds = [_placed(kind, matching, table.options.choices) for kind in kinds]
    used = np.array([kind.place is not None for kind in kinds])
    places = np.array([kind.place or (0, False) for kind in kinds], narrow(len(matching.choices)))
    position, flipped = places[:, 0], places[:, 1] == 1
    response = np.zeros(len(kinds), np.int8)
    if role:
        column = table[table.roles[role]]
        response[used] = _responses(table, role, column, [kind for kind in kinds if kind.place])
        response = np.where(flipped, table.options.scale.flipped(response), response)
        _note_missing(table, index, [kind.answer for kind in kinds], used & (response == MISSING))
    if not used.all():
        _note_left_out(table, np.bincount(index), [kind.shown for kind in kinds], used)
        kept = used.take(index)
        table, index = table.keeping(kept), index[kept]
    if role:
        return Trials(table, matching.choices, position.take(index), response=response.take(index))
    return Trials(table, matching.choices, position.take(index), flipped=flipped.take(index))


def _kinds(table: SourceTable, answer_role: str | None) -> tuple[Ints, list[_Kind]]:
    """Each row's kind, and the kinds."""
    naming = _naming_roles(table)
    columns = [table[table.roles[role]] for role in (*naming, answer_role) if role]
    rows = grouped(combined(*(column.key for column in columns)))
    cells = [[column.texts[code] for code in column.codes[rows.first_rows]] for column in columns]
    kinds = [
        _Kind(row, _shown(texts[: len(naming)]), texts[-1] if answer_role else "")
        for row, texts in zip(rows.first_rows.tolist(), zip(*cells, strict=True), strict=True)
    ]
    return rows.codes, kinds


def _placed(kind: _Kind, matching: Matching, given: tuple[Choice, ...] | None) -> _Kind:
    if kind.shown is None or (place := matching.places.get(kind.shown)) is None:
        return kind
    if kind.shown.first:
        return kind._replace(place=place, sides=(kind.shown.first, kind.shown.second))
    named = (given or matching.choices)[place[0]]
    return kind._replace(place=place, sides=(named.first, named.second)[:: -1 if place[1] else 1])


def _naming_roles(table: SourceTable) -> tuple[str, ...]:
    forms = (("left", "right"), ("first", "second"), ("choice",))
    return next(roles for roles in forms if roles[0] in table.roles)


def _answer_role(table: SourceTable) -> str | None:
    if table.layout == "choice counts":
        return None
    return next(role for role in ("chosen", "response", "choice") if role in table.roles)


def _shown(names: tuple[str, ...]) -> Choice | None:
    """None for a row that is no choice: an instruction screen, or a stimulus against itself."""
    blank = [name in ("", "NA") for name in names]
    if len(names) == 1:
        return None if names[0].lower() in MISSING_WORDS else Choice(names[0])
    if not all(names) or all(blank) or names[0] == names[1]:
        return None
    return Choice.between(*names)


def _note_left_out(
    table: SourceTable, sizes: Ints, choices: list[Choice | None], used: Bools
) -> None:
    unnamed = np.array([choice is None for choice in choices])
    if unnamed.any():
        rows = counted(int(sizes[unnamed].sum()), "row")
        table.notes.append(f"Left out {rows} with no choice between two stimuli.")
    if (other := ~used & ~unnamed).any():
        left_out = [choice for choice, out in zip(choices, other, strict=True) if choice and out]
        distinct = {
            frozenset((c.first, c.second)) if c.first else c.name: c for c in left_out[::-1]
        }
        table.notes.append(
            f"Left out {counted(int(sizes[other].sum()), 'row')} of "
            f"{counted(len(distinct), 'other choice')} "
            f"({listed(sorted(map(label, distinct.values())), 4)})."
        )


def _note_missing(table: SourceTable, index: Ints, answers: list[str], missing: Bools) -> None:
    if missing.any():
        sizes, tally = np.bincount(index), Counter[str]()
        for kind in np.flatnonzero(missing):
            tally[answers[kind] or "empty"] += int(sizes[kind])
        spelt = listed(f"{word} {count:,}" for word, count in tally.most_common())
        table.notes.append(f"Took {counted(tally.total(), 'response')} as missing ({spelt}).")


Reader = Callable[[_Kind], int | None]
"""A kind's response, 1 being its first stimulus as shown; None if the answer makes no sense."""


def _by_name(kind: _Kind) -> int | None:
    for fold in (str, str.casefold, lambda name: name.lstrip("0")):
        named = [side is not None and fold(side) == fold(kind.answer) for side in kind.sides]
        if sum(named) == 1 and kind.answer:
            return named.index(True) + 1
    return None


def _by_codes(codes: tuple[str, ...]) -> Reader:
    meaning = {code.casefold(): i for i, code in enumerate(codes, 1)}
    exact = {code: i for i, code in enumerate(codes, 1)}
    return lambda kind: exact.get(kind.answer) or meaning.get(kind.answer.casefold())


def _responses(table: SourceTable, role: str, column: Values, kinds: list[_Kind]) -> list[int]:
    """An answer names a stimulus, or else gives its position; one reading must suit every row."""
    codes, digits = table.options.codes, table.options.scale.digits
    paired = _naming_roles(table) != ("choice",)
    positions = [codes] if codes else [digits] * (role == "response") + _SIDE_WORDS * paired
    absent = {word.lower() for word in (*MISSING_WORDS, *table.options.missing)}
    readings = [
        [reader(kind) or (MISSING if kind.answer.lower() in absent else None) for kind in kinds]
        for reader in (_by_name, *map(_by_codes, positions))
    ]
    sound = [[r for r in reading if r is not None] for reading in readings if None not in reading]
    if not sound:
        closest = min(readings, key=lambda reading: reading.count(None))
        raise _unreadable(table, column, kinds, closest, named=closest is readings[0])
    if role == "response" and paired and not codes and any(other != sound[0] for other in sound):
        message = f"{column.name} may name the stimulus that was chosen, or give its position"
        option = argument(f"chosen={column.name}")
        hint = f"if it names the stimulus, add --column {option}; if its position, --codes 1,2"
        raise table.error(message, kinds[0].row, hint)
    # --codes R,S on stimuli called R and S still names them, whichever side they are on.
    return sound[-1] if role == "response" and codes in (None, digits) else sound[0]


def _unreadable(
    table: SourceTable,
    column: Values,
    kinds: list[_Kind],
    reading: list[int | None],
    *,
    named: bool,
) -> DataError:
    kind = min((k for k, r in zip(kinds, reading, strict=True) if r is None), key=lambda k: k.row)
    answers = sorted({k.answer for k, r in zip(kinds, reading, strict=True) if r != MISSING})
    meant = "the first stimulus" if "left" not in table.roles else "the left stimulus"
    message = f"cannot tell which stimulus {shown(kind.answer)} in {column.name} stands for"
    hint = f"if it stands for no preference or no response, add --missing {argument(kind.answer)}"
    if named and any(reading):
        message = (
            f"{shown(kind.answer)} in {column.name} is neither {kind.sides[0]} nor {kind.sides[1]}"
        )
    elif len(answers) <= 2 and not table.options.codes:
        message += f"; the column holds {' and '.join(answers)}"
        pair = [*answers, "OTHER"][:2]
        a, b = (argument(",".join(codes)) for codes in (pair, pair[::-1]))
        hint = f"give the code for {meant}, then the other: --codes {a} or --codes {b}"
    else:
        message += f"; the column holds {listed(answers)}"
        if not any(reading):
            hint = f"give --codes for {meant} and the other, and --missing for no response"
    return table.error(message, kind.row, hint)
