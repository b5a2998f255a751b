"""Choosing coordinates in which as many of a model's constraints as possible hold by themselves."""

from dataclasses import dataclass
from math import isfinite

import numpy as np

from marterdsl.arrays import Bools, Floats, Ints
from marterdsl.kernels import chart as kinds
from marterdsl.kernels.chart import Chart, to_parameters
from marterdsl.likelihood.expansion import Expansion
from marterdsl.model.graph import GraphBuilder, Op, Reference
from marterdsl.model.linear import LinearForms
from marterdsl.model.model import Constraint, ErrorMatrix, Model
from marterdsl.model.patterns import column_of

SLACK = 1e-12


@dataclass(frozen=True)
class Simplex:
    """Parameters that share out a budget."""

    spans: dict[int, float]
    """How far above its lower bound each would be if it took everything."""
    has_rest: bool
    minor: bool = False
    """Whether the rest is the largest share, as a state's own pattern is in a free error matrix."""


@dataclass(frozen=True)
class Plan:
    simplexes: list[Simplex]
    remaining: list[Constraint]
    """The constraints that the optimiser must still enforce."""


def plan(model: Model, builder: GraphBuilder) -> Plan:
    simplexes = _matrix_rows(model, builder)
    taken = {member: simplex for simplex in simplexes for member in simplex.spans}
    remaining, linear = [], []
    forms = LinearForms(builder.nodes)
    for constraint in model.constraints:
        form = _in_parameters(model, builder, forms, constraint.node)
        if form is None:
            remaining.append(constraint)
        else:
            linear.append((constraint, *form))
    linear.sort(key=lambda entry: (not entry[0].equality, -len(entry[1])))
    for constraint, coefficients, offset in linear:
        if _always_holds(model, constraint, coefficients, offset):
            continue
        row = taken.get(next(iter(coefficients), -1))
        if constraint.implied and row and row.minor and coefficients.keys() <= row.spans.keys():
            continue
        simplex = _simplex(model, constraint, coefficients, offset)
        if simplex is None or simplex.spans.keys() & taken.keys():
            remaining.append(constraint)
            continue
        simplexes.append(simplex)
        taken.update(dict.fromkeys(simplex.spans, simplex))
        remaining += _upper_bounds(model, builder, simplex)
    return Plan(simplexes, remaining)


def _in_parameters(
    model: Model, builder: GraphBuilder, forms: LinearForms, node: int
) -> tuple[dict[int, float], float] | None:
    """The node as coefficients of whole parameters and an offset that includes pinned ones."""
    form = forms(node)
    if form is None:
        return None
    coefficients, offset = {}, float(form.offset)
    for leaf, coefficient in form.coefficients.items():
        op, _, reference = builder.nodes[leaf]
        if op is not Op.PARAMETER or reference.level is not None:
            return None
        parameter = model.parameters[reference.parameter]
        if parameter.pinned:
            offset += float(coefficient) * parameter.lower
        else:
            coefficients[reference.parameter] = float(coefficient)
    return coefficients, offset


def _always_holds(
    model: Model, constraint: Constraint, coefficients: dict[int, float], offset: float
) -> bool:
    if constraint.equality:
        return not coefficients and abs(offset) <= SLACK
    least = offset
    for position, coefficient in coefficients.items():
        parameter = model.parameters[position]
        least += coefficient * (parameter.lower if coefficient > 0 else parameter.upper)
    return least >= -SLACK


def _simplex(
    model: Model, constraint: Constraint, coefficients: dict[int, float], offset: float
) -> Simplex | None:
    members = [model.parameters[position] for position in coefficients]
    signs = {coefficient > 0 for coefficient in coefficients.values()}
    if len(signs) != 1 or (True in signs and not constraint.equality):
        return None
    if len({frozenset(member.by) for member in members}) != 1:
        return None
    budget = offset + sum(c * m.lower for c, m in zip(coefficients.values(), members, strict=True))
    spans = {position: -budget / coefficient for position, coefficient in coefficients.items()}
    if not all(isfinite(span) and span > 0 for span in spans.values()):
        return None
    return Simplex(spans, has_rest=not constraint.equality)


def _upper_bounds(model: Model, builder: GraphBuilder, simplex: Simplex) -> list[Constraint]:
    """The members' own upper bounds, where the budget does not keep them."""
    constraints = []
    for position, span in simplex.spans.items():
        parameter = model.parameters[position]
        if parameter.lower + span > parameter.upper + SLACK:
            leaf = builder.add(Op.PARAMETER, payload=Reference(position))
            node = builder.add(Op.SUBTRACT, builder.constant(parameter.upper), leaf)
            text = f"{parameter.name} <= {parameter.upper:g}"
            constraints.append(Constraint(node, False, text, span=parameter.span))
    return constraints


