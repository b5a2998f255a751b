"""Matching the choices that the data hold with those that the spec or the user asked for."""

import re
from collections.abc import Callable, Sequence
from itertools import permutations

import polars as pl

from marterdsl.datasets.headers.questions import PAIR_FORMS
from marterdsl.datasets.remedies import choice_entry, spelt
from marterdsl.datasets.tables.table import SourceTable
from marterdsl.datasets.tables.values import naturally_sorted, plainly_spelt
from marterdsl.model.choice import Choice, stimuli_of
from marterdsl.support.diagnostics import DataError, Span, UsageError, did_you_mean
from marterdsl.support.wording import counted, listed

Place = tuple[int, bool]
"""A position among the choices, and whether the data have the two stimuli the other way round."""

_JOINTS = ("", "_", " vs ", " vs. ", " v ", "_vs_", "vs", "-", "/", ":", " ", ",", ", ")


class OtherChoices(DataError):
    """The data can be read, but do not hold the choices that were asked for."""


def label(choice: Choice) -> str:
    return f"{choice.first} vs {choice.second}" if choice.first else choice.name


def in_natural_order(names: set[str]) -> list[str]:
    return naturally_sorted(pl.Series(list(names), dtype=pl.String)).to_list()


def match(
    table: SourceTable, held: Sequence[Choice], wanted: tuple[Choice, ...] | None
) -> tuple[tuple[Choice, ...], dict[Choice, Place]]:
    """Return the choices of --choices or the spec, and the place of the data's among them."""
    given = table.options.choices
    if not given:
        _verify_spelling(table, held, wanted)
    targets = given or wanted or _all_held(held)
    places = among(table, held, targets)
    return renamed(table, given, wanted) if given else targets, places


def among(
    table: SourceTable, held: Sequence[Choice], targets: Sequence[Choice]
) -> dict[Choice, Place]:
    """Find each of the data's choices among the targets, and stop if a target is absent."""
    places = _places(held, targets, str)
    missed = _missed(places, targets)
    loose = _places([choice for choice in held if choice not in places], targets, str.casefold)
    if loose := {choice: place for choice, place in loose.items() if place[0] in missed}:
        table.notes.append("Names were matched in another letter case: " + _pairing(loose, targets))
    places |= loose
    if not places and _are_numbered(held, len(targets)):
        places = {choice: (int(choice.name) - 1, False) for choice in held}
        table.notes.append("Choices were matched by number: " + _pairing(places, targets))
    if missed := _missed(places, targets):
        raise _not_held(table, held, targets, sorted(missed))
    return places


def _missed(places: dict[Choice, Place], targets: Sequence[Choice]) -> set[int]:
    return set(range(len(targets))) - {position for position, _ in places.values()}


def _pairing(places: dict[Choice, Place], targets: Sequence[Choice]) -> str:
    pairs = {place: choice for choice, place in places.items()}
    shown = {
        position: label(choice) for (position, _), choice in sorted(pairs.items(), reverse=True)
    }
    return listed(f"{shown[i]} is {targets[i].name}" for i in sorted(shown)) + "."


def _are_numbered(held: Sequence[Choice], size: int) -> bool:
    return {choice.name for choice in held} == {str(i + 1) for i in range(size)}


def _places(
    held: Sequence[Choice], targets: Sequence[Choice], fold: Callable[[str], str]
) -> dict[Choice, Place]:
    """Match by name, then by pair, then by reversed pair. A shared spelling matches nothing."""
    tiers: list[dict[object, Place | None]] = [{}, {}, {}]

    def offer(tier: int, spelling: object, place: Place) -> None:
        if tiers[tier].setdefault(spelling, place) != place:
            tiers[tier][spelling] = None

    by_name = any(choice.first is None for choice in held)
    for position, target in enumerate(targets):
        if by_name or not target.first:
            offer(0, fold(target.name), (position, False))
        if target.first and target.second:
            for flipped, (a, b) in enumerate(permutations((target.first, target.second))):
                spellings = [fold(a + joint + b) for joint in _JOINTS] if by_name else []
                for spelling in [(fold(a), fold(b)), *spellings]:
                    offer(1 + flipped, spelling, (position, bool(flipped)))
    known = tiers[2] | tiers[1] | tiers[0]
    places = {}
    for choice in held:
        if not (choice.first and choice.second):
            place = known.get(fold(choice.name))
        elif not (place := known.get((fold(choice.first), fold(choice.second)))):
            turned = known.get(fold(Choice.between(choice.second, choice.first).name))
            place = known.get(fold(choice.name)) or (turned and (turned[0], True))
        if place:
            places[choice] = place
    return places


