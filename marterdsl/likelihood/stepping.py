"""Laying out a process's step matrices for the kernels."""

from collections.abc import Sequence

import numpy as np

from marterdsl.arrays import Ints
from marterdsl.diagnostics import DataError
from marterdsl.kernels.steps import MOST_HALVINGS, POWERS, Steps
from marterdsl.likelihood.distinct import distinct
from marterdsl.likelihood.expansion import Expansion
from marterdsl.model.model import Edge, Process

MOST_ENTRIES = 60_000_000


def edges_of(process: Process) -> Sequence[Edge]:
    """A mixture that is drawn afresh for each replicate steps to each state with its weight."""
    if process.kind != "mixture" or process.clock != "replicate":
        return process.edges
    states = range(len(process.start))
    return [Edge(s, t, process.start[t], "") for s in states for t in states if s != t]


def lay_out(process: Process, width: int, expansion: Expansion) -> tuple[Steps, Ints]:
    """The steps, and [context] the table that leads into it."""
    edges = edges_of(process)
    versions, slots = expansion.versions([edge.node for edge in edges])
    sources = np.array([edge.source for edge in edges], np.int64)
    targets = np.array([edge.target for edge in edges], np.int64)
    moves, stays = sources * width + targets, np.arange(width) * (width + 1)
    lengths = expansion.contexts.intervals
    dense = width <= 8 or 4 * len(edges) > width**2 or lengths is not None
    if lengths is None:
        of_context, intervals = versions.codes, np.zeros(0)
        table_first = np.arange(len(slots) + 1)
    else:
        known, codes = np.unique(lengths, return_inverse=True)
        keys = [(versions.codes, len(slots)), (codes, len(known))]
        of_context, examples = distinct(len(lengths), keys)
        intervals = lengths[examples]
        table_first = np.searchsorted(versions.codes[examples], np.arange(len(slots) + 1))
    n_tables, n_work = (
        int(table_first[-1]),
        0 if lengths is None else 2 * POWERS + MOST_HALVINGS + 3,
    )
    if (3 * n_tables + n_work) * (width**2 if dense else len(edges) + width) > 3 * MOST_ENTRIES:
        message = (
            f"{n_tables:,} different step matrices over {len(process.start):,} states are too many"
        )
        raise DataError(message, process.span, "round the times or covariates, or use fewer states")
    entries = np.arange(width**2) if dense else np.sort(np.concatenate([moves, stays]))
    stay_entries = np.searchsorted(entries, stays).astype(np.int32)
    shape = n_tables, len(entries)
    steps = Steps(
        slots=slots,
        edges=np.stack([np.searchsorted(entries, moves), stay_entries[sources]], 1).astype(
            np.int32
        ),
        stays=stay_entries,
        row_first=np.searchsorted(entries, np.arange(width + 1) * width).astype(np.int32),
        columns=(entries % width).astype(np.uint32),
        dense=dense,
        table_first=table_first.astype(np.int32),
        intervals=intervals,
        tables=np.zeros(shape),
        transposed=np.zeros(shape if dense else (0, 0)),
        adjoints=np.zeros(shape),
        work=np.zeros((n_work, len(entries))),
    )
    return steps, of_context
