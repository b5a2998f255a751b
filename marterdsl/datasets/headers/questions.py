"""Recognising the columns of a wide file without being told their template."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from marterdsl.datasets.cells import MISSING_WORDS
from marterdsl.datasets.headers.roles import is_id
from marterdsl.datasets.headers.templates import Matches, matches
from marterdsl.datasets.options import DataOptions
from marterdsl.support.diagnostics import UsageError

_WORDED = (
    "{choice}_session_{session}_rep_{replicate}",
    "{choice}_s{session}_r{replicate}",
    "{choice}_s{session}_rep{replicate}",
    "s{session}_r{replicate}_{choice}",
    "s{session}_{choice}_r{replicate}",
    *(
        template
        for word in ("replicate_{replicate}", "rep_{replicate}", "session_{session}")
        for template in ("{choice}_" + word, word + "_{choice}")
    ),
)
"""These templates name what each number means, so they are trusted for any choice names."""
_USUAL = "{choice}_{replicate}"
_TERSE = (
    "s{session}_{choice}_{replicate}",
    "{choice}_r{replicate}",
    "r{replicate}_{choice}",
    "{choice}_s{session}",
    "s{session}_{choice}",
    _USUAL,
    "{replicate}_{choice}",
    "{choice}",
)
"""In Q1_2 the 2 may be a showing or an item, so these need more evidence."""
PAIR_FORMS = (r"(?i)(.+?)[ _]vs\.?[ _](.+)", r"([^\W\d_])([^\W\d_])", r"([^_]+)_([^_]+)")


def question_columns(
    names: Mapping[int, str], cells: Callable[[int], list[str]], options: DataOptions
) -> tuple[str, Matches] | None:
    """The usual template that matches the most columns of answers, and those columns."""
    names = {position: name for position, name in names.items() if not is_id(name)}
    absent = {*MISSING_WORDS, *map(str.lower, options.missing)}

    def answers(position: int) -> list[str]:
        typed = (cell.lower().removesuffix(".0") for cell in cells(position))
        return [cell for cell in typed if cell not in absent]

    found: list[tuple[str, Matches]] = []
    for template in (*_WORDED, *_TERSE):
        with suppress(UsageError):  # This template cannot tell two of the columns apart.
            columns = matches(template, names)
            choices = {position: dict(labels)["choice"] for labels, position in columns.items()}
            held = _choices_held(template, choices, answers, options)
            found.append((template, {k: at for k, at in columns.items() if choices[at] in held}))
        if sum(len(columns) for _, columns in found[-1:]) == len(names):
            break
    best = max(found, key=lambda matched: len(matched[1]), default=None)
    if not best or len(best[1]) < 2:
        return None
    return best if is_complete(best[1], names, answers) else None


def is_complete(
    columns: Matches, names: Mapping[int, str], answers: Callable[[int], Collection[str]]
) -> bool:
    """Whether a template has accounted for every showing, and for every part of the names.

    It has not if a column such as AB is left beside AB_2, or if all the choices end alike, as
    AB_wave and BC_wave do.
    """
    choices = {dict(labels)["choice"].casefold() for labels in columns}
    endings = {re.sub(r"^.*[\W_](?=[^\W\d]+$)", " ", name) for name in choices if " vs" not in name}
    if len(endings) == 1 < len(choices):
        return False
    taken = set(columns.values())
    related = [
        at for at, name in names.items() if at not in taken and stem(name).casefold() in choices
    ]
    known = {answer for at in taken for answer in answers(at)} if related else set()
    return not any(answers(at) and known.issuperset(answers(at)) for at in related)


def stem(name: str) -> str:
    """The question in a name such as AB.1, AB2, Q1_again or Q1b."""
    return re.sub(r"(?<=\w)[\W_].*|(?<=[^\W\d]{2})[0-9]+$|(?<=[0-9])[^\W\d]+$", "", name)


def _choices_held(
    template: str,
    choices: Mapping[int, str],
    answers: Callable[[int], list[str]],
    options: DataOptions,
) -> set[str]:
    """Find the names that are choices: linked pairs, and other columns with the same answers."""
    held = _linked_pairs(set(choices.values()))
    if not held and template not in _WORDED and not (template == _USUAL and _in_rounds(choices)):
        return held
    others = {at: name for at, name in choices.items() if name not in held}
    if template == "{choice}":
        others = {at: name for at, name in others.items() if _pair(name)}
    known = set(map(str.lower, options.codes or options.scale.digits))
    if others:
        known.update(cell for at, name in choices.items() if name in held for cell in answers(at))
    most_answers = 0 if held else options.scale.radix
    for position, name in others.items():
        given = answers(position)
        if (
            2 * sum(cell in known for cell in given) > len(given)
            or 0 < len(set(given)) <= most_answers
        ):
            held.add(name)
    return held


def _in_rounds(choices: Mapping[int, str]) -> bool:
    """Whether the columns run q1_1, q2_1, q1_2, q2_2, unlike the items of a matrix question."""
    names = list(choices.values())
    size = len(set(names))
    rounds = [set(names[start : start + size]) for start in range(0, len(names), size or 1)]
    return size > 1 and len(rounds) > 1 and all(len(one) == size for one in rounds)


def _pair(name: str) -> tuple[str, ...]:
    spelt = next(filter(None, (re.fullmatch(form, name) for form in PAIR_FORMS)), None)
    return spelt.groups() if spelt and spelt[1] != spelt[2] else ()


def _linked_pairs(names: Collection[str]) -> set[str]:
    """The names such as AB whose stimuli each occur in another pair too, or that say `vs`.

    Columns called RT or start_date also spell pairs, but not linked ones.
    """
    pairs = {name: pair for name in names if (pair := _pair(name))}
    explicit = {name for name in pairs if re.fullmatch(PAIR_FORMS[0], name)}
    while True:
        uses = Counter(stimulus for pair in pairs.values() for stimulus in pair)
        linked = {
            name: pair for name, pair in pairs.items() if min(map(uses.__getitem__, pair)) > 1
        }
        if len(linked) == len(pairs):
            break
        pairs = linked
    # In safe_1, risky_1, safe_2, risky_2 no stimulus comes both first and second.
    firsts, seconds = ({pair[side] for pair in pairs.values()} for side in (0, 1))
    return explicit | (set(pairs) if firsts & seconds else set())
