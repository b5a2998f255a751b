"""The greatest likelihood under nonlinear rules: branch on the ORs, and climb each piece by SLSQP.

A curved piece may have several peaks, so it is climbed from several starts.
"""

import heapq
import warnings
from functools import lru_cache

import numpy as np
from scipy.linalg import qr
from scipy.optimize import least_squares, minimize

from marterdsl.arrays import Floats, Ints
from marterdsl.binary.circuit import Circuit
from marterdsl.binary.formula import two_sided
from marterdsl.binary.optimum import log_likelihood
from marterdsl.binary.space import FEWER_STIMULI
from marterdsl.diagnostics import SpecError

RANDOM_STARTS = 6
MOST_BRANCHES = 2000
MARGIN = 1e-6
"""What a strict inequality must hold by."""
TOLERANCE = 2e-7
INSIDE = 1e-9
"""Limits are drawn in by this much, since logit and its like are infinite on them."""
_HUGE = 1e6


def excess(circuit: Circuit, points: Floats) -> Floats:
    """[atom, point]: what each row and curve holds by."""
    rows = circuit.matrix @ points + circuit.offsets[:, None]
    values = np.vstack([rows, np.clip(circuit.curve_excess(points), -_HUGE, _HUGE)])
    return np.asarray(values - MARGIN * circuit.strict[:, None])


def slopes(circuit: Circuit, x: Floats, lower: Floats, upper: Floats) -> Floats:
    """[atom, variable], by central differences that stay within the limits."""
    room = np.clip(np.minimum(x - lower, upper - x), 1e-4, 1.0)
    steps = np.diag(1e-5 * room * np.maximum(1, abs(x)))
    ahead, behind = (np.clip(x + sign * steps, lower, upper) for sign in (1, -1))
    values = excess(circuit, np.vstack([ahead, behind]).T)
    widths = np.maximum(np.diag(ahead - behind), 1e-300)
    return np.asarray((values[:, : len(x)] - values[:, len(x) :]) / widths)


def curved_optimum(
    circuit: Circuit,
    counts: Floats,
    lower: Floats,
    upper: Floats,
    start: Floats,
    floor: float,
    near: Floats | None,
) -> tuple[float, Floats, bool] | None:
    """(log-likelihood, point, converged), or None if no point was found above the floor."""
    inset = np.minimum(INSIDE, (upper - lower) / 2)
    lower, upper = lower + inset, upper - inset
    reach = np.where(np.isfinite(upper - lower), upper - lower, 2.0)
    inner = np.minimum(0.01 * reach, 0.01)
    starts = [np.clip(start, lower + inner, upper - inner)]
    if near is None:
        centre = np.where(
            np.isfinite(upper - lower), np.clip(lower, -_HUGE, _HUGE) + reach / 2, start
        )
        scatter = np.random.default_rng(0).uniform(-0.4, 0.4, (RANDOM_STARTS, len(start)))
        starts += list(np.clip(centre + reach * scatter, lower, upper))
    else:
        starts.insert(0, np.clip(near, lower, upper))
    # The heap holds (-bound, order of arrival, required nodes, the piece's optimum if known).
    root = len(circuit.strict) + len(circuit.gates[2]) - 1
    heap: list[tuple[float, int, frozenset[int], tuple[Floats, bool] | None]]
    heap = [(-np.inf, 0, _with_parts(circuit, frozenset(), root), None)]
    seen: set[frozenset[int]] = set()
    while heap and len(seen) < MOST_BRANCHES:
        cost, number, required, optimum = heapq.heappop(heap)
        if optimum is None:
            piece = _Piece(circuit, required, counts, lower, upper)
            peaks = [peak for x in starts if (peak := piece.climb(x))]
            if peaks and (best := max(peaks, key=lambda p: p[0] + 1e-6 * p[2]))[0] > floor:
                heapq.heappush(heap, (-best[0], number, required, best[1:]))
            continue
        parts = _broken_choice(circuit, required, optimum[0])
        if parts is None:
            return -cost, *optimum
        for branch in [_with_parts(circuit, required, part) for part in parts]:
            if branch not in seen:
                seen.add(branch)
                heapq.heappush(heap, (cost, len(seen), branch, None))
    if heap:
        message = f"these nonlinear rules split into more than {MOST_BRANCHES:,} cases to search"
        raise SpecError(message, circuit.graph.spans[circuit.curves[0].left], FEWER_STIMULI)
    return None


