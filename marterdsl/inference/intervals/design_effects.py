"""How far dependence that the model ignores widens each quantity's interval."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from marterdsl.fitting.estimation import Estimation
from marterdsl.inference.identification.parts import Part
from marterdsl.inference.intervals.curvature import curvatures, variances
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


class Dependence:
    """Each method takes a part, [quantity, column] gradients, and the model's covariance."""

    def __init__(self, estimation: Estimation, parts: list[Part]) -> None:
        self._estimation, self._parts = estimation, parts

    def of_shared(self, part: Part, gradients: Floats, covariance: Floats) -> DesignEffect:
        """For quantities that all participants have in common."""
        likelihood = self._estimation.likelihood
        if len(self._parts) == 1:
            if likelihood is not part.problem:
                # The scores are the likelihood's, so a table's curvature would not match them.
                part = replace(part, problem=likelihood)
                covariance = curvatures([part])[0].covariance
            return _within(part, gradients, covariance)
        design = likelihood.binding.design
        blocks = blocks_of(design)
        if blocks is None:
            return without_blocks(len(gradients), design)
        # At the optimum a person's own scores are zero, so only the shared ones count.
        firsts = np.searchsorted(design.participant_bounds(), blocks.bounds[:-1])
        influence = (gradients @ covariance)[:, : part.n_shared]
        sums = np.add.reduceat(self._shared_scores, firsts) @ influence.T
        return widen(blocks, sums, variances(gradients, covariance))

    def of_own(self, part: Part, gradients: Floats, covariance: Floats) -> DesignEffect:
        """For one participant's quantities."""
        if len(self._parts) > 1 or part.tangent.binding.design.n_participants == 1:
            return _within(part, gradients, covariance)
        independent = part.tangent.binding.rows.independent
        return unwidened(len(gradients), "assuming independent sessions" if independent else "")

    @cached_property
    def _shared_scores(self) -> Floats:
        scores = [
            p.lift(p.tangent.project(p.problem.gradient(p.tangent.theta)[1])) for p in self._parts
        ]
        return np.array([score[: self._parts[0].n_shared] for score in scores])


def _within(part: Part, gradients: Floats, covariance: Floats) -> DesignEffect:
    """From the part's own participants or, if it has one, from the order of their sessions."""
    binding = part.tangent.binding
    blocks = blocks_of(binding.design)
    if blocks is None:
        return without_blocks(len(gradients), binding.design)
    if blocks.kind == "sessions" and not binding.rows.independent:
        return unwidened(len(gradients))  # The model itself says how sessions depend.
    scores = part.lift(part.tangent.project(_scores(part.problem, part.tangent.theta, blocks)))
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
        scores.append(likelihood.score(None, which, totals[which]))
    return np.array(scores)
