"""Profile-likelihood intervals for a binary model, widened for drift and for clustering."""

import math
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.regions.geometry.variables import Layout
from marterdsl.regions.mle.solver import Solution, Solver
from marterdsl.regions.mle.tangent import response_variance
from marterdsl.stats.robust_variance import DesignEffect, blocks_of, widen, without_blocks
from marterdsl.support.arrays import Floats, Ints

UNBOUNDED = 1e4
"""An interval that reaches this far from the estimate is taken to have no end."""


def widening(layout: Layout, dataset: Dataset, influence: Floats) -> tuple[DesignEffect, Floats]:
    """For each row of `influence`: its design effect, and its variance under independence."""
    blocks = blocks_of(dataset)
    sizes = [len(dataset)] if blocks is None else np.diff(blocks.bounds)
    by_block = replace(dataset, participant=Column(np.repeat(np.arange(len(sizes)), sizes), ()))
    counts = layout.by_variable(by_block.choice_counts())
    trials = np.maximum(counts.sum(axis=(0, 2)), 1)
    proportions = counts[..., 0].sum(axis=0) / trials
    plain = influence**2 @ (proportions * (1 - proportions) / trials)
    if blocks is None:
        return without_blocks(len(influence), dataset), plain
    residuals = (counts[..., 0] - counts.sum(axis=2) * proportions) / trials
    return widen(blocks, residuals @ influence.T, plain), plain


def profile_interval(
    solver: Solver, counts: Ints, best: Solution, index: int, critical: float
) -> tuple[float | None, float | None]:
    """The least and greatest value of a variable at which G rises by at most `critical`."""
    estimate, reach = float(best.point[index]), math.sqrt(critical)

    def end(side: int) -> float | None:
        sign, limit = 2 * side - 1, float(solver.limits[index, side])
        known = {0.0: -reach}

        def beyond(distance: float) -> float:
            """The root of G's rise, less that of `critical`, for all values this far or further."""
            if distance not in known:
                limits = solver.limits.copy()
                limits[index, 1 - side] = np.clip(estimate + sign * distance, *limits[index])
                found = solver.solve(counts, limits, best.loglik - 1.125 * critical, best.point)
                rise = 2.25 * critical if found is None else 2 * (best.loglik - found.loglik)
                known[distance] = math.sqrt(max(rise, 0.0)) - reach
            return known[distance]

        room, trials = abs(limit - estimate), counts[index].sum()
        guess = reach * math.sqrt(response_variance(counts)[index] / trials) if trials else 0.1
        near, far = 0.0, min(guess, room)
        while beyond(far) < 0:
            if far >= room or far > UNBOUNDED:
                return limit if far >= room else None
            near, far = far, min(1.5 * far, room)
        return estimate + sign * float(brentq(beyond, near, far, xtol=1e-4 * guess))

    return end(0), end(1)
