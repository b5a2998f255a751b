"""The parameters' values: filling in those that others settle, and checking them all."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from marterdsl.compiler.constraints.system import solving_steps
from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.pending import PendingConstraint
from marterdsl.model.evaluate import evaluate
from marterdsl.model.graph import Node, Op, Reference
from marterdsl.model.model import Parameter
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import UsageError
from marterdsl.support.wording import indexed

_IMPLIED_SLACK = 1e-9
_WRITTEN_SLACK = 1e-6


def at_values(
    context: Context, roots: Sequence[int], trial: tuple[int, Floats] | None = None
) -> list[Floats]:
    """NaN where a value is missing. `trial` gives one parameter an array of values."""

    def leaf(node: Node) -> float | Floats:
        if node.op is not Op.PARAMETER:
            return math.nan
        reference: Reference = node.payload
        if trial and reference.parameter == trial[0]:
            return trial[1]
        return context.parameters[reference.parameter].value_at(reference.level)

    nodes = context.algebra.nodes_below(roots)
    context.problems.spend(len(nodes) + solving_steps(nodes) * (len(trial[1]) if trial else 1) // 4)
    return evaluate(context.algebra.view(), roots, leaf, strict=True)


def within_range(parameter: Parameter, level: tuple[str, ...], value: float) -> float:
    """A value that the caller gave, clipped to its bounds if only rounding took it outside."""
    lower, upper = parameter.lower, parameter.upper
    if not lower - _IMPLIED_SLACK <= value <= upper + _IMPLIED_SLACK:
        name = indexed(parameter.name, level)
        raise UsageError(f"{name} = {value:g} lies outside its range, {lower:g}..{upper:g}")
    return min(max(value, lower), upper)


def complete_values(
    context: Context, constraints: Sequence[PendingConstraint], given: Container[str]
) -> Context:
    """A pinned parameter takes its pin, and an equality with one missing value is solved for it."""
    table = [_pinned_value(parameter, given) for parameter in context.parameters]
    context = replace(context, parameters=table)
    leaves = {c.node: context.algebra.references_below([c.node]) for c in constraints if c.equality}
    before = None
    while len(leaves) != before:
        before = len(leaves)
        for node, references in list(leaves.items()):
            context.problems.spend(1 + len(references) // 10)
            missing = [r for r in references if math.isnan(table[r.parameter].value_at(r.level))]
            if len(missing) == 1 and missing[0].level is None:
                position = missing[0].parameter
                table[position] = replace(table[position], value=_solve(context, node, position))
            if len(missing) <= 1:
                del leaves[node]
    return replace(context, parameters=tuple(table))


def _pinned_value(old: Parameter, given: Container[str]) -> Parameter:
    for level, value in old.level_values:
        within_range(old, level, value)
    if not old.pinned:
        return old
    if old.name in given and abs(old.value_at(None) - old.lower) > _WRITTEN_SLACK:
        message = f"{old.name} is pinned at {old.lower:g}, so it cannot be set to {old.value:g}"
        raise UsageError(message)
    return replace(old, value=old.lower, level_values=())


@np.errstate(all="ignore")
def _solve(context: Context, node: int, position: int) -> float | None:
    """The root within the parameter's bounds, if a grid shows just one, found by bracketing."""
    lower, upper = context.parameters[position].lower, context.parameters[position].upper
    if context.algebra.linear(node):
        (ends,) = at_values(context, [node], (position, np.arange(2.0)))
        at_zero, at_one = np.broadcast_to(ends, 2).tolist()
        root = at_zero / (at_zero - at_one) if at_zero != at_one else math.nan
        inside = lower - _IMPLIED_SLACK <= root <= upper + _IMPLIED_SLACK
        return min(max(round(root, 15), lower), upper) if inside else None
    grid = np.sinh(np.linspace(math.asinh(max(lower, -1e6)), math.asinh(min(upper, 1e6)), 33))
    grid = grid.clip(lower, upper)
    for attempt in range(13):
        values = np.broadcast_to(at_values(context, [node], (position, grid))[0], grid.shape)
        left, right = values[:-1], values[1:]
        crossings = np.flatnonzero((left < 0) & (right >= 0) | (left > 0) & (right <= 0))
        if not len(crossings) or (attempt == 0 and len(crossings) > 1):
            return None
        grid = np.linspace(grid[crossings[0]], grid[crossings[0] + 1], 17)
    return float(grid[-1]) if abs(values[crossings[0]]) < _WRITTEN_SLACK else None


def verify_values(
    context: Context,
    constraints: Sequence[PendingConstraint],
    equations: Sequence[PendingConstraint],
) -> None:
    """Values that put a probability out of range are an error, unless a pin caused it.

    Other broken constraints are only warned of, because `run` needs the values but `fit` does not.
    """
    algebra, table = context.algebra, context.parameters
    if all(parameter.value is None for parameter in table) and not equations:
        return
    everything = [*constraints, *equations]
    found = at_values(context, [constraint.node for constraint in everything])
    for constraint, value in zip(everything, map(float, found), strict=True):
        slack = _IMPLIED_SLACK if constraint.subject and not constraint.equality else _WRITTEN_SLACK
        if not (abs(value) if constraint.equality else -value) > slack:
            continue
        involved = [table[at] for at in sorted(algebra.parameters_below([constraint.node]))]
        if constraint not in equations and any(p.level_values for p in involved):
            continue  # Its copies have values of their own, which the simulator checks.
        values = ", ".join(f"{p.name} = {p.value:g}" for p in involved[:6] if p.value is not None)
        if constraint in equations:
            message = f"{constraint.text} does not agree with {values or 'the model'}"
            raise UsageError(message, hint="set the parameters that it follows from")
        if constraint.subject and not any(p.pinned for p in involved):
            (subject,) = at_values(context, [constraint.subject.node])
            context.problems.report(constraint.broken(float(subject), values))
        elif not context.problems.errors:
            message = f"with {values}, {constraint.text} does not hold"
            hint = "fit honours it, but run needs values that do: use --set"
            context.problems.warn(constraint.span, message, hint)
