"""The greatest likelihood under nonlinear rules: branch on the ORs, and climb each piece.

A curved piece may have several peaks, so it is climbed from several starts.
"""

import heapq

import numpy as np

from marterdsl.regions.geometry.circuit import Circuit
from marterdsl.regions.geometry.feasible_region import FEWER_STIMULI
from marterdsl.regions.geometry.slack import HUGE, TOLERANCE, excess
from marterdsl.regions.mle.subproblem import Peak, Subproblem
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import SpecError

RANDOM_STARTS = 6
MOST_BRANCHES = 2000
INSIDE = 1e-9
"""Limits are drawn in by this much, since logit and its like are infinite on them."""


def curved_optimum(
    circuit: Circuit,
    counts: Floats,
    lower: Floats,
    upper: Floats,
    start: Floats,
    floor: float,
    near: Floats | None,
) -> Peak | None:
    """None if no point was found above the floor."""
    inset = np.minimum(INSIDE, (upper - lower) / 2)
    lower, upper = lower + inset, np.maximum(upper - inset, lower + inset)
    starts = _starts(lower, upper, start, near)
    # The heap holds (-bound, order of arrival, required nodes, the piece's peak if known).
    heap: list[tuple[float, int, frozenset[int], Peak | None]]
    heap = [(-np.inf, 0, _with_parts(circuit, frozenset(), circuit.root), None)]
    seen: set[frozenset[int]] = set()
    while heap and len(seen) < MOST_BRANCHES:
        cost, number, required, peak = heapq.heappop(heap)
        if peak is None:
            peaks = filter(
                None, map(Subproblem(circuit, required, counts, lower, upper).climb, starts)
            )
            best = max(peaks, key=lambda one: one.loglik + 1e-6 * one.converged, default=None)
            if best and best.loglik > floor:
                heapq.heappush(heap, (-best.loglik, number, required, best))
            continue
        parts = _broken_choice(circuit, required, peak.point)
        if parts is None:
            return peak
        for branch in [_with_parts(circuit, required, part) for part in parts]:
            if branch not in seen:
                seen.add(branch)
                heapq.heappush(heap, (cost, len(seen), branch, None))
    if heap:
        message = f"these nonlinear rules split into more than {MOST_BRANCHES:,} cases to search"
        raise SpecError(message, circuit.graph.spans[circuit.curves[0].left], FEWER_STIMULI)
    return None


def _starts(lower: Floats, upper: Floats, start: Floats, near: Floats | None) -> list[Floats]:
    bounded = np.isfinite(upper - lower)
    reach = np.where(bounded, upper - lower, 2.0)
    inner = np.minimum(0.01 * reach, 0.01)
    usual = np.clip(start, lower + inner, upper - inner)
    if near is not None:
        return [np.clip(near, lower, upper), usual]
    centre = np.where(bounded, np.clip(lower, -HUGE, HUGE) + reach / 2, start)
    scatter = np.random.default_rng(0).uniform(-0.4, 0.4, (RANDOM_STARTS, len(start)))
    return [usual, *np.clip(centre + reach * scatter, lower, upper)]


def _with_parts(circuit: Circuit, required: frozenset[int], node: int) -> frozenset[int]:
    needs_all = node >= len(circuit.atoms) and not circuit.is_choice(node)
    return required.union([node], circuit.parts(node) if needs_all else [])


def _broken_choice(circuit: Circuit, required: frozenset[int], x: Floats) -> list[int] | None:
    """The parts of the required OR that the point is furthest from; None if it meets them all."""
    short = [0.0 if value > -TOLERANCE else -value for value in excess(circuit, x[:, None])[:, 0]]
    for every in circuit.gates.every:
        parts = [short[part] for part in circuit.parts(len(short))]
        short.append(sum(parts) if every else min(parts))
    worst = max(filter(circuit.is_choice, required), key=short.__getitem__, default=None)
    return None if worst is None or not short[worst] else circuit.parts(worst)
