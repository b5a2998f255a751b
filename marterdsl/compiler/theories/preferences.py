"""A theory's preferences as a function of the arguments that range."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marterdsl.compiler.theories.builtin import Preference
from marterdsl.model.algebra import COMPARISONS, ROUNDING
from marterdsl.model.evaluate import operate
from marterdsl.model.graph import Graph, Op
from marterdsl.model.linear import LinearForms
from marterdsl.model.patterns import EITHER
from marterdsl.support.arrays import Bools, Floats

NO_PREDICTION = ord("=")
"""Marks a choice on which the theory is undefined, or is tied only in passing."""
_CELLS_AT_ONCE = 4_000_000
_SWITCHING = COMPARISONS | {Op.MIN, Op.MAX, Op.ABS}
_PROBES = 256
_BEYOND_ROUNDING = 1e-11

Switch = tuple[int, ...]
"""The arguments of a comparison, min, max or abs, which switches where their gap is 0."""


class Values(dict[int, Floats]):
    """The values of nodes at some points."""

    def __init__(self) -> None:
        self.term_sizes: dict[int, Floats] = {}
        """For a sum, the total size of its terms. Its rounding error scales with that, and not with
        its own size, which is small where gains and losses cancel."""

    def size(self, nodes: Switch) -> Floats:
        sizes = (self.term_sizes[n] if n in self.term_sizes else np.abs(self[n]) for n in nodes)
        return np.asarray(sum(sizes))

    def gap(self, switch: Switch) -> Floats:
        if len(switch) == 1:
            return self[switch[0]]
        return _snap(self[switch[0]] - self[switch[1]], self.size(switch))


class Range(NamedTuple):
    """In the graph, the argument is the PARAMETER whose payload is this range's position."""

    name: str
    lower: float
    upper: float


