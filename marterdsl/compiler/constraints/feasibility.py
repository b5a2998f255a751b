"""Whether the constraints can hold together, and how many dimensions their equalities take away.

Gauss-Newton iterations from several starts look for a feasible point, where the rank of the
equalities' Jacobian is the number of dimensions lost. It needs only NumPy, so `check` stays quick.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from marterdsl.compiler.constraints.system import System
from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.pending import PendingConstraint
from marterdsl.model.graph import Op
from marterdsl.support.arrays import Bools, Floats, Ints
from marterdsl.support.diagnostics import SpecError

_MET = 1e-12
_NEARLY = 1e-6
_RANK_TOLERANCE = 1e-6
_STARTS = 8
_ITERATIONS = 100
_AFFORDABLE = 20_000
"""Steps for one Jacobian. A larger system is not solved: its rank is taken at a random point."""
_ALLOWANCE = 600_000
"""Steps for one search, after which the point reached is taken as it is."""
_KINKS = {Op.MIN, Op.MAX, Op.ABS, Op.LESS, Op.AT_MOST, Op.EQUAL}


@np.errstate(all="ignore")
def is_identity(context: Context, constraint: PendingConstraint) -> bool:
    """Whether an equality such as a * b + a * (1 - b) = a holds at random points, and so always."""
    algebra = context.algebra
    if not constraint.equality or algebra.linear(constraint.node):
        return False
    if algebra.uses([constraint.node], *_KINKS):
        return False
    op, sides, _ = algebra.nodes[constraint.node]
    sides = sides if op is Op.SUBTRACT else (constraint.node, algebra.zero)
    system = System(context, [constraint._replace(node=side) for side in sides])
    rng = np.random.default_rng(0)
    left, right = system.values(np.array([system.draw(rng) for _ in range(3)])).T
    return bool(np.isclose(left, right, rtol=1e-11, atol=0).all())


@np.errstate(all="ignore")
def independent_equalities(context: Context, constraints: Sequence[PendingConstraint]) -> int:
    """Their rank where all the constraints hold. Raises SpecError if they never do."""
    chosen = _connected(context, constraints)
    if not chosen:
        return 0
    system, rng = System(context, chosen), np.random.default_rng(0)
    if system.cost > _AFFORDABLE:
        counted = list(compress(chosen, system.counted))
        return _rank(System(context, counted).sketch(rng)) if counted else 0
    ranks, closest = [], np.full(len(chosen), np.inf)
    for attempt in range(_STARTS):
        start = system.given(rng) if attempt == _STARTS - 1 else system.draw(rng)
        point, stalled = _project(system, start)
        residuals = np.abs(system.residuals(point[None])[0])
        if not stalled or residuals.max() < _NEARLY:
            held = [system.jacobian(point)[system.counted]]
            if not system.nonlinear and not system.has_levels:
                held += _implicit_equalities(system, point, rng)
            ranks.append(_rank(np.vstack(held)))
            certain = not system.nonlinear or ranks[-1] == np.count_nonzero(system.counted)
            if certain or len(ranks) == 3 or system.spent > _ALLOWANCE:
                break
        elif residuals.max() <= closest.max():
            closest = residuals
    if not ranks:
        raise _contradiction(chosen, closest > 0.01 * min(closest.max(), 1))
    return max(ranks)


def _connected(context: Context, every: Sequence[PendingConstraint]) -> list[PendingConstraint]:
    """The constraints that might conflict, and all that are linked to them by shared unknowns."""
    algebra, nodes, table = context.algebra, context.algebra.nodes, context.parameters
    free_from_zero = all(parameter.declared or parameter.lower == 0 for parameter in table)

    def holds_at_lower_bounds(constraint: PendingConstraint) -> bool:
        """All that do have a feasible point in common, so they need no search."""
        if constraint.routine:
            return free_from_zero
        form = None if constraint.equality else algebra.linear(constraint.node)
        if form is None or any(nodes[leaf].op is not Op.PARAMETER for leaf in form.coefficients):
            return False
        weights = form.coefficients.items()
        floors = (float(w) * table[nodes[leaf].payload.parameter].lower for leaf, w in weights)
        return form.offset + sum(floors) >= (-_MET if constraint.subject else _NEARLY)

    chosen = {constraint for constraint in every if not holds_at_lower_bounds(constraint)}
    leaves = {}
    for constraint in every if chosen else ():
        below = algebra.below([constraint.node])
        if not any(nodes[at].op is Op.COVARIATE for at in below):
            leaves[constraint] = {at for at in below if nodes[at].op in (Op.PARAMETER, Op.CHOICE)}
    reached = {leaf for constraint in chosen for leaf in leaves.get(constraint, ())}
    while fresh := [c for c, own in leaves.items() if c not in chosen and own & reached]:
        context.problems.spend(len(leaves))
        chosen.update(fresh)
        reached.update(*(leaves[constraint] for constraint in fresh))
    return [constraint for constraint in leaves if constraint in chosen]


def _implicit_equalities(system: System, point: Floats, rng: np.random.Generator) -> list[Floats]:
    """The slopes of the implicit equalities: inequalities and bounds that leave no room."""
    lower, upper, n = system.lower, system.upper, len(point)
    slack = np.concatenate([point - lower, upper - point, system.values(point[None])[0]])
    is_inequality = np.concatenate([lower < upper, lower < upper, ~system.equality])
    tight = np.flatnonzero((slack < _NEARLY) & is_inequality)

    def has_room(which: Ints) -> bool:
        room = np.zeros(len(slack))
        room[which] = _NEARLY
        system.lower, system.upper = lower + room[:n], upper - room[n : 2 * n]
        system.margin = room[2 * n :]
        found, stalled = _project(system, system.draw(rng))
        met = not stalled or np.abs(system.residuals(found[None])).max() < 1e-3 * _NEARLY
        system.lower, system.upper = lower, upper
        system.margin.fill(0)
        return bool(met)

    if not 0 < len(tight) * system.cost <= 2 * _AFFORDABLE or has_room(tight):
        return []
    slopes = np.vstack([np.eye(n), np.eye(n), system.jacobian(point)])
    return [slopes[at] for at in tight if not has_room(np.array([at]))]


def _project(system: System, point: Floats) -> tuple[Floats, bool]:
    """Gauss-Newton towards the constraints, inside the bounds. Also tells whether it stalled."""
    lengths = 0.5 ** np.arange(0, 16, 1.5)[:, None]
    for _ in range(_ITERATIONS):
        residuals = system.residuals(point[None])[0]
        if not np.isfinite(residuals).all():
            return point, True
        if np.abs(residuals).max() < _MET or system.spent > _ALLOWANCE:
            break
        slopes = system.jacobian(point)
        # Residuals are divided by their slopes, so that no constraint's units outweigh another's.
        units = np.abs(slopes).max(axis=1, initial=0).clip(1e-6)
        active, distances = system.equality | (residuals != 0), residuals / units
        steps = _steps(system, point, (slopes / units[:, None])[active], -distances[active])
        moves = np.concatenate([lengths * step for step in steps])
        trials = point + moves.clip(0.95 * (system.lower - point), 0.95 * (system.upper - point))
        costs = np.nan_to_num(np.sum((system.residuals(trials) / units) ** 2, axis=1), nan=np.inf)
        if not costs.min() < (1 - 1e-7) * distances @ distances:
            return point, True
        point = trials[costs.argmin()]
    return point, False


def _steps(system: System, point: Floats, slopes: Floats, wanted: Floats) -> list[Floats]:
    """Steepest descent, and two Gauss-Newton steps scaled by each unknown's room to its bound."""
    steps = [slopes.T @ wanted]
    for _ in range(2):
        room = np.where(steps[-1] > 0, system.upper - point, point - system.lower)
        scale = np.sqrt(np.nan_to_num(room.clip(0, 1 + np.abs(point))))
        steps.append(scale * np.linalg.lstsq(slopes * scale, np.nan_to_num(wanted), rcond=1e-10)[0])
    steps[0] *= steps[0] @ steps[0] / max(np.sum((slopes @ steps[0]) ** 2), 1e-300)
    return steps[::-1]


def _rank(slopes: Floats) -> int:
    sizes = np.abs(slopes).max(axis=1, initial=0)
    rows = slopes[sizes > 0] / sizes[sizes > 0, None]
    return int(np.linalg.matrix_rank(rows, _RANK_TOLERANCE)) if rows.size else 0


def _contradiction(constraints: Sequence[PendingConstraint], broken: Bools) -> SpecError:
    *others, last = compress(constraints, broken)
    company = f" together with {'; '.join(c.text for c in others[:4])}" if others else ""
    message = f"no values were found for which {last.text} holds{company}"
    return SpecError(message, last.span, "loosen it, or give the parameters values that satisfy it")
