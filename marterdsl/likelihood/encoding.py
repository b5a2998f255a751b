"""Responses as weighted sequences of symbols, which is the form that the kernels take.

An epoch is the responses that share one state, and its symbol is their sufficient statistic.
Independent epochs with the same symbol are merged into one sequence with a weight.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marterdsl.datasets.keys import distinct
from marterdsl.kernels.hmm.emission import Emission
from marterdsl.kernels.hmm.forward_backward import Sequences
from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.likelihood.binding import ERRORS, START, STEP, Binding
from marterdsl.likelihood.rows import Rows
from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.diagnostics import DataError

MOST_CELLS = 400_000_000
"""Of the largest work array: states times epochs, or states times distinct sets of responses."""


@dataclass(frozen=True)
class Encoding:
    emission: Emission
    sequences: Sequences
    opened: Ints
    """For each row at which the state is drawn afresh, the sequence that it begins."""
    weights: Floats
    """[sequence]: how often it occurs."""


Terms = tuple[Ints, Ints, Ints]
"""The symbol, event and count of each term, sorted by symbol."""


class _Epochs(NamedTuple):
    """The fields of `Sequences` that follow from the responses."""

    first: Ints
    starts: Ints
    symbols: Ints
    tables: Ints


def encode(binding: Binding, rows: Rows) -> Encoding:
    fresh = slice(None) if rows.independent else np.flatnonzero(rows.gaps == FRESH)
    starts = _version(binding, rows.contexts[fresh], START)
    counted = None if rows.weights is None else rows.weights[fresh]
    items = _by_replicate(rows) if binding.within else rows
    symbols, terms = _symbols(binding, items.responses, _version(binding, items.contexts, ERRORS))
    tables, n_symbols = _version(binding, items.contexts, STEP), int(symbols.max()) + 1
    opened: Ints
    if binding.process.clock == "participant":
        terms = _pooled(terms, symbols, np.cumsum(items.gaps == FRESH) - 1, rows.weights)
        n_symbols, counted, opened = len(starts), None, np.arange(len(starts))
        epochs = _Epochs(np.arange(n_symbols + 1), starts, opened, np.zeros(n_symbols, np.int32))
    elif items.independent:
        keys = [(starts, len(binding.start_slots)), (symbols, n_symbols)]
        opened, kept = distinct(len(symbols), keys)
        epochs = _Epochs(np.arange(len(kept) + 1), starts[kept], symbols[kept], tables[kept])
    else:
        first = np.append(np.flatnonzero(items.gaps == FRESH), len(symbols))
        epochs, opened = _Epochs(first, starts, symbols, tables), np.arange(len(starts))
        if items.gaps.max() > 1:
            epochs, n_symbols = _with_skipped(epochs, items.gaps, n_symbols), n_symbols + 1
    sequences = _sequences(binding, epochs, n_symbols)
    weights = np.bincount(opened, counted, len(epochs.starts)).astype(np.float64)
    return Encoding(_emission(binding, terms, n_symbols), sequences, opened, weights)


def _by_replicate(rows: Rows) -> Rows:
    """A row for each replicate, one step after the one before."""
    _, replicates, choices = rows.responses.shape
    gaps = np.ones((len(rows.gaps), replicates), np.int32)
    gaps[:, 0] = rows.gaps
    responses = rows.responses.reshape(-1, 1, choices)
    return Rows(responses, rows.contexts.repeat(replicates), gaps.ravel())


def _with_skipped(epochs: _Epochs, gaps: Ints, blank: int) -> _Epochs:
    """A skipped session is an epoch with no responses: the `blank` symbol, which has no terms."""
    steps = np.abs(gaps)
    ends = np.cumsum(steps)
    symbols = np.full(ends[-1], blank, np.int32)
    symbols[ends - 1] = epochs.symbols
    first = np.concatenate([[0], ends])[epochs.first]
    return _Epochs(first, epochs.starts, symbols, epochs.tables.repeat(steps))


def _sequences(binding: Binding, epochs: _Epochs, n_symbols: int) -> Sequences:
    longest, width = int(np.diff(epochs.first).max()), binding.width
    if (most := max(longest, n_symbols * len(binding.level_slots))) * width > MOST_CELLS:
        message = f"{most:,} sessions are too many for {binding.n_states:,} states"
        raise DataError(message, binding.process.span, "use fewer states, or --each triple")
    return Sequences(
        first=_narrow(epochs.first),
        starts=_narrow(epochs.starts),
        symbols=_narrow(epochs.symbols),
        tables=_narrow(epochs.tables),
        start_slots=binding.start_slots,
        logliks=np.zeros(len(epochs.starts)),
        weights=np.empty(longest * width),
        scales=np.empty(longest),
        backward=np.zeros(width),
        carried=np.zeros(width),
    )


def _narrow(array: Ints) -> Ints:
    return np.ascontiguousarray(array, np.int32)


def _version(binding: Binding, contexts: Ints, part: int) -> Ints:
    if binding.contexts.count == 1:
        return np.zeros(len(contexts), np.int32)
    return binding.versions[:, part][contexts]


def _symbols(binding: Binding, responses: Ints, versions: Ints) -> tuple[Ints, Terms]:
    """Number the items so that those with the same errors and the same events share a symbol."""
    n_versions, n_events = binding.event_slots.shape[:2]
    cells, scale = responses.reshape(len(responses), -1), binding.events.scale
    raw = distinct(len(cells), [(versions, n_versions), *((c, scale.radix) for c in cells.T)])
    versions, sample = versions[raw.first_rows], responses[raw.first_rows]
    # The order of replicates does not matter, nor, for independent errors, which share a pattern.
    if binding.events.matrix:
        codes = sample @ binding.events.powers
        keys = [(column, scale.radix ** sample.shape[2]) for column in np.sort(codes, axis=1).T]
    else:
        size = sample.shape[1] + 1
        tallies = scale.counts(sample, axis=1) @ size ** np.arange(scale.size)[::-1]
        keys = [(column, size**scale.size) for column in tallies.T]
    merged = distinct(len(sample), [(versions, n_versions), *keys])
    symbols, events, counts = binding.events.count(sample[merged.first_rows])
    events = events + n_events * versions[merged.first_rows][symbols].astype(np.int64)
    return merged.codes[raw.codes], (symbols, events, counts)


def _pooled(terms: Terms, symbols: Ints, people: Ints, weights: Ints | None) -> Terms:
    """Each person's terms, added up over their rows."""
    owners, events, counts = terms
    n_people, n_symbols = int(people[-1]) + 1, int(symbols.max()) + 1
    pairs = distinct(len(people), [(people, n_people), (symbols, n_symbols)])
    times = np.bincount(pairs.codes, weights).astype(np.int64)
    bounds = np.searchsorted(owners, np.arange(n_symbols + 1))
    begins, lengths = bounds[symbols[pairs.first_rows]], np.diff(bounds)[symbols[pairs.first_rows]]
    pair = np.arange(len(times)).repeat(lengths)
    term = np.arange(len(pair)) + (begins - np.cumsum(lengths) + lengths)[pair]
    person, event = people[pairs.first_rows][pair], events[term]
    merged = distinct(len(pair), [(person, n_people), (event, int(events.max(initial=0)) + 1)])
    totals = np.bincount(merged.codes, times[pair] * counts[term]).astype(np.int64)
    return person[merged.first_rows], event[merged.first_rows], totals


def _emission(binding: Binding, terms: Terms, n_symbols: int) -> Emission:
    symbols, events, counts = terms
    slots, probabilities = binding.event_probabilities
    first = np.searchsorted(symbols, np.arange(n_symbols + 1))
    if len(binding.level_slots) > 1:
        events = np.insert(events, first[1:], len(probabilities) - 1)
        counts, first = np.insert(counts, first[1:], 1), first + np.arange(n_symbols + 1)
    return Emission(
        slots=slots,
        probabilities=probabilities,
        n_states=binding.n_states,
        first=first.astype(np.int32),
        events=events.astype(np.int32),
        counts=counts.astype(np.float64),
        each=np.zeros(len(slots)),
        logs=np.zeros(probabilities.shape),
        columns=np.zeros((n_symbols, probabilities.shape[1])),
        row=np.zeros(probabilities.shape[1]),
        relative=np.zeros((n_symbols, binding.width)),
        shift=np.zeros(n_symbols),
        visits=np.zeros((n_symbols, binding.width)),
    )
