"""The events that responses are counted as, and the graph node of each one's probability."""

import numpy as np

from marterdsl.datasets.dataset import MISSING, Dataset
from marterdsl.model.graph import GraphBuilder, Op
from marterdsl.model.model import ErrorMatrix, IndependentErrors, Model
from marterdsl.model.patterns import ONE, to_rows
from marterdsl.support.arrays import Ints


class Events:
    """With independent errors, event 2c + r - 1 is response r to choice c.

    With an error matrix, the first events are the response patterns in ascending order, and those
    with gaps follow.
    """

    def __init__(self, model: Model, design: Dataset, builder: GraphBuilder) -> None:
        assert model.process is not None
        assert model.errors is not None
        self.n_choices = len(model.choices)
        self.matrix = isinstance(model.errors, ErrorMatrix) and model.process.clock != "trial"
        if isinstance(model.errors, IndependentErrors):
            self.nodes = _responses(model, model.errors, builder)
        elif self.matrix:
            self.nodes = self._patterns(model.errors, design, builder)
        else:
            either = [2 * 3**c - r * 3**c for c in range(self.n_choices)[::-1] for r in (1, 0)]
            self.nodes = self._sums(model.errors, np.array(either), builder)
        if model.process.clock == "trial":
            self.nodes = _averaged(self.nodes, model.process.start, builder)

    def count(self, responses: Ints) -> tuple[Ints, Ints, Ints]:
        """From [item, replicate, choice]: the item, event and count of all that happened."""
        if self.matrix:
            events = self._of_code[responses @ self._powers()]
            items, replicates = np.nonzero(events >= 0)
            return items, events[items, replicates], np.ones(len(items), np.int64)
        counts = np.stack([(responses == r).sum(axis=1) for r in (1, 2)], axis=-1)
        counts = counts.reshape(len(responses), -1)
        items, events = np.nonzero(counts)
        return items, events, counts[items, events]

    def _powers(self) -> Ints:
        return 3 ** np.arange(self.n_choices)[::-1]

    def _complete(self) -> Ints:
        """[pattern, choice]: every response pattern, ascending."""
        return 1 + (np.arange(2**self.n_choices)[:, None] >> np.arange(self.n_choices)[::-1] & 1)

    def _patterns(self, errors: ErrorMatrix, design: Dataset, builder: GraphBuilder) -> Ints:
        """Resamples keep the design's gaps, so every pattern with such gaps is provided for."""
        complete, powers = self._complete(), self._powers()
        codes = complete @ powers
        if design.responses.size and not design.responses.all():
            given = (design.responses != MISSING).reshape(-1, self.n_choices)
            masks = np.unique(given[~given.all(axis=1)], axis=0)
            partial = np.unique((masks[:, None] * complete) @ powers)
            codes = np.concatenate([codes, partial[partial > 0]])
        self._of_code = np.full(3**self.n_choices, -1, np.int32)
        self._of_code[codes] = np.arange(len(codes))
        return np.vstack(
            [np.array(errors.cells).T, self._sums(errors, codes[len(complete) :], builder)]
        )

    def _sums(self, errors: ErrorMatrix, codes: Ints, builder: GraphBuilder) -> Ints:
        """[code, state]: the chance of a pattern with gaps, given in base 3."""
        cells, complete = np.array(errors.cells), self._complete()
        nodes = np.zeros((len(codes), len(cells)), np.int64)
        for event, code in enumerate(codes):
            digits = code // self._powers() % 3
            agreeing = ((complete == digits) | (digits == MISSING)).all(axis=1)
            nodes[event] = [builder.add(Op.SUM, *row) for row in cells[:, agreeing].tolist()]
        return nodes


def _responses(model: Model, errors: IndependentErrors, builder: GraphBuilder) -> Ints:
    wrong = np.array(errors.rates)
    rates, positions = np.unique(wrong, return_inverse=True)
    right = np.array([builder.rest(rate) for rate in rates.tolist()])[
        positions.reshape(wrong.shape)
    ]
    first = to_rows([state.pattern for state in model.states], len(model.choices)) == ONE
    both = np.stack([np.where(first, right, wrong), np.where(first, wrong, right)], axis=-1)
    return both.reshape(len(wrong), -1).T


def _averaged(nodes: Ints, weights: tuple[int, ...], builder: GraphBuilder) -> Ints:
    """A fresh state for every response is one state that responds as the mixture does."""
    averages = []
    for row in nodes.tolist():
        terms = [builder.add(Op.MULTIPLY, *pair) for pair in zip(weights, row, strict=True)]
        averages.append([builder.add(Op.SUM, *terms)])
    return np.array(averages)
