"""The slack of a circuit's inequalities (the amount by which each holds), and its derivatives."""

from functools import lru_cache

import numpy as np

from marterdsl.regions.geometry.circuit import Circuit
from marterdsl.regions.geometry.formula import two_sided
from marterdsl.support.arrays import Floats, Ints

MARGIN = 1e-6
"""The slack that the nonlinear solver requires of a strict inequality."""
TOLERANCE = 2e-7
"""The violation up to which the nonlinear solver counts an inequality as met."""
MOST_SLACK = 1e6


def slacks(circuit: Circuit, points: Floats) -> Floats:
    """[inequality, point]: negative where the inequality is violated."""
    rows = circuit.matrix @ points + circuit.offsets[:, None]
    values = np.vstack([rows, np.clip(circuit.nonlinear_slack(points), -MOST_SLACK, MOST_SLACK)])
    return np.asarray(values - MARGIN * circuit.strict[:, None])


def jacobian(circuit: Circuit, x: Floats, lower: Floats, upper: Floats) -> Floats:
    """[inequality, variable]: the derivatives of the slacks, by central differences in bounds."""
    room = np.clip(np.minimum(x - lower, upper - x), 1e-4, 1.0)
    steps = np.diag(1e-5 * room * np.maximum(1, abs(x)))
    ahead, behind = (np.clip(x + sign * steps, lower, upper) for sign in (1, -1))
    values = slacks(circuit, np.vstack([ahead, behind]).T)
    widths = np.maximum(np.diag(ahead - behind), 1e-300)
    return np.asarray((values[:, : len(x)] - values[:, len(x) :]) / widths)


@lru_cache(maxsize=4096)
def split_equations(circuit: Circuit, required: frozenset[int]) -> tuple[Ints, Ints]:
    """The required inequalities, as equations (one of each opposite pair) and the rest."""
    atoms = circuit.atoms
    numbers = {atoms[node]: node for node in sorted(required) if node < len(atoms)}
    equations, opposites = two_sided(numbers), two_sided(reversed(numbers))
    rest = [node for atom, node in numbers.items() if atom not in {*equations, *opposites}]
    return np.array([numbers[atom] for atom in equations], np.int64), np.array(rest, np.int64)
