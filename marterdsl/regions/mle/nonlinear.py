"""Maximum likelihood under nonlinear rules, by best-first branch and bound on the ORs.

A nonlinear subproblem can have several local optima, so each is solved from several starts.
"""

import heapq

import numpy as np

from marterdsl.regions.geometry.circuit import Circuit
from marterdsl.regions.geometry.feasible_region import FEWER_STIMULI
from marterdsl.regions.geometry.slack import MOST_SLACK, TOLERANCE, slacks
from marterdsl.regions.mle.subproblem import LocalOptimum, Subproblem
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import SpecError

MOST_STARTS = 64
SAME_OPTIMUM = 1e-3
"""Local optima whose log-likelihoods are this close count as one."""
MOST_BRANCHES = 2000
INSIDE = 1e-9
"""Bounds are moved inwards by this much, because functions such as logit are infinite on them."""


def nonlinear_optimum(
    circuit: Circuit,
    counts: Floats,
    lower: Floats,
    upper: Floats,
    start: Floats,
    floor: float,
    near: Floats | None,
) -> LocalOptimum | None:
    """The best point found, or None if none has a log-likelihood above `floor`."""
    inset = np.minimum(INSIDE, (upper - lower) / 2)
    lower, upper = lower + inset, np.maximum(upper - inset, lower + inset)
    starts = _starts(lower, upper, start, near)
    # The heap holds (-bound, order of arrival, required nodes, their optimum if known).
    heap: list[tuple[float, int, frozenset[int], LocalOptimum | None]]
    heap = [(-np.inf, 0, _with_parts(circuit, frozenset(), circuit.root), None)]
    seen: set[frozenset[int]] = set()
    while heap and len(seen) < MOST_BRANCHES:
        cost, number, required, optimum = heapq.heappop(heap)
        if optimum is None:
            best = _multistart(Subproblem(circuit, required, counts, lower, upper), starts)
            if best and best.loglik > floor:
                heapq.heappush(heap, (-best.loglik, number, required, best))
            continue
        parts = _violated_or(circuit, required, optimum.point)
        if parts is None:
            return optimum
        for branch in [_with_parts(circuit, required, part) for part in parts]:
            if branch not in seen:
                seen.add(branch)
                heapq.heappush(heap, (cost, len(seen), branch, None))
    if heap:
        message = f"these nonlinear rules split into more than {MOST_BRANCHES:,} cases to search"
        raise SpecError(message, circuit.graph.spans[circuit.nonlinear[0].left], FEWER_STIMULI)
    return None


def _multistart(subproblem: Subproblem, starts: list[Floats]) -> LocalOptimum | None:
    """The best local optimum, with starts taken until Boender and Rinnooy Kan's rule stops them.

    The rule stops when the posterior mean number of optima is within a half of the number found.
    That takes 8 starts where there is one optimum, 17 for two and 30 for three. Starts that reach
    no feasible point are not counted, unless none has reached one.
    """
    optima: list[LocalOptimum] = []
    for tried, start in enumerate(starts, 1):
        optima += filter(None, [subproblem.maximize(start)])
        heights = np.sort([optimum.loglik for optimum in optima if optimum.converged])
        found = 1 + np.count_nonzero(np.diff(heights) > SAME_OPTIMUM)
        trials = len(optima) or tried
        if found * (trials - 1) < (found + 0.5) * (trials - found - 2):
            break
    return max(optima, key=lambda one: one.loglik + 1e-6 * one.converged, default=None)


def _starts(lower: Floats, upper: Floats, start: Floats, near: Floats | None) -> list[Floats]:
    bounded = np.isfinite(upper - lower)
    reach = np.where(bounded, upper - lower, 2.0)
    inner = np.minimum(0.01 * reach, 0.01)
    usual = np.clip(start, lower + inner, upper - inner)
    if near is not None:
        return [np.clip(near, lower, upper), usual]
    centre = np.where(bounded, np.clip(lower, -MOST_SLACK, MOST_SLACK) + reach / 2, start)
    scatter = np.random.default_rng(0).uniform(-0.49, 0.49, (MOST_STARTS, len(start)))
    return [usual, *np.clip(centre + reach * scatter, lower, upper)]


def _with_parts(circuit: Circuit, required: frozenset[int], node: int) -> frozenset[int]:
    needs_all = node >= len(circuit.atoms) and not circuit.is_or(node)
    return required.union([node], circuit.parts(node) if needs_all else [])


def _violated_or(circuit: Circuit, required: frozenset[int], x: Floats) -> list[int] | None:
    """The parts of the required OR that the point is furthest from; None if it meets them all."""
    violated = [
        0.0 if value > -TOLERANCE else -value for value in slacks(circuit, x[:, None])[:, 0]
    ]
    for every in circuit.gates.every:
        parts = [violated[part] for part in circuit.parts(len(violated))]
        violated.append(sum(parts) if every else min(parts))
    worst = max(filter(circuit.is_or, required), key=violated.__getitem__, default=None)
    return None if worst is None or not violated[worst] else circuit.parts(worst)
