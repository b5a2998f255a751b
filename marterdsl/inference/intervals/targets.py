"""The quantities to estimate, with what is known of each before any interval is sought."""

import math
from dataclasses import dataclass

from marterdsl.inference.identification.tangent import AT_BOUND
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.units import rate_unit
from marterdsl.model.graph import Op
from marterdsl.results.fit import Estimate
from marterdsl.support.arrays import Bools, Floats

_ANY = (-math.inf, math.inf)
_OF_ONE_STATE = ("move", "stay", "response", "error")


@dataclass(frozen=True)
class Target:
    """An expected stay is handled as the chance of leaving, its reciprocal."""

    name: str
    kind: str
    slot: int
    value: float
    range: tuple[float, float]
    unit: float
    reciprocal: bool
    fixed: bool
    stepwise: bool
    """Whether it is a truth value, which has no interval."""
    estimable: bool
    of_states: bool
    """Whether it depends on the weights of the states."""
    own: bool
    """Whether it belongs to one participant."""

    @property
    def at_bound(self) -> bool:
        return min(self.value - self.range[0], self.range[1] - self.value) < AT_BOUND * self.unit

    def bare(self) -> Estimate:
        value = Estimate(estimate=self.value if self.estimable else None, fixed=self.fixed)
        return self.present(value)

    def present(self, found: Estimate | None) -> Estimate:
        """As it is reported. None stands for a value that the spec settles."""
        found = found or Estimate(estimate=self.value, fixed=True)
        value, se, lower, upper = found.estimate, found.se, found.lower, found.upper
        if found.fixed and value is not None:
            se, lower, upper = 0.0, value, value
        if self.reciprocal and value is not None:
            se = se / value**2 if se is not None and value else None
            value, lower, upper = (1 / x if x else None for x in (value, upper, lower))
        return Estimate(
            estimate=_finite(value),
            se=_finite(se),
            lower=_finite(lower),
            upper=_finite(upper),
            kind=self.kind,
            fixed=found.fixed,
        )


def _finite(number: float | None) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None


def targets_of(binding: Binding, theta: Floats, unused: Bools) -> dict[str, Target]:
    """Those that speak only of an unused state are not estimable."""
    model, values = binding.model, binding.values(theta)
    unknowns = {at for at, parameter in enumerate(model.parameters) if not parameter.pinned}
    varies = model.graph.depending_on(unknowns)
    of_states = model.graph.depending_on(model.graph.parameters_of(binding.process.start))
    slots, ranges, in_use = slots_of(binding), _ranges(binding), set()
    for entry in binding.reported:
        states = entry.quantity.states
        if not (entry.quantity.kind in _OF_ONE_STATE and states and unused[states[0]]):
            in_use.add(slots[entry.name])
    targets, per_time = {}, rate_unit(binding.contexts.intervals)
    for entry in binding.reported:
        slot, fixed = slots[entry.name], not varies[entry.quantity.node]
        value, (lower, upper) = float(values[slot]), _ANY if fixed else ranges[slot]
        unit = per_time if entry.quantity.kind in ("move", "stay") else 1.0
        unit = float(binding.coordinates.units[slot]) if slot < len(theta) else unit
        for bound in (lower, upper):
            value = bound if abs(value - bound) < 0.1 * AT_BOUND * unit else value
        targets[entry.name] = Target(
            name=entry.name,
            kind=entry.quantity.kind,
            slot=slot,
            value=value,
            range=(lower, upper),
            unit=unit,
            reciprocal=slot != entry.slot,
            fixed=fixed,
            stepwise=Op.LESS <= model.graph.nodes[entry.quantity.node].op <= Op.NOT,
            estimable=math.isfinite(value) and (fixed or slot in in_use),
            of_states=of_states[entry.quantity.node],
            own="participant" in entry.columns,
        )
    return targets


def slots_of(binding: Binding) -> dict[str, int]:
    slots = {}
    for entry in binding.reported:
        op, arguments, _ = binding.model.graph.nodes[entry.quantity.node]
        slots[entry.name] = entry.slot
        if entry.quantity.kind == "stay" and op is Op.DIVIDE:
            slots[entry.name] = binding.expansion.slot(arguments[1], entry.context)
    return slots


def _ranges(binding: Binding) -> dict[int, tuple[float, float]]:
    """Quantities that share a slot share what is known of its range."""
    coordinates, slots = binding.coordinates, slots_of(binding)
    ranges = dict(
        enumerate(zip(coordinates.lower.tolist(), coordinates.upper.tolist(), strict=True))
    )
    moves = (0.0, math.inf if binding.process.kind == "rates" else 1.0)
    by_kind = {"declared": _ANY, "derived": _ANY, "error": (0.0, 0.5), "move": moves, "stay": moves}
    for entry in binding.reported:
        known = ranges.get(slots[entry.name], _ANY)
        own = by_kind.get(entry.quantity.kind, (0.0, 1.0))
        ranges[slots[entry.name]] = max(known[0], own[0]), min(known[1], own[1])
    return ranges