def _matrix_rows(model: Model, builder: GraphBuilder) -> list[Simplex]:
    if not isinstance(model.errors, ErrorMatrix) or not model.errors.free:
        return []
    rows = []
    for state, cells in zip(model.states, model.errors.cells, strict=True):
        own = column_of(state.pattern)
        others = [builder.nodes[cell] for column, cell in enumerate(cells) if column != own]
        members = [node.payload.parameter for node in others if node.op is Op.PARAMETER]
        ranges = [model.parameters[member] for member in members]
        if len(members) == len(others) and all(p.lower == 0 and p.upper >= 0.5 for p in ranges):
            rows.append(Simplex(dict.fromkeys(members, 1.0), has_rest=False, minor=True))
    return rows


class Coordinates:
    """A plan laid out over every copy of the parameters."""

    def __init__(self, chosen: Plan, expansion: Expansion, units: Floats) -> None:
        self.count = count = len(expansion.copies)
        self.lower = np.array([copy.parameter.lower for copy in expansion.copies])
        self.upper = np.array([copy.parameter.upper for copy in expansion.copies])
        below, above = np.isfinite(self.lower), np.isfinite(self.upper)
        kind = np.select(
            [self.lower == self.upper, below & above, below | above],
            [kinds.FIXED, kinds.INTERVAL, kinds.ONE_SIDED],
            kinds.UNBOUNDED,
        )
        origins = np.where(below, self.lower, np.where(above, self.upper, 0.0))
        spans = np.where(below & above, self.upper - self.lower, np.where(above, -units, units))
        groups, n_groups = np.full(count, -1), 0
        rests: list[int] = []
        for simplex in chosen.simplexes:
            for member, span in simplex.spans.items():
                copies = slice(expansion.first_copy[member], expansion.first_copy[member + 1])
                numbers = range(n_groups, n_groups + copies.stop - copies.start)
                kind[copies] = kinds.MINOR_SHARE if simplex.minor else kinds.SHARE
                spans[copies], groups[copies] = span, numbers
            rests += numbers if simplex.has_rest else []
            n_groups = numbers.stop
        nothing = np.zeros(len(rests))
        self.units = np.minimum(units, np.abs(spans))
        self.sizes = np.append(self.units / np.abs(spans).clip(1e-300), nothing + 1)
        """[coordinate]: its natural size, as a share."""
        self.chart = Chart(
            np.concatenate([kind, nothing + kinds.SHARE]).astype(np.int32),
            np.concatenate([origins, nothing]),
            np.concatenate([spans, nothing]),
            np.concatenate([np.where(groups < 0, n_groups, groups), rests]).astype(np.int32),
            np.zeros((n_groups + 1, 3)),
        )

    @property
    def kinds(self) -> Ints:
        return self.chart.kinds[: self.count]

    @property
    def free(self) -> Bools:
        return np.asarray(self.kinds != kinds.FIXED)

    def parameters(self, x: Floats) -> Floats:
        theta = np.empty_like(x)
        to_parameters(self.chart, x, theta)
        return theta[: self.count]

    def shares(self, theta: Floats) -> Floats:
        """[coordinate]: how far along its span each parameter lies, and what each group leaves."""
        chart = self.chart
        u = np.zeros(len(chart.kinds))
        spans = np.where(self.free, chart.spans[: self.count], 1.0)
        u[: self.count] = (theta - chart.origins[: self.count]) / spans
        u[self.count :] = 1 - self._totals(u)[self.count :]
        return u

    def locate(self, u: Floats, margin: float) -> Floats:
        """The coordinates of these shares, moved at least `margin` inside every bound."""
        kind = self.chart.kinds
        minor = kind == kinds.MINOR_SHARE
        if minor.any():
            u = np.where(minor, u / np.maximum(1 - self._totals(u), 1e-9), u)
        members = np.where(kind == kinds.SHARE, self._totals(np.ones(len(u))), 0)
        least = margin * self.sizes / np.maximum(members / 8, 1)
        angle = np.arcsin(np.sqrt(np.clip(u, margin * self.sizes, 1 - margin)))
        x = np.where(minor | (kind == kinds.INTERVAL), angle, np.sqrt(np.maximum(u, least)))
        return np.where(kind == kinds.UNBOUNDED, u, x)

    def holding(self, held: Bools, theta: Floats) -> Chart:
        """The chart with some parameters, and so their whole simplexes, fixed where they are."""
        chart = self.chart
        spare = len(chart.sums) - 1
        fixed = np.isin(chart.groups, chart.groups[: self.count][held]) & (chart.groups != spare)
        fixed[: self.count] = held
        origins = np.where(fixed, np.pad(theta, (0, len(fixed) - self.count)), chart.origins)
        return chart._replace(
            kinds=np.where(fixed, kinds.FIXED, chart.kinds).astype(np.int32),
            origins=origins,
            spans=np.where(fixed, 0.0, chart.spans),
            groups=np.where(fixed, spare, chart.groups).astype(np.int32),
        )

    def _totals(self, u: Floats) -> Floats:
        return np.asarray(np.bincount(self.chart.groups, u)[self.chart.groups], np.float64)
