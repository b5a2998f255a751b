"""The cycles of preference that patterns hold."""

from collections.abc import Sequence

import numpy as np

from marterdsl.model.choice import Choice, stimuli_of
from marterdsl.model.patterns import ONE, Rows
from marterdsl.support.arrays import Bools


class Cycles:
    """Tells which patterns hold a cycle of preferences."""

    def __init__(self, choices: Sequence[Choice]) -> None:
        number = {name: n for n, name in enumerate(stimuli_of(choices))}
        self.has_stimuli = bool(number)
        pairs = {
            at: (number[c.first], number[c.second])
            for at, c in enumerate(choices)
            if c.first and c.second
        }
        while pairs:
            # A choice with a stimulus that appears nowhere else cannot lie on a cycle.
            uses = np.bincount(np.ravel(list(pairs.values())))
            inner = {at: (a, b) for at, (a, b) in pairs.items() if uses[a] > 1 and uses[b] > 1}
            if len(inner) == len(pairs):
                break
            pairs = inner
        self.possible = bool(pairs)
        self._columns = np.array(list(pairs), int)
        self._ends = np.array(list(pairs.values()), int).reshape(-1, 2)
        self._n_stimuli = len(number)

    def cost(self, rows: Rows) -> int:
        return len(rows) * len(self._columns) * self._n_stimuli // 4

    def within(self, rows: Rows) -> Bools:
        """Whether each row holds a cycle, by Kahn's algorithm on all the rows at once.

        A preference whose winner is unbeaten is struck out, over and over. Only a cycle leaves any.
        """
        known = self._columns < rows.shape[1]
        first, second = self._ends[known].T
        first_wins = rows[:, self._columns[known]] == ONE
        standing = np.concatenate([first_wins, ~first_wins], axis=1)
        winners, losers = np.concatenate([first, second]), np.concatenate([second, first])
        beats = (losers[:, None] == np.arange(self._n_stimuli)).astype(np.float32)
        while True:
            left = standing & (standing.astype(np.float32) @ beats > 0)[:, winners]
            if np.array_equal(left, standing):
                return np.asarray(left.any(axis=1))
            standing = left
