"""Numbering the variables of a binary model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import TypeVar

import numpy as np

from marterdsl.model.linear import Linear
from marterdsl.model.model import Model
from marterdsl.support.arrays import Floats, Ints

Counts = TypeVar("Counts", Ints, Floats)


@dataclass(frozen=True)
class Layout:
    """The variables, in order: the design's choices, the pairs that it omits, the parameters."""

    names: tuple[str, ...]
    pairs: Mapping[tuple[str, str], int]
    """The variable of each pair of stimuli, which is listed in one order only."""
    n_probabilities: int
    """The number of variables that are probabilities of a choice."""
    choices: tuple[Linear, ...]
    """The chance of response 1 in each of the model's choices: a variable or its complement."""

    def probability(self, first: str, second: str) -> Linear:
        if first == second:
            return Linear.constant(Fraction(1, 2))
        if (first, second) in self.pairs:
            return Linear.variable(self.pairs[first, second])
        return Linear.variable(self.pairs[second, first]).complement()

    @property
    def variable_of(self) -> list[int]:
        """[choice]: the variable that is its probability, or one minus that."""
        return [variable for form in self.choices for variable in form.coefficients]

    def by_variable(self, counts: Counts) -> Counts:
        """From `[..., choice, response]` to `[..., variable, response]`."""
        gathered = np.zeros((*counts.shape[:-2], len(self.names), 2), counts.dtype)
        for choice, form in enumerate(self.choices):
            ((variable, sign),) = form.coefficients.items()
            gathered[..., variable, :] += counts[..., choice, :: int(sign)]
        return gathered

    def by_choice(self, values: Floats) -> Floats:
        """From `[..., variable]` to `[..., choice]`."""
        picked = values[..., self.variable_of]
        return np.where([bool(form.offset) for form in self.choices], 1 - picked, picked)


def choice_labels(model: Model) -> list[str]:
    """P(A, B) for each choice; one that has no stimuli, or repeats a pair, goes by its name."""
    labels: list[str] = []
    for choice in model.choices:
        label = f"P({choice.first}, {choice.second})"
        labels.append(label if choice.first and label not in labels else f"P({choice.name})")
    return labels


def layout_of(model: Model, stimuli: Sequence[str]) -> Layout:
    names: list[str] = []
    pairs: dict[tuple[str, str], int] = {}
    choices = []
    for choice, label in zip(model.choices, choice_labels(model), strict=True):
        pair = (choice.first, choice.second) if choice.first and choice.second else None
        if pair and pair[::-1] in pairs:
            choices.append(Linear.variable(pairs[pair[1], pair[0]]).complement())
        elif pair and pair in pairs:
            choices.append(Linear.variable(pairs[pair]))
        else:
            if pair:
                pairs[pair] = len(names)
            choices.append(Linear.variable(len(names)))
            names.append(label)
    for first, second in combinations(stimuli, 2):
        if (first, second) not in pairs and (second, first) not in pairs:
            pairs[first, second] = len(names)
            names.append(f"P({first}, {second})")
    parameters = [parameter.name for parameter in model.parameters]
    return Layout((*names, *parameters), pairs, len(names), tuple(choices))
