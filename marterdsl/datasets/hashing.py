"""The data hash, which tells whether two results were computed from the same data."""

import hashlib
from collections.abc import Iterable, Iterator

import numpy as np

from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.datasets.options import DataOptions
from marterdsl.support.arrays import Floats, Ints


def data_hash(dataset: Dataset, columns: Iterable[str], options: DataOptions) -> str:
    """A SHA-256 digest of the data as understood, so the way of saving them does not matter.

    It covers the responses, the names of people and stimuli, the sessions and their times, the
    named `columns`, and the options that regroup the data afterwards.
    """
    used = sorted(dataset.columns.keys() & set(map(str.lower, columns)))
    choices = [(c.name, c.first, c.second) for c in (*dataset.choices, *(options.choices or ()))]
    names = (dataset.unit, choices, dataset.participant_names(), used)
    digest = hashlib.sha256(
        ascii((names, dataset.responses.shape, options.pair_sessions, options.each)).encode()
    )
    digest.update(dataset.responses.data)
    # Most steps between sessions are 1, so only the others are listed.
    steps = np.diff(dataset.session)
    unusual = np.flatnonzero(steps != 1)
    sessions = (dataset.participant_bounds(), dataset.session[:1], unusual, steps[unusual])
    for values in (*sessions, dataset.weight, dataset.time):
        digest.update(b"|" if values is None else _as_bytes(values))
    for name in used:
        for part in _content(dataset.columns[name]):
            digest.update(part)
    return digest.hexdigest()[:16]


def _as_bytes(values: Ints | Floats) -> bytes:
    return b"%d:%b" % (len(values), values.astype("<f8").tobytes())


def _content(column: Column) -> Iterator[bytes]:
    """A number counts by its value, so that 0,5 and 0.50 agree. Other cells count by their text."""
    used = np.flatnonzero(np.bincount(column.codes))
    numbers = np.full(len(column.levels), np.nan) if column.numbers is None else column.numbers
    texts = used[np.isnan(numbers[used])]
    ranks = np.zeros(len(numbers))
    ranks[texts] = np.arange(1, len(texts) + 1)
    yield ascii((len(used), [column.levels[code] for code in texts])).encode()
    yield _as_bytes(np.nan_to_num(numbers)[column.codes])
    yield _as_bytes(ranks[column.codes])
