"""Sequential Monte Carlo for regions that direct sampling seldom meets.

Particles start in the whole cube, having seen next to none of the data. They are penalised ever
more for falling short of the rules until all lie in the region, and then shown ever more of the
data, being resampled and moved after each step. Islands of particles never merge: each estimates
the mass, and their spread gives the standard error.
"""

import math
from itertools import combinations

import numpy as np

from marterdsl.regions.evidence.integral import Integral, effective_size, log_beta, log_sum
from marterdsl.regions.geometry.circuit import Circuit
from marterdsl.regions.geometry.components import Component, no_volume
from marterdsl.regions.geometry.formula import variables_of
from marterdsl.regions.mle.binomial import log_likelihoods
from marterdsl.support.arrays import Floats, Ints

ISLANDS = 16
PARTICLES = 256
KEPT_SHARE = 0.8
"""Each step leaves this share of the particles effective."""
FIRST_TRIALS = 2
"""The data that guide the way in, as trials a pair. With more, particles would gather on
boundaries such as P = 1/2, where a premise almost fails, and not in the region itself."""
SWEEPS = 2
SETTLING_SWEEPS = 40
"""Moves after the last resampling, so that uniform draws forget their common ancestors."""
CAUTION = 1.3
"""Islands can all miss the same rare piece: against exact masses, errors ran up to this much
larger than their spread implied."""
HOPELESS = 1e11
"""A penalty this steep, with particles still outside, means that there is no room inside."""


class Annealing:
    def __init__(self, component: Component) -> None:
        graph, clauses = component.feasible.model.graph, component.clauses
        self.component, self.whole = component, Circuit(graph, component.variables, clauses)
        mentions = [(clause, variables_of(clause)) for clause in clauses]
        self.local = [
            Circuit(graph, component.variables, [c for c, used in mentions if variable in used])
            for variable in component.variables
        ]
        self.swaps, self.symmetric = _swaps(component), component.feasible.symmetric

    def mass(self, counts: Ints, rng: np.random.Generator) -> Integral:
        first = counts.astype(np.float64) * min(
            1.0, FIRST_TRIALS / max(counts.sum(axis=1).max(), 1)
        )
        swarm = _Swarm(self, first, rng)
        swarm.enter()
        swarm.learn(counts)
        logs = swarm.logs + (log_beta(first) - log_beta(counts)).sum()
        total = log_sum(logs)
        shares = np.exp(logs - total)
        means = swarm.points.reshape(len(counts), ISLANDS, -1).mean(axis=2) @ shares
        # Island estimates are skewed, so a sample of them tends to understate their spread; the
        # spread of their logarithms does not.
        spread = max(ISLANDS * shares.std(ddof=1), logs.std(ddof=1))
        return Integral(total - math.log(ISLANDS), means, CAUTION * spread / math.sqrt(ISLANDS))

    def draw(self, rng: np.random.Generator) -> Floats:
        """[draw, variable], for one swarm."""
        swarm = _Swarm(self, np.zeros((len(self.local), 2)), rng)
        swarm.enter()
        for _ in range(SETTLING_SWEEPS):
            swarm.sweep()
        return rng.permutation(swarm.points.T)


