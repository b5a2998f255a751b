"""Sequential Monte Carlo with adaptive tempering, for regions that direct sampling seldom hits.

Particles start in the whole cube. A penalty on violating the rules is raised until all lie in the
region, and then the likelihood is tempered in, with resampling and Metropolis moves after each
step. The particles form islands that never mix. Each gives an estimate, and their spread gives the
standard error.
"""

import math
from itertools import combinations

import numpy as np

from marterdsl.regions.evidence.integral import Integral, effective_size, log_beta
from marterdsl.regions.geometry.circuit import Circuit
from marterdsl.regions.geometry.formula import variables_of
from marterdsl.regions.geometry.subregions import Subregion, no_volume
from marterdsl.regions.mle.binomial import log_likelihoods
from marterdsl.support.arrays import Floats, Ints

ISLANDS = 16
PARTICLES = 256
KEPT_SHARE = 0.8
"""Each tempering step keeps the effective sample size at this share of the particles."""
FIRST_TRIALS = 2
"""While the penalty rises, the data are scaled down to this many trials for each pair. With more,
particles would gather on boundaries such as P = 1/2, where a rule's premise almost fails.
"""
SWEEPS = 2
SETTLING_SWEEPS = 40
"""Moves after the last resampling, so that uniform draws forget their common ancestors."""
SE_INFLATION = 1.3
"""All islands can miss the same small part of a region. Against exact values, errors were up to
this many times larger than the islands' spread implied.
"""
STEEPEST_PENALTY = 1e11
"""If particles are still outside at this penalty, the region is taken to have no volume."""


class SequentialMonteCarlo:
    def __init__(self, subregion: Subregion) -> None:
        graph, clauses = subregion.feasible.model.graph, subregion.clauses
        self.subregion, self.whole = subregion, Circuit(graph, subregion.variables, clauses)
        mentions = [(clause, variables_of(clause)) for clause in clauses]
        self.local = [
            Circuit(graph, subregion.variables, [c for c, used in mentions if variable in used])
            for variable in subregion.variables
        ]
        self.swaps, self.symmetric = _swaps(subregion), subregion.feasible.symmetric

    def integrate(self, counts: Ints, rng: np.random.Generator) -> Integral:
        first = counts.astype(np.float64) * min(
            1.0, FIRST_TRIALS / max(counts.sum(axis=1).max(), 1)
        )
        particles = _Particles(self, first, rng)
        particles.enter()
        particles.learn(counts)
        logs = particles.logs + (log_beta(first) - log_beta(counts)).sum()
        total = np.logaddexp.reduce(logs)
        shares = np.exp(logs - total)
        means = particles.points.reshape(len(counts), ISLANDS, -1).mean(axis=2) @ shares
        # Island estimates are skewed, so a sample of them tends to understate their spread; the
        # spread of their logarithms does not.
        spread = max(ISLANDS * shares.std(ddof=1), logs.std(ddof=1))
        return Integral(
            total - math.log(ISLANDS), means, SE_INFLATION * spread / math.sqrt(ISLANDS)
        )

    def draw(self, rng: np.random.Generator) -> Floats:
        """[draw, variable]: one population of particles, uniform on the region."""
        particles = _Particles(self, np.zeros((len(self.local), 2)), rng)
        particles.enter()
        for _ in range(SETTLING_SWEEPS):
            particles.sweep()
        return rng.permutation(particles.points.T)


class _Particles:
    def __init__(
        self, region: SequentialMonteCarlo, counts: Floats, rng: np.random.Generator
    ) -> None:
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
            if self.penalty > STEEPEST_PENALTY:
                why = "a search found nothing inside it, so it is empty or only a boundary"
                raise no_volume(self.region.subregion.feasible, why)
            violated = self.region.whole.violation(self.points).reshape(ISLANDS, -1)
            inside = (violated == 0).mean(axis=1)
            arrived = inside.mean() >= KEPT_SHARE and inside.min() > 0
            rise = math.inf if arrived else _longest_step(-violated, 3 * self.penalty + 30)
            self.penalty += rise
            self._advance(-_cost(violated, rise))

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
        """A differential-evolution Metropolis move, whose steps follow the region's own shape."""
        before, counts = self.points[rows].copy(), self.counts[rows]
        gain = self._cost_now(circuit) - log_likelihoods(counts, before)
        first, second = self.rng.integers(self.size, size=(2, self.size))
        after = before + self.strides[kind] * (before.take(first, 1) - before.take(second, 1))
        within = ((after > 0) & (after < 1)).all(axis=0)
        self.points[rows] = after = np.where(within, after, before)
        gain += log_likelihoods(counts, after) - _cost(circuit.violation(self.points), self.penalty)
        taken = within & (-self.rng.standard_exponential(self.size) < gain)
        self.points[rows] = np.where(taken, after, before)
        self.strides[kind] *= math.exp(taken.mean() - (0.25 if kind < 0 else 0.4))

    def _cost_now(self, circuit: Circuit) -> Floats | float:
        return self.penalty * circuit.violation(self.points) if self.penalty < math.inf else 0.0

    def _relabel(self) -> None:
        """Propose swaps of two stimuli, which jump between parts of a region that barely touch."""
        if self.region.symmetric and not self.counts.any() and self.penalty < math.inf:
            return  # By symmetry, every swap would leave the particles equally likely.
        size, whole, weights = len(self.counts), self.region.whole, self.counts.T.ravel()
        both = np.vstack([self.points, 1 - self.points])
        logs = np.log(both)
        for number in self.rng.permutation(len(self.region.swaps)):
            swap = self.region.swaps[number]
            gain = (weights[swap] - weights) @ logs
            if not self.region.symmetric:
                gain += self._cost_now(whole) - _cost(
                    whole.violation(both[swap[:size]]), self.penalty
                )
            # Barker's rule: under Metropolis's, with no data, all would make the same swaps.
            taken = np.flatnonzero(self.rng.logistic(size=self.size) < gain)
            moved = np.flatnonzero(swap != np.arange(2 * size))
            cells, origins = np.ix_(moved, taken), np.ix_(swap[moved], taken)
            both[cells], logs[cells] = both[origins], logs[origins]
            self.points = both[:size]


def _longest_step(gains: Floats, most: float) -> float:
    """The largest multiple of the log weights `gains[island, particle]` that keeps KEPT_SHARE."""
    low, high, middle = 1e-12 * most, most, most
    for _ in range(14):
        enough = effective_size(middle * gains).mean() > KEPT_SHARE * PARTICLES
        low, high = (middle, high) if enough else (low, middle)
        if low == most:
            break
        middle = math.sqrt(low * high)
    return low


def _cost(violated: Floats, penalty: float) -> Floats:
    return penalty * violated if penalty < math.inf else np.where(violated > 0, np.inf, 0.0)


def _swaps(subregion: Subregion) -> list[Ints]:
    """For each swap of two stimuli, the permutation of the variables and their complements."""
    size, position = len(subregion.variables), {v: i for i, v in enumerate(subregion.variables)}
    slots = {
        pair: position[v] for pair, v in subregion.feasible.layout.pairs.items() if v in position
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
