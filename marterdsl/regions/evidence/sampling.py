"""The components that have no exact method."""

from functools import cached_property

import numpy as np

from marterdsl.regions.evidence.annealing import Annealing
from marterdsl.regions.evidence.integral import Integral
from marterdsl.regions.evidence.sequential import Sequential
from marterdsl.regions.geometry.components import Component
from marterdsl.support.arrays import Floats, Ints

BATCH = 1 << 16
LEAST_HITS = 8
"""In a batch from the whole cube, for rejection to be worth going on with."""


class Sampler:
    """The direct way where it finds the region often enough, and otherwise annealing."""

    def __init__(self, component: Component) -> None:
        self._component = component

    @cached_property
    def _sequential(self) -> Sequential:
        return Sequential(self._component)

    @cached_property
    def _annealing(self) -> Annealing:
        return Annealing(self._component)

    def mass(self, counts: Ints, rng: np.random.Generator, precision: float) -> Integral:
        return self._sequential.mass(counts, rng, precision) or self._annealing.mass(counts, rng)

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        batches = [self._hits(rng)]
        more = self._hits if len(batches[0]) >= min(size, LEAST_HITS) else self._annealing.draw
        while sum(map(len, batches)) < size:
            batches.append(more(rng))
        return np.vstack(batches)[:size]

    def _hits(self, rng: np.random.Generator) -> Floats:
        points = rng.random((len(self._component.variables), BATCH))
        return np.asarray(points.T[self._annealing.whole.shortfall(points) == 0])
