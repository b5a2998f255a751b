"""Importance sampling by sequential conditioning, as in the Geweke-Hajivassiliou-Keane simulator.

Each probability in turn is drawn from its posterior, cut to the interval that the linear rules
leave it, so few draws are wasted. Each randomly shifted copy of a lattice gives an unbiased
estimate, and their spread gives the standard error.
"""

import math
from functools import cached_property

import numpy as np

from marterdsl.regions.evidence.integral import Integral, effective_size, log_beta
from marterdsl.regions.evidence.lattice import shifted_copies
from marterdsl.regions.geometry.circuit import Circuit, dense, sparse
from marterdsl.regions.geometry.formula import HalfSpace
from marterdsl.regions.geometry.orders import closing_order
from marterdsl.regions.geometry.subregions import Subregion
from marterdsl.support.arrays import Floats, Ints

FEWEST_COPIES = 24
LARGEST_LATTICE = 8192
"""Also the most points drawn at once."""
FIRST_EFFORT, MOST_EFFORT = 6.2, 1000
"""The points of the first try and of the last, times the standard error that is asked for."""
FEWEST_POINTS = 128 * FEWEST_COPIES
FEWEST_EFFECTIVE = 500
"""With fewer effective points, the spread of the copies cannot be trusted."""
PILOT_POINTS = 512
MOST_TILTS = 20
FEW_TRIALS = 40
FEW_ROWS = 100
"""With more inequalities than this, each bounds only its last variable, to save time."""
OTHER_ORDERS = 7
WORTH_REORDERING = 40_000
"""If more points than this are needed, trying other orders of the variables pays for itself."""
_LEAST_LOG_DENSITY = -600.0


class ImportanceSampler:
    def __init__(self, subregion: Subregion) -> None:
        variables, clauses = subregion.variables, subregion.clauses
        position = {variable: index for index, variable in enumerate(variables)}
        rest = [clause for clause in clauses if not isinstance(clause, HalfSpace)]
        self._rest = Circuit(subregion.feasible.model.graph, variables, rest) if rest else None
        self._rows = dense([c.form for c in clauses if isinstance(c, HalfSpace)], position)
        self._usual = _Order(*self._rows, self._rest, np.arange(len(variables)))
        terms = self._usual.terms + (10 * len(self._rest.gates.parts) if self._rest else 0)
        self._effort = MOST_EFFORT / (1 + terms / 2000)

    @cached_property
    def _others(self) -> list["_Order"]:
        rng, size = np.random.default_rng(0), self._rows[0].shape[1]
        return [_Order(*self._rows, None, rng.permutation(size)) for _ in range(OTHER_ORDERS)]

    def integrate(
        self, counts: Ints, rng: np.random.Generator, precision: float
    ) -> Integral | None:
        """None if the effective sample size stays too small for the estimate to be trusted."""
        # A tilt could lose whole parts of a region that is not convex.
        order, may_reorder = self._usual, not self._rest
        proposal = _Proposal(counts) if self._rest else order.tilted(counts, rng)
        points, most = max(FIRST_EFFORT / precision, FEWEST_POINTS), self._effort / precision
        while True:
            found, effective = order.estimate(proposal, points, rng)
            trusted = found is not None and effective >= FEWEST_EFFECTIVE
            if found and trusted and (found.se <= precision or points >= most):
                return found
            # Fresh points each time: pooling them would favour runs that happened to look precise.
            wanted = points * ((found.se / precision) ** 1.5 * 1.3 if found and trusted else 16.0)
            if may_reorder and wanted > WORTH_REORDERING:
                tried = [(order, proposal), *((o, o.tilted(counts, rng)) for o in self._others)]
                order, proposal = max(tried, key=lambda pair: pair[0].efficiency(pair[1], rng))
                may_reorder, wanted = False, min(wanted / 2, WORTH_REORDERING)
            elif points >= most or (effective + 3) * most / points < FEWEST_EFFECTIVE:
                return None
            points = min(most, wanted)


