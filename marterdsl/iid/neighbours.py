"""Whether successive sessions agree more than sessions in random order, over all participants.

Short series give the correlation test little power, and many choices leave the table of successive
patterns empty. This test needs neither, and it holds its level under a fresh state each session.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.iid.reversals import MOST_SESSIONS, SIGNS
from marterdsl.parallel.workers import Workers
from marterdsl.results.independence import PermutationTest
from marterdsl.stats.bootstrap import bootstrap_p
from marterdsl.support.arrays import Floats, Ints


def neighbour_test(
    dataset: Dataset, permutations: int | None, seed: Sequence[int], workers: Workers
) -> PermutationTest:
    """A permutation test of the mean reversals at lag 1, less their mean in random order."""
    sessions = dataset.sessions_each()
    rows = np.flatnonzero(np.repeat(sessions >= 3, sessions))[:MOST_SESSIONS]
    if not len(rows):
        return PermutationTest()
    used = dataset.take(rows)
    people = used.participant_bounds()
    values, sizes = _filled(used, people), np.diff(people)
    own = np.add.reduceat((values**2).sum(axis=1), people[:-1])
    expected = float(
        (((np.add.reduceat(values, people[:-1]) ** 2).sum(axis=1) - own) / sizes).sum()
    )
    excess = expected - _agreement(values, people)
    statistic = round(excess / 2 / int((sizes - 1).sum()), 10) + 0.0
    if permutations == 0:
        return PermutationTest(statistic=statistic)
    draw = partial(_permuted, values, people, expected)
    (tally,) = bootstrap_p(draw, [abs(excess)], permutations, seed, workers, "Permuting sessions")
    return PermutationTest(statistic=statistic, p=tally.p, permutations=tally.resamples)


def _filled(dataset: Dataset, people: Ints) -> Floats:
    """[session, column]: +1 or -1, or the person's mean of the column where missing."""
    signs = SIGNS[dataset.responses.reshape(len(dataset), -1)]
    answered = np.add.reduceat(abs(signs), people[:-1])
    means = np.add.reduceat(signs, people[:-1]) / np.maximum(answered, 1)
    return np.where(signs == 0, np.repeat(means, np.diff(people), axis=0), signs)


def _agreement(values: Floats, people: Ints) -> float:
    products = np.einsum("ij,ij->i", values[:-1], values[1:])
    return float(products.sum() - products[people[1:-1] - 1].sum())


def _permuted(
    values: Floats, people: Ints, expected: float, rng: np.random.Generator
) -> list[float]:
    from marterdsl.kernels.permutations import shuffle_bits

    order = np.arange(len(values))
    shuffle_bits(order, np.array([-1]), people, rng.integers(2**64, dtype=np.uint64))
    return [abs(expected - _agreement(values.take(order, axis=0), people))]
