"""Reshaping a data set for analysis: into groups, into triples, and into pairs of sessions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

import numpy as np

from marterdsl.datasets import limits
from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.datasets.keys import Grouping, first_varying
from marterdsl.datasets.layouts.choices import in_natural_order
from marterdsl.datasets.options import EACH
from marterdsl.model.choice import Choice, stimuli_of
from marterdsl.support.diagnostics import DataError, Span, UsageError


@dataclass(frozen=True)
class Group:
    labels: dict[str, str]
    dataset: Dataset


def verify_group_count(groups: int) -> None:
    if groups > limits.GROUPS:
        message = f"that makes {groups:,} separate analyses, past the limit of {limits.GROUPS:,}"
        raise DataError(message, hint="keep some rows with --where, or some choices with --choices")


def trimmed(dataset: Dataset, *, choices_too: bool) -> Dataset:
    """A part of a larger data set, without the levels, replicates and choices it does not use."""
    answered = np.asarray(dataset.responses.any(axis=0))
    responses, choices = dataset.responses, dataset.choices
    if answered.any() and not answered.all():
        held = np.asarray(answered.any(axis=0) | (not choices_too))
        last = np.flatnonzero(answered.any(axis=1))[-1]
        responses = np.ascontiguousarray(responses[:, : last + 1, held])
        choices = tuple(choice for choice, kept in zip(choices, held, strict=True) if kept)
    return replace(
        dataset,
        choices=choices,
        responses=responses,
        participant=_compact(dataset.participant),
        columns={name: _compact(column) for name, column in dataset.columns.items()},
    )


def _compact(column: Column) -> Column:
    if len(column.levels) == 1:
        return column
    used = np.unique(column.codes)
    return replace(
        column,
        codes=np.searchsorted(used, column.codes).astype(column.codes.dtype),
        levels=tuple(column.levels[code] for code in used),
        numbers=None if column.numbers is None else column.numbers[used],
    )


def paired(dataset: Dataset) -> Dataset:
    """Each person's first and second sessions as one with two replicates, and so on."""
    place = Span(dataset.files[0]) if dataset.files else None
    if dataset.unit != "session":
        raise DataError("--pair-sessions needs sessions, and counts have none", place)
    if (replicates := dataset.responses.shape[1]) > 1:
        message = f"--pair-sessions is for data without replicates, and these have {replicates}"
        raise DataError(message, place, "leave the option out")
    bounds = dataset.participant_bounds()
    first_session = np.repeat(dataset.session[bounds[:-1]], np.diff(bounds))
    number, replicate = np.divmod(dataset.session.astype(np.int64) - first_session, 2)
    starts = np.concatenate([[True], number[1:] != number[:-1]])
    starts[bounds[:-1]] = True
    rows = Grouping(np.cumsum(starts) - 1, np.flatnonzero(starts))
    responses = np.zeros((len(rows.first_rows), 2 * replicates, len(dataset.choices)), np.int8)
    if replicates:
        responses[rows.codes, replicate] = dataset.responses[:, 0]
    columns = {}
    for name, column in dataset.columns.items():
        varying = first_varying(column.codes, rows)
        varies_at = column.varies_at if varying is None else dataset.place(varying) or Span("data")
        columns[name] = replace(column.take(rows.first_rows), varies_at=varies_at)
    firsts = dataset.take(rows.first_rows)
    return replace(firsts, responses=responses, session=number[starts] + 1, columns=columns)


def subsets(
    group: Group, each: str, wanted: tuple[Choice, ...] | None, groups: int
) -> Iterator[Group | None]:
    """The data for every triple (or pair, ...) of the stimuli; None where a choice is absent."""
    dataset, size = group.dataset, EACH[each]
    stimuli = in_natural_order(set(stimuli_of(dataset.choices)))
    if not stimuli:
        hint = 'name the data\'s choices in order: --choices "A vs B, A vs C, ..."'
        raise DataError(
            f"--each {each} needs the names of the stimuli, which these data lack", hint=hint
        )
    verify_group_count(groups * comb(len(stimuli), size))
    shape = _pair_positions(wanted, each)
    columns = {(choice.first, choice.second): i for i, choice in enumerate(dataset.choices)}
    for names in combinations(stimuli, size):
        pairs = [(names[a], names[b]) for a, b in shape]
        if not all(pair in columns or pair[::-1] in columns for pair in pairs):
            yield None
            continue
        picked = dataset.responses[:, :, [columns.get(p, columns.get(p[::-1], 0)) for p in pairs]]
        picked = np.where(
            [pair in columns for pair in pairs], picked, dataset.scale.flipped(picked)
        )
        choices = wanted or tuple(Choice.between(*pair) for pair in pairs)
        part = replace(dataset, choices=choices, responses=np.ascontiguousarray(picked))
        answered = np.asarray(picked.any(axis=(1, 2)))
        part = part if answered.all() else part.take(answered)
        yield Group(group.labels | {each: ", ".join(names)}, part) if len(part) else None


def _pair_positions(wanted: Sequence[Choice] | None, each: str) -> list[tuple[int, int]]:
    """The spec's choices as pairs of positions among a subset's stimuli, sorted by name."""
    size = EACH[each]
    if wanted is None:
        return list(combinations(range(size), 2))
    stimuli = in_natural_order(set(stimuli_of(wanted)))
    if len(stimuli) != size or not all(choice.first for choice in wanted):
        message = (
            f"--each {each} needs a spec whose choices are among {size} stimuli, not {len(stimuli)}"
        )
        raise UsageError(message, hint="pick the data's choices with --choices instead")
    return [(stimuli.index(str(c.first)), stimuli.index(str(c.second))) for c in wanted]
