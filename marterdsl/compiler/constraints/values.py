"""The parameters' values: filling in those that others settle, and checking them all."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marterdsl.compiler.constraints.pending import PendingConstraint
from marterdsl.compiler.constraints.system import solving_steps
from marterdsl.compiler.workspace import Workspace
from marterdsl.model.evaluate import evaluate
from marterdsl.model.graph import Node, Op, Reference
from marterdsl.model.model import Parameter
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import UsageError
from marterdsl.support.wording import indexed

_IMPLIED_SLACK = 1e-9
_WRITTEN_SLACK = 1e-6


def at_values(
    work: Workspace, roots: Sequence[int], trial: tuple[int, Floats] | None = None
) -> list[Floats]:
    """NaN where a value is missing. `trial` gives one parameter an array of values."""

    def leaf(node: Node) -> float | Floats:
        if node.op is not Op.PARAMETER:
            return math.nan
        reference: Reference = node.payload
        if trial and reference.parameter == trial[0]:
            return trial[1]
        return work.unknowns.table[reference.parameter].value_at(reference.level)

    nodes = work.algebra.nodes_below(roots)
    work.problems.spend(len(nodes) + solving_steps(nodes) * (len(trial[1]) if trial else 1) // 4)
    return evaluate(work.algebra.view(), roots, leaf, strict=True)


def within_range(parameter: Parameter, level: tuple[str, ...], value: float) -> float:
    """A value that the caller gave, moved onto a bound that only rounding takes it past."""
    lower, upper = parameter.lower, parameter.upper
    if not lower - _IMPLIED_SLACK <= value <= upper + _IMPLIED_SLACK:
        name = indexed(parameter.name, level)
        raise UsageError(f"{name} = {value:g} lies outside its range, {lower:g}..{upper:g}")
    return min(max(value, lower), upper)


def take_pins(work: Workspace, given: Sequence[str]) -> None:
    for position, old in enumerate(work.unknowns.table):
        for level, value in old.level_values:
            within_range(old, level, value)
        if old.pinned:
            if old.name in given and abs(old.value_at(None) - old.lower) > _WRITTEN_SLACK:
                raise UsageError(
                    f"{old.name} is pinned at {old.lower:g}, so it cannot be set to {old.value:g}"
                )
            work.unknowns.table[position] = replace(old, value=old.lower, level_values=())


def fill_values(work: Workspace, equalities: Sequence[PendingConstraint]) -> None:
    """An equality with a single parameter that has no value gives it one."""
    algebra, table = work.algebra, work.unknowns.table
    leaves = {demand: algebra.references_below([demand.node]) for demand in equalities}
    while leaves:
        before = len(leaves)
        for demand, references in list(leaves.items()):
            work.problems.spend(1 + len(references) // 10)
            missing = [r for r in references if math.isnan(table[r.parameter].value_at(r.level))]
            if len(missing) == 1 and missing[0].level is None:
                position = missing[0].parameter
                table[position] = replace(
                    table[position], value=_solve(work, demand.node, position)
                )
            if len(missing) <= 1:
                del leaves[demand]
        if len(leaves) == before:
            return


@np.errstate(all="ignore")
def _solve(work: Workspace, node: int, position: int) -> float | None:
    """The root within the parameter's bounds, if just one is found."""
    lower, upper = work.unknowns.table[position].lower, work.unknowns.table[position].upper
    if work.algebra.linear(node):
        at_zero, at_one = np.broadcast_to(
            at_values(work, [node], (position, np.arange(2.0)))[0], 2
        ).tolist()
        root = at_zero / (at_zero - at_one) if at_zero != at_one else math.nan
        return (
            min(max(round(root, 15), lower), upper)
            if lower - _IMPLIED_SLACK <= root <= upper + _IMPLIED_SLACK
            else None
        )
    grid = np.sinh(np.linspace(math.asinh(max(lower, -1e6)), math.asinh(min(upper, 1e6)), 33))
    grid = grid.clip(lower, upper)
    for attempt in range(13):
        values = np.broadcast_to(at_values(work, [node], (position, grid))[0], grid.shape)
        crossings = np.flatnonzero(
            (values[:-1] < 0) & (values[1:] >= 0) | (values[:-1] > 0) & (values[1:] <= 0)
        )
        if not len(crossings) or (attempt == 0 and len(crossings) > 1):
            return None
        grid = np.linspace(grid[crossings[0]], grid[crossings[0] + 1], 17)
    return float(grid[-1]) if abs(values[crossings[0]]) < _WRITTEN_SLACK else None


def check_values(
    work: Workspace, demands: Sequence[PendingConstraint], equations: Sequence[PendingConstraint]
) -> None:
    """Values that make no probability model are a mistake, unless a pin is to blame.

    Any other broken demand only stops a simulation, as a fit does not start from it.
    """
    algebra, table = work.algebra, work.unknowns.table
    if all(parameter.value is None for parameter in table) and not equations:
        return
    everything = [*demands, *equations]
    for demand, found in zip(
        everything, at_values(work, [d.node for d in everything]), strict=True
    ):
        miss = abs(float(found)) if demand.equality else -float(found)
        if not miss > (
            _IMPLIED_SLACK if demand.subject and not demand.equality else _WRITTEN_SLACK
        ):
            continue
        involved = [table[one.parameter] for one in algebra.references_below([demand.node])]
        values = ", ".join(f"{p.name} = {p.value:g}" for p in involved[:6] if p.value is not None)
        if demand in equations:
            raise UsageError(
                f"{demand.text} does not agree with {values or 'the model'}",
                hint="set the parameters that it follows from",
            )
        if demand.subject and not any(p.pinned for p in involved):
            work.problems.report(
                demand.broken(float(at_values(work, [demand.subject.node])[0]), values)
            )
        elif not work.problems.errors:
            message = f"with {values}, {demand.text} does not hold"
            work.problems.warn(
                demand.span, message, "fit honours it, but run needs values that do: use --set"
            )
