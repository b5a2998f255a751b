"""The response scale: which responses a choice can have, and the patterns that they form."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from marterdsl.support.arrays import Bools, Ints

MISSING, FIRST, SECOND = range(3)
"""On every scale, the codes for no response and for preferring the first or second stimulus."""


@dataclass(frozen=True, slots=True)
class ResponseScale:
    """Responses are coded 1, 2, ... and a pattern such as 221 has one digit for each choice.

    Patterns are always listed in ascending order, and a pattern's index is its place in that list.
    """

    opposites: tuple[int, ...]
    """For each response in turn, its code when the two stimuli are named in the other order."""

    @property
    def size(self) -> int:
        """The number of responses."""
        return len(self.opposites)

    @property
    def radix(self) -> int:
        """The number of values that a cell of the data can hold, MISSING included."""
        return self.size + 1

    @property
    def codes(self) -> range:
        return range(1, self.radix)

    @property
    def digits(self) -> tuple[str, ...]:
        """The codes as they are written in patterns and files."""
        return tuple(map(str, self.codes))

    def flipped(self, responses: Ints) -> NDArray[np.int8]:
        """The same responses with each pair turned round. A missing one stays missing."""
        return np.array((MISSING, *self.opposites), np.int8)[responses]

    def counts(self, responses: Ints, axis: int) -> Ints:
        """How often each response occurs along an axis. The responses form a new last axis."""
        return np.stack([(responses == code).sum(axis=axis) for code in self.codes], axis=-1)

    def n_patterns(self, n_choices: int) -> int:
        return int(self.size**n_choices)

    def pattern_names(self, n_choices: int) -> list[str]:
        return ["".join(digits) for digits in product(self.digits, repeat=n_choices)]

    def pattern_name(self, index: int, n_choices: int) -> str:
        return "".join(map(str, self.patterns_at(np.array(index), n_choices)))

    def pattern_index(self, pattern: str) -> int:
        return int("".join(str(int(digit) - 1) for digit in pattern), self.size)

    def patterns(self, n_choices: int) -> Ints:
        """[pattern, choice]: the codes of every pattern."""
        return self.patterns_at(np.arange(self.n_patterns(n_choices)), n_choices)

    def patterns_at(self, indices: Ints, n_choices: int) -> Ints:
        """[..., choice]: the codes of the patterns with these indices."""
        return 1 + indices[..., None] // self.size ** np.arange(n_choices)[::-1] % self.size

    def pattern_indices(self, responses: Ints) -> tuple[Ints, Bools]:
        """For each row, its responses as one pattern's index, and whether none is missing.

        The index of a row with a missing response means nothing.
        """
        cells = responses.reshape(len(responses), -1)
        small = self.n_patterns(cells.shape[1]) <= 2**15
        indices: Ints = np.zeros(len(cells), np.int16 if small else np.int64)
        complete = np.ones(len(cells), np.bool_)
        for column in cells.T:
            indices *= self.size
            indices += np.maximum(column, FIRST) - FIRST
            complete &= column != MISSING
        return indices, complete


FORCED_CHOICE = ResponseScale(opposites=(SECOND, FIRST))
"""Two-alternative forced choice: one stimulus or the other must be preferred."""
