"""What each inequality of a circuit holds by, and how that changes."""

from functools import lru_cache

import numpy as np

from marterdsl.regions.geometry.circuit import Circuit
from marterdsl.regions.geometry.formula import two_sided
from marterdsl.support.arrays import Floats, Ints

MARGIN = 1e-6
"""What a strict inequality must hold by."""
TOLERANCE = 2e-7
"""How far an inequality may be missed."""
HUGE = 1e6


def excess(circuit: Circuit, points: Floats) -> Floats:
    """[atom, point]: what each row and curve holds by."""
    rows = circuit.matrix @ points + circuit.offsets[:, None]
    values = np.vstack([rows, np.clip(circuit.curve_excess(points), -HUGE, HUGE)])
    return np.asarray(values - MARGIN * circuit.strict[:, None])


def slopes(circuit: Circuit, x: Floats, lower: Floats, upper: Floats) -> Floats:
    """[atom, variable], by central differences that stay within the limits."""
    room = np.clip(np.minimum(x - lower, upper - x), 1e-4, 1.0)
    steps = np.diag(1e-5 * room * np.maximum(1, abs(x)))
    ahead, behind = (np.clip(x + sign * steps, lower, upper) for sign in (1, -1))
    values = excess(circuit, np.vstack([ahead, behind]).T)
    widths = np.maximum(np.diag(ahead - behind), 1e-300)
    return np.asarray((values[:, : len(x)] - values[:, len(x) :]) / widths)


@lru_cache(maxsize=4096)
def sorted_atoms(circuit: Circuit, required: frozenset[int]) -> tuple[Ints, Ints]:
    """The required atoms that are equations, one of each opposed pair, and the inequalities."""
    atoms = circuit.atoms
    numbers = {atoms[node]: node for node in sorted(required) if node < len(atoms)}
    equations, opposites = two_sided(numbers), two_sided(reversed(numbers))
    rest = [node for atom, node in numbers.items() if atom not in {*equations, *opposites}]
    return np.array([numbers[atom] for atom in equations], np.int64), np.array(rest, np.int64)
