"""Bayes factors by the encompassing prior: a region's posterior probability over its volume."""

import math
import zlib
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from marterdsl.model.linear import Linear
from marterdsl.model.model import Model
from marterdsl.regions.evidence.integral import Integral, log_beta, verify_trials
from marterdsl.regions.evidence.integrators import integrator_for
from marterdsl.regions.geometry.feasible_region import FeasibleRegion, feasible_region
from marterdsl.regions.geometry.formula import FALSE, TRUE
from marterdsl.regions.geometry.subregions import holds, subregions_of
from marterdsl.regions.mle.binomial import log_likelihood
from marterdsl.regions.mle.solver import Solver
from marterdsl.support.arrays import Floats, Ints

PRECISION = 0.002
"""The relative standard error that sampling aims at."""
VOLUME_PRECISION = 0.0003
"""A volume is computed more precisely, because every participant shares its error."""
MOST_TRIALS = 10**9
"""Up to this many for a pair, rounding changes a log Bayes factor by less than 0.0001."""


@dataclass(frozen=True)
class Posterior:
    log_probability: float
    """Minus infinity only where a response contradicts a probability pinned at 0 or 1."""
    se: float
    means: Floats
    """[choice]"""
    perfect_fit: bool


def volume_of(model: Model, seed: int) -> Integral:
    feasible = feasible_region(model, "integrate")
    counts = np.zeros((len(feasible.layout.names), 2), np.int64)
    return region_integral(feasible, counts, seed, VOLUME_PRECISION)


def posterior_of(model: Model, counts: Ints, seed: int) -> Posterior:
    """For `counts[choice, response]`."""
    feasible = feasible_region(model, "integrate")
    gathered = feasible.layout.by_variable(counts)
    verify_trials(gathered, MOST_TRIALS, "a Bayes factor")
    found = region_integral(feasible, gathered, seed, PRECISION)
    means = feasible.layout.by_choice(found.means)
    return Posterior(found.log, found.se, means, fits_perfectly(feasible, gathered))


def region_integral(
    feasible: FeasibleRegion, counts: Ints, seed: int, precision: float
) -> Integral:
    """The region's probability under the unconstrained posterior.

    A pinned probability contributes its posterior density, as in the Savage-Dickey ratio.
    """
    means = (counts[:, 0] + 1) / (counts.sum(axis=1) + 2)
    pinned = [variable for variable in feasible.known if variable < feasible.layout.n_probabilities]
    means[pinned] = [float(feasible.known[variable].offset) for variable in pinned]
    log = log_likelihood(counts[pinned], means[pinned]) - log_beta(counts[pinned]).sum()
    # The stream follows the counts, so a participant's result does not depend on the others.
    rng = np.random.default_rng([seed, zlib.crc32(counts.astype("<i8").tobytes())])
    se = 0.0
    for subregion in subregions_of(feasible):
        variables = list(subregion.variables)
        found = integrator_for(subregion).integrate(counts[variables], rng, precision)
        log, se, means[variables] = log + found.log, math.hypot(se, found.se), found.means
    return Integral(float(log), means, se)


def fits_perfectly(feasible: FeasibleRegion, counts: Ints) -> bool:
    """Whether the exact proportions lie in the region, for some values of the unobserved pairs."""
    observed = {v: Fraction(a, a + b) for v, (a, b) in enumerate(counts.tolist()) if a + b}
    if any(observed.get(v, form.offset) != form.offset for v, form in feasible.known.items()):
        return False
    if all(c.linear and observed.keys() >= set(c.variables) for c in subregions_of(feasible)):
        return holds(feasible.formula, observed)
    rest = feasible.given(
        {variable: Linear.constant(value) for variable, value in observed.items()}
    )
    if rest in (TRUE, FALSE):
        return rest == TRUE
    solver = Solver(feasible, rest)
    return solver.solve(counts[solver.variables]) is not None
