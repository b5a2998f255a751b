"""Responses with their place in a design."""

from dataclasses import dataclass

import numpy as np

from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.support.arrays import Ints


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
