"""Responses with their place in a design."""

from dataclasses import dataclass

import numpy as np

from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.support.arrays import Ints
from marterdsl.support.diagnostics import DataError

MOST_EXPANDED = 500_000_000


@dataclass(frozen=True)
class Rows:
    responses: Ints
    """[row, replicate, choice]."""
    contexts: Ints
    gaps: Ints
    """[row]: the steps of the chain since the row before, or FRESH."""
    weights: Ints | None = None

    @property
    def independent(self) -> bool:
        """Whether every row starts afresh."""
        return bool(self.gaps.max() == FRESH)

    def stretches(self, firsts: Ints, length: int) -> "Rows":
        """Runs of rows as sequences of their own. A run ends early where the data do."""
        rows = (firsts[:, None] + np.arange(length)).ravel()
        gaps = np.where(np.arange(len(rows)) % length, self.gaps.take(rows, mode="clip"), FRESH)
        kept = rows < len(self.gaps)
        rows = rows[kept]
        return Rows(self.responses[rows], self.contexts[rows], gaps[kept].astype(np.int32))

    def expanded(self, *, independent: bool) -> "Rows":
        """A row for each occurrence. Counts have no order, so each sequence is shuffled."""
        if self.weights is None:
            return self
        if int(self.weights.sum()) * self.responses[0].size > MOST_EXPANDED:
            raise DataError("these counts are too large to check one response at a time")
        rows = np.arange(len(self.gaps)).repeat(self.weights)
        gaps = np.full(len(rows), FRESH, np.int32)
        if not independent:
            sequences = np.cumsum(self.gaps == FRESH)[rows]
            rows = rows[np.lexsort((np.random.default_rng(0).random(len(rows)), sequences))]
            gaps[1:][sequences[1:] == sequences[:-1]] = 0
        return Rows(self.responses[rows], self.contexts[rows], gaps)
