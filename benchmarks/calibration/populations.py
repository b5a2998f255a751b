"""Simulated people who differ as real people do. Nothing here uses marterdsl."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations, permutations

import numpy as np
from scipy.special import expit, logit

Errors = Callable[[np.random.Generator, int, int, int], np.ndarray]
"""Draws error rates that broadcast to [person, session, choice], given those three sizes."""

_LOW, _HIGH = logit(2 * 0.02), logit(2 * 0.35)
MIXED_MEDIAN = float(expit((_LOW + _HIGH) / 2) / 2)


def shared_errors(rng, people, sessions, choices):
    return np.full((1, 1, 1), 0.1)


def mixed_errors(rng, people, sessions, choices):
    """Logit-normal, with 95% between 0.02 and 0.35; and 9% of people guess."""
    rates = expit(rng.normal((_LOW + _HIGH) / 2, (_HIGH - _LOW) / 3.92, (people, 1, 1))) / 2
    return np.where(rng.random((people, 1, 1)) < 0.09, 0.5, rates)


def two_kinds_of_errors(rng, people, sessions, choices):
    """Seven in ten are careful, and the others careless."""
    return np.where(rng.random((people, 1, 1)) < 0.7, 0.03, 0.3)


def uniform_errors(rng, people, sessions, choices):
    return rng.uniform(0.0, 0.4, (people, 1, 1))


def errors_by_choice(rng, people, sessions, choices):
    """Each person has a level, and finds some choices harder than others do."""
    levels = rng.normal(-1.3, 0.8, (people, 1, 1)) + rng.normal(0, 0.7, (people, 1, choices))
    return expit(levels) / 2


def fatigue_and_lapses(rng, people, sessions, choices):
    """Each person's rate rises over the sessions, and one session in twenty is guessed."""
    levels = rng.normal(-1.8, 0.7, (people, 1, 1)) + np.linspace(0, 1, sessions)[:, None]
    return np.where(rng.random((people, sessions, 1)) < 0.05, 0.5, expit(levels) / 2)


def rankings(stimuli: int) -> list[str]:
    """The transitive patterns over all pairs, in the order AB, AC, ..., BC, ..."""
    pairs = list(combinations(range(stimuli), 2))
    return [
        "".join("1" if order.index(a) < order.index(b) else "2" for a, b in pairs)
        for order in permutations(range(stimuli))
    ]


@dataclass(frozen=True)
class Population:
    """True states from a mixture of `weights`, or from a chain of `moves`."""

    weights: dict[str, float] = field(default_factory=dict)
    moves: dict[tuple[str, str], float] = field(default_factory=dict)
    errors: Errors = shared_errors
    concentration: float | None = None
    """Each person's weights are Dirichlet around the population's, with this concentration."""
    keep: float = 0.0
    """The chance that a mixture keeps its state from one session to the next."""
    speed_spread: float = 0.0
    """Each person's moves are scaled by a factor that is uniform within this distance of 1."""
    wander: float = 0.0
    """If set, the logits of equal weights wander: a Gaussian AR(1) with this autocorrelation."""
    missing: float = 0.0

    @property
    def states(self) -> list[str]:
        return list(self.weights or dict.fromkeys(state for move in self.moves for state in move))

    @property
    def long_run(self) -> dict[str, float]:
        if self.weights:
            total = sum(self.weights.values())
            return {state: weight / total for state, weight in self.weights.items()}
        step = np.eye(len(self.states)) + self._flow()
        return dict(zip(self.states, np.linalg.matrix_power(step, 2**16)[0], strict=True))

    def draw(self, rng, people: int, sessions: int, replicates: int = 2) -> np.ndarray:
        """[person, session, replicate, choice]: 1, 2, or 0 for a missing response."""
        digits = np.array([[int(digit) for digit in state] for state in self.states])
        true = digits[self._paths(rng, people, sessions)][:, :, None]
        rates = self.errors(rng, people, sessions, digits.shape[1])[:, :, None]
        shape = people, sessions, replicates, digits.shape[1]
        responses = np.where(rng.random(shape) < rates, 3 - true, true)
        if self.missing:
            responses[rng.random(shape) < self.missing] = 0
        return responses.astype(np.int8)

    def _flow(self) -> np.ndarray:
        flow = np.zeros((len(self.states), len(self.states)))
        for (source, target), chance in self.moves.items():
            flow[self.states.index(source), self.states.index(target)] = chance
        return flow - np.diag(flow.sum(axis=1))

    def _paths(self, rng, people: int, sessions: int) -> np.ndarray:
        if self.wander:
            logits = rng.normal(size=(sessions, people, len(self.states)))
            for session in range(1, sessions):
                logits[session] *= np.sqrt(1 - self.wander**2)
                logits[session] += self.wander * logits[session - 1]
            return (1.5 * logits + rng.gumbel(size=logits.shape)).argmax(axis=2).T
        weights = np.tile(list(self.long_run.values()), (people, 1))
        if self.concentration:
            weights = rng.dirichlet(self.concentration * weights[0], people)
        same = np.eye(len(self.states))
        if self.moves:
            speeds = 1 + self.speed_spread * rng.uniform(-1, 1, (people, 1, 1))
            steps = same + speeds * self._flow()
        else:
            steps = self.keep * same + (1 - self.keep) * weights[:, None]
        edges, uniforms = steps.cumsum(axis=2)[..., :-1], rng.random((sessions, people, 1))
        paths, everyone = np.zeros((sessions, people), int), np.arange(people)
        paths[0] = (uniforms[0] > weights.cumsum(axis=1)[:, :-1]).sum(axis=1)
        for session in range(1, sessions):
            paths[session] = (uniforms[session] > edges[everyone, paths[session - 1]]).sum(axis=1)
        return paths.T