def _with_parts(circuit: Circuit, required: frozenset[int], node: int) -> frozenset[int]:
    gate = node - len(circuit.strict)
    return required.union(
        [node], circuit.parts(node) if gate >= 0 and circuit.gates[2][gate] else []
    )


def _broken_choice(circuit: Circuit, required: frozenset[int], x: Floats) -> list[int] | None:
    """The parts of the required OR that the point is furthest from; None if it meets them all."""
    short = [0.0 if value > -TOLERANCE else -value for value in excess(circuit, x[:, None])[:, 0]]
    for every in circuit.gates[2]:
        parts = [short[part] for part in circuit.parts(len(short))]
        short.append(sum(parts) if every else min(parts))
    atoms = len(circuit.strict)
    choices = [node for node in required if node >= atoms and not circuit.gates[2][node - atoms]]
    worst = max(choices, key=short.__getitem__, default=None)
    return None if worst is None or not short[worst] else circuit.parts(worst)


@lru_cache(maxsize=4096)
def sorted_atoms(circuit: Circuit, required: frozenset[int]) -> tuple[Ints, Ints]:
    """The required atoms that are equations, one of each opposed pair, and the inequalities."""
    atoms = circuit.atoms
    numbers = {atoms[node]: node for node in sorted(required) if node < len(atoms)}
    equations, opposites = two_sided(numbers), two_sided(reversed(numbers))
    rest = [node for atom, node in numbers.items() if atom not in {*equations, *opposites}]
    return np.array([numbers[atom] for atom in equations], np.int64), np.array(rest, np.int64)


def independent_rows(matrix: Floats) -> Ints:
    lengths = np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-8)
    triangle, order = qr((matrix / lengths).T, mode="r", pivoting=True)
    return np.asarray(order[: (abs(np.diag(triangle)) > 1e-5).sum()])


class _Piece:
    def __init__(
        self,
        circuit: Circuit,
        required: frozenset[int],
        counts: Floats,
        lower: Floats,
        upper: Floats,
    ) -> None:
        self.circuit, self.counts, self.lower, self.upper = circuit, counts, lower, upper
        self.equations, self.inequalities = sorted_atoms(circuit, required)

    def climb(self, start: Floats) -> tuple[float, Floats, bool] | None:
        equations = self.equations
        if len(equations) > 1:
            # SLSQP fails on equations that repeat each other, which shows only where all hold.
            start = self._onto_equations(start)
            equations = equations[independent_rows(self._slopes(start, equations))]
        constraints = [
            {"type": kind, "fun": self._excess, "jac": self._slopes, "args": (atoms,)}
            for kind, atoms in (("eq", equations), ("ineq", self.inequalities))
            if len(atoms)
        ]
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            found = minimize(  # type: ignore[call-overload]
                self._cost,
                start,
                jac=True,
                method="SLSQP",
                bounds=list(zip(self.lower, self.upper, strict=True)),
                constraints=constraints,
                options={"ftol": 1e-13, "maxiter": 300},
            )
        x = np.clip(found.x, self.lower, self.upper)
        values = excess(self.circuit, x[:, None])[:, 0]
        slack = np.concatenate([-abs(values[self.equations]), values[self.inequalities]])
        # Status 8, a failed line search, is how SLSQP ends at the limit of its precision.
        peak = (log_likelihood(self.counts, x), x, found.status in (0, 8))
        return peak if (slack > -TOLERANCE).all() else None

    def _onto_equations(self, start: Floats) -> Floats:
        bounds = (self.lower, np.maximum(self.upper, np.nextafter(self.lower, np.inf)))
        arguments = (self.equations,)
        found = least_squares(
            self._excess,
            start,
            self._slopes,
            bounds,
            "dogbox",
            args=arguments,
            gtol=1e-13,
            max_nfev=50,
        )
        return np.asarray(found.x)

    def _cost(self, x: Floats) -> tuple[float, Floats]:
        x, total = np.clip(x, self.lower, self.upper), max(self.counts.sum() / len(x), 1.0)
        chances = np.where(self.counts > 0, np.column_stack([x, 1 - x]), 1.0)
        slope = self.counts / chances @ np.array([1.0, -1.0])
        return -float((self.counts * np.log(chances)).sum()) / total, -slope / total

    def _excess(self, x: Floats, atoms: Ints) -> Floats:
        values = excess(self.circuit, np.clip(x, self.lower, self.upper)[:, None])
        return np.asarray(values[atoms, 0])

    def _slopes(self, x: Floats, atoms: Ints) -> Floats:
        return slopes(self.circuit, np.clip(x, self.lower, self.upper), self.lower, self.upper)[
            atoms
        ]
