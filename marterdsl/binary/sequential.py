"""Importance sampling that draws one probability at a time within what the linear rules leave.

The points are randomly shifted copies of a low-discrepancy sequence. Each copy gives an unbiased
estimate, and their spread gives the standard error.
"""

import math
from functools import lru_cache

import numpy as np

from marterdsl.arrays import Floats, Ints
from marterdsl.binary.circuit import Circuit, dense, sparse
from marterdsl.binary.components import Component
from marterdsl.binary.formula import Row
from marterdsl.binary.mass import Mass, effective_size, log_beta
from marterdsl.binary.orders import closing_order

COPIES = 32
FIRST_POINTS = 128
"""In each copy."""
PILOT_POINTS = 512
MOST_AT_ONCE = 1024
EFFORT = 1000
"""The most points drawn, times the standard error that is asked for; fewer for long rules."""
FEWEST_EFFECTIVE = 500
"""With fewer effective points, the spread of the copies cannot be trusted."""
MOST_TILTS = 20
FEW_TRIALS = 40
FEW_ROWS = 100
"""With more, a row bounds only the last of its variables: looking ahead would cost too much."""
_LEAST_LOG_DENSITY = -600.0


class Sequential:
    def __init__(self, component: Component) -> None:
        variables, clauses = component.variables, component.clauses
        position = {variable: index for index, variable in enumerate(variables)}
        rest = [clause for clause in clauses if not isinstance(clause, Row)]
        self._rest = Circuit(component.space.model.graph, variables, rest) if rest else None
        self._bounds = _bounds(*dense([c.form for c in clauses if isinstance(c, Row)], position))
        terms = len(self._bounds[3]) + (10 * len(self._rest.gates[1]) if self._rest else 0)
        self._effort = EFFORT / (1 + terms / 2000)

    def mass(self, counts: Ints, rng: np.random.Generator, precision: float) -> Mass | None:
        """None where too few points would carry weight."""
        # A tilt could lose whole pieces of a region that is not convex.
        proposal = _Proposal(counts) if self._rest else self._tilted(counts, rng)
        length, most = FIRST_POINTS, int(self._effort / precision / COPIES)
        while True:
            mass, effective = self._estimate(proposal, length, rng)
            trusted = mass is not None and effective >= FEWEST_EFFECTIVE
            if mass and trusted and (mass.se <= precision or length >= most):
                return mass
            if length >= most or (effective + 3) * most / length < FEWEST_EFFECTIVE:
                return None
            # Fresh points each time: pooling them would favour runs that happened to look precise.
            wanted = (mass.se / precision) ** 1.7 * 1.3 if mass and trusted else 8.0
            length = min(most, math.ceil(length * wanted))

    def _estimate(
        self, proposal: "_Proposal", length: int, rng: np.random.Generator
    ) -> tuple[Mass | None, float]:
        size = len(proposal.counts)
        shifts = rng.random((size, COPIES, 1))
        totals, moments, squares, scale = np.zeros(COPIES), np.zeros(size), 0.0, -1e300
        for first in range(0, length, MOST_AT_ONCE):
            steps = np.arange(first, min(first + MOST_AT_ONCE, length))
            points, logs = self._draw(proposal, _folded(shifts + _strides(size) * steps))
            largest = max(scale, logs.max())
            shrink, weights, scale = math.exp(scale - largest), np.exp(logs - largest), largest
            totals = totals * shrink + weights.reshape(COPIES, -1).sum(axis=1)
            moments = moments * shrink + np.einsum("vp,p->v", points, weights)
            squares = squares * shrink**2 + float(np.einsum("p,p", weights, weights))
        if not squares:
            return None, 0.0
        spread = totals.std(ddof=1) / totals.mean() / math.sqrt(COPIES)
        # A sliver that no point has met can hold about one point's share.
        se = math.hypot(spread, 1 / (COPIES * length))
        log = scale + math.log(totals.mean() / length) - log_beta(proposal.counts).sum()
        return Mass(log, moments / totals.sum(), se), totals.sum() ** 2 / squares

    def _tilted(self, counts: Ints | Floats, rng: np.random.Generator) -> "_Proposal":
        """Lean each proposal towards the values that later variables find room after."""
        # The best tilt grows in step with the counts, and is easier to find for smaller ones.
        many = counts.sum(axis=1).max() > FEW_TRIALS
        proposal = _Proposal(counts, 3 * self._tilted(counts / 3, rng).tilt if many else None)
        settled = 0
        for _ in range(MOST_TILTS):
            uniforms = rng.random((len(counts), PILOT_POINTS))
            logs = self._draw(proposal, uniforms)[1]
            alive, effective = np.isfinite(logs).sum(), effective_size(logs)
            settled += effective > PILOT_POINTS / 8
            if not alive or effective > 0.8 * PILOT_POINTS or settled > 3:
                break
            while effective_size(logs) < min(alive / 2, PILOT_POINTS / 16):
                logs = logs / 2
            weights = np.exp(logs - logs.max())
            drift = uniforms @ weights / weights.sum() - uniforms.mean(axis=1)
            proposal = _Proposal(counts, proposal.tilt + 3 * drift / proposal.spread())
        return proposal

    def _draw(self, proposal: "_Proposal", uniforms: Floats) -> tuple[Floats, Floats]:
        from marterdsl.kernels.region_sampling import draw_in_turn

        points, logs = np.empty_like(uniforms), np.zeros(uniforms.shape[1])
        tables = (proposal.below, proposal.log_density, proposal.counts.astype(np.float64))
        work = (np.empty((5, 256)), np.empty(256, np.int64))
        draw_in_turn(*self._bounds, *tables, uniforms, *work, points, logs)
        if self._rest:
            logs[self._rest.shortfall(points) > 0] = -np.inf
        return points, logs


