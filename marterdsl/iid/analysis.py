"""All the tests of independence, for each group of the data."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from marterdsl.datasets.dataset import Dataset
from marterdsl.datasets.groups import Group
from marterdsl.iid import verdict
from marterdsl.iid.neighbours import neighbour_test
from marterdsl.iid.reversals import (
    GAPS_REPORTED,
    MOST_SESSIONS,
    WIDEST_SPAN,
    Series,
    reversal_tests,
)
from marterdsl.iid.runs import alternations
from marterdsl.iid.table_tests import one_session_each, table_tests
from marterdsl.iid.wording import describe
from marterdsl.parallel.workers import HERE, Workers
from marterdsl.results.combined import CombinedTest
from marterdsl.results.independence import (
    Independence,
    ParticipantTests,
    PermutationTest,
    Reversals,
    TableTest,
)
from marterdsl.stats.combination import combined_test
from marterdsl.support.arrays import Ints
from marterdsl.support.significance import ALPHA

_FEW_SESSIONS = 50


class _Person(NamedTuple):
    name: str
    choices: list[str]
    responses: NDArray[np.int8]
    sessions: Ints


def analyse(
    groups: Sequence[Group], permutations: int | None, seed: int, workers: Workers
) -> list[Independence]:
    """Workers share out the groups if there are several, and else the one group's work."""
    if len(groups) == 1:
        return [_analyse(permutations, seed, workers, groups[0])]
    return list(workers.map(partial(_analyse, permutations, seed, HERE), groups, "Testing groups"))


def combined_over(groups: Sequence[Group], results: Sequence[Independence]) -> CombinedTest | None:
    tested = [(group, one) for group, one in zip(groups, results, strict=True) if one.p is not None]
    if len(tested) < 2:
        return None
    people = [group.dataset.participant_names() for group, _ in tested]
    # A rejection by permutation seldom gives more than a bound on its p-value.
    bound = any((one.p or 1) <= ALPHA and one.neighbours.permutations for _, one in tested)
    return combined_test("iid", None, [one.p or 1 for _, one in tested], people, bound=bound)


def _analyse(permutations: int | None, seed: int, workers: Workers, group: Group) -> Independence:
    dataset, ordered = group.dataset, group.dataset.unit == "session"
    # The combined test needs the groups' permutations to be independent.
    own = [crc32(label.encode()) for label in group.labels.values()]
    tests = table_tests(dataset, permutations, [seed, *own, 0], workers)
    response, sequence, pattern = tests
    participants, neighbours = [], PermutationTest()
    if ordered:
        neighbours = neighbour_test(dataset, permutations, [seed, *own, 2], workers)
        each = partial(_test_person, permutations, seed)
        participants = list(workers.map(each, _people(dataset), "Testing participants"))
    found = Independence(
        group=group.labels,
        n_participants=dataset.n_participants,
        n_sessions=int(dataset.weights.sum()),
        ordered=ordered,
        response=response,
        sequence_response=sequence,
        pattern_sequence=pattern,
        neighbours=neighbours,
        participants=participants,
        significant=verdict.tally(participants),
        reversals=_pooled([one.reversals for one in participants]),
        conclusion="untested",
        verdict="",
        notes=list(_notes(dataset, tests)),
    )
    if verdict.lacks_permutations(found, permutations):
        found.notes.append("The permutations are too few to reject iid: leave out --bootstrap.")
    found = replace(found, conclusion=verdict.conclude(found, permutations))
    return replace(found, p=verdict.overall_p(found), verdict=describe(found))


def _people(dataset: Dataset) -> list[_Person]:
    choices = [choice.name for choice in dataset.choices]
    rows = [slice(*bounds) for bounds in pairwise(dataset.participant_bounds().tolist())]
    return [
        _Person(name, choices, dataset.responses[own], dataset.session[own])
        for name, own in zip(dataset.participant_names(), rows, strict=True)
    ]


def _test_person(permutations: int | None, seed: int, person: _Person) -> ParticipantTests:
    # Seeded by name, so that a person's results do not depend on who else is in the file.
    stream = [seed, 1, crc32(person.name.encode())]
    series = Series(person.responses, person.sessions)
    variance, correlation, reversals = reversal_tests(series, permutations, stream)
    showings = person.responses.reshape(-1, len(person.choices)).T
    return ParticipantTests(
        participant=person.name,
        sessions=len(person.sessions),
        variance=variance,
        correlation=correlation,
        reversals=reversals,
        alternations=[alternations(*one) for one in zip(person.choices, showings, strict=True)],
    )


def _pooled(curves: Sequence[Reversals]) -> Reversals:
    totals, pairs = defaultdict[int, float](float), Counter[int]()
    for curve in curves:
        for gap, mean, number in zip(curve.gap, curve.mean, curve.pairs, strict=True):
            totals[gap] += mean * number
            pairs[gap] += number
    if not pairs:
        return Reversals()
    gaps = sorted(pairs)[:GAPS_REPORTED]
    return Reversals(
        gap=gaps,
        mean=[totals[gap] / pairs[gap] for gap in gaps],
        pairs=[pairs[gap] for gap in gaps],
        overall=sum((curve.overall or 0) * sum(curve.pairs) for curve in curves) / pairs.total(),
    )


def _notes(dataset: Dataset, tests: Sequence[TableTest]) -> Iterator[str]:
    replicates = dataset.responses.shape[1]
    if dataset.unit != "session" and replicates > 1:
        yield (
            "Counts do not say whether rows and columns are two replicates or two successive "
            "sessions. The sequence tests speak of sequence only in the second case."
        )
    if any(test.sparse for test in tests):
        yield (
            "A sparse table has too few counts for the chi-square distribution: do not read its "
            "statistics against their degrees of freedom."
        )
    if one_session_each(dataset):
        yield "Most people have one session, so the response test rejects if people merely differ."
    elif dataset.n_participants > 1:
        yield (
            "Tables pool the participants, but p-values come from permuting within each, so "
            "differences between people do not count as dependence."
        )
    if replicates > 2:
        yield f"The response table uses the first two of the {replicates} replicates."
    if tests[0].n and (incomplete := int(dataset.weights.sum()) - tests[0].n):
        yield f"The response table leaves out sessions with a missing response ({incomplete:,})."
    if dataset.unit == "session":
        yield from _notes_on_series(dataset)


def _notes_on_series(dataset: Dataset) -> Iterator[str]:
    sessions, spans = dataset.sessions_each(), dataset.session_spans()
    if len(dataset) < _FEW_SESSIONS:
        yield "With so few sessions, these tests often miss dependence that is there."
    if sessions.min() < 3:
        yield "The variance and correlation tests need three sessions from a person."
    if sessions.max() > MOST_SESSIONS:
        yield f"The tests on reversals use a person's first {MOST_SESSIONS:,} sessions."
    elif len(dataset) > MOST_SESSIONS:
        yield f"The test of successive sessions uses the first {MOST_SESSIONS:,} sessions."
    if ((spans > WIDEST_SPAN) & (spans > sessions)).any():
        yield f"Where session numbers span {WIDEST_SPAN:,} or more, only their order is used."
