"""A theory's preferences as a function of the arguments that range."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marterdsl.compiler.theories.builtin import Preference
from marterdsl.model.algebra import COMPARISONS, ROUNDING
from marterdsl.model.evaluate import operate
from marterdsl.model.graph import Graph, Op
from marterdsl.model.linear import LinearForms
from marterdsl.support.arrays import Floats

TIE = ord("=")
_CELLS_AT_ONCE = 4_000_000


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
        self.box = np.array([(lower, upper) for _, lower, upper in ranges]).T
        self._nodes, self._preferences, self._spend = graph.nodes, preferences, spend
        self._order = graph.needed_by(node for pair in preferences for node in pair)
        self._size = sum(max(len(self._nodes[node].arguments) - 1, 1) for node in self._order)
        switches = (self._nodes[node] for node in self._order)
        self.switches = sorted(
            {
                tuple(sorted(node.arguments))
                for node in switches
                if node.op in COMPARISONS or node.op in (Op.MIN, Op.MAX, Op.ABS)
            }
        )
        """The arguments of each comparison, min, max and abs. Each switches where its gap is 0."""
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
        """[point, choice]: the character 1, 2 or TIE."""

        def digits(values: dict[int, Floats]) -> list[Floats]:
            return [
                np.where(values[a] == values[b], TIE, np.where(values[a], ord("1"), ord("2")))
                for a, b in self._preferences
            ]

        return self._table(points, digits, len(self._preferences)).astype(np.uint8, order="C")

    def gaps(self, points: Floats) -> Floats:
        """[point, switch]: the difference of its two arguments, or the value of its only one."""

        def distances(values: dict[int, Floats]) -> list[Floats]:
            return [_gap(*(values[node] for node in switch)) for switch in self.switches]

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

    def _table(
        self, points: Floats, read: Callable[[dict[int, Floats]], list[Floats]], width: int
    ) -> Floats:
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

    def _values(self, points: Floats) -> dict[int, Floats]:
        """As `evaluate` gives them, except that what is only rounding error counts as zero.

        An intermediate value is dropped after its last use, so that the rest stay in the cache.
        """
        values: dict[int, Floats] = {}
        for position in self._order:
            node = self._nodes[position]
            arguments = [values[argument] for argument in node.arguments]
            for dead in self._dead_after[position]:
                del values[dead]
            if node.op is Op.PARAMETER:
                values[position] = points[:, node.payload]
            elif node.op in (Op.SUM, Op.SUBTRACT):
                values[position] = _snap(operate(node, arguments), arguments)
            elif node.op in COMPARISONS:
                values[position] = operate(node, [_gap(*arguments), 0.0])
            else:
                values[position] = operate(node, arguments)
        return values


def _gap(*sides: Floats) -> Floats:
    return _snap(sides[0] - sides[1], sides) if len(sides) == 2 else sides[0]


def _snap(result: Floats, terms: Sequence[Floats]) -> Floats:
    return np.where(np.abs(result) < ROUNDING * sum(map(np.abs, terms)), 0.0, result)
