"""Sequential Monte Carlo for regions that direct sampling seldom meets.

Draws from the unconstrained posterior are penalised ever more for falling short of the rules, and
are resampled and moved after each rise, until all lie in the region. Islands of particles never
mix: each estimates the mass, and their spread gives the standard error.
"""

import math
from itertools import combinations

import numpy as np

from marterdsl.arrays import Bools, Floats, Ints
from marterdsl.binary.circuit import Circuit
from marterdsl.binary.components import Component, no_volume
from marterdsl.binary.formula import variables_of
from marterdsl.binary.mass import Mass, effective_size, log_sum

ISLANDS = 16
PARTICLES = 256
KEPT_SHARE = 0.75
"""Each rise of the penalty leaves this share of the particles effective."""
SWEEPS = 2
SETTLING_SWEEPS = 40
"""Moves after the last resampling, so that uniform draws forget their common ancestors."""
HOPELESS = 1e7
"""Per trial: a penalty this steep, with particles still outside, means there is no room inside."""


class Annealing:
    def __init__(self, component: Component) -> None:
        graph, variables, clauses = (
            component.space.model.graph,
            component.variables,
            component.clauses,
        )
        self.component, self.whole = component, Circuit(graph, variables, clauses)
        mentions = [variables_of(clause) for clause in clauses]
        self.local = [
            Circuit(graph, variables, [c for c, m in zip(clauses, mentions, strict=True) if v in m])
            for v in variables
        ]
        self.swaps = _swaps(component)

    def mass(self, counts: Ints, rng: np.random.Generator) -> Mass:
        swarm = _Swarm(self, counts, rng)
        logs = swarm.anneal()
        total = log_sum(logs)
        shares = np.exp(logs - total)
        means = swarm.points.reshape(len(counts), ISLANDS, -1).mean(axis=2) @ shares
        # Island estimates are skewed, so a sample of them tends to understate their spread; the
        # spread of their logarithms does not.
        spread = max(ISLANDS * shares.std(ddof=1), logs[np.isfinite(logs)].std(ddof=1))
        return Mass(total - math.log(ISLANDS), means, spread / math.sqrt(ISLANDS - 2))

    def draw(self, rng: np.random.Generator) -> Floats:
        """[draw, variable], for one swarm."""
        swarm = _Swarm(self, np.zeros((len(self.local), 2), np.int64), rng)
        swarm.anneal()
        for _ in range(SETTLING_SWEEPS):
            swarm.sweep()
        return rng.permutation(swarm.points.T)


