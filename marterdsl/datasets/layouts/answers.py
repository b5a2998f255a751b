"""What an answer in a trial means: the name of a stimulus, its position, or no response."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from marterdsl.datasets.cells import MISSING_WORDS
from marterdsl.datasets.layouts.choices import Place, spelt_pairs
from marterdsl.datasets.remedies import Option, assigning, choice_entry, spelt, value_list
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import Values
from marterdsl.model.choice import Choice
from marterdsl.model.scale import MISSING
from marterdsl.support.diagnostics import DataError
from marterdsl.support.wording import listed, shown

_SIDE_WORDS: list[tuple[str, ...]] = [("left", "right"), ("first", "second")]
_MOST_CODES = 6


class TrialType(NamedTuple):
    """A distinct combination of choice and answer, which is interpreted once for all its rows."""

    row: int
    """The first row that has it."""
    shown: Choice | None
    answer: str
    code: str
    """What the file stores for the answer, which differs if that is a value label."""
    place: Place | None = None
    """None if the choice is left out."""
    sides: tuple[str | None, ...] = ()
    """The stimuli, in the row's order."""


Reader = Callable[[TrialType], int | None]
"""One way to read answers. It gives 1 for the stimulus shown first, or None if it does not fit."""
Responses = list[int | None]


def _by_name(kind: TrialType) -> int | None:
    for fold in (str, str.casefold, lambda name: name.lstrip("0")):
        named = [side is not None and fold(side) == fold(kind.answer) for side in kind.sides]
        if sum(named) == 1 and kind.answer:
            return named.index(True) + 1
    return None


def _by_codes(codes: tuple[str, ...], *, stored: bool = False) -> Reader:
    meaning = {code.casefold(): i for i, code in enumerate(codes, 1)}
    exact = {code: i for i, code in enumerate(codes, 1)}

    def read(kind: TrialType) -> int | None:
        text = kind.code if stored else kind.answer
        return exact.get(text) or meaning.get(text.casefold())

    return read


def _no_response(table: SourceTable) -> Callable[[TrialType], bool]:
    absent = {word.lower() for word in (*MISSING_WORDS, *table.options.missing)}
    return lambda kind: kind.answer.lower() in absent or kind.code.lower() in absent


def responses_of(table: SourceTable, role: str, kinds: list[TrialType]) -> list[int]:
    """Read the answers as names of stimuli or as positions, whichever fits every row."""
    column, absent = table.of(role), _no_response(table)
    codes, digits = table.options.codes, table.options.scale.digits
    paired = "choice" not in table.roles or role == "choice"

    def read(reader: Reader) -> Responses:
        return [reader(kind) or (MISSING if absent(kind) else None) for kind in kinds]

    positions = [codes] if codes else [digits] * (role == "response") + _SIDE_WORDS * paired
    readings = [read(reader) for reader in (_by_name, *map(_by_codes, positions))]
    sound = [reading for reading in readings if None not in reading]
    if not sound and column.stored is not None and (codes or role == "response"):
        by_code = read(_by_codes(codes or digits, stored=True))
        if None not in by_code and (codes or _labels_agree(kinds, by_code)):
            meanings = sorted({f"{k.code} is {k.answer}" for k in kinds if k.code != k.answer})
            table.notes.append(f"Answers were read by their codes: {listed(meanings, 6)}.")
            return cast(list[int], by_code)
    if not sound and column.stored is not None and role != "response":
        # The answers have value labels, and the columns of stimuli have the bare codes.
        by_code = read(lambda kind: _by_name(kind._replace(answer=kind.code)))
        if None not in by_code:
            return cast(list[int], by_code)
    if not sound:
        closest = min(readings, key=lambda reading: reading.count(None))
        raise _unreadable(table, column, kinds, closest, named=closest is readings[0])
    if role == "response" and paired and not codes and any(other != sound[0] for other in sound):
        message = f"{column.name} may name the stimulus that was chosen, or give its position"
        option = assigning("chosen", column.name)
        positional = spelt(("codes", value_list(digits)))
        hint = f"if it names the stimulus, add {spelt(option)}; if its position, {positional}"
        raise table.error(message, kinds[0].row, hint, option)
    # --codes R,S on stimuli called R and S still names them, whichever side they are on.
    return cast(list[int], sound[-1 if role == "response" and codes in (None, digits) else 0])


