"""Choice probabilities drawn uniformly from a binary model's region."""

import numpy as np

from marterdsl.model.model import Model
from marterdsl.regions.geometry.feasible_region import feasible_region
from marterdsl.regions.geometry.subregions import subregions_of
from marterdsl.support.arrays import Floats


def draw_probabilities(model: Model, participants: int, rng: np.random.Generator) -> Floats:
    """[participant, choice]: the chance of response 1, drawn afresh for each participant."""
    feasible = feasible_region(model, "draw")
    values = rng.random((participants, len(feasible.layout.names)))
    for subregion in subregions_of(feasible):
        from marterdsl.regions.evidence.integrators import integrator_for

        values[:, subregion.variables] = integrator_for(subregion).draw(participants, rng)
    for variable, form in feasible.known.items():
        values[:, variable] = float(form.offset) + sum(
            float(c) * values[:, v] for v, c in form.coefficients.items()
        )
    return np.clip(feasible.layout.by_choice(values), 0.0, 1.0)
