"""Design effects: how far dependence that the likelihood ignores widens each interval.

A design effect is a quantity's sandwich variance over the variance that the likelihood gives it.
The sandwich sums the scores by participant or, for one person, by the order of the sessions.
"""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from marterdsl.inference.fitted import Fitted
from marterdsl.inference.identification.parts import Part
from marterdsl.inference.intervals.curvature import Curvature, curvatures, variances
from marterdsl.inference.intervals.targets import Target
from marterdsl.inference.population import INDEPENDENT
from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.likelihood.problem import Problem
from marterdsl.stats.robust_variance import (
    Blocks,
    DesignEffect,
    blocks_of,
    unwidened,
    widen,
    without_blocks,
)
from marterdsl.support.arrays import Floats

SEEN = 2.0
"""How many standard errors from 0 a weight must lie for its own design effect to count half."""
SLOWER = 4.0
"""One record cannot rule out a state that is entered rarely but held for long. An unseen state is
allowed to last this many times as long as those that were seen."""


class DesignEffects:
    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self._parts = fitted, fitted.identification.parts

    def of(
        self, part: Part, targets: list[Target], gradients: Floats, curvature: Curvature
    ) -> tuple[Floats, Floats, list[str]]:
        """For each quantity: its design effect, the deviance at each limit, and the method."""
        factors, critical = np.ones(len(targets)), np.ones((len(targets), 2))
        methods = [""] * len(targets)
        kinds = [(target.own, target.of_states) for target in targets]
        for own, of_states in set(kinds):
            one_record = own or self._fitted.estimation.binding.design.n_participants == 1
            alike = [at for at, kind in enumerate(kinds) if kind == (own, of_states)]
            population = self._fitted.population if of_states else INDEPENDENT
            effect = self._effect(part, gradients[alike], curvature, population.memory, own=own)
            variance = variances(gradients[alike], curvature.covariance)
            factors[alike] = np.maximum(effect.factor, 1.0)
            for side in (0, 1):
                unseen = _unseen([targets[at] for at in alike], variance * factors[alike], side)
                least = 1 + (population.inflation - 1) * unseen * (SLOWER if one_record else 1.0)
                floored = replace(effect, factor=np.maximum(effect.factor, least))
                critical[alike, side] = floored.critical()
            for at in alike:
                methods[at] = effect.method
        return factors, critical, methods

    def _effect(
        self, part: Part, gradients: Floats, curvature: Curvature, memory: float, *, own: bool
    ) -> DesignEffect:
        likelihood, covariance = self._fitted.estimation.likelihood, curvature.covariance
        design, split = likelihood.binding.design, len(self._parts) > 1
        if own and not split and design.n_participants > 1:
            independent = likelihood.rows.independent
            return unwidened(len(gradients), "assuming independent sessions" * independent)
        if own or not split:
            if not split and likelihood is not part.problem:
                # The scores are the likelihood's, so a table's curvature would not match them.
                part = replace(part, problem=likelihood)
                covariance = curvatures([part])[0].covariance
            return _within(part, gradients, covariance, memory)
        blocks = blocks_of(design)
        if blocks is None:
            return without_blocks(len(gradients), design)
        # At the optimum a person's own scores are zero, so only the shared ones count.
        firsts = np.searchsorted(design.participant_bounds(), blocks.bounds[:-1])
        influence = (gradients @ covariance)[:, : part.n_shared]
        sums = np.add.reduceat(self._shared_scores, firsts) @ influence.T
        return widen(blocks, sums, variances(gradients, covariance))

    @cached_property
    def _shared_scores(self) -> Floats:
        scores = [
            p.embed(p.tangent.project(p.problem.gradient(p.tangent.theta)[1])) for p in self._parts
        ]
        return np.array([score[: self._parts[0].n_shared] for score in scores])


def _unseen(targets: list[Target], variance: Floats, side: int) -> Floats:
    """[quantity]: from 0 for a weight far from the bound opposite this limit, to 1 for one on it.

    The data cannot show how a state clusters if it was hardly seen. For the limit that leads away
    from the bound, it is therefore taken to cluster as the states do on the whole.
    """
    weights = np.array([target.kind == "prob" for target in targets])
    clearance = np.array([target.value if side else 1 - target.value for target in targets])
    spread = SEEN**2 * variance + 1e-12
    return np.asarray(weights * spread**2 / (spread**2 + clearance**4))


def _within(part: Part, gradients: Floats, covariance: Floats, memory: float) -> DesignEffect:
    """From the part's own participants or, if it has one, from the order of their sessions."""
    binding = part.tangent.binding
    blocks = blocks_of(binding.design, memory)
    if blocks is None:
        return without_blocks(len(gradients), binding.design)
    if blocks.kind == "sessions" and not binding.rows.independent:
        return unwidened(len(gradients))  # The model itself says how sessions depend.
    scores = part.embed(part.tangent.project(_scores(part.problem, part.tangent.theta, blocks)))
    return widen(blocks, scores @ (gradients @ covariance).T, variances(gradients, covariance))


def _scores(likelihood: Problem, theta: Floats, blocks: Blocks) -> Floats:
    """[block, parameter]."""
    rows = likelihood.rows
    openings = np.flatnonzero(rows.gaps == FRESH)
    weights = None if likelihood.binding.process.clock == "participant" else rows.weights
    likelihood.value(theta)
    scores = []
    for begin, end in pairwise(np.searchsorted(openings, blocks.bounds).tolist()):
        counts = None if weights is None else weights[openings[begin:end]]
        totals = np.bincount(likelihood.encoding.opened[begin:end], counts).astype(np.float64)
        which = np.flatnonzero(totals)
        scores.append(likelihood.score(which, totals[which]))
    return np.array(scores)
