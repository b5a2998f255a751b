"""Choice probabilities drawn uniformly from a binary model's region."""

import numpy as np

from marterdsl.arrays import Floats
from marterdsl.binary.components import components_of
from marterdsl.binary.space import space_of
from marterdsl.model.model import Model


def draw_probabilities(model: Model, participants: int, rng: np.random.Generator) -> Floats:
    """[participant, choice]: the chance of response 1, drawn afresh for each participant."""
    space = space_of(model, "draw")
    values = rng.random((participants, len(space.layout.names)))
    for component in components_of(space):
        from marterdsl.binary.measures import measure_of

        values[:, component.variables] = measure_of(component).draw(participants, rng)
    for variable, form in space.known.items():
        values[:, variable] = float(form.offset) + sum(
            float(c) * values[:, v] for v, c in form.terms
        )
    return np.clip(space.layout.by_choice(values), 0.0, 1.0)
