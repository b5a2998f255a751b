"""Checking a fit by one-step-ahead prediction of each response from all those before it.

This serves where a table of whole sessions cannot: sessions that depend on each other, or too many
choices. Responses are tallied by the replicate before them, in the same session and in the last. If
the model is right, the prediction errors are martingale differences, so they are uncorrelated
however the state drifts.
"""

from dataclasses import dataclass

import numpy as np

from marterdsl.kernels.hmm.walk import predict
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.rows import Rows
from marterdsl.stats.divergence import g_and_pearson
from marterdsl.support.arrays import Floats

WITHIN, BETWEEN = 1, 2
COUNT, OBSERVED, EXPECTED, VARIANCE = range(4)


@dataclass(frozen=True)
class Predictions:
    tally: Floats
    """[lag, history, place, 4]; see `kernels.hmm.walk.predict`."""
    whole: bool
    """Whether the cells are whole patterns, or else single choices."""
    impossible: int | None
    """The first row that could not have happened."""

    @classmethod
    def of(cls, binding: Binding, rows: Rows, theta: Floats) -> "Predictions":
        sessions, replicates, choices = rows.responses.shape
        whole = choices <= 3 or (choices <= 8 and 10 * 4**choices <= sessions * replicates)
        tally = np.zeros((3, 2**choices, 2**choices - 1, 4) if whole else (3, 9, choices, 4))
        work = np.zeros((2, binding.n_states * len(binding.level_slots)))
        row = predict(binding.walk(theta, rows), rows.responses, work, tally, whole)
        return cls(tally, whole, None if row < 0 else row)

    @property
    def cells(self) -> int:
        return int((self.tally[..., VARIANCE] > 1e-9).sum())

    def statistics(self) -> tuple[float, float]:
        """G and Pearson's chi-square, both scaled by each cell's true variance."""
        n, observed, expected, variance = self.tally[self.tally[..., VARIANCE] > 1e-9].T
        counts, means = (np.column_stack([first, n - first]) for first in (observed, expected))
        deviances, _ = g_and_pearson(counts, means.clip(1e-300))
        deviances *= means.prod(axis=1) / (n * variance)
        return float(deviances.sum()), float(((observed - expected) ** 2 / variance).sum())
