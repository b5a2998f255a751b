"""Bound tightening, as in the presolve step of linear programming.

A linear constraint on one parameter becomes its bound, which optimisers keep exactly. A constraint
that holds everywhere within the bounds is dropped.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from marterdsl.compiler.constraints.interval_arithmetic import Interval, intervals
from marterdsl.compiler.context import Context
from marterdsl.compiler.expressions.pending import PendingConstraint
from marterdsl.model.graph import Op
from marterdsl.model.linear import Linear
from marterdsl.support.diagnostics import SpecError

SLACK = 1e-12


class Tightened(NamedTuple):
    context: Context
    remaining: list[PendingConstraint]
    """What a backend must still honour, and the inequalities that set a bound."""
    absorbed: list[str]
    """The written ones that the bounds now say in full."""


def tighten_bounds(context: Context, constraints: Sequence[PendingConstraint]) -> Tightened:
    """Narrow the parameters' bounds, and report each constraint that cannot hold within them."""
    return _Bounds(context).tighten(constraints)


class _Bounds:
    def __init__(self, context: Context) -> None:
        self._context, self._table = context, list(context.parameters)
        self._algebra, self._problems = context.algebra, context.problems
        self._setters: dict[tuple[int, bool], PendingConstraint] = {}
        """The constraint behind a parameter's lower (True) or upper bound."""
        self._changed = False

    def tighten(self, constraints: Sequence[PendingConstraint]) -> Tightened:
        live = self._distinct([constraint for constraint in constraints if not constraint.routine])
        self._changed = True
        while self._changed:
            self._changed = False
            for constraint in list(live):
                try:
                    self._propagate(constraint)
                except SpecError as error:
                    self._problems.report(error)
                    live.remove(constraint)
        remaining, absorbed = [], []
        setters = {constraint: key for key, constraint in self._setters.items()}
        for constraint, (low, high) in zip(live, self._ranges([c.node for c in live]), strict=True):
            form = self._form(constraint.node)
            if high < -SLACK or (constraint.equality and low > SLACK):
                self._problems.report(self._broken(constraint))
            elif constraint in setters and form and form.coefficients:
                remaining.append(self._as_bound(constraint, *setters[constraint]))
            elif low < -SLACK or (constraint.equality and high > SLACK):
                remaining.append(constraint)
            elif constraint.subject is None:
                absorbed.append(constraint.text)
        remaining += [constraint for constraint in constraints if constraint.routine]
        return Tightened(replace(self._context, parameters=tuple(self._table)), remaining, absorbed)

    def _distinct(self, constraints: Sequence[PendingConstraint]) -> list[PendingConstraint]:
        """Without repeats. Opposite inequalities, a >= b and a <= b, make an equality."""
        found: dict[object, PendingConstraint] = {}
        for constraint in constraints:
            form = self._algebra.linear(constraint.node)
            self._problems.spend(2 + 3 * len(form.coefficients if form else ()))
            key, opposite = _keys(form) if form and form.coefficients else (constraint.node, None)
            if opposite in found:
                found[opposite] = _as_equality(found[opposite], constraint)
            elif key not in found or constraint.equality > found[key].equality:
                found[key] = constraint
        return list(found.values())

    def _form(self, node: int) -> Linear | None:
        """The linear form with pinned parameters as numbers, if its other leaves are parameters."""
        form, nodes = self._algebra.linear(node), self._algebra.nodes
        if form is None or any(nodes[leaf].op is not Op.PARAMETER for leaf in form.coefficients):
            return None
        offset, coefficients = form.offset, {}
        for leaf, weight in form.coefficients.items():
            low, high = self._box(leaf)
            if low == high:
                offset += weight * Fraction(repr(low))
            else:
                coefficients[leaf] = weight
        return Linear(coefficients, offset)

    def _box(self, leaf: int) -> Interval:
        parameter = self._table[self._algebra.nodes[leaf].payload.parameter]
        return parameter.lower, parameter.upper

    def _extent(self, form: Linear) -> Interval:
        low = high = float(form.offset)
        for leaf, weight in form.coefficients.items():
            ends = [float(weight) * end for end in self._box(leaf)]
            low, high = low + min(ends), high + max(ends)
        return low, high

    def _ranges(self, nodes: Sequence[int]) -> list[Interval]:
        forms = [self._form(node) for node in nodes]
        others = [node for node, form in zip(nodes, forms, strict=True) if form is None]
        wider = iter(intervals(self._algebra, others, self._table))
        return [next(wider) if form is None else self._extent(form) for form in forms]

    def _broken(self, constraint: PendingConstraint) -> SpecError:
        if constraint.subject:
            ((low, high),) = self._ranges([constraint.subject.node])
            return constraint.broken(low if low == high else None)
        form = self._algebra.linear(constraint.node)
        if form and len(form.coefficients) == 1 and self._form(constraint.node):
            (leaf,) = form.coefficients
            p = self._table[self._algebra.nodes[leaf].payload.parameter]
            where = f"is {p.lower:g}" if p.pinned else f"lies in {p.lower:g}..{p.upper:g}"
            hint = "change it, or the range or constraint that it contradicts"
            return SpecError(
                f"{constraint.text} cannot hold, as {p.name} {where}", constraint.span, hint
            )
        return constraint.broken()

    def _propagate(self, constraint: PendingConstraint) -> None:
        form = self._form(constraint.node)
        if form is None:
            return
        self._problems.spend(8 + len(form.coefficients))
        low, high = self._extent(form)
        if high < -SLACK or (constraint.equality and low > SLACK):
            raise self._broken(constraint)
        if len(form.coefficients) == 1:
            ((leaf, weight),) = form.coefficients.items()
            root = float(-form.offset / weight) + 0.0
            floor, ceiling = constraint.equality or weight > 0, constraint.equality or weight < 0
            self._narrow(
                leaf, root if floor else -math.inf, root if ceiling else math.inf, constraint
            )
        elif high <= SLACK or (constraint.equality and low >= -SLACK):
            # It holds in one corner only, so every parameter must sit there.
            for leaf, weight in form.coefficients.items():
                end = self._box(leaf)[(weight > 0) == (high <= SLACK)]
                self._narrow(leaf, end, end, constraint)

    def _narrow(self, leaf: int, low: float, high: float, constraint: PendingConstraint) -> None:
        position, level = self._algebra.nodes[leaf].payload
        old = self._table[position]
        low, high = (min(max(end, old.lower), old.upper) for end in (low, high))
        if level is not None or (low, high) == (old.lower, old.upper):
            return
        self._setters[position, low > old.lower] = constraint
        self._table[position] = replace(old, lower=low, upper=high)
        self._changed |= low == high

    def _as_bound(
        self, constraint: PendingConstraint, position: int, lower: bool
    ) -> PendingConstraint:
        p = self._table[position]
        bound = f"{p.name} >= {p.lower:.6g}" if lower else f"{p.name} <= {p.upper:.6g}"
        if constraint.subject is None or constraint.text == bound:
            return constraint
        return constraint._replace(text=f"{bound} ({constraint.text})")


def _as_equality(earlier: PendingConstraint, later: PendingConstraint) -> PendingConstraint:
    """Join two opposite inequalities. The result counts as written if either was."""
    equalities = [constraint.text for constraint in (earlier, later) if constraint.equality]
    text = equalities[0] if equalities else f"{earlier.text} and {later.text}"
    return later._replace(equality=True, text=text, subject=earlier.subject and later.subject)


def _keys(form: Linear) -> tuple[object, object]:
    """Keys for a linear form and its negative, which are the same for any positive multiple."""
    first = form.coefficients[min(form.coefficients)]
    terms = [*form.coefficients.items(), (None, form.offset)]
    if (scale := max(first, -first)) != 1:
        terms = [(leaf, weight / scale) for leaf, weight in terms]
    return frozenset(terms), frozenset((leaf, -weight) for leaf, weight in terms)
