"""Working constraints into the parameters' bounds, and leaving out those that add nothing."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from marterdsl.compiler.constraints.interval_arithmetic import Interval, intervals
from marterdsl.compiler.constraints.pending import PendingConstraint
from marterdsl.compiler.workspace import Workspace
from marterdsl.model.graph import Op
from marterdsl.model.linear import Linear, Number
from marterdsl.support.diagnostics import SpecError

SLACK = 1e-12


class Settled(NamedTuple):
    remaining: list[PendingConstraint]
    """What a backend must still honour, and the inequalities that set a bound."""
    absorbed: list[str]
    """The written ones that the bounds now say in full."""


def settle(work: Workspace, demands: Sequence[PendingConstraint]) -> Settled:
    """Tighten the bounds in `work.unknowns`, and report each demand that cannot hold."""
    return _Bounds(work).settle(demands)


class _Bounds:
    def __init__(self, work: Workspace) -> None:
        self._work, self._table = work, work.unknowns.table
        self._linear = work.algebra.linear
        self._setters: dict[tuple[int, bool], PendingConstraint] = {}
        """The demand behind a parameter's lower (True) or upper bound."""
        self._changed = False

    def settle(self, demands: Sequence[PendingConstraint]) -> Settled:
        live = self._distinct([demand for demand in demands if not demand.routine])
        self._changed = True
        while self._changed:
            self._changed = False
            for demand in list(live):
                try:
                    self._tighten(demand)
                except SpecError as error:
                    self._work.problems.report(error)
                    live.remove(demand)
        remaining, absorbed = [], []
        setters = {demand: key for key, demand in self._setters.items()}
        for demand, (low, high) in zip(live, self._ranges([d.node for d in live]), strict=True):
            form = self._form(demand.node)
            if high < -SLACK or (demand.equality and low > SLACK):
                self._work.problems.report(self._broken(demand))
            elif demand in setters and form and form.coefficients:
                remaining.append(self._as_bound(demand, *setters[demand]))
            elif low < -SLACK or (demand.equality and high > SLACK):
                remaining.append(demand)
            elif demand.subject is None:
                absorbed.append(demand.text)
        return Settled(remaining + [demand for demand in demands if demand.routine], absorbed)

    def _distinct(self, demands: Sequence[PendingConstraint]) -> list[PendingConstraint]:
        """Without repeats. Two inequalities that face each other make an equality."""
        found: dict[object, PendingConstraint] = {}
        for demand in demands:
            form = self._linear(demand.node)
            self._work.problems.spend(2 + 3 * len(form.coefficients if form else ()))
            key, opposite = (
                (_key(form, 1), _key(form, -1))
                if form and form.coefficients
                else (demand.node, None)
            )
            if opposite in found:
                found[opposite] = _as_equality(found[opposite], demand)
            elif key not in found or demand.equality > found[key].equality:
                found[key] = demand
        return list(found.values())

    def _form(self, node: int) -> Linear | None:
        """The linear form with pinned parameters as numbers, if its other leaves are parameters."""
        form, nodes = self._linear(node), self._work.algebra.nodes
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
        parameter = self._table[self._work.algebra.nodes[leaf].payload.parameter]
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
        loose = iter(intervals(self._work.algebra, others, self._table))
        return [next(loose) if form is None else self._extent(form) for form in forms]

    def _broken(self, demand: PendingConstraint) -> SpecError:
        if demand.subject:
            ((low, high),) = self._ranges([demand.subject.node])
            return demand.broken(low if low == high else None)
        error, form = demand.broken(), self._linear(demand.node)
        if form and len(form.coefficients) == 1 and self._form(demand.node):
            (leaf,) = form.coefficients
            p = self._table[self._work.algebra.nodes[leaf].payload.parameter]
            where = f"is {p.lower:g}" if p.pinned else f"lies in {p.lower:g}..{p.upper:g}"
            return SpecError(
                f"{demand.text} cannot hold, as {p.name} {where}",
                demand.span,
                "change it, or the range or constraint that it contradicts",
            )
        return error

    def _tighten(self, demand: PendingConstraint) -> None:
        form = self._form(demand.node)
        if form is None:
            return
        self._work.problems.spend(8 + len(form.coefficients))
        low, high = self._extent(form)
        if high < -SLACK or (demand.equality and low > SLACK):
            raise self._broken(demand)
        if len(form.coefficients) == 1:
            ((leaf, weight),) = form.coefficients.items()
            root = float(-form.offset / weight) + 0.0
            floor, ceiling = demand.equality or weight > 0, demand.equality or weight < 0
            self._narrow(leaf, root if floor else -math.inf, root if ceiling else math.inf, demand)
        elif high <= SLACK or (demand.equality and low >= -SLACK):
            # It holds in one corner only, so every parameter must sit there.
            for leaf, weight in form.coefficients.items():
                end = self._box(leaf)[(weight > 0) == (high <= SLACK)]
                self._narrow(leaf, end, end, demand)

    def _narrow(self, leaf: int, low: float, high: float, demand: PendingConstraint) -> None:
        position, level = self._work.algebra.nodes[leaf].payload
        old = self._table[position]
        low, high = (min(max(end, old.lower), old.upper) for end in (low, high))
        if level is not None or (low, high) == (old.lower, old.upper):
            return
        self._setters[position, low > old.lower] = demand
        self._table[position] = replace(old, lower=low, upper=high)
        self._changed |= low == high

    def _as_bound(self, demand: PendingConstraint, position: int, lower: bool) -> PendingConstraint:
        parameter = self._table[position]
        bound = (
            f"{parameter.name} >= {parameter.lower:.6g}"
            if lower
            else f"{parameter.name} <= {parameter.upper:.6g}"
        )
        if demand.subject is None or demand.text == bound:
            return demand
        return demand._replace(text=f"{bound} ({demand.text})")


def _as_equality(earlier: PendingConstraint, later: PendingConstraint) -> PendingConstraint:
    """Of two demands that face each other. It counts as written if either was."""
    equalities = [demand.text for demand in (earlier, later) if demand.equality]
    text = equalities[0] if equalities else f"{earlier.text} and {later.text}"
    return later._replace(equality=True, text=text, subject=earlier.subject and later.subject)


def _key(form: Linear, sign: int) -> tuple[frozenset[tuple[int, Number]], Number]:
    first = form.coefficients[min(form.coefficients)]
    scale = sign * max(first, -first)
    terms = form.coefficients.items()
    return frozenset(
        terms if scale == 1 else ((leaf, weight / scale) for leaf, weight in terms)
    ), form.offset / scale
