"""Laying out a process's transition matrices for the kernels."""

import numpy as np

from marterdsl.datasets.keys import distinct
from marterdsl.kernels.hmm.exponential import WORK_ROWS
from marterdsl.kernels.hmm.steps import Steps, Timing
from marterdsl.likelihood.expansion import Expansion
from marterdsl.model.components import Process
from marterdsl.model.limits import CHAIN_STATES
from marterdsl.support.arrays import Ints
from marterdsl.support.diagnostics import DataError, SpecError

MOST_ENTRIES = 200_000_000


def _edges_of(process: Process) -> Ints:
    """[3, edge]: source, target and node.

    A mixture that is drawn afresh for each replicate steps to each state with its weight.
    """
    if process.kind == "mixture" and process.clock == "replicate":
        if (n := len(process.start)) > CHAIN_STATES:
            message = f"a mixture per replicate can have {CHAIN_STATES:,} states, not {n:,}"
            raise SpecError(message, process.span, "list fewer states, or use --each triple")
        sources, targets = np.nonzero(~np.eye(n, dtype=np.bool_))
        return np.array([sources, targets, np.array(process.start)[targets]])
    edges = [(edge.source, edge.target, edge.node) for edge in process.edges]
    return np.array(edges, np.int64).reshape(-1, 3).T


def lay_out(
    process: Process, width: int, expansion: Expansion
) -> tuple[Steps, Timing | None, Ints]:
    """The steps, their timing, and [context] the table that leads into it."""
    (sources, targets, nodes), lengths = _edges_of(process), expansion.contexts.intervals
    versions, slots = expansion.versions(nodes)
    of_context, examples = versions
    if lengths is not None:
        known, codes = np.unique(lengths, return_inverse=True)
        of_context, examples = distinct(
            len(codes), [(versions.codes, len(slots)), (codes, len(known))]
        )
    dense = width <= 8 or 4 * len(nodes) > width**2 or lengths is not None
    work_rows = 0 if lengths is None else WORK_ROWS
    if (3 * len(examples) + work_rows) * (width**2 if dense else len(nodes) + width) > MOST_ENTRIES:
        message = f"{len(examples):,} step matrices over {len(process.start):,} states are too many"
        raise DataError(message, process.span, "round the times or covariates, or use fewer states")
    timing = None
    if lengths is not None:
        first = np.searchsorted(versions.codes[examples], np.arange(len(slots) + 1))
        timing = Timing(first.astype(np.int32), lengths[examples], np.zeros((work_rows, width**2)))
    return _steps(sources, targets, width, slots, len(examples), dense=dense), timing, of_context


def _steps(
    sources: Ints, targets: Ints, width: int, slots: Ints, n_tables: int, *, dense: bool
) -> Steps:
    moves = sources * width + targets
    stays = np.arange(width) * (width + 1)
    entries = np.arange(width**2) if dense else np.sort(np.concatenate([moves, stays]))
    stay_entries = np.searchsorted(entries, stays).astype(np.int32)
    edges = np.stack([np.searchsorted(entries, moves), stay_entries[sources]], axis=1)
    shape = n_tables, len(entries)
    return Steps(
        slots=slots,
        edges=edges.astype(np.int32),
        stays=stay_entries,
        row_first=np.searchsorted(entries, np.arange(width + 1) * width).astype(np.int32),
        columns=(entries % width).astype(np.uint32),
        dense=dense,
        tables=np.zeros(shape),
        transposed=np.zeros(shape if dense else (0, 0)),
        adjoints=np.zeros(shape),
    )
