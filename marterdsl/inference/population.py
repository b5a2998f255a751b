"""How far one person's sessions depend on each other, in ways that the likelihood leaves out.

The working model is that of `People`: each person has weights of their own, and keeps the last
state with some probability. Two of their sessions that lie `lag` apart then share a state, beyond
chance, with probability `correlation + (1 - correlation) * amplitude * persistence ** lag`. One
person has no correlation to estimate, and several take the amplitude as 1. A smaller amplitude
describes weights that wander slowly while the state is drawn afresh.

The numbers are estimated from the pairwise composite likelihood of sessions. It is kept as a
posterior over a grid, because short records say little, and a maximum would jump from one session
to the next.

A person may also find one choice harder than others do, which is called unevenness here. It makes a
wrong pattern repeat by chance more often, and it shows as replicates that disagree on the same
choice in several sessions.
"""

from dataclasses import dataclass, replace

import numpy as np

from marterdsl.datasets.keys import distinct
from marterdsl.fitting.estimation import Estimation
from marterdsl.kernels.hmm.walk import People
from marterdsl.model.scale import MISSING
from marterdsl.support.arrays import Floats, Ints

LAGS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
CORRELATIONS = np.linspace(0.0, 0.99, 34)
PERSISTENCES = 1 - np.geomspace(1.0, 0.02, 40)
"""A flat prior on this grid makes stays of 2, 4, 8, ... sessions equally likely, up to 50."""
AMPLITUDES = np.linspace(0.0, 1.0, 21)
NO_DRIFT = 120.0
"""The prior weight of amplitude 0 against 1 for each other. With less, a short record of
independent sessions would get needlessly wide intervals."""
SHARING = np.linspace(0.0, 0.999, 112)
"""The chances of a shared state at which the likelihood of each lag is worked out."""
USUAL_EXCESS = 0.3
"""The prior standard deviation of the squared unevenness."""
MOST_PRODUCTS = 500_000
"""The most pairs times states for one lag. Longer data are thinned, which costs only precision."""


@dataclass(frozen=True)
class Population:
    correlations: Floats
    persistences: Floats
    cumulative: Floats
    """[point of the grid]: the cumulative posterior probability."""
    inflation: float
    """The variance of a state's share of the sessions, over that under independence."""
    memory: float = 1.0
    """The number of sessions over which that dependence is spread."""
    autocorrelation: float = 0.0
    """The chance that one person's successive sessions share a state beyond chance."""
    unevenness: float = 0.0

    def people(self, owners: Ints, rng: np.random.Generator) -> People:
        """One draw from the posterior, for a resample whose rows belong to these people."""
        at = np.searchsorted(self.cumulative[:-1], rng.random())
        return People(
            owners, float(self.correlations[at]), float(self.persistences[at]), self.unevenness
        )


INDEPENDENT = Population(np.zeros(1), np.zeros(1), np.ones(1), 1.0)


def population_of(estimation: Estimation) -> Population:
    return replace(_dependence_of_states(estimation), unevenness=_unevenness(estimation))


def _unevenness(estimation: Estimation) -> float:
    """A method-of-moments estimate, from how often a person's first two replicates disagree.

    A person's error level makes disagreements in different sessions covary on all choices alike.
    Any further covariance on the same choice is the variance of their own rate for that choice.
    """
    binding, design = estimation.binding, estimation.binding.design
    _, replicates, n_choices = design.responses.shape
    levels = len(binding.level_slots)
    if min(replicates, n_choices, levels) < 2 or design.weight is not None:
        return 0.0
    first, second = design.responses[:, 0], design.responses[:, 1]
    both = (first != MISSING) & (second != MISSING)
    disagreed = both & (first != second)
    residuals = disagreed - both * disagreed.sum(axis=0) / np.maximum(both.sum(axis=0), 1)

    # How much a unit of unevenness moves the chance of disagreeing, 2 e (1 - e), on each choice.
    visits, walk = estimation.visits, binding.walk(estimation.theta, binding.rows)
    rates = 1 - walk.errors.reshape(len(walk.errors), levels, len(visits), n_choices, -1).max(
        axis=-1
    )
    squares = np.einsum("vlsc,l,s->c", (2 * rates * (1 - 2 * rates) ** 2) ** 2, walk.levels, visits)
    slopes = np.sqrt(squares / (len(rates) * visits.sum()))

    def over_pairs(terms: Floats) -> Floats:
        """[choice, choice]: the sum of products over pairs of one person's different sessions."""
        totals = np.add.reduceat(terms, design.participant_bounds()[:-1])
        return np.asarray(totals.T @ totals - terms.T @ terms)

    # Each covariance is weighted by its precision, and its same-choice excess is slope^2 u^2.
    products, pairs = over_pairs(residuals * slopes), over_pairs(both * slopes**2)
    same, different = pairs.trace(), pairs.sum() - pairs.trace()
    if min(same, different) < 1e-9:
        return 0.0
    excess = products.trace() / same - (products.sum() - products.trace()) / different
    # With few sessions the excess is mostly noise, which would cost power, so it is shrunk.
    noise = 2 * over_pairs((residuals * slopes) ** 2).trace() / same**2
    return float(np.sqrt(np.clip(excess * USUAL_EXCESS**2 / (USUAL_EXCESS**2 + noise), 0.0, 1.0)))