class _Swarm:
    def __init__(self, region: Annealing, counts: Ints, rng: np.random.Generator) -> None:
        self.region, self.counts, self.rng = region, counts.astype(np.float64), rng
        self.size = ISLANDS * PARTICLES
        self.points = rng.beta(counts[:, :1] + 1, counts[:, 1:] + 1, (len(counts), self.size))
        self.penalty = 0.0
        self.strides = np.append(np.ones(len(counts)), 1 / math.sqrt(len(counts)))
        """For each variable alone, and for all together."""

    def anneal(self) -> Floats:
        """[island]: the log of its estimate."""
        logs = np.zeros(ISLANDS)
        while self.penalty < math.inf:
            if self.penalty > HOPELESS * (100 + self.counts.sum()):
                why = "a search found nothing inside it, so it is empty or only a boundary"
                raise no_volume(self.region.component.space, why)
            short = self.region.whole.shortfall(self.points).reshape(ISLANDS, -1)
            rise = self._rise(short)
            self.penalty += rise
            logs += self._resample(-_cost(short, rise))
            for _ in range(SWEEPS):
                self.sweep()
        return logs

    def _rise(self, short: Floats) -> float:
        inside = (short == 0).mean(axis=1)
        if inside.mean() >= KEPT_SHARE and inside.min() > 0:
            return math.inf
        centred = short - short.min(axis=1, keepdims=True)
        low, high = 1e-3, 4 * self.penalty + 10 / short.mean()
        for _ in range(16):
            middle = math.sqrt(low * high)
            kept = effective_size(-middle * centred) / PARTICLES
            low, high = (middle, high) if kept.mean() > KEPT_SHARE else (low, middle)
        return min(low, 4 * self.penalty + 100 + self.counts.sum())

    def _resample(self, logs: Floats) -> Floats:
        """Systematically, within each island. Returns the log of each one's mean weight."""
        largest = logs.max(axis=1)
        line = np.cumsum(np.exp(logs - largest[:, None]), axis=1)
        marks = (np.arange(PARTICLES) + self.rng.random((ISLANDS, 1))) / PARTICLES * line[:, -1:]
        picked = [np.searchsorted(*pair, side="right") for pair in zip(line, marks, strict=True)]
        self.points = self.points.take(
            (picked + PARTICLES * np.arange(ISLANDS)[:, None]).ravel(), 1
        )
        return np.asarray(largest + np.log(line[:, -1] / PARTICLES))

    def sweep(self) -> None:
        """Steps follow differences between particles, and so take the region's size and slant."""
        for variable, circuit in enumerate(self.region.local):
            self._step(slice(variable, variable + 1), circuit, variable)
        for _ in range(3):
            self._step(slice(None), self.region.whole, -1)
        if self.region.swaps:
            self._relabel()

    def _step(self, rows: slice, circuit: Circuit, kind: int) -> None:
        before, short = self.points[rows].copy(), circuit.shortfall(self.points)
        first, second = self.rng.integers(self.size, size=(2, self.size))
        after = before + self.strides[kind] * (before.take(first, 1) - before.take(second, 1))
        within = ((after > 0) & (after < 1)).all(axis=0)
        self.points[rows] = after = np.where(within, after, before)
        gain = _log_likelihood(self.counts[rows], after) - _log_likelihood(
            self.counts[rows], before
        )
        gain += _cost(short, self.penalty if self.penalty < math.inf else 0.0)
        taken = within & self._accept(gain - _cost(circuit.shortfall(self.points), self.penalty))
        self.points[rows] = np.where(taken, after, before)
        self.strides[kind] *= math.exp(taken.mean() - (0.25 if kind < 0 else 0.4))

    def _relabel(self) -> None:
        """Swapping two stimuli crosses between pieces, such as rankings, that only touch."""
        weights, size = self.counts.T.ravel(), len(self.counts)
        both = np.vstack([self.points, 1 - self.points])
        logs = np.log(both)
        for number in self.rng.permutation(len(self.region.swaps)):
            swap = self.region.swaps[number]
            # Barker's rule: under Metropolis's, with no data, all would make the same swaps.
            taken = self.rng.logistic(size=self.size) < (weights[swap] - weights) @ logs
            cells = np.ix_(moved := np.flatnonzero(swap != np.arange(2 * size)), taken)
            origins = np.ix_(swap[moved], taken)
            both[cells], logs[cells] = both[origins], logs[origins]
        self.points = both[:size]

    def _accept(self, gain: Floats) -> Bools:
        return -self.rng.standard_exponential(self.size) < gain


def _cost(short: Floats, penalty: float) -> Floats:
    return penalty * short if penalty < math.inf else np.where(short > 0, np.inf, 0.0)


def _log_likelihood(counts: Floats, points: Floats) -> Floats:
    if not counts.any():
        return np.zeros(points.shape[1])
    return np.asarray(counts[:, 0] @ np.log(points) + counts[:, 1] @ np.log(1 - points))


def _swaps(component: Component) -> list[Ints]:
    """For two stimuli, what takes the place of each variable and then of each complement."""
    layout, size = component.space.layout, len(component.variables)
    if not component.space.symmetric or set(component.variables) != set(layout.pairs.values()):
        return []
    slots = {pair: component.variables.index(v) for pair, v in layout.pairs.items()}
    slots |= {(b, a): slot + size for (a, b), slot in slots.items()}
    swaps = []
    for first, second in combinations(sorted({a for a, _ in slots}), 2):
        other = {first: second, second: first}
        renamed = {slot: slots[other.get(a, a), other.get(b, b)] for (a, b), slot in slots.items()}
        swaps.append(np.array([renamed[slot] for slot in range(2 * size)]))
    return swaps