def _all_held(held: Sequence[Choice]) -> tuple[Choice, ...]:
    """List each pair once, sorted by its stimuli, and then the choices that have only a name."""
    pairs = spelt_pairs([choice.name for choice in held if not choice.first])
    bare = {choice.name for choice in held if not choice.first} - pairs.keys()
    both = {*pairs.values(), *((c.first, c.second) for c in held if c.first and c.second)}
    order = in_natural_order({name for pair in both for name in pair})
    rank = {name: position for position, name in enumerate(order)}
    ranked = sorted({(min(rank[a], rank[b]), max(rank[a], rank[b])) for a, b in both})
    return (
        *(Choice.between(order[a], order[b]) for a, b in ranked),
        *map(Choice, in_natural_order(bare)),
    )


def spelt_pairs(names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The pair that each name spells.

    Names such as AB or Civic_X count only if some stimulus comes first in one and second in
    another, since Qa and Qb are more likely plain names.
    """
    pairs: dict[str, tuple[str, str]] = {}
    for form in PAIR_FORMS:
        matches = [found for name in names if (found := re.fullmatch(form, name))]
        named = {m[0]: (m[1], m[2]) for m in matches if m[1] != m[2] and m[0] not in pairs}
        firsts, seconds = ({pair[side] for pair in named.values()} for side in (0, 1))
        if "vs" in form or firsts & seconds:
            pairs |= named
    return pairs


def _verify_spelling(
    table: SourceTable, held: Sequence[Choice], wanted: Sequence[Choice] | None
) -> None:
    """Stop at stimuli such as a and A, unless a choice or the spec shows that they are two."""
    asked = {*stimuli_of(wanted or ()), *(choice.name for choice in wanted or ())}
    opposed = {
        plainly_spelt(c.first)
        for c in held
        if c.first and plainly_spelt(c.first) == plainly_spelt(str(c.second))
    }
    relevant = set(map(plainly_spelt, asked))
    seen: dict[str, str] = {}
    for name in stimuli_of(held) or [choice.name for choice in held]:
        twin = seen.setdefault(key := plainly_spelt(name), name)
        settled = key in opposed or {twin, name} <= asked or (asked and key not in relevant)
        if twin != name and not settled:
            hint = "spell them alike if they are the same; if not, name the choices with --choices"
            raise table.error(f"the names {twin} and {name} are nearly the same", hint=hint)


def _not_held(
    table: SourceTable, held: Sequence[Choice], targets: Sequence[Choice], missed: list[int]
) -> DataError:
    names = in_natural_order(set(stimuli_of(held)))
    holding = f"stimuli are {listed(names, 20)}"
    if not names:
        names = [choice.name for choice in held]
        holding = f"choices are {listed(names, 20)}"
    message = f"the data hold no {listed((label(targets[i]) for i in missed), 6)}; their {holding}"
    unknown = [s for s in stimuli_of(targets) or [t.name for t in targets] if s not in names]
    hint = did_you_mean(unknown[0], names[:1000]) if unknown and len(unknown[0]) > 2 else None
    if not table.options.choices and len(_all_held(held)) >= len(targets):
        hint = (
            f"give the data's names for the spec's choices, in its order: {_example(held, targets)}"
        )
        if len(stimuli_of(targets)) == 3 < len(stimuli_of(held)):
            hint += "; or analyse every triple: --each triple"
    return OtherChoices(message, Span(table.files[0]), hint)


def _example(held: Sequence[Choice], targets: Sequence[Choice]) -> str:
    available = _all_held(held)
    ours, theirs = stimuli_of(targets), stimuli_of(available)
    examples = list(available[: len(targets)])
    if all(target.first for target in targets) and len(ours) <= len(theirs):
        name = dict(zip(ours, theirs, strict=False))
        alike = [Choice.between(name[str(t.first)], name[str(t.second)]) for t in targets]
        examples = examples if _missed(_places(held, alike, str), alike) else alike
    return spelt(("choices", ", ".join(map(choice_entry, examples))))


def renamed(
    table: SourceTable, given: tuple[Choice, ...], wanted: tuple[Choice, ...] | None
) -> tuple[Choice, ...]:
    """Return the spec's choices, and note which entry of --choices stands for each."""
    if wanted is None:
        return given
    if len(given) != len(wanted):
        message = f"--choices names {counted(len(given), 'choice')}, but the spec has {len(wanted)}"
        raise UsageError(message, hint=f"give one for each of {listed(map(label, wanted), 30)}")
    pairs = list(zip(wanted, given, strict=True))
    if any(label(ours) != label(theirs) for ours, theirs in pairs):
        meanings = ", ".join(f"{ours.name} is {label(theirs)}" for ours, theirs in pairs)
        table.notes.append(f"In the data, {meanings}.")
    sides = [(o.first, t.first) for o, t in pairs] + [(o.second, t.second) for o, t in pairs]
    stands_for: dict[str, str] = {}
    for ours, theirs in sides:
        if ours and theirs and stands_for.setdefault(ours, theirs) != theirs:
            table.notes.append(
                f"Check the order in --choices: the spec's {ours} stands for both "
                f"{stands_for[ours]} and {theirs}, so a pattern that is transitive in the spec "
                "may not be so in the data."
            )
            break
    return wanted
