"""One participant's Bayes factor for one model: posterior mass over prior volume."""

import math
import zlib
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from marterdsl.model.model import Model
from marterdsl.regions.evidence.integral import Mass, log_beta
from marterdsl.regions.evidence.integrators import measure_of
from marterdsl.regions.geometry.components import components_of, holds
from marterdsl.regions.geometry.feasible_region import Space, space_of
from marterdsl.regions.geometry.formula import FALSE, TRUE, Affine
from marterdsl.regions.mle.binomial import log_likelihood
from marterdsl.regions.mle.solver import Solver
from marterdsl.support.arrays import Floats, Ints

PRECISION = 0.002
"""The relative standard error that sampling aims at."""
VOLUME_PRECISION = 0.0003
"""Tighter, since every participant shares the volume's error."""


@dataclass(frozen=True)
class Posterior:
    log_mass: float
    """Minus infinity only where a response contradicts a probability pinned at 0 or 1."""
    se: float
    means: Floats
    """[choice]"""
    perfect_fit: bool


def volume_of(model: Model, seed: int) -> Mass:
    space = space_of(model, "integrate")
    counts = np.zeros((len(space.layout.names), 2), np.int64)
    return region_mass(space, counts, seed, VOLUME_PRECISION)


def posterior_of(model: Model, counts: Ints, seed: int) -> Posterior:
    """For `counts[choice, response]`."""
    space = space_of(model, "integrate")
    gathered = space.layout.by_variable(counts)
    mass = region_mass(space, gathered, seed, PRECISION)
    means = space.layout.by_choice(mass.means)
    return Posterior(mass.log, mass.se, means, fits_perfectly(space, gathered))


def region_mass(space: Space, counts: Ints, seed: int, precision: float) -> Mass:
    """The unconstrained posterior's mass in the region, times its density at any pins."""
    means = (counts[:, 0] + 1) / (counts.sum(axis=1) + 2)
    pinned = [variable for variable in space.known if variable < space.layout.chances]
    means[pinned] = [float(space.known[variable].offset) for variable in pinned]
    log = log_likelihood(counts[pinned], means[pinned]) - log_beta(counts[pinned]).sum()
    # The stream follows the counts, so a participant's result does not depend on the others.
    rng = np.random.default_rng([seed, zlib.crc32(counts.astype("<i8").tobytes())])
    se = 0.0
    for component in components_of(space):
        variables = list(component.variables)
        mass = measure_of(component).mass(counts[variables], rng, precision)
        log, se, means[variables] = log + mass.log, math.hypot(se, mass.se), mass.means
    return Mass(float(log), means, se)


def fits_perfectly(space: Space, counts: Ints) -> bool:
    """Whether the exact proportions lie in the region, for some values of the unobserved pairs."""
    observed = {v: Fraction(a, a + b) for v, (a, b) in enumerate(counts.tolist()) if a + b}
    if any(observed.get(v, form.offset) != form.offset for v, form in space.known.items()):
        return False
    if all(c.linear and observed.keys() >= set(c.variables) for c in components_of(space)):
        return holds(space.formula, observed)
    rest = space.given({variable: Affine((), value) for variable, value in observed.items()})
    if rest in (TRUE, FALSE):
        return rest == TRUE
    solver = Solver(space, rest)
    return solver.solve(counts[solver.variables]) is not None
