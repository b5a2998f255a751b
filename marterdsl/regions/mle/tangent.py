"""The tangent space of a region's equations, which gives its dimension and what is identified."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from marterdsl.regions.geometry.slack import jacobian, split_equations
from marterdsl.regions.mle.solver import Solver
from marterdsl.stats.null_space import NullSpace, null_space
from marterdsl.support.arrays import Bools, Floats, Ints

RANK_TOLERANCE = 1e-6


@dataclass(frozen=True)
class TangentSpace:
    """The directions that the equations leave free at a point. Inequalities remove none."""

    influence: Floats
    """[variable, variable]: the derivative of each estimate by each observed proportion."""
    identified: Bools
    dimension: int


def tangent_space(solver: Solver, counts: Ints, point: Floats) -> TangentSpace:
    trials = counts.sum(axis=1)
    inside = np.clip(point, solver.limits[:, 0] + 1e-9, solver.limits[:, 1] - 1e-9)
    normals = jacobian(solver.circuit, inside, *solver.limits.T)[equations_of(solver)[0]]
    normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), RANK_TOLERANCE)
    tangent = null_space(normals, RANK_TOLERANCE)
    unseen = null_space(tangent[trials > 0], RANK_TOLERANCE)
    visible = tangent @ null_space(unseen.T, RANK_TOLERANCE)
    roots = np.sqrt(trials / response_variance(counts))[:, None]
    hidden = NullSpace(tangent @ unseen, np.ones(len(point))).hides(np.eye(len(point)))
    return TangentSpace(
        visible @ np.linalg.pinv(roots * visible) * roots.T, ~hidden, visible.shape[1]
    )


@lru_cache(maxsize=32)
def equations_of(solver: Solver) -> tuple[Ints, bool]:
    """The inequalities that pair up into equations, and whether there are no other rules."""
    clauses = frozenset(solver.circuit.parts(solver.circuit.root))
    equations = split_equations(solver.circuit, clauses)[0]
    return equations, 2 * len(equations) == len(clauses)


def response_variance(counts: Ints) -> Floats:
    """p (1 - p) for each variable, with half a count added to each response to keep it positive."""
    return np.asarray((counts + 0.5).prod(axis=1) / (counts.sum(axis=1) + 1) ** 2)
