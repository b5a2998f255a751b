"""Testing a binary model against the unconstrained one, and against its parent."""

import math
from dataclasses import dataclass, replace

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.inference.binary.intervals import widening
from marterdsl.model.components import Region
from marterdsl.model.model import Model
from marterdsl.regions.geometry.circuit import Circuit
from marterdsl.regions.geometry.slack import MARGIN, jacobian, slacks
from marterdsl.regions.mle.binomial import expected_counts
from marterdsl.regions.mle.maximum import BinaryOptimum, maximize
from marterdsl.regions.mle.solver import solver_of
from marterdsl.regions.mle.tangent import equations_of
from marterdsl.results.fit import Test
from marterdsl.stats.bootstrap import Resampling, Tally, bootstrap_p
from marterdsl.stats.distributions import chi_square_p
from marterdsl.support.arrays import Bools, Floats, Ints

UNCONSTRAINED = "unconstrained choice probabilities"
NEAR_TIE = 1.4
"""In standard errors."""
PULL = 30.0
"""The weight of closing a near tie, against 1 for staying by the estimate."""
HOLDS = 1e-10
NO_MISFIT = 1e-4
"""A G this small is the margin that strict inequalities are held by."""


@dataclass(frozen=True)
class _Resampler:
    models: tuple[Model, ...]
    """The model, and then its parent if it has one."""
    near: tuple[Floats, ...]
    trials: Ints
    probabilities: Floats

    def __call__(self, rng: np.random.Generator) -> list[float] | None:
        first = rng.binomial(self.trials, self.probabilities)
        counts = np.column_stack([first, self.trials - first])
        optima = [maximize(m, counts, near) for m, near in zip(self.models, self.near, strict=True)]
        return _statistics(optima) if all(optimum.converged for optimum in optima) else None


def _statistics(optima: list[BinaryOptimum]) -> list[float]:
    found = [optima[0].deviance, *(2 * (o.loglik - optima[0].loglik) for o in optima[1:])]
    return [value if value > NO_MISFIT else 0.0 for value in found]


def likelihood_ratio_tests(
    model: Model,
    dataset: Dataset,
    optimum: BinaryOptimum,
    resampling: Resampling,
) -> tuple[Test, Test | None, list[str]]:
    """The test of fit, the test against a binary parent, and what a reader must know of them."""
    counts, trials = optimum.counts, optimum.counts.sum(axis=1)
    models = (
        (model, model.parent) if model.parent and model.parent.components_of(Region) else (model,)
    )
    optima = [optimum, *(maximize(parent, counts) for parent in models[1:])]
    observed, effect = _statistics(optima), _design_effect(optimum, dataset)
    tallies: list[Tally | None] = [None] * len(observed)
    if resampling.requested != 0 and any(observed):
        near = tuple(found.solution.point for found in optima)
        resampler = _Resampler(models, near, trials, null_probabilities(optimum))
        scaled = [value / effect for value in observed]
        tallies = list(
            bootstrap_p(
                resampler, scaled, resampling.requested, resampling.seed, resampling.workers
            )
        )
    smooth = [equations_of(solver_of(found.feasible))[1] for found in optima]
    larger = [int((trials > 0).sum()), *(found.n_free for found in optima[1:])]
    names = [UNCONSTRAINED, *(parent.name for parent in models[1:])]
    tests = [
        _test(value, effect, tally, size - optimum.n_free if all(smooth) else None, larger[0], name)
        for value, tally, size, name in zip(observed, tallies, larger, names, strict=True)
    ]
    notes = []
    if effect > 1 and any(observed):
        notes.append(
            f"The proportions vary {effect:.1f} times as much as independent responses would make "
            "them, so G is divided by that before it is tested."
        )
    if not smooth[0]:
        notes.append("AIC and BIC count dimensions, so give inequalities no credit; bayes does.")
    gof = replace(tests[0], chi2=optimum.statistics[1])
    return gof, tests[1] if len(tests) > 1 else None, notes


def null_probabilities(optimum: BinaryOptimum) -> Floats:
    """The point of the model to resample from: the estimate, with near ties drawn closed.

    Where the truth has ties, an estimate keeps only some of them, and resamples from it break too
    few inequalities: a 5% test of SST then rejects up to 12%.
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
    pulls = normals[near] * spread / sizes[near, None]
    shift = np.linalg.solve(np.eye(len(x)) / PULL + pulls.T @ pulls, pulls.T @ slack[near])
    aim = solver.probabilities(np.clip(x - spread * shift, 0, 1))
    nearest = solver.solve(solver.by_variable(expected_counts(optimum.counts, aim)), near=point)
    return optimum.probabilities if nearest is None else solver.probabilities(nearest.point)


def _active_branch(circuit: Circuit, values: Floats, normals: Floats) -> Bools:
    """[atom]: the inequalities that keep a point in the region, from what each holds by there.

    Premises such as P < 1/2 are left out: closing one would offer more ways to fit, not fewer.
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


def _test(
    value: float, effect: float, tally: Tally | None, df: int | None, most_df: int, against: str
) -> Test:
    """Inequalities give G no fixed degrees of freedom, but never more than there are choices."""
    asymptotic = chi_square_p(value / effect, df) if df else None
    p: float | None
    if df == 0:
        p, method = None, "none: the model restricts nothing more"
    elif not value:
        p, method = 1.0, "bootstrap, with no resamples needed as G is 0"
    elif tally:
        p, method = tally.p, tally.method
    elif df:
        p, method = asymptotic, "chi-square"
    else:
        p, method = chi_square_p(value / effect, most_df), f"chi-square bound, {most_df} df"
    return Test(
        G=value,
        df=df,
        p=p,
        p_method=method,
        p_asymptotic=asymptotic,
        resamples=tally.resamples if tally and value else 0,
        failed_resamples=tally.failed if tally and value else 0,
        against=against,
    )


def _design_effect(optimum: BinaryOptimum, dataset: Dataset) -> float:
    """Rao and Scott's first-order correction, where the responses are plainly not independent."""
    widened, plain = widening(
        optimum.feasible.layout, dataset, np.eye(len(optimum.feasible.layout.names))
    )
    factors = widened.factor[plain > 0]
    if not len(factors) or not math.isfinite(widened.df):
        return 1.0
    mean, df = float(factors.mean()), widened.df * len(factors)
    return mean if chi_square_p(mean * df, df) < 0.01 else 1.0
