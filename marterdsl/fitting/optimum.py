"""Local optimisation from one start, subject to the model's constraints."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from marterdsl.kernels.optimize import optimizer
from marterdsl.kernels.optimize.objective import Objective, Penalties
from marterdsl.kernels.optimize.transform import ParameterTransform
from marterdsl.likelihood.problem import Problem
from marterdsl.support.arrays import Floats, Ints

MOST_ITERATIONS = 5000
MOST_ROUNDS = 25
FEASIBLE = 1e-9
INSIDE = 0.02
"""How far inside its inequalities a start is moved, where they leave room."""


class Memory(NamedTuple):
    """The work arrays of L-BFGS, which hold its estimate of the curvature."""

    work: Floats
    scalars: Floats
    pairs: Ints

    @classmethod
    def blank(cls, coordinates: int) -> "Memory":
        work = np.zeros((optimizer.WORK_ROWS, coordinates))
        return cls(work, np.zeros((2, optimizer.MEMORY)), np.zeros(2, np.int64))

    def scaled(self, factor: float) -> "Memory":
        """For the same problem with `factor` times the data."""
        work = self.work.copy()
        work[optimizer.CHANGES :] *= factor
        return Memory(work, self.scalars * factor, self.pairs.copy())


@dataclass(frozen=True)
class Optimum:
    x: Floats
    theta: Floats
    value: float
    converged: bool
    iterations: int
    memory: Memory
    violation: float = 0.0
    multipliers: Floats | None = None

    def gain_over(self, restricted: "Optimum") -> float:
        """The likelihood-ratio statistic against a restricted fit, which is never negative."""
        return max(2 * (self.value - restricted.value), 0.0)


@dataclass(frozen=True)
class Penalty:
    """The term `multiplier * d - weight * d^2 / 2`, where d is a slot's value less the target."""

    slot: int
    target: float
    weight: float
    multiplier: float = 0.0


def ascend(
    problem: Problem,
    x: Floats,
    tolerance: float,
    most_iterations: int = MOST_ITERATIONS,
    *,
    penalty: Penalty | None = None,
    multipliers: Floats | None = None,
    transform: ParameterTransform | None = None,
    memory: Memory | None = None,
) -> Optimum:
    """Constraints that the transform does not keep are met by the augmented Lagrangian method.

    The value that is returned includes the `penalty`. Lagrange `multipliers` from a nearby optimum
    save rounds.
    """
    binding = problem.binding
    transform = transform or binding.coordinates.transform
    base = binding.penalties
    if not len(base.slots):
        objective = problem.objective._replace(penalties=_with_penalty(base, penalty))
        return _run_lbfgs(problem, objective, transform, x, tolerance, most_iterations, memory)

    if multipliers is None:
        x, multipliers = feasible(problem, x, transform, equalities=False), base.multipliers
    weights = np.full(len(base.slots), 10.0 * (problem.size + 10))
    allowed = max(FEASIBLE, min(tolerance / 100, 1e-6))
    worst, iterations = np.inf, 0
    for _ in range(MOST_ROUNDS):
        penalties = _with_penalty(base._replace(multipliers=multipliers, weights=weights), penalty)
        objective = problem.objective._replace(penalties=penalties)
        found = _run_lbfgs(
            problem, objective, transform, x, tolerance, most_iterations - iterations
        )
        x, iterations = found.x, iterations + found.iterations
        values = binding.tape.values[base.slots]
        excess = np.where(base.equalities, values, np.minimum(values, multipliers / weights))
        multipliers = multipliers - weights * excess
        violation = float(np.abs(excess).max())
        if violation <= allowed or not np.isfinite(found.value) or iterations >= most_iterations:
            break
        if violation > 0.05 * worst:
            weights = weights * 10
        worst = violation
    converged = found.converged and violation <= 100 * allowed
    return replace(
        found,
        converged=converged,
        iterations=iterations,
        violation=violation,
        multipliers=multipliers,
    )


def load_kernels(problem: Problem) -> None:
    """Load or compile the optimiser now, in this thread, where the user can be told of it."""
    transform = problem.binding.coordinates.transform
    idle = problem.reweighted(np.zeros(0))
    _run_lbfgs(idle, idle.objective, transform, np.ones(len(transform.kinds)), 1.0, 0)


def _with_penalty(penalties: Penalties, penalty: Penalty | None) -> Penalties:
    if penalty is None:
        return penalties
    slots, equalities, targets, multipliers, weights = penalties
    return Penalties(
        np.array([*slots, penalty.slot], np.int32),
        np.array([*equalities, True]),
        np.array([*targets, penalty.target]),
        np.array([*multipliers, penalty.multiplier]),
        np.array([*weights, penalty.weight]),
    )


def feasible(
    problem: Problem, x: Floats, transform: ParameterTransform | None = None, *, equalities: bool
) -> Floats:
    """A point near `x` at which the inequalities hold, so that no probability lies outside 0..1."""
    binding = problem.binding
    kept = ~binding.penalties.equalities | equalities
    slots, equal = binding.penalties.slots[kept], binding.penalties.equalities[kept]
    if not equal.any() and (binding.values(binding.coordinates.parameters(x))[slots] >= 0).all():
        return x
    zeros = np.zeros(len(slots))
    for margin in (INSIDE, 1e-5):
        penalties = Penalties(slots, equal, np.where(equal, 0.0, margin), zeros, zeros + 1)
        objective = problem.reweighted(np.zeros(0)).objective._replace(penalties=penalties)
        x = _run_lbfgs(
            problem, objective, transform or binding.coordinates.transform, x, margin**2 / 1e8, 200
        ).x
    return x


def _run_lbfgs(
    problem: Problem,
    objective: Objective,
    transform: ParameterTransform,
    x: Floats,
    tolerance: float,
    most: int,
    memory: Memory | None = None,
) -> Optimum:
    count, memory = problem.binding.coordinates.count, memory or Memory.blank(len(x))
    work, scalars, pairs = memory
    work[optimizer.X] = x
    value, status, iterations = optimizer.lbfgs(
        problem.arrays, objective, transform, work, scalars, pairs, count, float(tolerance), most
    )
    x, theta = work[optimizer.X].copy(), work[optimizer.THETA, :count].copy()
    return Optimum(x, theta, value, status == optimizer.CONVERGED, iterations, memory)
