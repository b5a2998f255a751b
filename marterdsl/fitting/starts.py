"""Starting points for the optimiser: a neutral one, one for each state, and random ones."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from marterdsl.kernels.optimize import transform as kinds
from marterdsl.likelihood.binding import Binding
from marterdsl.model.graph import Op
from marterdsl.support.arrays import Bools, Floats, Ints

MARGIN = 1e-3
FAVOURED = 0.8
PLAIN_ERROR, LARGE_ERROR = 0.1, 0.2
RIVAL_LEVELS = (0.01, 0.2), (3.0, 0.0)
"""Two pairs of the variance of the error levels and the proportion of people who guess."""
MOVING = 0.2
"""The chance of leaving a state in one step."""


class Starts:
    """Starts in the optimiser's coordinates, built from the values of `Coordinates.normalised`."""

    def __init__(self, binding: Binding) -> None:
        self._binding, self._coordinates = binding, binding.coordinates
        process = binding.process
        self._moves = self._inputs_of(edge.node for edge in process.edges)
        self._weights = self._inputs_of(process.start) & ~self._moves
        self._errors = ~self._moves & ~self._weights
        transform = self._coordinates.transform
        self._members = np.bincount(transform.groups)[transform.groups[: self._coordinates.count]]

    @cached_property
    def plain(self) -> Floats:
        return self._from_normalised(self._plain_normalised(PLAIN_ERROR))

    def near(self, values: Floats, margin: float = MARGIN) -> Floats:
        """The given parameter values, and the plain start's where they are NaN."""
        coordinates = self._coordinates
        theta = np.where(np.isnan(values), coordinates.parameters(self.plain), values)
        return coordinates.from_normalised(coordinates.normalised(theta), margin)

    def from_spec(self) -> Floats | None:
        values = np.array([copy.value for copy in self._binding.expansion.copies], np.float64)
        return None if np.isnan(values[self._coordinates.free]).all() else self.near(values)

    def favouring(self, state: int) -> Floats:
        """A start with most weight on one state, and with large error rates. Parameters of the
        process that do not belong to any one state are drawn at random."""
        u = self._plain_normalised(LARGE_ERROR)
        leads_to, kind = self._leads_to, self._coordinates.kinds
        others = max(len(self._binding.process.start) - 1, 1)
        aimed = self._weights & (leads_to >= 0)
        u[aimed] = np.where(leads_to[aimed] == state, FAVOURED, (1 - FAVOURED) / others)
        aimed = self._moves & (leads_to >= 0)
        u[aimed] *= np.where(leads_to[aimed] == state, max(others, 2), 0.5)
        if self._binding.process.kind != "rates":
            u[aimed] = np.minimum(u[aimed], 0.5)
        tied = ~self._errors & (leads_to < 0) & (kind != kinds.UNBOUNDED)
        if tied.any():
            u[tied] = self._random_normalised(np.random.default_rng(state), 0.7)[tied]
        return self._from_normalised(u)

    def other_levels(self, theta: Floats) -> list[Floats]:
        """A wide spread of error rates and guessing both explain careless people, and each can be a
        local optimum. These two starts try one and the other, and keep the rest of `theta`."""
        rivals = RIVAL_LEVELS if len(self._binding.spread_slots) else ()
        return [self.near(np.append(theta[:-2], levels)) for levels in rivals]

    def random(self, rng: np.random.Generator, spread: float = 0.7) -> Floats:
        """A point with no special structure, well inside the bounds."""
        return self._from_normalised(self._random_normalised(rng, spread))

    def _random_normalised(self, rng: np.random.Generator, spread: float) -> Floats:
        u, kind = self._plain_normalised(PLAIN_ERROR), self._coordinates.kinds
        factors = np.exp(rng.uniform(-spread, spread, len(u)))
        # The odds are scaled, so that a probability stays below 1.
        scaled = u * factors / np.where(kind == kinds.ONE_SIDED, 1.0, 1 - u + u * factors)
        return np.where(kind == kinds.UNBOUNDED, np.log(factors), scaled)

    def _plain_normalised(self, error: float) -> Floats:
        coordinates, process = self._coordinates, self._binding.process
        kind, spans = coordinates.kinds, np.abs(coordinates.transform.spans[: coordinates.count])
        u = np.where(self._weights, 0.45, MOVING)
        rate = self._errors & (coordinates.lower == 0) & (spans > 0) & (spans <= 1)
        u[rate] = np.minimum(error / spans[rate], 0.6)
        totals = np.select([self._weights, self._moves], [1.0, MOVING], 2.5 * error)
        u = np.where(kind >= kinds.SIMPLEX, totals / self._members, u)
        if process.kind == "rates":
            u[self._moves] *= min(len(process.start) / max(len(process.edges), 1), 1)
        # The parameters of the error levels come last, and start from the values that they carry.
        for at in range(len(u) - len(self._binding.spread_slots), len(u)):
            u[at] = self._binding.expansion.copies[at].value / max(spans[at], 1e-300)
        u[(kind == kinds.UNBOUNDED) | (kind == kinds.FIXED)] = 0.0
        return np.asarray(u * coordinates.sizes[: len(u)])

    def _from_normalised(self, u: Floats) -> Floats:
        coordinates = self._coordinates
        theta = coordinates.transform.origins[: len(u)] + coordinates.transform.spans[: len(u)] * u
        normalised = coordinates.normalised(theta)
        normalised[len(u) :] = np.maximum(
            normalised[len(u) :], 0.02 / np.sqrt(len(self._binding.process.start))
        )
        return coordinates.from_normalised(normalised, 1e-9)

    def _inputs_of(self, nodes: Iterable[int]) -> Bools:
        """[copy]: whether any of the nodes depends on it."""
        graph, expansion = self._binding.model.graph, self._binding.expansion
        found = np.zeros(len(expansion.first_copy) - 1, np.bool_)
        found[list(graph.parameters_of(nodes))] = True
        return found.repeat(np.diff(expansion.first_copy))

    @cached_property
    def _leads_to(self) -> Ints:
        """[copy]: the one state whose weight, or chance of being entered, it is; else negative."""
        binding = self._binding
        process, nodes = binding.process, binding.model.graph.nodes
        states = np.full(len(binding.model.parameters), -1)
        uses = [*enumerate(process.start), *((edge.target, edge.node) for edge in process.edges)]
        for state, node in uses:
            if nodes[node].op is Op.PARAMETER:
                parameter = nodes[node].payload.parameter
                states[parameter] = state if states[parameter] in (-1, state) else -2
        return states.repeat(np.diff(binding.expansion.first_copy))