class _Proposal:
    """Each posterior times exp(tilt * x), as a step function. The weights undo both changes."""

    def __init__(self, counts: Ints | Floats, tilt: Floats | None = None) -> None:
        self.counts, self.tilt = counts, np.zeros(len(counts)) if tilt is None else tilt
        cells = 1 << min(max(int(4 * counts.sum(axis=1).max()).bit_length(), 8), 16)
        self._middles = middles = (np.arange(cells) + 0.5) / cells
        logs = counts @ np.log([middles, 1 - middles]) + self.tilt[:, None] * middles
        logs = np.maximum(logs - logs.max(axis=1, keepdims=True), _LEAST_LOG_DENSITY)
        heights = np.exp(logs)
        total = heights.sum(axis=1, keepdims=True)
        self._masses, self.log_density = heights / total, logs - np.log(total / cells)
        self.below = np.zeros((len(counts), 2 * cells + 2))
        np.cumsum(self._masses, axis=1, out=self.below[:, 1 : cells + 1])
        np.cumsum(self._masses[:, ::-1], axis=1, out=self.below[:, cells + 2 :])

    def spread(self) -> Floats:
        offsets = self._middles - (self._masses @ self._middles)[:, None]
        return np.asarray(np.sqrt((self._masses * offsets**2).sum(axis=1)) + self._middles[0] / 2)


def _bounds(matrix: Floats, offsets: Floats) -> tuple[np.ndarray, ...]:  # type: ignore[type-arg]
    """The bounds on each variable in turn, the later variables being at their most helpful."""
    order = closing_order([np.flatnonzero(row).tolist() for row in matrix], matrix.shape[1])
    earlier, slopes, limits, lower = np.zeros(len(order), bool), [], [], []
    for variable in order:
        own, known = matrix[:, variable], matrix * earlier
        earlier[variable] = True
        best = offsets + np.maximum(matrix[:, ~earlier], 0).sum(axis=1)
        looks_ahead = len(matrix) <= FEW_ROWS or ~matrix[:, ~earlier].any(axis=1)
        bites = (
            looks_ahead & (own != 0) & (best + np.minimum(matrix[:, earlier], 0).sum(axis=1) < 0)
        )
        slopes.append(-known[bites] / own[bites, None])
        limits.append(-best[bites] / own[bites])
        lower.append(own[bites] > 0)
    first = np.cumsum([0, *map(len, limits)])
    return np.array(order), first, *sparse(np.vstack(slopes)), np.hstack(limits), np.hstack(lower)


@lru_cache
def _strides(size: int) -> Floats:
    """Richtmyer's sequence steps by the square roots of the primes."""
    numbers = range(2, 16 * size + 2)
    primes = [n for n in numbers if all(n % m for m in range(2, math.isqrt(n) + 1))]
    return np.sqrt(primes[:size]).reshape(size, 1, 1) % 1


def _folded(positions: Floats) -> Floats:
    """Wrap into 0..1 by reflection, which keeps the integrand continuous."""
    return 2 * np.abs(positions - np.rint(positions)).reshape(len(positions), -1)
