"""Counting what a data set holds."""

import numpy as np

from marterdsl.datasets.dataset import Column
from marterdsl.datasets.groups import Group
from marterdsl.results.data import ChoiceSummary, DataSummary, OtherColumn, ParticipantSummary

_VALUES_LISTED = 8


def summarise(group: Group) -> DataSummary:
    dataset = group.dataset
    counts, sessions = dataset.choice_counts(), dataset.sessions_each()
    has_sessions = dataset.unit != "response"
    total, responses = int(sessions.sum()), int(counts.sum())
    _, replicates, width = dataset.responses.shape
    spans = dataset.session_spans()
    by_response = counts.swapaxes(1, 2).tolist()
    people = zip(dataset.participant_names(), sessions.tolist(), by_response, strict=True)
    return DataSummary(
        group=group.labels,
        n_participants=len(counts),
        n_sessions=dataset.n_sessions,
        n_replicates=replicates if has_sessions else None,
        skipped_sessions=int(spans.sum()) - total if dataset.unit == "session" else None,
        missing=total * replicates * width - responses if has_sessions else None,
        n_responses=responses,
        choices=[
            ChoiceSummary(
                name=choice.name,
                first=choice.first,
                second=choice.second,
                chose_first=first,
                chose_second=second,
                proportion=first / (first + second) if first + second else None,
            )
            for choice, (first, second) in zip(dataset.choices, counts.sum(0).tolist(), strict=True)
        ],
        participants=[
            ParticipantSummary(
                participant=name,
                sessions=number if has_sessions else None,
                responses=sum(first) + sum(second),
                chose_first=first,
                chose_second=second,
            )
            for name, number, (first, second) in people
        ],
        columns=[_other(name, column) for name, column in dataset.columns.items()],
    )


def _other(name: str, column: Column) -> OtherColumn:
    if column.varies_at:
        return OtherColumn(name=name, values=[], n_values=None)
    used = np.flatnonzero(np.bincount(column.codes))
    values = [column.levels[code] for code in used[:_VALUES_LISTED]]
    return OtherColumn(name=name, values=values, n_values=len(used))
