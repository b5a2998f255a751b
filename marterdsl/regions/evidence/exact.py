"""The subregions that can be integrated exactly, and drawn from directly."""

import math
from dataclasses import dataclass

import numpy as np

from marterdsl.regions.evidence.integral import (
    Integral,
    Integrator,
    interval_integral,
    log_below,
    log_beta,
    union,
)
from marterdsl.regions.geometry.orders import Paths
from marterdsl.support.arrays import Floats, Ints

NEGLIGIBLE = 1e-12
"""Orthants are left out once all that remain cannot add this share to the probability."""
MOST_BLOCKS = 1_000_000
"""The most blocks of coefficients at one time, which take half a gigabyte with their adjoints."""
MOST_TRIALS = 10_000_000
"""With more trials, the coefficients of one block could span more than a float's range."""


@dataclass(frozen=True)
class Intervals:
    """One variable, in a union of intervals."""

    intervals: list[tuple[float, float]]

    def integrate(self, counts: Ints, rng: np.random.Generator, precision: float) -> Integral:
        a, b = counts[0].tolist()
        parts = np.array([interval_integral(a, b, low, high) for low, high in self.intervals])
        return union(parts[:, 0], parts[:, 1:])

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        lows, highs = np.array(self.intervals).T
        picked = rng.choice(len(lows), size, p=(highs - lows) / (highs - lows).sum())
        return np.asarray(rng.uniform(lows[picked], highs[picked]))[:, None]


@dataclass(frozen=True)
class Orthants:
    """A union of orthants, in each of which every probability is on a given side of one half."""

    orthants: Ints

    def integrate(self, counts: Ints, rng: np.random.Generator, precision: float) -> Integral:
        halves = ((0.5, 1.0), (0.0, 0.5))
        sides = np.array(
            [[interval_integral(a, b, *h) for h in halves] for a, b in counts.tolist()]
        )
        logs = _orthant_sums(self.orthants, sides[..., 0])
        total = np.logaddexp.reduce(logs)
        second = np.einsum("l,lv->v", np.exp(logs - total), self.orthants)
        return Integral(total, sides[:, 0, 1] * (1 - second) + sides[:, 1, 1] * second)

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        picked = self.orthants[rng.integers(len(self.orthants), size=size)]
        return _into_orthant(picked, rng.random(picked.shape) / 2)


@dataclass(frozen=True)
class OrderCells:
    """A union of cells, each an orthant with an order of strengths; see `geometry.orders`."""

    paths: Paths
    otherwise: Integrator
    """The method for millions of trials, where the polynomials would not fit in memory."""

    def integrate(self, counts: Ints, rng: np.random.Generator, precision: float) -> Integral:
        """Orthants are taken likeliest first, since an orthant's probability bounds its cells'."""
        if counts.sum() > MOST_TRIALS:
            return self.otherwise.integrate(counts, rng, precision)
        sides = np.array([[log_below(b, a, 0.5), log_below(a, b, 0.5)] for a, b in counts.tolist()])
        bounds = _orthant_sums(self.paths.orthants, sides)
        order = np.argsort(-bounds)
        left = np.logaddexp.accumulate(bounds[order][::-1])[::-1]
        parts: list[Integral] = []
        done, most = 0, len(order)
        while True:
            least = np.logaddexp.reduce([part.log for part in parts]) + math.log(NEGLIGIBLE)
            cutoff = least if parts else left[0] + math.log(NEGLIGIBLE)
            wanted = min(int((left[done:] > cutoff).sum()), most)
            if not wanted:
                return union(np.array([p.log for p in parts]), np.array([p.means for p in parts]))
            if part := self._batch(counts, order[done : done + wanted], least):
                parts.append(part)
                done += wanted
            elif wanted > 1:
                most = wanted // 2
            else:
                return self.otherwise.integrate(counts, rng, precision)

    def _batch(self, counts: Ints, orthants: Ints, least: float) -> Integral | None:
        """None if it needs too much memory. Means are skipped if its log is below `least`."""
        from marterdsl.kernels.polytope import order_integrals as integrals

        paths = self.paths
        graph = (paths.first_edge, paths.source, paths.variable, paths.codes)
        shape = np.zeros((len(paths.codes), 4), np.int64)
        shape[paths.ends[orthants], 0] = 1
        blocks = integrals.lay_out(*graph, np.ascontiguousarray(counts, np.int64), shape)
        if blocks > MOST_BLOCKS:
            return None
        values, scales = np.zeros((blocks, integrals.BLOCK)), np.full(blocks, integrals.EMPTY)
        log_total = integrals.forward(paths.first_edge, paths.source, shape, values, scales)
        at_one_half = -(int(counts.sum()) + len(counts)) * math.log(2)
        found = Integral(log_total + at_one_half - log_beta(counts).sum(), np.zeros(len(counts)))
        if found.log > least:
            adjoint = (np.zeros(values.shape), np.full(blocks, integrals.EMPTY))
            ends = (paths.ends[0], log_total)
            integrals.backward(*graph, shape, values, scales, *adjoint, *ends, found.means)
        return found

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        """All cells have the same volume, so pick a path uniformly and then a point in its cell."""
        paths, variables = self.paths, self.paths.orthants.shape[1]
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
        return _into_orthant(paths.orthants[picked], points)


def _orthant_sums(orthants: Ints, sides: Floats) -> Floats:
    return np.asarray(sides[:, 0].sum() + np.einsum("lv,v->l", orthants, sides[:, 1] - sides[:, 0]))


def _into_orthant(orthants: Ints, less_favoured: Floats) -> Floats:
    return np.where(orthants, less_favoured, 1 - less_favoured)
