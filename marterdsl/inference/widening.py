"""How far dependence that the model ignores widens each quantity's interval."""

from itertools import pairwise

import numpy as np

from marterdsl.arrays import Floats
from marterdsl.dependence import Widening, blocks_of, unwidened, widen
from marterdsl.inference.curvature import variances
from marterdsl.inference.parts import Part
from marterdsl.kernels.walk import FRESH
from marterdsl.likelihood.problem import Problem


def widening_of(part: Part, likelihood: Problem, gradients: Floats, covariance: Floats) -> Widening:
    """From [quantity, column] gradients and the covariance that the model implies."""
    binding, rows = likelihood.binding, likelihood.rows
    blocks = blocks_of(binding.design)
    if blocks is None:
        return unwidened(len(gradients), binding.design)
    modelled = not rows.independent if blocks.kind == "sessions" else binding.owners.max() >= 0
    if modelled:
        return Widening(np.ones(len(gradients)), np.inf, "")
    openings = np.flatnonzero(rows.gaps == FRESH)
    counted = rows.weights is not None and binding.process.clock != "participant"
    likelihood.value(part.frame.theta)
    scores = []
    for begin, end in pairwise(np.searchsorted(openings, blocks.bounds).tolist()):
        weights = (
            rows.weights[openings[begin:end]] if rows.weights is not None and counted else None
        )
        totals = np.bincount(likelihood.encoding.opened[begin:end], weights).astype(np.float64)
        which = np.flatnonzero(totals)
        scores.append(likelihood.score(None, which, totals[which]))
    sums = part.lift(part.frame.project(np.array(scores))) @ (gradients @ covariance).T
    return widen(blocks, sums, variances(gradients, covariance))
