"""Responses as weighted sequences of epochs, an epoch being the responses that share a state."""

from dataclasses import dataclass

import numpy as np

from marterdsl.arrays import Floats, Ints
from marterdsl.datasets.keys import distinct
from marterdsl.diagnostics import DataError
from marterdsl.kernels.emission import Emission
from marterdsl.kernels.forward_backward import Sequences
from marterdsl.kernels.walk import FRESH
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.rows import Rows

MOST_CELLS = 400_000_000
"""Of the largest work array: states times epochs, or states times distinct sets of responses."""


@dataclass(frozen=True)
class Encoding:
    emission: Emission
    sequences: Sequences
    opened: Ints
    """For each row that starts afresh, the sequence that it opens."""
    weights: Floats
    """[sequence]."""


def encode(binding: Binding, rows: Rows) -> Encoding:
    responses, contexts, gaps = rows.responses, rows.contexts, rows.gaps
    fresh = np.flatnonzero(gaps == FRESH) if gaps.max() > FRESH else slice(None)
    starts = _version(binding, contexts[fresh], 0)
    counted = None if rows.weights is None else rows.weights[fresh]
    if binding.within:
        replicates = responses.shape[1]
        responses, contexts = (
            responses.reshape(-1, 1, responses.shape[2]),
            contexts.repeat(replicates),
        )
        gaps = np.ones((len(gaps), replicates), np.int32)
        gaps[:, 0] = rows.gaps
        gaps = gaps.ravel()
    symbols, terms = _symbols(binding, responses, _version(binding, contexts, 2))
    tables = _version(binding, contexts, 1)
    n_symbols = int(symbols.max()) + 1

    opened: Ints
    if binding.process.clock == "participant":
        terms = _pooled(terms, symbols, np.cumsum(gaps == FRESH) - 1, rows.weights)
        n_symbols, counted = len(starts), None
        symbols, tables = np.arange(n_symbols), np.zeros(n_symbols, np.int32)
        first, opened = np.arange(n_symbols + 1), np.arange(n_symbols)
    elif gaps.max() == FRESH:
        keys = [(starts, len(binding.start_slots)), (symbols, n_symbols)]
        opened, examples = distinct(len(gaps), keys)
        starts, symbols, tables = starts[examples], symbols[examples], tables[examples]
        first = np.arange(len(examples) + 1)
    else:
        first, opened = np.append(np.flatnonzero(gaps == FRESH), len(gaps)), np.arange(len(starts))
        if gaps.max() > 1:
            # A skipped session is an epoch with no responses: the last symbol, which has no terms.
            ends = np.cumsum(np.abs(gaps))
            first = np.concatenate([[0], ends])[first]
            seen, symbols = symbols, np.full(ends[-1], n_symbols, np.int32)
            symbols[ends - 1], tables = seen, tables.repeat(np.abs(gaps))
            n_symbols += 1

    longest, width = int(np.diff(first).max()), binding.width
    if max(longest, n_symbols) * width > MOST_CELLS:
        message = (
            f"{max(longest, n_symbols):,} sessions are too many for {binding.n_states:,} states"
        )
        raise DataError(message, binding.process.span, "use fewer states, or --each triple")
    sequences = Sequences(
        first=_narrow(first),
        starts=_narrow(starts),
        symbols=_narrow(symbols),
        tables=_narrow(tables),
        start_slots=binding.start_slots,
        logliks=np.zeros(len(starts)),
        weights=np.empty(longest * width),
        scales=np.empty(longest),
        backward=np.zeros(width),
        carried=np.zeros(width),
    )
    weights = np.bincount(opened, counted, len(starts)).astype(np.float64)
    return Encoding(_emission(binding, terms, n_symbols), sequences, opened, weights)


Terms = tuple[Ints, Ints, Ints]
"""The symbol, event and count of each term, sorted by symbol."""


def _narrow(array: Ints) -> Ints:
    return np.ascontiguousarray(array, np.int32)


def _version(binding: Binding, contexts: Ints, part: int) -> Ints:
    if binding.contexts.count == 1:
        return np.zeros(len(contexts), np.int32)
    return binding.versions[:, part][contexts]


def _symbols(binding: Binding, responses: Ints, versions: Ints) -> tuple[Ints, Terms]:
    """Number the items so that those with the same errors and the same events share a symbol."""
    n_versions, n_events = binding.event_slots.shape[:2]
    cells = responses.reshape(len(responses), -1)
    raw = distinct(len(cells), [(versions, n_versions), *((column, 3) for column in cells.T)])
    versions, sample = versions[raw.first_rows], responses[raw.first_rows]
    # The order of replicates does not matter, nor, for independent errors, which share a pattern.
    if binding.events.matrix:
        codes = sample @ 3 ** np.arange(sample.shape[2])
        keys = [(column, 3 ** sample.shape[2]) for column in np.sort(codes, axis=1).T]
    else:
        size = sample.shape[1] + 1
        tallies = (sample == 1).sum(axis=1) * size + (sample == 2).sum(axis=1)
        keys = [(column, size * size) for column in tallies.T]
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
    slots = binding.event_slots.reshape(-1, binding.n_states)
    return Emission(
        slots=slots,
        first=np.searchsorted(symbols, np.arange(n_symbols + 1)).astype(np.int32),
        events=events.astype(np.int32),
        counts=counts.astype(np.float64),
        logs=np.zeros(slots.shape),
        relative=np.zeros((n_symbols, binding.width)),
        shift=np.zeros(n_symbols),
        visits=np.zeros((n_symbols, binding.width)),
    )