class _Order:
    """An order of the variables, with the bounds that the earlier ones put on each.

    A bound assumes that the later variables take the values that make it loosest.
    """

    def __init__(self, matrix: Floats, offsets: Floats, rest: Circuit | None, ties: Ints) -> None:
        """`ties` is the order to use among variables that the inequalities do not tell apart."""
        mentions = [np.flatnonzero(row).tolist() for row in matrix[:, ties]]
        self._variables, self._rest = ties[closing_order(mentions, len(ties))], rest
        earlier, slopes, limits, lower = np.zeros(len(ties), bool), [], [], []
        for variable in self._variables:
            own, known = matrix[:, variable], matrix * earlier
            earlier[variable] = True
            best = offsets + np.maximum(matrix[:, ~earlier], 0).sum(axis=1)
            counted = len(matrix) <= FEW_ROWS or ~matrix[:, ~earlier].any(axis=1)
            binds = counted & (own != 0) & (best + np.minimum(matrix[:, earlier], 0).sum(1) < 0)
            slopes.append(-known[binds] / own[binds, None])
            limits.append(-best[binds] / own[binds])
            lower.append(own[binds] > 0)
        first, entries = np.cumsum([0, *map(len, limits)]), sparse(np.vstack(slopes))
        self._bounds = (self._variables, first, *entries, np.hstack(limits), np.hstack(lower))
        self.terms = len(entries[1])

    def estimate(
        self, proposal: "_Proposal", wanted: float, rng: np.random.Generator
    ) -> tuple[Integral | None, float]:
        """The integral from about `wanted` points, and their effective sample size."""
        size = min(1 << int(math.log2(wanted / FEWEST_COPIES)), LARGEST_LATTICE)
        copies, at_once = round(wanted / size), LARGEST_LATTICE // size
        totals, moments, squares, scale = np.zeros(copies), 0 * proposal.tilt, 0.0, -1e300
        for first in range(0, copies, at_once):
            count = min(at_once, copies - first)
            points, logs = self._draw(proposal, shifted_copies(len(moments), size, count, rng))
            largest = max(scale, logs.max())
            shrink, weights, scale = math.exp(scale - largest), np.exp(logs - largest), largest
            totals *= shrink
            totals[first : first + count] = weights.reshape(count, size).sum(axis=1)
            moments = moments * shrink + np.einsum("vp,p->v", points, weights)
            squares = squares * shrink**2 + float(np.einsum("p,p", weights, weights))
        if not squares:
            return None, 0.0
        spread = totals.std(ddof=1) / totals.mean() / math.sqrt(copies - 2)
        # A sliver that no point has met can hold about one point's share.
        se = math.hypot(spread, 1 / (copies * size))
        log = scale + math.log(totals.mean() / size) - log_beta(proposal.counts).sum()
        return Integral(log, moments / totals.sum(), se), totals.sum() ** 2 / squares

    def tilted(self, counts: Ints | Floats, rng: np.random.Generator) -> "_Proposal":
        """Tilt each proposal exponentially, by pilot runs, towards the values with most weight."""
        # The best tilt grows in step with the counts, and is easier to find for smaller ones.
        many = counts.sum(axis=1).max() > FEW_TRIALS
        proposal = _Proposal(counts, 3 * self.tilted(counts / 3, rng).tilt if many else None)
        settled, drift = 0, np.empty(len(counts))
        for _ in range(MOST_TILTS):
            uniforms = rng.random((len(counts), PILOT_POINTS))
            logs = self._draw(proposal, uniforms)[1]
            alive, effective = np.isfinite(logs).sum(), float(effective_size(logs))
            settled += effective > PILOT_POINTS / 8
            if not alive or effective > 0.8 * PILOT_POINTS or settled > 3:
                break
            while effective_size(logs) < min(alive / 2, PILOT_POINTS / 16):
                logs = logs / 2
            weights = np.exp(logs - logs.max())
            drift[self._variables] = uniforms @ weights / weights.sum() - uniforms.mean(axis=1)
            proposal = _Proposal(counts, proposal.tilt + 3 * drift / proposal.spread())
        return proposal

    def efficiency(self, proposal: "_Proposal", rng: np.random.Generator) -> float:
        uniforms = rng.random((len(self._variables), 2 * PILOT_POINTS))
        return float(effective_size(self._draw(proposal, uniforms)[1]))

    def _draw(self, proposal: "_Proposal", uniforms: Floats) -> tuple[Floats, Floats]:
        """`points[variable, point]` and their log weights, from `uniforms[step, point]`."""
        from marterdsl.kernels.polytope.region_sampling import draw_in_turn

        points, logs = np.empty_like(uniforms), np.zeros(uniforms.shape[1])
        tables = (proposal.below, proposal.log_density, proposal.counts.astype(np.float64))
        work = (np.empty((5, 256)), np.empty(256, np.int64))
        draw_in_turn(*self._bounds, *tables, uniforms, *work, points, logs)
        if self._rest:
            logs[self._rest.violation(points) > 0] = -np.inf
        return points, logs


class _Proposal:
    """Each posterior times exp(tilt * x), as a step function. The weights correct for both."""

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
