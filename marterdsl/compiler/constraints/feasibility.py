"""Whether the constraints can hold together, and how many dimensions their equalities take away."""

from collections.abc import Sequence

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
"""Steps for one Jacobian. A larger system is not solved, and has its rank taken anywhere."""
_ALLOWANCE = 600_000
"""Steps for one search, after which the point reached is taken as it is."""
_KINKS = {Op.MIN, Op.MAX, Op.ABS, Op.LESS, Op.AT_MOST, Op.EQUAL}


@np.errstate(all="ignore")
def is_identity(context: Context, constraint: PendingConstraint) -> bool:
    """Whether an equality always holds, as a * b + a * (1 - b) + (1 - a) = 1 does."""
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
        counted = [
            constraint for constraint, count in zip(chosen, system.counted, strict=True) if count
        ]
        return _rank(System(context, counted).sketch(rng)) if counted else 0
    ranks, closest = [], np.full(len(chosen), np.inf)
    for attempt in range(_STARTS):
        point, stuck = _project(
            system, system.given(rng) if attempt == _STARTS - 1 else system.draw(rng)
        )
        misses = np.abs(system.misses(point[None])[0])
        if not stuck or misses.max() < _NEARLY:
            held = [system.jacobian(point)[system.counted]]
            if not system.curved and not system.has_levels:
                held += _forced(system, point, rng)
            ranks.append(_rank(np.vstack(held)))
            if (
                len(ranks) == 3
                or system.spent > _ALLOWANCE
                or ranks[-1] == np.count_nonzero(system.counted)
                or not system.curved
            ):
                break
        elif misses.max() <= closest.max():
            closest = misses
    if not ranks:
        raise _contradiction(chosen, closest > 0.01 * min(closest.max(), 1))
    return max(ranks)


def _connected(
    context: Context, constraints: Sequence[PendingConstraint]
) -> list[PendingConstraint]:
    """The constraints that might conflict, and all that share unknowns with them."""
    algebra, table = context.algebra, context.parameters

    def is_harmless(constraint: PendingConstraint) -> bool:
        """True if it holds with every parameter at its lower bound: all such hold together."""
        if constraint.routine:
            return untouched
        form = None if constraint.equality else algebra.linear(constraint.node)
        if form is None or any(
            algebra.nodes[leaf].op is not Op.PARAMETER for leaf in form.coefficients
        ):
            return False
        floors = (
            float(w) * table[algebra.nodes[leaf].payload.parameter].lower
            for leaf, w in form.coefficients.items()
        )
        return form.offset + sum(floors) >= (-_MET if constraint.subject else _NEARLY)

    untouched = all(parameter.declared or parameter.lower == 0 for parameter in table)
    doubtful = [constraint for constraint in constraints if not is_harmless(constraint)]
    leaves = {}
    for constraint in constraints if doubtful else ():
        below = algebra.below([constraint.node])
        if not any(algebra.nodes[at].op is Op.COVARIATE for at in below):
            leaves[constraint] = {
                at for at in below if algebra.nodes[at].op in (Op.PARAMETER, Op.CHOICE)
            }
    doubtful = [constraint for constraint in doubtful if constraint in leaves]
    reached = {leaf for constraint in doubtful for leaf in leaves[constraint]}
    chosen = set(doubtful)
    while fresh := [
        c for c, own in leaves.items() if c not in chosen and not own.isdisjoint(reached)
    ]:
        context.problems.spend(len(leaves))
        chosen.update(fresh)
        reached.update(*(leaves[constraint] for constraint in fresh))
    return [constraint for constraint in leaves if constraint in chosen]


def _forced(system: System, point: Floats, rng: np.random.Generator) -> list[Floats]:
    """The slopes of the implicit equalities: inequalities and bounds that leave no room."""
    lower, upper, n = system.lower, system.upper, len(point)
    slack = np.concatenate([point - lower, upper - point, system.values(point[None])[0]])
    tight = np.flatnonzero(
        (slack < _NEARLY) & np.concatenate([lower < upper] * 2 + [~system.equality])
    )

    def has_room(which: Ints) -> bool:
        room = np.zeros(len(slack))
        room[which] = _NEARLY
        system.lower, system.upper = lower + room[:n], upper - room[n : 2 * n]
        system.margin = room[2 * n :]
        found, stuck = _project(system, system.draw(rng))
        met = not stuck or np.abs(system.misses(found[None])).max() < 1e-3 * _NEARLY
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
        misses = system.misses(point[None])[0]
        if not np.isfinite(misses).all():
            return point, True
        if np.abs(misses).max() < _MET or system.spent > _ALLOWANCE:
            break
        slopes = system.jacobian(point)
        # Each miss is measured as a distance, so that no constraint outweighs another by its units.
        units = np.abs(slopes).max(axis=1, initial=0).clip(1e-6)
        active, distances = system.equality | (misses != 0), misses / units
        steps = _steps(system, point, (slopes / units[:, None])[active], -distances[active])
        moves = np.concatenate([lengths * step for step in steps])
        trials = point + np.clip(
            moves, 0.95 * (system.lower - point), 0.95 * (system.upper - point)
        )
        costs = np.nan_to_num(np.sum((system.misses(trials) / units) ** 2, axis=1), nan=np.inf)
        if not costs.min() < (1 - 1e-7) * distances @ distances:
            return point, True
        point = trials[costs.argmin()]
    return point, False


def _steps(system: System, point: Floats, slopes: Floats, wanted: Floats) -> list[Floats]:
    """Steepest descent, and two Gauss-Newton steps that lean on the unknowns with room to move."""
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
    *others, last = [
        constraint for constraint, fails in zip(constraints, broken, strict=True) if fails
    ]
    company = (
        f" together with {'; '.join(constraint.text for constraint in others[:4])}"
        if others
        else ""
    )
    message = f"no values were found for which {last.text} holds{company}"
    return SpecError(message, last.span, "loosen it, or give the parameters values that satisfy it")