def _dependence_of_states(estimation: Estimation) -> Population:
    """A chain already models the dependence between sessions, so it gets `INDEPENDENT`."""
    binding, design = estimation.binding, estimation.binding.design
    sessions, several = design.sessions_each(), design.n_participants > 1
    drawn_afresh = binding.rows.independent and binding.process.clock == "session"
    if not drawn_afresh or sessions.max() < 2 or not (several or design.unit == "session"):
        return INDEPENDENT
    grid = np.meshgrid(
        CORRELATIONS * several,
        np.maximum(AMPLITUDES, several),
        PERSISTENCES * (design.unit == "session"),
        sparse=True,
    )
    points = np.meshgrid(*map(np.unique, grid), indexing="ij")
    correlations, amplitudes, persistences = np.reshape(points, (3, -1))

    owners, sequences = _sessions(estimation)
    standardised = _standardised_posteriors(estimation)
    loglik = np.where(amplitudes == 0, np.log(NO_DRIFT), 0.0)
    for lag in (lag for lag in LAGS if lag < sessions.max()):
        sharing = correlations + (1 - correlations) * amplitudes * persistences**lag
        pairwise = np.interp(sharing, SHARING, _pairwise(standardised, owners, sequences, lag))
        # Among several people each lag repeats the evidence for own weights, so it counts less.
        loglik += pairwise / (lag if several else 1)
    probabilities = np.exp(loglik - loglik.max())
    probabilities /= probabilities.sum()

    n = float(sessions @ sessions.astype(np.float64) / sessions.sum())
    leaving, first_lag = 1 - persistences, amplitudes * persistences
    spans = 2 * persistences / leaving * (1 - (1 - persistences**n) / (n * leaving))
    inflations = 1 + (n - 1) * correlations + (1 - correlations) * amplitudes * spans
    inflation = float(probabilities @ inflations)
    return Population(
        correlations,
        # Resamples have amplitude 1, and the persistence that then gives the same inflation.
        first_lag / (leaving + first_lag),
        probabilities.cumsum(),
        inflation,
        memory=1 + float(np.sqrt(probabilities @ (amplitudes * spans**3) / inflation)),
        autocorrelation=float(probabilities @ first_lag),
    )


def _sessions(estimation: Estimation) -> tuple[Ints, Ints]:
    """[session]: its person and its sequence. Counts have no order, so they are shuffled."""
    design, sequences = estimation.binding.design, estimation.likelihood.encoding.opened
    if design.weight is None:
        return design.participant.codes, sequences
    rows = estimation.sample.expanded().sources
    owners = design.participant.codes[rows]
    return owners, sequences[rows][
        np.lexsort((np.random.default_rng(0).random(len(owners)), owners))
    ]


def _standardised_posteriors(estimation: Estimation) -> Floats:
    """[sequence, state]: the posterior probability over the square root of the prior.

    The inner product of two rows is the likelihood ratio of one shared state against two draws.
    """
    priors, relative = estimation.likelihood.priors_and_likelihoods(estimation.theta)
    return np.asarray(np.sqrt(priors) * relative / (priors * relative).sum(axis=1, keepdims=True))


def _pairwise(standardised: Floats, owners: Ints, sequences: Ints, lag: int) -> Floats:
    """The log-likelihood of the pairs of sessions at this lag, for each value in SHARING."""
    n_sequences, n_states = standardised.shape
    every = 1 + len(owners) * max(n_states, 25) // MOST_PRODUCTS
    firsts = np.arange(0, len(owners) - lag, every)
    firsts = firsts[owners[firsts] == owners[firsts + lag]]
    if not len(firsts):
        return np.zeros(len(SHARING))
    earlier, later = sequences[firsts], sequences[firsts + lag]
    pairs, examples = distinct(len(firsts), [(earlier, n_sequences), (later, n_sequences)])
    ratios = (standardised[earlier[examples]] * standardised[later[examples]]).sum(axis=1)
    return np.asarray(np.log1p(np.outer(SHARING, ratios - 1)) @ np.bincount(pairs))
