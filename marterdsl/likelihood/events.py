"""The events that responses are counted as, and the graph node of each one's probability."""

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.likelihood.levels import ErrorLevels
from marterdsl.model.components import ErrorMatrix, IndependentErrors, LatentStates
from marterdsl.model.graph import GraphBuilder, Op
from marterdsl.model.matrices import response_nodes
from marterdsl.model.scale import MISSING, ResponseScale
from marterdsl.support.arrays import Ints


class Events:
    """With independent errors, the events are each response to the first choice, and so on.

    With an error matrix, the first events are the response patterns in ascending order, and those
    with missing responses follow. `nodes` is [event, column]: each error level's states in turn.
    """

    def __init__(
        self, component: LatentStates, scale: ResponseScale, design: Dataset, builder: GraphBuilder
    ) -> None:
        process, errors = component.process, component.errors
        self.scale, self.n_choices = scale, len(component.choices)
        self.matrix = isinstance(errors, ErrorMatrix) and process.clock != "trial"
        if isinstance(errors, IndependentErrors):
            levels = errors.levels if isinstance(errors, ErrorLevels) else (errors,)
            nodes = np.vstack([response_nodes(component, one, scale, builder) for one in levels])
            self.nodes = nodes.reshape(len(nodes), -1).T
        elif self.matrix:
            self.nodes = self._patterns(errors, design, builder)
        else:
            self.nodes = self._sums(errors, np.outer(self.powers, scale.codes).ravel(), builder)
        if process.clock == "trial":
            by_level = np.split(self.nodes, self.nodes.shape[1] // len(process.start), axis=1)
            self.nodes = np.hstack([_averaged(one, process.start, builder) for one in by_level])
        self.weights = errors.weights if isinstance(errors, ErrorLevels) else (builder.constant(1),)
        """[level]: the node of its weight."""

    def count(self, responses: Ints) -> tuple[Ints, Ints, Ints]:
        """From [item, replicate, choice]: the item, event and count of each event seen."""
        if self.matrix:
            events = self._of_code[responses @ self.powers]
            items, replicates = np.nonzero(events >= 0)
            return items, events[items, replicates], np.ones(len(items), np.int64)
        counts = self.scale.counts(responses, axis=1).reshape(len(responses), -1)
        items, events = np.nonzero(counts)
        return items, events, counts[items, events]

    @property
    def powers(self) -> Ints:
        """[choice]: the place values that code a pattern, even an incomplete one, as a number."""
        return self.scale.radix ** np.arange(self.n_choices)[::-1]

    def _patterns(self, errors: ErrorMatrix, design: Dataset, builder: GraphBuilder) -> Ints:
        """[event, state]. A resample lacks the same responses as the data, so there is an event for
        every pattern with those responses missing."""
        complete, powers = self.scale.patterns(self.n_choices), self.powers
        codes = complete @ powers
        if design.responses.size and not design.responses.all():
            given = (design.responses != MISSING).reshape(-1, self.n_choices)
            masks = np.unique(given[~given.all(axis=1)], axis=0)
            partial = np.unique((masks[:, None] * complete) @ powers)
            codes = np.concatenate([codes, partial[partial > 0]])
        self._of_code = np.full(self.scale.radix**self.n_choices, -1, np.int32)
        self._of_code[codes] = np.arange(len(codes))
        return np.vstack(
            [np.array(errors.cells).T, self._sums(errors, codes[len(complete) :], builder)]
        )

    def _sums(self, errors: ErrorMatrix, codes: Ints, builder: GraphBuilder) -> Ints:
        """[code, state]: the marginal chance of an incomplete pattern, coded by `powers`."""
        cells, complete = np.array(errors.cells), self.scale.patterns(self.n_choices)
        nodes = np.zeros((len(codes), len(cells)), np.int64)
        for event, code in enumerate(codes):
            digits = code // self.powers % self.scale.radix
            agreeing = ((complete == digits) | (digits == MISSING)).all(axis=1)
            nodes[event] = [builder.add(Op.SUM, *row) for row in cells[:, agreeing].tolist()]
        return nodes


def _averaged(nodes: Ints, weights: tuple[int, ...], builder: GraphBuilder) -> Ints:
    """Drawing a state for each response is the same as one state with the averaged chances."""
    averages = []
    for row in nodes.tolist():
        terms = [builder.add(Op.MULTIPLY, *pair) for pair in zip(weights, row, strict=True)]
        averages.append([builder.add(Op.SUM, *terms)])
    return np.array(averages)