class _Swarm:
    def __init__(self, region: Annealing, counts: Floats, rng: np.random.Generator) -> None:
        self.region, self.counts, self.rng = region, counts, rng
        self.size = ISLANDS * PARTICLES
        self.points = rng.beta(counts[:, :1] + 1, counts[:, 1:] + 1, (len(counts), self.size))
        self.penalty = 0.0
        self.logs = np.zeros(ISLANDS)
        """The log of each island's estimate so far."""
        self.strides = np.append(np.ones(len(counts)), 1 / math.sqrt(len(counts)))
        """For each variable alone, and for all together."""

    def enter(self) -> None:
        while self.penalty < math.inf:
            if self.penalty > HOPELESS:
                why = "a search found nothing inside it, so it is empty or only a boundary"
                raise no_volume(self.region.component.feasible, why)
            short = self.region.whole.shortfall(self.points).reshape(ISLANDS, -1)
            inside = (short == 0).mean(axis=1)
            arrived = inside.mean() >= KEPT_SHARE and inside.min() > 0
            rise = math.inf if arrived else _longest_step(-short, 3 * self.penalty + 30)
            self.penalty += rise
            self._advance(-_cost(short, rise))

    def learn(self, counts: Ints) -> None:
        while (unseen := counts - self.counts).any():
            gains = log_likelihoods(unseen, self.points).reshape(ISLANDS, -1)
            share = _longest_step(gains, 1.0)
            self.counts = counts - (1 - share) * unseen
            self._advance(share * gains)

    def _advance(self, logs: Floats) -> None:
        """Weight, resample systematically within each island, and move."""
        largest = logs.max(axis=1)
        line = np.cumsum(np.exp(logs - largest[:, None]), axis=1)
        marks = (np.arange(PARTICLES) + self.rng.random((ISLANDS, 1))) / PARTICLES * line[:, -1:]
        picked = [np.searchsorted(*pair, side="right") for pair in zip(line, marks, strict=True)]
        firsts = PARTICLES * np.arange(ISLANDS)[:, None]
        self.points = self.points.take((picked + firsts).ravel(), axis=1)
        self.logs += largest + np.log(line[:, -1] / PARTICLES)
        for _ in range(SWEEPS):
            self.sweep()

    def sweep(self) -> None:
        for variable, circuit in enumerate(self.region.local):
            self._step(slice(variable, variable + 1), circuit, variable)
        for _ in range(3):
            self._step(slice(None), self.region.whole, -1)
        if self.region.swaps:
            self._relabel()

    def _step(self, rows: slice, circuit: Circuit, kind: int) -> None:
        """Steps follow differences between particles, and so take the region's size and slant."""
        before, counts = self.points[rows].copy(), self.counts[rows]
        gain = self._cost_now(circuit) - log_likelihoods(counts, before)
        first, second = self.rng.integers(self.size, size=(2, self.size))
        after = before + self.strides[kind] * (before.take(first, 1) - before.take(second, 1))
        within = ((after > 0) & (after < 1)).all(axis=0)
        self.points[rows] = after = np.where(within, after, before)
        gain += log_likelihoods(counts, after) - _cost(circuit.shortfall(self.points), self.penalty)
        taken = within & (-self.rng.standard_exponential(self.size) < gain)
        self.points[rows] = np.where(taken, after, before)
        self.strides[kind] *= math.exp(taken.mean() - (0.25 if kind < 0 else 0.4))

    def _cost_now(self, circuit: Circuit) -> Floats | float:
        return self.penalty * circuit.shortfall(self.points) if self.penalty < math.inf else 0.0

    def _relabel(self) -> None:
        """Swapping two stimuli crosses between pieces, such as rankings, that only touch."""
        if self.region.symmetric and not self.counts.any() and self.penalty < math.inf:
            return  # All pieces are alike as yet.
        size, whole, weights = len(self.counts), self.region.whole, self.counts.T.ravel()
        both = np.vstack([self.points, 1 - self.points])
        logs = np.log(both)
        for number in self.rng.permutation(len(self.region.swaps)):
            swap = self.region.swaps[number]
            gain = (weights[swap] - weights) @ logs
            if not self.region.symmetric:
                gain += self._cost_now(whole) - _cost(
                    whole.shortfall(both[swap[:size]]), self.penalty
                )
            # Barker's rule: under Metropolis's, with no data, all would make the same swaps.
            taken = np.flatnonzero(self.rng.logistic(size=self.size) < gain)
            moved = np.flatnonzero(swap != np.arange(2 * size))
            cells, origins = np.ix_(moved, taken), np.ix_(swap[moved], taken)
            both[cells], logs[cells] = both[origins], logs[origins]
            self.points = both[:size]


def _longest_step(gains: Floats, most: float) -> float:
    """The largest multiple of `gains[island, particle]` that keeps enough particles effective."""
    low, high, middle = 1e-12 * most, most, most
    for _ in range(14):
        enough = effective_size(middle * gains).mean() > KEPT_SHARE * PARTICLES
        low, high = (middle, high) if enough else (low, middle)
        if low == most:
            break
        middle = math.sqrt(low * high)
    return low


def _cost(short: Floats, penalty: float) -> Floats:
    return penalty * short if penalty < math.inf else np.where(short > 0, np.inf, 0.0)


def _swaps(component: Component) -> list[Ints]:
    """For two stimuli, what takes the place of each variable and then of each complement."""
    size, position = len(component.variables), {v: i for i, v in enumerate(component.variables)}
    slots = {
        pair: position[v] for pair, v in component.feasible.layout.pairs.items() if v in position
    }
    slots |= {(b, a): slot + size for (a, b), slot in slots.items()}
    swaps = []
    for first, second in combinations(sorted({a for a, _ in slots}), 2):
        other = {first: second, second: first}
        renamed = {slot: (other.get(a, a), other.get(b, b)) for (a, b), slot in slots.items()}
        if slots.keys() >= set(renamed.values()):
            swaps.append(
                np.array([slots[renamed[s]] if s in renamed else s for s in range(2 * size)])
            )
    return swaps
