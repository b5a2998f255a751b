"""The point of a region from which a parametric bootstrap draws."""

import numpy as np

from marterdsl.regions.geometry.circuit import Circuit
from marterdsl.regions.geometry.slack import MARGIN, jacobian, slacks
from marterdsl.regions.mle.binomial import expected_counts
from marterdsl.regions.mle.maximum import BinaryOptimum
from marterdsl.regions.mle.solver import solver_of
from marterdsl.regions.mle.tangent import equations_of
from marterdsl.support.arrays import Bools, Floats

NEAR_TIE = 1.4
"""An inequality whose slack is less than this many standard errors is taken to be a tie."""
TIE_WEIGHT = 30.0
"""The least-squares weight of closing a near tie, against 1 for staying at the estimate."""
HOLDS = 1e-10


def null_probabilities(optimum: BinaryOptimum) -> Floats:
    """The estimate, moved so that inequalities which nearly hold as equalities do so.

    This is moment selection. Where the truth has ties, an estimate keeps only some of them, and
    resamples from it would break too few inequalities: a 5% test of SST then rejects up to 12%.
    """
    solver = solver_of(optimum.feasible)
    if equations_of(solver)[1]:
        return optimum.probabilities
    trials = solver.by_variable(optimum.counts).sum(axis=1)
    seen, point = trials > 0, optimum.solution.point
    x = np.where(seen, (point * trials + 0.5) / (trials + 1), point)
    spread = np.sqrt(np.where(seen, x * (1 - x), 0) / np.maximum(trials, 1))
    normals = jacobian(solver.circuit, x, *solver.limits.T)
    sizes = np.maximum(np.linalg.norm(normals * spread, axis=1), 1e-300)
    slack = slacks(solver.circuit, x[:, None])[:, 0] / sizes
    values = slacks(solver.circuit, point[:, None])[:, 0] + MARGIN * solver.circuit.strict
    part = _active_branch(solver.circuit, values, normals)
    near = part & (slack < NEAR_TIE) & ~normals[:, ~seen].any(axis=1)
    rows = normals[near] * spread / sizes[near, None]
    shift = np.linalg.solve(np.eye(len(x)) / TIE_WEIGHT + rows.T @ rows, rows.T @ slack[near])
    aim = solver.probabilities(np.clip(x - spread * shift, 0, 1))
    nearest = solver.solve(solver.by_variable(expected_counts(optimum.counts, aim)), near=point)
    return optimum.probabilities if nearest is None else solver.probabilities(nearest.point)


def _active_branch(circuit: Circuit, values: Floats, normals: Floats) -> Bools:
    """[inequality]: those that keep a point in the region, given their slacks there.

    Premises such as P < 1/2 are left out, because closing one would add ways to fit the data.
    """
    slacks, atoms = values.tolist(), len(values)
    for every in circuit.gates.every:
        slacks.append((min if every else max)(slacks[part] for part in circuit.parts(len(slacks))))
    part, pending = np.zeros(atoms, np.bool_), circuit.parts(circuit.root)
    while pending:
        node = pending.pop()
        if node < atoms:
            part[node] = True
        elif not circuit.is_or(node):
            pending += circuit.parts(node)
        else:
            holding = [part for part in circuit.parts(node) if slacks[part] > HOLDS]
            if not any(part < atoms and np.count_nonzero(normals[part]) == 1 for part in holding):
                pending.append(max(circuit.parts(node), key=slacks.__getitem__))
    return part
