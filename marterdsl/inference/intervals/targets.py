"""The quantities to estimate, with what is known of each before any interval is sought."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from marterdsl.inference.identification.tangent import AT_BOUND
from marterdsl.inference.intervals.interval import reported
from marterdsl.likelihood.binding import Binding, Reported
from marterdsl.likelihood.units import rate_unit
from marterdsl.model.graph import Op
from marterdsl.results.fit import Estimate
from marterdsl.support.arrays import Bools, Floats

Form = Literal["itself", "reciprocal", "root"]
_ANY = (-math.inf, math.inf)
_OF_ONE_STATE = ("move", "stay", "response", "error")


@dataclass(frozen=True)
class Target:
    """`slot`, `value` and `range` are those of the number that is profiled.

    That is the quantity itself, unless `reported_as` says what is made of it. An expected stay and
    an infinite estimate are profiled as their reciprocals, and a spread as its square.
    """

    name: str
    kind: str
    slot: int
    value: float
    range: tuple[float, float]
    unit: float
    reported_as: Form
    fixed: bool
    stepwise: bool
    """Whether it is a truth value, which has no interval."""
    estimable: bool
    of_states: bool
    """Whether it depends on the weights of the states."""
    n_states: int
    """For a probability, how many states it adds up."""
    of_shared: bool
    """Whether it depends on an unknown that all participants share."""
    own: bool
    """Whether it belongs to one participant."""

    def bare(self) -> Estimate:
        value = Estimate(estimate=self.value if self.estimable else None, fixed=self.fixed)
        return self.present(value)

    def present(self, found: Estimate | None) -> Estimate:
        """The estimate on the reported scale. None stands for a value that the spec fixes."""
        found = found or Estimate(estimate=self.value, fixed=True)
        value, se, lower, upper = found.estimate, found.se, found.lower, found.upper
        if found.fixed and value is not None:
            se, lower, upper = 0.0, value, value
        if self.reported_as == "reciprocal" and value is not None:
            se = se / value**2 if se is not None and value else None
            value, lower, upper = (1 / x if x else None for x in (value, upper, lower))
        if self.reported_as == "root" and value is not None:
            se = se / (2 * math.sqrt(value)) if se and value else se
            value, lower, upper = (x and math.sqrt(x) for x in (value, lower, upper))
        return reported(replace(found, estimate=value, se=se, lower=lower, upper=upper), self.kind)


def targets_of(binding: Binding, theta: Floats, unused: Bools) -> dict[str, Target]:
    """Every reported quantity. Those that belong only to an unused state are not estimable."""
    model, graph = binding.model, binding.model.graph
    unknowns = {at: one for at, one in enumerate(model.parameters) if not one.pinned}
    varies = graph.depending_on(unknowns)
    of_shared = graph.depending_on(
        {at for at in unknowns if "participant" not in unknowns[at].columns}
    )
    of_states = graph.depending_on(graph.parameters_of(binding.process.start))
    on_bounds = binding.values(_snapped(binding, theta)).copy()
    values, per_time = binding.values(theta), rate_unit(binding.contexts.intervals)
    entries = [(entry, *_profiled(binding, entry, on_bounds)) for entry in binding.reported]
    ranges, in_use = _ranges(binding, entries, on_bounds), set()
    for entry, slot, _ in entries:
        states = entry.quantity.states
        if not (entry.quantity.kind in _OF_ONE_STATE and states and unused[states[0]]):
            in_use.add(slot)
    targets = {}
    for entry, slot, form in entries:
        quantity, fixed = entry.quantity, not varies[entry.quantity.node]
        value, (lower, upper) = float(values[slot]), _ANY if fixed else ranges[slot]
        unit = per_time if quantity.kind in ("move", "stay") else 1.0
        unit = float(binding.coordinates.units[slot]) if slot < len(theta) else unit
        infinite = quantity.kind == "derived" and form == "reciprocal"
        for bound in (lower, upper):
            near = abs(value - bound) < 0.1 * AT_BOUND * unit
            value = bound if near or (infinite and bound == 0) else value
        targets[entry.name] = Target(
            name=entry.name,
            kind=quantity.kind,
            slot=slot,
            value=value,
            range=(lower, upper),
            unit=unit,
            reported_as=form,
            fixed=fixed,
            stepwise=Op.LESS <= graph.nodes[quantity.node].op <= Op.NOT,
            estimable=math.isfinite(value) and (fixed or slot in in_use),
            of_states=of_states[quantity.node],
            n_states=len(quantity.states),
            of_shared=of_shared[quantity.node],
            own="participant" in entry.columns,
        )
    return targets


def _snapped(binding: Binding, theta: Floats) -> Floats:
    """The optimiser only approaches a bound. This puts estimates that reached one exactly on it."""
    coordinates = binding.coordinates
    for bound in (coordinates.lower, coordinates.upper):
        theta = np.where(abs(theta - bound) < 0.1 * AT_BOUND * coordinates.units, bound, theta)
    return theta


def _profiled(binding: Binding, entry: Reported, on_bounds: Floats) -> tuple[int, Form]:
    """The slot to profile for a quantity, and what the quantity is in terms of it."""
    node, kind = entry.quantity.node, entry.quantity.kind
    op, arguments, _ = binding.model.graph.nodes[node]
    if kind == "stay" and op is Op.DIVIDE:
        return binding.expansion.slot(arguments[1], entry.context), "reciprocal"
    if kind == "people" and op is Op.SQRT:
        return binding.expansion.slot(arguments[0], entry.context), "root"
    if kind == "derived" and np.isinf(on_bounds[entry.slot]):
        return binding.expansion.slot(binding.reciprocals[node], entry.context), "reciprocal"
    return entry.slot, "itself"


def _ranges(
    binding: Binding, entries: list[tuple[Reported, int, Form]], on_bounds: Floats
) -> dict[int, tuple[float, float]]:
    """Quantities that share a slot share what is known of its range."""
    coordinates = binding.coordinates
    ranges = dict(
        enumerate(zip(coordinates.lower.tolist(), coordinates.upper.tolist(), strict=True))
    )
    moves = (0.0, math.inf if binding.process.kind == "rates" else 1.0)
    by_kind = {"error": (0.0, 0.5), "move": moves, "stay": moves}
    by_kind |= dict.fromkeys(("declared", "derived", "people"), _ANY)
    for entry, slot, form in entries:
        known, own = ranges.get(slot, _ANY), by_kind.get(entry.quantity.kind, (0.0, 1.0))
        if entry.quantity.kind == "derived" and form == "reciprocal":
            own = (0.0, math.inf) if on_bounds[entry.slot] > 0 else (-math.inf, 0.0)
        ranges[slot] = max(known[0], own[0]), min(known[1], own[1])
    return ranges
