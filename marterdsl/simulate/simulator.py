"""Filling a design with responses drawn at the model's parameter values."""

from dataclasses import dataclass, replace

import numpy as np

from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.datasets.keys import distinct
from marterdsl.likelihood.binding import Binding
from marterdsl.model.chain import closed_classes
from marterdsl.model.components import LatentStates
from marterdsl.model.model import Model
from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.diagnostics import SpecError
from marterdsl.support.wording import listed

ROUNDING = 1e-6
"""How far a constraint may be missed, as it is by a fit's estimates or by rounded values."""


@dataclass(frozen=True)
class Simulation:
    dataset: Dataset
    states: Ints | None
    """[row, replicate]; None where no state lasts for a whole pattern."""

    def state_column(self, model: Model) -> Column | None:
        """Each session's true state; or its states, if that can change between replicates."""
        if self.states is None:
            return None
        (component,) = model.components_of(LatentStates)
        states = self.states if component.process.clock == "replicate" else self.states[:, :1]
        codes, examples = distinct(len(states), [(s, len(component.states)) for s in states.T])
        levels = (" ".join(component.states[s].name for s in states[row]) for row in examples)
        return Column(codes, tuple(levels))


class Simulator:
    def __init__(self, model: Model, design: Dataset) -> None:
        self.model, self.design = model, design
        self.binding = Binding(model, design) if model.components_of(LatentStates) else None
        self.theta = np.zeros(0) if self.binding is None else _values(self.binding)

    def draw(self, rng: np.random.Generator) -> Simulation:
        if self.binding is None:
            return Simulation(replace(self.design, responses=self._binary(rng)), None)
        rows, states = self.binding.draw(self.theta, self.binding.rows, rng)
        dataset = replace(self.design, responses=rows.responses.astype(np.int8, copy=False))
        return Simulation(dataset, None if self.binding.process.clock == "trial" else states)

    def truths(self) -> dict[str, float]:
        """The value of each quantity that the model reports."""
        if self.binding is None:
            return {}
        values = self.binding.values(self.theta)
        found = {entry.name: float(values[entry.slot]) for entry in self.binding.reported}
        return {name: value for name, value in found.items() if np.isfinite(value)}

    def _binary(self, rng: np.random.Generator) -> np.typing.NDArray[np.int8]:
        from marterdsl.regions.evidence.draw import draw_probabilities

        sessions = self.design.sessions_each()
        chances = draw_probabilities(self.model, len(sessions), rng)
        people = np.arange(len(sessions)).repeat(sessions)
        responses = np.empty(self.design.responses.shape, np.int8)
        for choice, chance in enumerate(chances.T):
            responses[..., choice] = 1 + (rng.random(responses.shape[:2]) >= chance[people, None])
        return responses


def _values(binding: Binding) -> Floats:
    """The parameters' values, which must all be there and keep every constraint."""
    copies, coordinates = binding.expansion.copies, binding.coordinates
    given = np.array([copy.value for copy in copies], np.float64)
    theta = np.where(coordinates.free, given, coordinates.lower)
    lacking = [copy for copy, value in zip(copies, theta, strict=True) if np.isnan(value)]
    if lacking:
        names = [copy.name for copy in lacking]
        hint = f'give each with --set, as in --set "{names[0]}=0.1", or take a fit\'s with --from'
        span = lacking[0].parameter.span or binding.model.span
        raise SpecError(f"simulating needs a value for {listed(names, 6)}", span, hint)
    outside = (theta < coordinates.lower - ROUNDING) | (theta > coordinates.upper + ROUNDING)
    for position in np.flatnonzero(outside):
        copy = copies[position]
        allowed = f"{copy.parameter.lower:g}..{copy.parameter.upper:g}"
        message = f"{copy.name} = {copy.value:g} lies outside {allowed}, which the model allows"
        raise SpecError(message, copy.parameter.span)
    constraints, penalties = binding.enforcing(list(binding.model.constraints))
    values = binding.values(theta)[penalties.slots]
    for position in np.flatnonzero(
        ~(np.where(penalties.equalities, abs(values), -values) <= ROUNDING)
    ):
        constraint = constraints[position]
        message = f"the parameters' values break {constraint.text}, by {abs(values[position]):.3g}"
        raise SpecError(message, constraint.span, "change them with --set")
    walk = binding.walk(theta, binding.rows)
    if not all(np.isfinite(part).all() for part in (walk.starts, walk.errors, walk.steps.tables)):
        message = "at these values a probability of the model is undefined"
        raise SpecError(message, binding.model.span, "look for a division by 0, or a log of 0")
    _verify_one_start(binding, theta)
    return theta


def _verify_one_start(binding: Binding, theta: Floats) -> None:
    """Zero values can cut a chain into parts, and then it has no one stationary start."""
    process = binding.process
    if not process.edges or process.start != process.long_run:
        return
    live = np.unique(binding.values(theta)[binding.steps.slots] > 0, axis=0)
    for row in live[~live.all(axis=1)]:
        edges = [(e.source, e.target) for e, kept in zip(process.edges, row, strict=True) if kept]
        if len(closed_classes(binding.n_states, edges)) > 1:
            message = "at these values the chain falls into parts that never meet"
            raise SpecError(message, process.span, "add a start block to say where it begins")
