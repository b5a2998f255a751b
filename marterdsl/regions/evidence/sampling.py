"""Monte Carlo integration and sampling, for the subregions that have no exact method."""

from functools import cached_property

import numpy as np

from marterdsl.regions.evidence.importance import ImportanceSampler
from marterdsl.regions.evidence.integral import Integral, verify_trials
from marterdsl.regions.evidence.smc import SequentialMonteCarlo
from marterdsl.regions.geometry.subregions import Subregion
from marterdsl.support.arrays import Floats, Ints

MOST_TRIALS = 10**6
"""Up to this many for a pair, the standard errors have been confirmed against exact values."""
BATCH = 1 << 16
LEAST_HITS = 8
"""Rejection sampling is used if at least this many of a batch from the cube lie in the region."""


class Sampler:
    """Importance or rejection sampling, or sequential Monte Carlo if they seldom hit the region."""

    def __init__(self, subregion: Subregion) -> None:
        self._subregion = subregion

    @cached_property
    def _importance(self) -> ImportanceSampler:
        return ImportanceSampler(self._subregion)

    @cached_property
    def _smc(self) -> SequentialMonteCarlo:
        return SequentialMonteCarlo(self._subregion)

    def integrate(self, counts: Ints, rng: np.random.Generator, precision: float) -> Integral:
        verify_trials(counts, MOST_TRIALS, "a Bayes factor that has to be sampled")
        return self._importance.integrate(counts, rng, precision) or self._smc.integrate(
            counts, rng
        )

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        batches = [self._hits(rng)]
        more = self._hits if len(batches[0]) >= min(size, LEAST_HITS) else self._smc.draw
        while sum(map(len, batches)) < size:
            batches.append(more(rng))
        return np.vstack(batches)[:size]

    def _hits(self, rng: np.random.Generator) -> Floats:
        points = rng.random((len(self._subregion.variables), BATCH))
        return np.asarray(points.T[self._smc.whole.violation(points) == 0])
