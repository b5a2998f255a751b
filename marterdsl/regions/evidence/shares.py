"""The share of people who follow each model: the posterior of a mixture's weights.

Each person follows one model, drawn with the population's shares, which have a flat Dirichlet
prior. A person's likelihood is then the sum over the models of share times Bayes factor.

The usual Gibbs sampler, which assigns people to models, hardly moves when the models overlap. This
is hit-and-run slice sampling of the shares themselves, whose posterior is log-concave.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from marterdsl.regions.evidence.classify import log_factors
from marterdsl.results.bayes import UNCONSTRAINED, Participant, Share
from marterdsl.support.arrays import Floats

QUANTILES = (0.025, 0.975)
CHAINS = 600
SWEEPS = 40
"""Each sweep has one move for each model."""
BURN_IN = 16
MOST_SHRINKAGES = 40
"""A chain that has found no point by then stays where it is, which leaves the sampler valid."""


def shares_of(cases: Sequence[Participant], seed: int) -> dict[str, Share]:
    """A person who is a case in several groups still counts as one person.

    The cases of one person are not independent, so each has that fraction of a full weight.
    """
    models = sorted(cases[0].models)  # So that the order of the specs changes no number.
    logs = [[0.0, *map(log_factors(case).__getitem__, models)] for case in cases]
    seen = Counter(case.participant for case in cases)
    weights = np.array([1 / seen[case.participant] for case in cases])
    rows = posterior_shares(np.array(logs), weights, seed).tolist()
    found = {
        name: Share(estimate=mean, lower=lower, upper=upper)
        for name, (mean, lower, upper) in zip([UNCONSTRAINED, *models], rows, strict=True)
    }
    return {name: found[name] for name in (UNCONSTRAINED, *cases[0].models)}


def posterior_shares(logs: Floats, weights: Floats, seed: int) -> Floats:
    """[model, (mean, lower, upper)], from log Bayes factors `logs[case, model]`."""
    factors = np.exp(logs - logs.max(axis=1, keepdims=True))
    if weights.tolist() == [1]:
        return _of_one_person(factors[0] / factors.sum())
    distinct, which = np.unique(factors.astype(np.float32), axis=0, return_inverse=True)
    totals = np.bincount(which.ravel(), weights).astype(np.float64)
    draws = _sample(distinct, totals, np.random.default_rng(seed))
    return np.column_stack([draws.mean(axis=0), *np.quantile(draws, QUANTILES, axis=0)])


def _of_one_person(probabilities: Floats) -> Floats:
    """Exactly: a share is Beta(2, K - 1) if the person follows its model, and Beta(1, K) if not."""
    size, grid = len(probabilities), np.linspace(0, 1, 1001) ** 2
    tails = (1 - grid) ** (size - 1) * (1 + grid * (size * probabilities[:, None] - 1))
    limits = [np.interp(QUANTILES, 1 - tail, grid) for tail in tails]
    return np.column_stack([(1 + probabilities) / (1 + size), limits])


def _sample(factors: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """[draw, model]. The chains run side by side, from the prior."""
    size = factors.shape[1]
    posterior = _Posterior(factors, weights)
    points = rng.dirichlet(np.ones(size), CHAINS)
    density, pilot, draws = posterior.log_density(points), points.copy(), []
    for sweep in range(SWEEPS):
        if sweep <= BURN_IN:
            # Rounding errors in the sums would otherwise feed back through the directions.
            pilot = points / points.sum(axis=1, keepdims=True)
        for model in range(size):
            posterior.move(points, density, _directions(model, pilot, rng), rng)
            if sweep >= BURN_IN:
                draws.append(points.copy())
    return np.concatenate(draws)


def _directions(model: int, pilot: Floats, rng: np.random.Generator) -> Floats:
    """Half trade this model's share with another's, usually a large one, which suits small shares.

    The rest are differences of pilot draws, which follow any ridge along which several shares
    trade off. The pilot draws stay fixed after the burn-in, so that the chains are Markov.
    """
    chains, size = pilot.shape
    others = pilot.mean(axis=0) * (np.arange(size) != model)
    trades = np.eye(size)[model] - np.eye(size)[rng.choice(size, chains, p=others / others.sum())]
    differences = pilot - np.roll(pilot, rng.integers(1, chains), axis=0)
    return np.where(rng.random((chains, 1)) < 0.5, trades, rng.permutation(differences))


class _Posterior:
    """Single precision is ample for the likelihood, and makes its logarithms much quicker."""

    def __init__(self, factors: Floats, weights: Floats) -> None:
        self._factors, self._weights = factors.T.copy(), weights.astype(np.float32)

    def log_density(self, points: Floats) -> Floats:
        likelihoods = points.clip(1e-30).astype(np.float32) @ self._factors
        return np.asarray(np.log(likelihoods, out=likelihoods) @ self._weights, np.float64)

    def move(
        self, points: Floats, density: Floats, directions: Floats, rng: np.random.Generator
    ) -> None:
        """Neal's slice sampler with shrinkage, in place, along a chord of the simplex."""
        with np.errstate(divide="ignore", invalid="ignore"):
            to_zero = -points / directions
        low = np.where(directions > 0, to_zero, -np.inf).max(axis=1)
        high = np.where(directions < 0, to_zero, np.inf).min(axis=1)
        level, waiting = density - rng.exponential(size=len(points)), np.arange(len(points))
        for _ in range(MOST_SHRINKAGES):
            step = rng.uniform(low, high)
            proposals = points[waiting] + step[:, None] * directions[waiting]
            proposed = self.log_density(proposals)
            inside = proposed >= level[waiting]
            points[waiting[inside]], density[waiting[inside]] = proposals[inside], proposed[inside]
            low, high = (
                np.where(step < 0, step, low)[~inside],
                np.where(step < 0, high, step)[~inside],
            )
            if not len(waiting := waiting[~inside]):
                return
