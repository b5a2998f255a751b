"""A command to offer when a header makes no layout.

The roles of the columns are guessed from their names and first rows. A guess is never applied:
it is tried on the file, and shown to the user only if the file can then be read.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice

from marterdsl.datasets.cells import MISSING_WORDS
from marterdsl.datasets.checks.ambiguities import PERSON
from marterdsl.datasets.checks.screens import SCREEN_TYPE
from marterdsl.datasets.headers.header import LAYOUTS, Header, UnknownLayout, is_named
from marterdsl.datasets.headers.questions import is_complete, stem
from marterdsl.datasets.headers.roles import candidates, is_id, normalised
from marterdsl.datasets.headers.templates import matches
from marterdsl.datasets.layouts.choices import spelt_pairs
from marterdsl.datasets.options import DataOptions
from marterdsl.datasets.remedies import (
    Option,
    Remediable,
    as_given,
    assigning,
    choice_entry,
    column_name,
    filtering,
    parsed,
    spelt,
    value_list,
)
from marterdsl.model.choice import Choice
from marterdsl.support.diagnostics import DataError, MarterError, UsageError
from marterdsl.support.wording import command_text

_ANSWER = re.compile(
    r"resp(?!ond)|key|choice|chose|answer|button|decision|select|pick|pref|wahl|antwort"
)
_NOT_AN_ANSWER = re.compile(
    r"((?<![ao])rt|time|correct|corr|acc|cresp|duration|started|stopped|type|id)$"
)
_CHOICE = re.compile(r"pair|problem|item|question|gamble|lottery|stim|choice|comparison")
_BOOKKEEPING = re.compile(
    r"(?<![ao])rt$|time|date|duration|^age$|sex|gender|group|cond|block|trial|this(n|repn|index)|^rep"
    r"|order|correct|progress|finished|status|channel|language|consent"
)
_SIDES = [("left", "right"), ("links", "rechts"), ("first", "second"), "lr", "12", "ab"]
_MOST_GUESSES, _MOST_REMEDIES, _MOST_JOINED, _MOST_LISTED = 10, 6, 12, 200

Guess = list[Option]
Columns = Mapping[str, Sequence[str]]
"""The first cells of each column, by name."""


def with_suggestion(
    error: UnknownLayout,
    options: DataOptions,
    files: Sequence[str],
    attempt: Callable[[DataOptions], object],
) -> DataError:
    """The same error, with a hint. `attempt` reads the files with other options."""
    header, (problem,) = error.header, error.diagnostics
    hint = f"give each role its column with --column ROLE=NAME. {LAYOUTS}"
    if not is_named(header):
        hint = (
            "add a header, or give the columns by number: --column session=1 --column replicate1=2"
        )
    elif twice := [name for name, uses in Counter(header.names).items() if name and uses > 1]:
        hint = f"several columns are called {twice[0]}, so number them as {twice[0]}_1, ...; {hint}"
    for guess in islice(_guesses(header, options), _MOST_GUESSES):
        if working := _completed([*as_given(options), *guess], attempt):
            command = command_text(["marterdsl", "data", *files]) + " " if files else ""
            hint += ". The following is a guess that reads the data, so check each option:"
            hint += f"\n    {command}{spelt(*working)}"
            break
    return DataError(problem.message, problem.span, hint)


def _completed(guess: Guess, attempt: Callable[[DataOptions], object]) -> Guess | None:
    """Try the guess, adding the options that each error offers. Return it if the file is read."""
    for _ in range(_MOST_REMEDIES):
        try:
            attempt(parsed(guess))
        except MarterError as error:
            if not isinstance(error, Remediable) or set(error.remedy) <= set(guess):
                return None
            guess = [*guess, *error.remedy]
        else:
            return guess
    return None


def _guesses(header: Header, options: DataOptions) -> Iterator[Guess]:
    columns = {name: header.cells(at) for at, name in enumerate(header.names) if name}
    symbols = sorted(set("".join(columns)))
    if len(symbols) == 2 and len(set(map(len, columns))) == 1 and symbols != ["1", "2"]:
        yield [("codes", value_list(symbols))]
    if not is_named(header):
        return
    roles = candidates(header.names, options)
    taken = {header.names[at] for role, at in roles.single.items() if role != "choice"}
    untaken = [name for name in columns if name not in taken]
    people = [name for name in untaken if PERSON.fullmatch(normalised(name)) or is_id(name)]
    known = "participant" in {*roles.names, *options.column}
    person = [assigning("participant", people[0])] if people and not known else []
    free = {name: columns[name] for name in untaken if name not in people}
    long, wide = _trials(free, roles.names), chain(_rounds(free), _wide(free))
    single = roles.names & {"response", "chosen"} or any(
        _is_answer(n) and not re.search("[0-9]", n) for n in free
    )
    for guesses in (_patterns(free), *((long, wide) if single else (wide, long))):
        yield from ([*person, *guess] for guess in guesses)


def _given(cells: Sequence[str]) -> Counter[str]:
    return Counter(cell for cell in cells if cell.lower() not in MISSING_WORDS)


def _is_two_valued(cells: Sequence[str]) -> bool:
    """A few other answers may stand for a timeout."""
    counts = _given(cells)
    return 0 < 4 * counts.total() <= 5 * sum(n for _, n in counts.most_common(2))


def _is_answer(name: str) -> bool:
    return bool(_ANSWER.search(plain := normalised(name)) and not _NOT_AN_ANSWER.search(plain))


def _patterns(free: Columns) -> Iterator[Guess]:
    given = {name: _given(cells) for name, cells in free.items()}
    names = [n for n in free if given[n] and all(re.fullmatch("[12?]{2,}", c) for c in given[n])]
    if 0 < len(names) <= _MOST_JOINED:
        yield [assigning(f"replicate{number}", name) for number, name in enumerate(names, 1)]


def _trials(free: Columns, roles: set[str]) -> Iterator[Guess]:
    """Guess a column of answers, and the columns that give the stimuli or name the choice."""
    screens = _answered_screens(free)
    answers: Sequence[str | None] = [None]
    named = list(filter(_is_answer, free))
    if not roles & {"response", "chosen"}:
        named.sort(key=lambda name: (not _is_two_valued(free[name]), -_given(free[name]).total()))
        answers = named[:2] or [name for name in free if len(_given(free[name])) == 2][-1:]
    for answer in answers:
        varying = [n for n in free if n != answer and len(_given(free[n])) > 1]
        rest = [n for n in varying if not _BOOKKEEPING.search(normalised(n.replace("{trial}", "")))]
        role = "response" if answer and _is_two_valued(free[answer]) else "chosen"
        # Any columns can pass for attributes, so they need answers that are called so.
        namings = [
            *_sides(free, rest, roles),
            *(_choices(free, rest) if answer in (None, *named) else ()),
        ]
        for naming in namings:
            guess = [*naming, *([assigning(role, answer)] if answer else [])]
            if screens:
                yield [*guess, screens]
            yield guess


def _answered_screens(free: Columns) -> Option | None:
    """A filter for the rows that hold answers, in a log with a row for every screen."""
    for name, cells in free.items():
        if SCREEN_TYPE.fullmatch(normalised(name)) and len(kinds := _given(cells)) > 1:
            asking = [kind for kind in kinds if re.search("(?i)resp|choice|decision", kind)]
            if len(asking) == 1:
                return filtering(name, asking[0])
    return None


def _sides(free: Columns, names: Sequence[str], roles: set[str]) -> Iterator[Guess]:
    """Columns whose names differ only as stimL and stimR, or left_x and right_x, do."""
    if roles >= {"left", "right"} or roles >= {"first", "second"}:
        yield []
    plain = {normalised(name): name for name in names}
    sided = [
        (name, plain[twin])
        for text, name in plain.items()
        for left, right in map(tuple, _SIDES)
        for found in re.finditer(left, text)
        if (twin := text[: found.start()] + right + text[found.end() :]) in plain
    ]
    if 0 < 2 * len(sided) == len(set(chain(*sided))) <= 2 * _MOST_JOINED:
        lefts, rights = zip(*sided, strict=True)
        rows = [zip(*(free[name] for name in side), strict=True) for side in (lefts, rights)]
        # Two columns of answers, such as Q1 and Q2, are named like sides but are often equal.
        if not any(a == b and _given(a) for a, b in zip(*rows, strict=True)):
            yield [assigning("left", *lefts), assigning("right", *rights)]


def _choices(free: Columns, names: Sequence[str]) -> Iterator[Guess]:
    """Guess the columns that define a choice, with any constant ones that stand among them."""
    likely, order = [name for name in names if _CHOICE.search(normalised(name))], list(free)
    span = order[order.index(names[0]) : order.index(names[-1]) + 1] if names else []
    varying = set(names)
    attributes = [name for name in span if name in varying or len(_given(free[name])) == 1]
    for columns in (likely, attributes):
        if 0 < len(columns) <= _MOST_JOINED:
            yield [assigning("choice", *columns)]


def _rounds(free: Columns) -> Iterator[Guess]:
    """Trials side by side, as oTree has them: app.1.player.left, ..., app.2.player.left, ..."""
    stacked: dict[str, list[str]] = {}
    for name, cells in free.items():
        if len(parts := re.split("[0-9]+", column_name(name))) == 2:
            stacked.setdefault("{trial}".join(parts), []).extend(cells)
    rows = max(map(len, stacked.values()), default=0)
    complete = {name: cells for name, cells in stacked.items() if len(cells) == rows}
    if len(complete) > 1 and any(map(_is_answer, complete)):
        yield from _trials(complete, set())


def _wide(free: Columns) -> Iterator[Guess]:
    """Guess a wide layout from the two-valued columns that have similar names or answers."""
    two = [n for n in free if _is_two_valued(free[n]) and not _BOOKKEEPING.search(normalised(n))]
    forms: dict[str, list[str]] = {}
    for name in two:
        forms.setdefault(re.sub("[0-9]+", "0", name), []).append(name)
    commonest = max(forms.values(), key=len, default=[])
    yield from _templated(free, two, "{choice}_{replicate}")
    yield from _repeated([name for name in two if not name[0].isdecimal()])
    for template in _template_of(commonest):
        yield from _templated(free, two, template)
    usual = dict(Counter(answer for name in two for answer in _given(free[name])).most_common(2))
    alike = [name for name in two if _given(free[name]).most_common(1)[0][0] in usual]
    for names in (commonest, alike):
        if 1 < len(names) <= _MOST_LISTED:
            yield [assigning("replicate1", *names)]


def _templated(free: Columns, answers: Sequence[str], template: str) -> Iterator[Guess]:
    """The template, if it matches nothing but columns of `answers`, and all showings of them."""
    names = dict(enumerate(free))
    try:
        found = matches(template, names)
    except UsageError:  # It cannot tell two of the columns apart.
        return
    several = len({dict(labels)["choice"] for labels in found}) > 1
    only_answers = {names[at] for at in found.values()} <= set(answers)
    if several and only_answers and is_complete(found, names, lambda at: _given(free[names[at]])):
        yield [("column", f"response={template}")]


def _repeated(names: Sequence[str]) -> Iterator[Guess]:
    """Columns such as AB, BC, AB_again, BC_again, as a list for each replicate."""
    questions: dict[str, list[str]] = {}
    for name in names:
        questions.setdefault(stem(name), []).append(name)
    repeated = {question: found for question, found in questions.items() if len(found) > 1}
    if 1 < len(repeated) <= _MOST_LISTED and len(set(map(len, repeated.values()))) == 1:
        showings = enumerate(zip(*repeated.values(), strict=True), 1)
        pairs = spelt_pairs(list(repeated))
        entries = (
            choice_entry(Choice.between(*pairs[q]) if q in pairs else Choice(q)) for q in repeated
        )
        yield [
            *(assigning(f"replicate{n}", *columns) for n, columns in showings),
            ("choices", ", ".join(entries)),
        ]


def _template_of(names: Sequence[str]) -> Iterator[str]:
    """Placeholders for the numbers that vary. A Qualtrics loop puts its own first, as in 2_Q7."""
    parts = list(zip(*(re.split("([0-9]+)", name) for name in names), strict=True))
    varying = [i for i, texts in enumerate(parts) if len(set(texts)) > 1]
    if 0 < len(varying) <= 2:
        looped = len(varying) == 2 and not parts[0][0]
        placeholders = ["{replicate}", "{choice}"] if looped else ["{choice}", "{replicate}"]
        roles = dict(zip(varying, placeholders, strict=False))
        yield "".join(roles.get(i) or column_name(texts[0]) for i, texts in enumerate(parts))