def _labels_agree(kinds: Sequence[TrialType], responses: Responses) -> bool:
    """False if the same two labels have their codes the other way round in some questions."""
    labelled = {
        (k.answer, r) for k, r in zip(kinds, responses, strict=True) if r and k.answer != k.code
    }
    labels = {label for label, _ in labelled}
    return len(labels) > 2 or len(labelled) == len(labels)


def _unreadable(
    table: SourceTable, column: Values, kinds: list[TrialType], reading: Responses, *, named: bool
) -> DataError:
    kind = min((k for k, r in zip(kinds, reading, strict=True) if r is None), key=lambda k: k.row)
    answers = sorted({k.answer for k, r in zip(kinds, reading, strict=True) if r != MISSING})
    where = f"{shown(kind.answer)} in {table.heading(column, kind.row)}"
    message = f"cannot tell which stimulus {where} stands for; the column holds {listed(answers)}"
    remedy = [("missing", value_list([kind.answer]))]
    hint = f"if it stands for no preference or no response, add {spelt(*remedy)}"
    if named and any(reading):
        message = f"{where} is neither {kind.sides[0]} nor {kind.sides[1]}"
    elif not table.options.codes and (len(answers) <= 2 or not any(reading)):
        each = _answers_by_choice(table, kinds)
        if len(answers) > 2 and not any(kind.sides) and max(map(len, each.values())) <= 2:
            remedy = [_pairs_example(each)]
            hint = f"if the answers name stimuli, give each choice's two: {spelt(*remedy)}"
        else:
            hint, remedy = _asking_for_codes(table, column, answers)
    return table.error(message, kind.row, hint, *remedy)


def _asking_for_codes(
    table: SourceTable, column: Values, answers: list[str]
) -> tuple[str, list[Option]]:
    """Any answers besides the two commonest are probably ways of giving none."""
    if len(answers) > _MOST_CODES:
        return "keep only the rows of choices with --where, and give their two --codes", []
    sizes = dict(zip(column.texts, np.bincount(column.codes).tolist(), strict=True))
    commonest = sorted(answers, key=lambda answer: -sizes[answer])
    pair = [*sorted(commonest[:2]), "OTHER"][:2]
    one, other = (("codes", value_list(codes)) for codes in (pair, pair[::-1]))
    missing = [("missing", value_list([answer])) for answer in commonest[2:]]
    side = "left" if "left" in table.roles else "first"
    hint = f"give the code for the {side} stimulus, then the other: {spelt(one)} or {spelt(other)}"
    return hint + (f"; and for no response, {spelt(*missing)}" if missing else ""), [one, *missing]


def _answers_by_choice(table: SourceTable, kinds: Sequence[TrialType]) -> dict[str, list[str]]:
    absent, found = _no_response(table), dict[str, list[str]]()
    for kind in kinds:
        if kind.shown:
            answers = found.setdefault(kind.shown.name, [])
            answers += [] if absent(kind) or kind.answer in answers else [kind.answer]
    return found


def _pairs_example(answers: dict[str, list[str]]) -> Option:
    """A stimulus that nobody chose is called OTHER, and the number of its choice."""
    entries = (
        choice_entry(Choice.between(*[*sorted(given), f"OTHER{name}"][:2]), name)
        for name, given in answers.items()
        if given
    )
    return "choices", ", ".join(entries)


def pairs_from_answers(
    table: SourceTable, role: str, kinds: Sequence[TrialType]
) -> dict[str, Choice]:
    """The pair behind each numbered choice, where the answers name its two stimuli.

    That is sure only if every choice has two answers, and no two have the same two. Otherwise the
    answers may be positions or keys, and none is returned.
    """
    options = table.options
    if options.codes or any(kind.shown and kind.shown.first for kind in kinds):
        return {}
    answers = _answers_by_choice(table, kinds)
    pairs = {frozenset(given) for given in answers.values() if len(given) == 2}
    if len(pairs) < max(len(answers), 2) or spelt_pairs(list(answers)):
        return {}
    positions = {*options.scale.digits, *chain(*_SIDE_WORDS)}
    if role == "response" and any(kind.code.casefold() in positions for kind in kinds):
        return {}
    return {name: Choice.between(*sorted(given)) for name, given in answers.items()}
