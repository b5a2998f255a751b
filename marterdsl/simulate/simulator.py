"""Filling a design with responses drawn at the model's parameter values."""

from abc import ABC, abstractmethod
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
    states: Ints | None = None
    """[row, replicate]; None where no state lasts for a whole pattern."""
    names: tuple[str, ...] = ()
    """The names of the states."""

    def state_column(self) -> Column | None:
        """Each session's true state; or its states, if that can change between replicates."""
        if self.states is None:
            return None
        codes, examples = distinct(len(self.states), [(s, len(self.names)) for s in self.states.T])
        return Column(
            codes, tuple(" ".join(self.names[s] for s in self.states[r]) for r in examples)
        )

    def time_in_state(self) -> dict[str, float] | None:
        if self.states is None:
            return None
        counts = np.bincount(self.states.ravel(), minlength=len(self.names))
        return dict(zip(self.names, (counts / counts.sum()).tolist(), strict=True))


class Simulator(ABC):
    def __init__(self, model: Model, design: Dataset) -> None:
        self.model, self.design = model, design

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Simulation: ...

    def truths(self) -> dict[str, float]:
        """The value of each quantity that the model reports."""
        return {}

    def long_run(self) -> dict[str, float] | None:
        """Each state's weight, if it is the same for all participants and conditions."""
        return None


def simulator_for(model: Model, design: Dataset) -> Simulator:
    return (_OfStates if model.components_of(LatentStates) else _OfRegion)(model, design)


class _OfStates(Simulator):
    def __init__(self, model: Model, design: Dataset) -> None:
        super().__init__(model, design)
        self._binding = Binding(model, design)
        self._theta = _values(self._binding)
        self._names = tuple(state.name for state in self._binding.component.states)

    def draw(self, rng: np.random.Generator) -> Simulation:
        binding = self._binding
        rows, states = binding.draw(self._theta, binding.rows, rng)
        dataset = replace(self.design, responses=rows.responses.astype(np.int8, copy=False))
        if binding.process.clock == "trial":
            return Simulation(dataset)
        return Simulation(dataset, states if binding.within else states[:, :1], self._names)

    def truths(self) -> dict[str, float]:
        values = self._binding.values(self._theta)
        found = {entry.name: float(values[entry.slot]) for entry in self._binding.reported}
        return {name: value for name, value in found.items() if np.isfinite(value)}

    def long_run(self) -> dict[str, float] | None:
        binding, nodes = self._binding, self._binding.process.long_run
        if nodes is None:
            return None
        shares = binding.values(self._theta)[binding.expansion.versions(nodes)[1]]
        if np.ptp(shares, axis=0).max() > 1e-12:
            return None
        return dict(zip(self._names, shares[0].round(15).tolist(), strict=True))


class _OfRegion(Simulator):
    """Each person's choice probabilities are drawn uniformly from the model's region."""

    def draw(self, rng: np.random.Generator) -> Simulation:
        from marterdsl.regions.evidence.draw import draw_probabilities

        sessions = self.design.sessions_each()
        chances = draw_probabilities(self.model, len(sessions), rng)
        people = np.arange(len(sessions)).repeat(sessions)
        responses = np.empty(self.design.responses.shape, np.int8)
        for choice, chance in enumerate(chances.T):
            responses[..., choice] = 1 + (rng.random(responses.shape[:2]) >= chance[people, None])
        return Simulation(replace(self.design, responses=responses))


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
    """Probabilities of zero can make a chain reducible, with no unique stationary start."""
    process = binding.process
    if not process.edges or process.start != process.long_run:
        return
    live = np.unique(binding.values(theta)[binding.steps.slots] > 0, axis=0)
    for row in live[~live.all(axis=1)]:
        edges = [(e.source, e.target) for e, kept in zip(process.edges, row, strict=True) if kept]
        if len(closed_classes(binding.n_states, edges)) > 1:
            message = "at these values the chain falls into parts that never meet"
            raise SpecError(message, process.span, "add a start block to say where it begins")
