"""When, in a design, the true state is drawn afresh or may change."""

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.model.components import Process
from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.diagnostics import DataError

MOST_SKIPPED = 2_000_000


def gaps_in(design: Dataset, process: Process) -> Ints:
    """[row]: the steps of the chain since the row before, or FRESH."""
    _verify_unit(design, process)
    gaps = np.full(len(design), FRESH, np.int32)
    if process.clock == "participant":
        gaps[:] = 0
    elif process.kind == "mixture" or design.unit != "session":
        return gaps
    elif process.kind == "rates":
        gaps[:] = 1
    else:
        skipped = np.diff(design.session, prepend=0) - 1
        skipped[design.participant_bounds()[:-1]] = 0
        if process.clock == "replicate":
            skipped *= design.responses.shape[1]
        if skipped.sum() > MOST_SKIPPED + len(design):
            message = "the session numbers skip too far for a chain to step across them"
            hint = "number the sessions 1, 2, 3, ..., or use rates with a time column"
            raise DataError(message, design.place(int(skipped.argmax())), hint)
        gaps[:] = skipped + 1
    gaps[design.participant_bounds()[:-1]] = FRESH
    return gaps


def intervals_in(design: Dataset, gaps: Ints) -> Floats:
    """[row]: the time since the row before."""
    if design.time is None and "time" in design.columns:
        hint = "rates need numbers or dates; name another column with --column time=NAME"
        raise DataError("the time column does not hold times", design.place(0), hint)
    time = design.session.astype(np.float64) if design.time is None else design.time
    intervals = np.where(gaps == FRESH, 0.0, np.diff(time, prepend=0.0))
    for bad, problem in (
        (~np.isfinite(time), "this session has no time"),
        (intervals < 0, "this session's time is earlier than that of the session before it"),
    ):
        if bad.any():
            raise DataError(problem, design.place(int(bad.argmax())), "rates need times in order")
    return intervals


def _verify_unit(design: Dataset, process: Process) -> None:
    if design.unit == "response" and process.clock not in ("trial", "participant"):
        raise DataError(
            "choice counts do not say which responses came in one session, as this model needs",
            process.span or design.place(0),
            "use a binary model (wst, mmtp, ...), mixture per trial or mixture per participant",
        )
    anonymous = design.n_participants == 1
    if design.unit == "pattern" and process.clock == "participant" and anonymous:
        raise DataError(
            "these pattern counts do not say whose each session was, as this model needs",
            process.span,
            "if each person gave one session, a mixture per session is the same model",
        )