class PreferenceMap:
    """Points are arrays [point, range]. `spend` is told the steps that each evaluation takes."""

    def __init__(
        self,
        graph: Graph,
        preferences: Sequence[Preference],
        ranges: Sequence[Range],
        spend: Callable[[int], None],
    ) -> None:
        self.ranges = ranges
        self.box = np.array([(lower, upper) for _, lower, upper in ranges]).reshape(-1, 2).T
        self._nodes, self._preferences, self._spend = graph.nodes, preferences, spend
        self._order = graph.needed_by(node for pair in preferences for node in pair)
        self._size = sum(max(len(self._nodes[node].arguments) - 1, 1) for node in self._order)
        self._graph, self._below = graph, dict[tuple[int, ...], list[Switch]]()
        self.switches = self._switches_among(self._order)
        last_use = {a: at for at in self._order for a in self._nodes[at].arguments}
        wanted = {node for nodes in (*preferences, *self.switches) for node in nodes}
        self._dead_after: dict[int, list[int]] = {at: [] for at in self._order}
        for node in last_use.keys() - wanted:
            self._dead_after[last_use[node]].append(node)
        most_live = max(accumulate(1 - len(dead) for dead in self._dead_after.values()))
        self._block = max(min(_CELLS_AT_ONCE // most_live, 4096), 1)
        self._prepaid = 0

    def prepay(self, *batches: int) -> None:
        """Charge now for evaluations at so many points each, so that a refusal comes at once."""
        steps = sum(map(self._steps, batches))
        self._prepaid += steps
        self._spend(steps)

    def _steps(self, points: int) -> int:
        return self._size * (1 + points // 1000)

    def patterns(self, points: Floats) -> NDArray[np.uint8]:
        """[point, choice]: the character 1 or 2, ? for a lasting tie, or NO_PREDICTION."""

        def digits(values: Values) -> list[Floats]:
            return [self._digits(preference, values) for preference in self._preferences]

        return self._table(points, digits, len(self._preferences)).astype(np.uint8, order="C")

    def _digits(self, preference: Preference, values: Values) -> Floats:
        """A tie lasts unless a switch that it depends on is undefined, or is passing through 0."""
        first, second = values[preference.first], values[preference.second]
        digits, tied = np.where(first, ord("1"), ord("2")), first == second
        lasting = tied
        for switch in self._switches_below(preference) if np.any(tied) else ():
            gap = values.gap(switch)
            lasting = lasting & ~np.isnan(gap)
            if np.any(lasting & (gap == 0)):
                lasting = lasting & ((gap != 0) | self._vanishes(switch, values))
        return np.where(lasting, EITHER, np.where(tied, NO_PREDICTION, digits))

    def _vanishes(self, switch: Switch, values: Values) -> Bools:
        """For each point, whether the formula that gives the switch's gap there is identically 0.

        While the switches inside it keep their signs, a gap is one analytic function, and by the
        identity theorem it is 0 over a stretch only if it is 0 everywhere. So one probe with the
        same signs and a clear gap shows that a zero is an isolated root, or is due to rounding.
        """
        clear = np.abs(self._probes.gap(switch)) > _BEYOND_ROUNDING * self._probes.size(switch)
        probed, clear = np.broadcast_arrays(self._formula(switch, self._probes), clear)
        return ~np.isin(self._formula(switch, values), probed[clear])

    def _formula(self, switch: Switch, values: Values) -> Floats:
        """For each point, a hash of the signs of the switches inside this one."""
        inner = self._switches_below(switch)
        self._spend(len(inner))
        signs = (np.sign(values.gap(other)) for other in inner)
        weights = np.random.default_rng(0).random(len(inner))
        return np.asarray(sum(map(np.multiply, weights, signs)))

    @cached_property
    def _probes(self) -> Values:
        """The values at random points, spread evenly over the ranges and crowded at their ends."""
        lower, upper = self.box
        even = np.random.default_rng(0).random((_PROBES, len(lower)))
        shares = np.concatenate([even, 1e-9**even, 1 - 1e-9**even])
        self._spend(self._steps(len(shares)))
        return self._values(lower + shares * (upper - lower))

    def _switches_below(self, roots: tuple[int, ...]) -> list[Switch]:
        if roots not in self._below:
            needed = self._graph.needed_by(roots)
            self._spend(len(needed) // 10)
            self._below[roots] = self._switches_among(needed)
        return self._below[roots]

    def _switches_among(self, positions: Sequence[int]) -> list[Switch]:
        nodes = (self._nodes[at] for at in positions)
        return sorted({tuple(sorted(node.arguments)) for node in nodes if node.op in _SWITCHING})

    def gaps(self, points: Floats) -> Floats:
        """[point, switch]: the difference of its two arguments, or the value of its only one."""

        def distances(values: Values) -> list[Floats]:
            return [values.gap(switch) for switch in self.switches]

        return self._table(points, distances, len(self.switches))

    def exact_cuts(self) -> list[list[float]]:
        """For each range, its ends and the roots of the switches that are linear in it alone."""
        linear = LinearForms(self._nodes)
        cuts = [{lower, upper} for _, lower, upper in self.ranges]
        for switch in self.switches:
            forms = [form for node in switch if (form := linear(node)) is not None]
            leaves = {leaf for form in forms for leaf in form.coefficients}
            if len(forms) < len(switch) or len(leaves) != 1:
                continue
            (leaf,) = leaves
            signed = list(zip((1, -1), forms, strict=False))
            slope = sum(sign * form.coefficients.get(leaf, 0) for sign, form in signed)
            offset = sum(sign * form.offset for sign, form in signed)
            axis = self._nodes[leaf].payload
            if slope and self.ranges[axis].lower < -offset / slope < self.ranges[axis].upper:
                cuts[axis].add(float(-offset / slope))
        return [sorted(axis) for axis in cuts]

    def _table(self, points: Floats, read: Callable[[Values], list[Floats]], width: int) -> Floats:
        """[point, column]: what `read` makes of the nodes' values."""
        owed = self._steps(len(points)) - self._prepaid
        self._prepaid = max(-owed, 0)
        self._spend(max(owed, 0))
        table = np.empty((width, len(points)))
        with np.errstate(all="ignore"):
            for block in (slice(at, at + self._block) for at in range(0, len(points), self._block)):
                for row, column in zip(table, read(self._values(points[block])), strict=True):
                    row[block] = column
        return table.T

    def _values(self, points: Floats) -> Values:
        """As `evaluate` gives them, except that what is only rounding error counts as zero.

        An intermediate value is dropped after its last use, so that the rest stay in the cache.
        """
        values = Values()
        for position in self._order:
            node = self._nodes[position]
            arguments = [values[argument] for argument in node.arguments]
            if node.op is Op.PARAMETER:
                values[position] = points[:, node.payload]
            elif node.op in (Op.SUM, Op.SUBTRACT):
                size = values.term_sizes[position] = np.asarray(sum(map(np.abs, arguments)))
                values[position] = _snap(operate(node, arguments), size)
            elif node.op in COMPARISONS:
                values[position] = operate(node, [values.gap(node.arguments), 0.0])
            else:
                values[position] = operate(node, arguments)
            for dead in self._dead_after[position]:
                del values[dead]
                values.term_sizes.pop(dead, None)
        return values


def _snap(result: Floats, size: Floats) -> Floats:
    return np.where(np.abs(result) < ROUNDING * size, 0.0, result)
