"""The components that can be integrated exactly, and drawn from directly."""

import math
from dataclasses import dataclass

import numpy as np

from marterdsl.regions.evidence.integral import (
    Integral,
    Integrator,
    log_below,
    log_beta,
    log_sum,
    mass_between,
    mixed,
)
from marterdsl.regions.geometry.orders import Paths
from marterdsl.support.arrays import Floats, Ints

NEGLIGIBLE = 1e-12
"""Leanings are left out once all that remain cannot add this share to the mass."""
MOST_BLOCKS = 1_000_000
"""Of coefficients at one time: half a gigabyte with their adjoints."""
MOST_TRIALS = 10_000_000
"""Past this, one block of coefficients could span more than a float does."""


@dataclass(frozen=True)
class Stretches:
    """One variable, in a union of intervals."""

    intervals: list[tuple[float, float]]

    def mass(self, counts: Ints, rng: np.random.Generator, precision: float) -> Integral:
        a, b = counts[0].tolist()
        pieces = np.array([mass_between(a, b, low, high) for low, high in self.intervals])
        return mixed(pieces[:, 0], pieces[:, 1:])

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        lows, highs = np.array(self.intervals).T
        picked = rng.choice(len(lows), size, p=(highs - lows) / (highs - lows).sum())
        return np.asarray(rng.uniform(lows[picked], highs[picked]))[:, None]


@dataclass(frozen=True)
class Leanings:
    """A union of the corners of the cube that are cut off at one half."""

    leanings: Ints

    def mass(self, counts: Ints, rng: np.random.Generator, precision: float) -> Integral:
        halves = ((0.5, 1.0), (0.0, 0.5))
        sides = np.array([[mass_between(a, b, *h) for h in halves] for a, b in counts.tolist()])
        logs = _leaning_sums(self.leanings, sides[..., 0])
        total = log_sum(logs)
        second = np.einsum("l,lv->v", np.exp(logs - total), self.leanings)
        return Integral(total, sides[:, 0, 1] * (1 - second) + sides[:, 1, 1] * second)

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        picked = self.leanings[rng.integers(len(self.leanings), size=size)]
        return _leaning_to(picked, rng.random(picked.shape) / 2)


@dataclass(frozen=True)
class Orders:
    """A union of cells, each with its leanings and its order of strengths."""

    paths: Paths
    otherwise: Integrator
    """For millions of trials, where the polynomials would not fit in memory."""

    def mass(self, counts: Ints, rng: np.random.Generator, precision: float) -> Integral:
        """Leanings come in batches, likeliest first: a leaning's mass bounds its cells'."""
        sides = np.array([[log_below(b, a, 0.5), log_below(a, b, 0.5)] for a, b in counts.tolist()])
        bounds = _leaning_sums(self.paths.leanings, sides)
        order = np.argsort(-bounds)
        left = np.logaddexp.accumulate(bounds[order][::-1])[::-1]
        pieces: list[Integral] = []
        done, most = 0, len(order)
        while True:
            least = log_sum(np.array([piece.log for piece in pieces])) + math.log(NEGLIGIBLE)
            cutoff = least if pieces else left[0] + math.log(NEGLIGIBLE)
            wanted = min(int((left[done:] > cutoff).sum()), most)
            if not wanted:
                return mixed(np.array([p.log for p in pieces]), np.array([p.means for p in pieces]))
            if piece := self._batch(counts, order[done : done + wanted], least):
                pieces.append(piece)
                done += wanted
            elif wanted > 1:
                most = wanted // 2
            else:
                return self.otherwise.mass(counts, rng, precision)

    def _batch(self, counts: Ints, leanings: Ints, least: float) -> Integral | None:
        """None if it needs too much memory. A log mass below `least` is not worth its means."""
        from marterdsl.kernels.polytope import order_integrals as integrals

        paths = self.paths
        graph = (paths.first_edge, paths.source, paths.variable, paths.codes)
        shape = np.zeros((len(paths.codes), 4), np.int64)
        shape[paths.ends[leanings], 0] = 1
        blocks = integrals.lay_out(*graph, np.ascontiguousarray(counts, np.int64), shape)
        if blocks > MOST_BLOCKS or counts.sum() > MOST_TRIALS:
            return None
        values, scales = np.zeros((blocks, integrals.BLOCK)), np.full(blocks, integrals.EMPTY)
        log_total = integrals.forward(paths.first_edge, paths.source, shape, values, scales)
        at_one_half = -(int(counts.sum()) + len(counts)) * math.log(2)
        mass = Integral(log_total + at_one_half - log_beta(counts).sum(), np.zeros(len(counts)))
        if mass.log > least:
            adjoint = (np.zeros(values.shape), np.full(blocks, integrals.EMPTY))
            ends = (paths.ends[0], log_total)
            integrals.backward(*graph, shape, values, scales, *adjoint, *ends, mass.means)
        return mass

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """Cells are all of one size: pick a path, walking back from its end, and a point in it."""
        paths, variables = self.paths, self.paths.leanings.shape[1]
        ways = np.ones(len(paths.codes))
        for _ in range(variables):
            ways[1:] = np.add.reduceat(ways[paths.source], paths.first_edge[1:-1])
        # Each state's edges share one unit of a line, in proportion to the ways through them.
        shares = ways[paths.source] / np.repeat(ways, np.diff(paths.first_edge))
        line = np.cumsum(shares)
        picked = rng.choice(len(paths.ends), size, p=ways[paths.ends] / ways[paths.ends].sum())
        states, points = paths.ends[picked], np.empty((size, variables))
        for weakest in np.sort(rng.random((size, variables)) / 2, axis=1).T[::-1]:
            edges = np.searchsorted(line, states - 1 + rng.random(size))
            edges = np.clip(edges, paths.first_edge[states], paths.first_edge[states + 1] - 1)
            points[np.arange(size), paths.variable[edges]] = weakest
            states = paths.source[edges]
        return _leaning_to(paths.leanings[picked], points)


def _leaning_sums(leanings: Ints, sides: Floats) -> Floats:
    return np.asarray(sides[:, 0].sum() + np.einsum("lv,v->l", leanings, sides[:, 1] - sides[:, 0]))


def _leaning_to(leanings: Ints, less_favoured: Floats) -> Floats:
    return np.where(leanings, less_favoured, 1 - less_favoured)
