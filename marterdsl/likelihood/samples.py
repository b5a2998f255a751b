"""Observed or resampled responses to a design, in a form that does not depend on the model."""

from dataclasses import dataclass

import numpy as np

from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.rows import Rows
from marterdsl.support.arrays import Ints
from marterdsl.support.diagnostics import DataError

MOST_EXPANDED = 500_000_000


@dataclass(frozen=True)
class Sample:
    responses: Ints
    """[row, replicate, choice]."""
    sources: Ints | slice
    """[row]: the row of the design that it stands for, in ascending order."""
    weights: Ints | None = None

    @classmethod
    def observed(cls, binding: Binding) -> "Sample":
        return cls(binding.design.responses, slice(None), binding.design.weight)

    def expanded(self) -> "Sample":
        """The same responses with a row for each occurrence, in place of counts."""
        if self.weights is None:
            return self
        if int(self.weights.sum()) * self.responses[0].size > MOST_EXPANDED:
            raise DataError("these counts are too large to check one response at a time")
        rows = np.arange(len(self.weights)).repeat(self.weights)
        sources = rows if isinstance(self.sources, slice) else self.sources[rows]
        return Sample(self.responses[rows], sources)

    def rows(self, binding: Binding) -> Rows:
        """The responses with the contexts and steps that this model gives them."""
        gaps = binding.rows.gaps[self.sources]
        if binding.process.clock == "participant":
            people = binding.design.participant.codes[self.sources]
            gaps = np.where(np.diff(people, prepend=-1), FRESH, 0).astype(np.int32)
        return Rows(self.responses, binding.rows.contexts[self.sources], gaps, self.weights)
