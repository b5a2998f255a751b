"""Finding the linear constraints that confine parameters to a simplex.

The parameter transform keeps those exactly. Only the others need the slower augmented Lagrangian.
"""

from dataclasses import dataclass
from math import isfinite

from marterdsl.model.components import ErrorMatrix, LatentStates
from marterdsl.model.graph import GraphBuilder, Op, Reference
from marterdsl.model.linear import LinearForms
from marterdsl.model.model import Constraint, Model

SLACK = 1e-12


@dataclass(frozen=True)
class Simplex:
    """Parameters whose weighted sum is fixed or, with `has_rest`, bounded above."""

    spans: dict[int, float]
    """How far above its lower bound each parameter can be, with the others on theirs."""
    has_rest: bool
    dominated: bool = False
    """Whether no member exceeds the remainder, as in a row of a free error matrix."""


@dataclass(frozen=True)
class SplitConstraints:
    simplexes: list[Simplex]
    remaining: list[Constraint]
    """The constraints that the optimiser must still enforce."""


def split_constraints(model: Model, builder: GraphBuilder) -> SplitConstraints:
    components = model.components_of(LatentStates)
    simplexes = [row for one in components for row in _matrix_rows(model, one, builder)]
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
        if constraint.implied and row and row.dominated and coefficients.keys() <= row.spans.keys():
            continue
        simplex = _simplex(model, constraint, coefficients, offset)
        if simplex is None or simplex.spans.keys() & taken.keys():
            remaining.append(constraint)
            continue
        simplexes.append(simplex)
        taken.update(dict.fromkeys(simplex.spans, simplex))
        remaining += _upper_bounds(model, builder, simplex)
    return SplitConstraints(simplexes, remaining)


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
    at_lower = offset + sum(
        c * m.lower for c, m in zip(coefficients.values(), members, strict=True)
    )
    spans = {position: -at_lower / coefficient for position, coefficient in coefficients.items()}
    if not all(isfinite(span) and span > 0 for span in spans.values()):
        return None
    return Simplex(spans, has_rest=not constraint.equality)


def _upper_bounds(model: Model, builder: GraphBuilder, simplex: Simplex) -> list[Constraint]:
    """The members' own upper bounds, as constraints, where the simplex does not imply them."""
    constraints = []
    for position, span in simplex.spans.items():
        parameter = model.parameters[position]
        if parameter.lower + span > parameter.upper + SLACK:
            leaf = builder.add(Op.PARAMETER, payload=Reference(position))
            node = builder.add(Op.SUBTRACT, builder.constant(parameter.upper), leaf)
            text = f"{parameter.name} <= {parameter.upper:g}"
            constraints.append(Constraint(node, False, text, span=parameter.span))
    return constraints


def _matrix_rows(model: Model, component: LatentStates, builder: GraphBuilder) -> list[Simplex]:
    if not isinstance(component.errors, ErrorMatrix) or not component.errors.free:
        return []
    rows = []
    for state, cells in zip(component.states, component.errors.cells, strict=True):
        own = model.scale.pattern_index(state.pattern)
        others = [builder.nodes[cell] for column, cell in enumerate(cells) if column != own]
        members = [node.payload.parameter for node in others if node.op is Op.PARAMETER]
        ranges = [model.parameters[member] for member in members]
        if len(members) == len(others) and all(p.lower == 0 and p.upper >= 0.5 for p in ranges):
            rows.append(Simplex(dict.fromkeys(members, 1.0), has_rest=False, dominated=True))
    return rows
