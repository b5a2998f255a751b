"""Laying out a process's step matrices for the kernels."""

from collections.abc import Sequence

import numpy as np

from marterdsl.arrays import Ints
from marterdsl.datasets.keys import distinct
from marterdsl.diagnostics import DataError
from marterdsl.kernels.exponential import WORK_ROWS
from marterdsl.kernels.steps import Steps, Timing
from marterdsl.likelihood.expansion import Expansion
from marterdsl.model.model import Edge, Process

MOST_ENTRIES = 200_000_000


def edges_of(process: Process) -> Sequence[Edge]:
    """A mixture that is drawn afresh for each replicate steps to each state with its weight."""
    if process.kind != "mixture" or process.clock != "replicate":
        return process.edges
    states = range(len(process.start))
    return [Edge(s, t, process.start[t], "") for s in states for t in states if s != t]


def lay_out(
    process: Process, width: int, expansion: Expansion
) -> tuple[Steps, Timing | None, Ints]:
    """The steps, their timing, and [context] the table that leads into it."""
    edges, lengths = edges_of(process), expansion.contexts.intervals
    versions, slots = expansion.versions([edge.node for edge in edges])
    of_context, examples = versions
    if lengths is not None:
        known, codes = np.unique(lengths, return_inverse=True)
        of_context, examples = distinct(
            len(codes), [(versions.codes, len(slots)), (codes, len(known))]
        )
    dense = width <= 8 or 4 * len(edges) > width**2 or lengths is not None
    work_rows = 0 if lengths is None else WORK_ROWS
    if (3 * len(examples) + work_rows) * (width**2 if dense else len(edges) + width) > MOST_ENTRIES:
        message = f"{len(examples):,} step matrices over {len(process.start):,} states are too many"
        raise DataError(message, process.span, "round the times or covariates, or use fewer states")
    timing = None
    if lengths is not None:
        first = np.searchsorted(versions.codes[examples], np.arange(len(slots) + 1))
        timing = Timing(first.astype(np.int32), lengths[examples], np.zeros((work_rows, width**2)))
    return _steps(edges, width, slots, len(examples), dense=dense), timing, of_context


def _steps(edges: Sequence[Edge], width: int, slots: Ints, n_tables: int, *, dense: bool) -> Steps:
    sources = np.array([edge.source for edge in edges], np.int64)
    moves = sources * width + np.array([edge.target for edge in edges], np.int64)
    stays = np.arange(width) * (width + 1)
    entries = np.arange(width**2) if dense else np.sort(np.concatenate([moves, stays]))
    stay_entries = np.searchsorted(entries, stays).astype(np.int32)
    shape = n_tables, len(entries)
    return Steps(
        slots=slots,
        edges=np.stack([np.searchsorted(entries, moves), stay_entries[sources]], 1).astype(
            np.int32
        ),
        stays=stay_entries,
        row_first=np.searchsorted(entries, np.arange(width + 1) * width).astype(np.int32),
        columns=(entries % width).astype(np.uint32),
        dense=dense,
        tables=np.zeros(shape),
        transposed=np.zeros(shape if dense else (0, 0)),
        adjoints=np.zeros(shape),
    )
