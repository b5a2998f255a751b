"""A model bound to a design, which is a data set's participants, sessions and circumstances.

A binding does not depend on the responses, so one serves for the data and for every resample.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.kernels.hmm.lanes import LANES
from marterdsl.kernels.hmm.steps import make_steps
from marterdsl.kernels.hmm.walk import UNRELATED, People, Walk, draw
from marterdsl.kernels.optimize.objective import Penalties
from marterdsl.kernels.optimize.tape import run_backward, run_forward
from marterdsl.likelihood import schedule, simplexes, stepping
from marterdsl.likelihood.contexts import Contexts
from marterdsl.likelihood.coordinates import Coordinates
from marterdsl.likelihood.events import Events
from marterdsl.likelihood.expansion import Expansion
from marterdsl.likelihood.levels import ErrorLevels
from marterdsl.likelihood.rows import Rows
from marterdsl.likelihood.units import parameter_units
from marterdsl.model.components import LatentStates
from marterdsl.model.graph import GraphBuilder, Op
from marterdsl.model.model import Constraint, Model, Parameter, Quantity, nodes_of
from marterdsl.model.scale import MISSING
from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.wording import indexed

START, STEP, ERRORS = range(3)
"""The columns of `Binding.versions`."""
MOST_COVARIATE_VALUES = 12
"""A quantity that varies with a covariate is reported for each value only up to this many."""


@dataclass(frozen=True, slots=True)
class Reported:
    """One copy of a quantity."""

    name: str
    slot: int
    quantity: Quantity
    context: int
    columns: frozenset[str]


class Binding:
    def __init__(
        self, model: Model, design: Dataset, component: LatentStates | None = None
    ) -> None:
        """The design holds the component's choices. A model's only component need not be named."""
        if component is None:
            (component,) = model.components_of(LatentStates)
        if not model.parameters:  # The kernels take an empty theta to mean the last one.
            model = replace(model, parameters=(Parameter("", 0.0, 0.0, 0.0, declared=False),))
        self.model, self.component, self.design = model, component, design
        self.process = process = component.process
        gaps = schedule.gaps_in(design, process)
        intervals = schedule.intervals_in(design, gaps) if process.kind == "rates" else None
        self.contexts = Contexts(model, design, intervals)
        self.rows = Rows(design.responses, self.contexts.of_row, gaps, design.weight)
        self.within = process.clock == "replicate"

        builder = GraphBuilder(model.graph)
        self.events = Events(component, model.scale, design, builder)
        start = (builder.constant(1),) if process.clock == "trial" else process.start
        split = simplexes.split_constraints(model, builder)
        self.reciprocals = {
            quantity.node: builder.add(Op.DIVIDE, builder.constant(1), quantity.node)
            for quantity in model.quantities
            if quantity.kind == "derived"
        }
        """A derived quantity whose estimate is infinite gets its interval through these nodes."""
        roots = nodes_of(model).union(
            self.reciprocals.values(),
            np.unique(self.events.nodes).tolist(),
            self.events.weights,
            start,
            (constraint.node for constraint in split.remaining),
        )
        self.expansion = Expansion(builder.freeze(), model.parameters, roots, self.contexts)
        self.tape = self.expansion.tape
        units = parameter_units(model, process, self.expansion)
        self.coordinates = Coordinates(split, self.expansion, units)
        self.constraints, self.penalties = self.enforcing(split.remaining)

        self.n_states = len(start)
        self.width = -(-self.n_states // LANES) * LANES
        start_versions, self.start_slots = self.expansion.versions(start)
        error_versions, self.event_slots = self.expansion.versions(self.events.nodes)
        self.level_slots = self.expansion.versions(self.events.weights)[1][0]
        self.steps, self.timing, tables = stepping.lay_out(process, self.width, self.expansion)
        self.versions = np.stack([start_versions.codes, tables, error_versions.codes], axis=1)
        """[context, 3]: its version of the initial distribution, transition table and errors."""

    def enforcing(self, constraints: list[Constraint]) -> tuple[list[Constraint], Penalties]:
        """The constraints and their penalty terms, with one entry for each copy."""
        copies = [(c, slot) for c in constraints for slot in self.expansion.copies_of(c.node)[2]]
        slots = np.array([slot for _, slot in copies], np.int32)
        equalities = np.array([constraint.equality for constraint, _ in copies], np.bool_)
        zeros = np.zeros(len(copies))
        return [c for c, _ in copies], Penalties(slots, equalities, zeros, zeros, zeros + 1)

    @cached_property
    def reported(self) -> list[Reported]:
        found = []
        for quantity in self.model.quantities:
            columns, examples, slots = self.expansion.copies_of(quantity.node)
            if columns & self.contexts.covariates and len(slots) > MOST_COVARIATE_VALUES:
                continue
            names = tuple(name for name in self.contexts.columns if name in columns)
            op, _, payload = self.model.graph.nodes[quantity.node]
            if op is Op.PARAMETER and columns:
                names = self.model.parameters[payload.parameter].by
            levels = self.contexts.levels(names, examples) if columns else [()]
            for level, slot, context in zip(levels, slots, examples.tolist(), strict=True):
                found.append(
                    Reported(indexed(quantity.name, level), slot, quantity, context, columns)
                )
        return found

    @cached_property
    def event_probabilities(self) -> tuple[Ints, Ints]:
        """The distinct slots of the events' probabilities, and [event, column] an index into them.

        With several error levels, the last event is that of being at the column's level.
        """
        slots = self.event_slots.reshape(-1, self.event_slots.shape[-1])
        if len(self.level_slots) > 1:
            slots = np.vstack([slots, self.level_slots.repeat(self.n_states)])
        distinct, which = np.unique(slots, return_inverse=True)
        return distinct, which.reshape(slots.shape).astype(np.int32)

    @cached_property
    def spread_slots(self) -> Ints:
        """The slots of the error levels' variance and standard deviation; empty without levels."""
        errors = self.component.errors
        nodes = [errors.variance, errors.spread] if isinstance(errors, ErrorLevels) else []
        return np.array([self.expansion.slot(node, 0) for node in nodes], np.int32)

    @cached_property
    def owners(self) -> Ints:
        """[copy of a parameter]: the code of the participant whose own it is, or -1."""
        owners = np.full(self.coordinates.count, -1)
        first = self.expansion.first_copy
        for position, parameter in enumerate(self.model.parameters):
            if "participant" in parameter.columns:
                examples = self.contexts.copies(parameter.columns).first_rows
                codes = self.contexts.columns["participant"].codes
                owners[first[position] : first[position + 1]] = codes[examples]
        return owners

    def values(self, theta: Floats) -> Floats:
        """[slot]: the value of every node. The next evaluation overwrites the array."""
        run_forward(self.tape, theta)
        return self.tape.values

    def jacobian(self, theta: Floats, slots: Ints | list[int]) -> Floats:
        """[slot, parameter]."""
        self.values(theta)
        tape = self.tape
        rows = np.zeros((len(slots), len(theta)))
        for row, slot in enumerate(slots):
            if slot < len(theta):
                rows[row, slot] = 1.0
                continue
            tape.adjoints[:], tape.magnitudes[:] = 0.0, 0.0
            tape.adjoints[slot] = 1.0
            run_backward(tape)
            rows[row] = tape.adjoints[: len(theta)]
        return rows

    def draw(
        self, theta: Floats, rows: Rows, rng: np.random.Generator, people: People = UNRELATED
    ) -> tuple[Rows, Ints]:
        """Simulated responses, missing where those of `rows` are, and their true states."""
        responses = np.empty(rows.responses.shape, np.int8)
        states = np.empty(responses.shape[:2], np.uint16)
        draw(self.walk(theta, rows), people, rng, responses, states)
        responses *= rows.responses != MISSING
        return replace(rows, responses=responses), states

    def walk(self, theta: Floats, rows: Rows) -> Walk:
        """The model's probabilities on these rows, valid until the next evaluation."""
        values = self.values(theta)
        make_steps(self.steps, self.timing, values)
        events = self.events
        kept = slice(events.scale.n_patterns(events.n_choices) if events.matrix else None)
        errors = np.ascontiguousarray(values[self.event_slots[:, kept]].transpose(0, 2, 1))
        starts = values[self.start_slots]
        return Walk(
            rows.contexts,
            rows.gaps,
            self.versions,
            self.within,
            starts,
            self.steps,
            values[self.level_slots],
            errors,
            events.matrix,
            events.scale.size,
        )
