"""Whether participants keep their best model from one condition to another."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from marterdsl.results.bayes import TIED, Agreement, GroupEvidence
from marterdsl.stats.distributions import chi_square_p
from marterdsl.stats.divergence import g_and_pearson
from marterdsl.support.arrays import Ints

NO_MODEL = "no model"
PERMUTATIONS = 9999
MOST_LEVELS = 8
"""The most values that a column may have for every two of them to be compared."""

Cases = dict[str, dict[tuple[str, ...], int]]
"""[participant][the values of the other columns]: a category."""


def agreements(
    groups: Sequence[GroupEvidence], models: Sequence[str], columns: Sequence[str], seed: int
) -> Iterator[Agreement]:
    """One for every two levels of each column, summed over the other columns."""
    names, category = _categories(groups, models)
    for column in columns:
        levels: dict[str, Cases] = {}
        for group in groups:
            cases = levels.setdefault(group.group[column], {})
            others = tuple(value for name, value in group.group.items() if name != column)
            for person in group.participants:
                best = TIED if person.tied else person.best
                cases.setdefault(person.participant, {})[others] = category.get(best, 0)
        for first, second in combinations(levels if len(levels) <= MOST_LEVELS else (), 2):
            if blocks := _paired(levels[first], levels[second]):
                yield _agreement((column, first, second), names, blocks, seed)


def _categories(
    groups: Sequence[GroupEvidence], models: Sequence[str]
) -> tuple[list[str], dict[str | None, int]]:
    """No supported model, the one most often best, the rest, and any ties. More would be sparse."""
    leader = max(sorted(models), key=lambda model: sum(group.best[model] for group in groups))
    rest = [model for model in models if model != leader]
    names = [NO_MODEL, leader, *([", ".join(rest)] if rest else [])]
    category: dict[str | None, int] = {model: 1 if model == leader else 2 for model in models}
    if any(TIED in group.best for group in groups):
        return [*names, TIED], category | {TIED: len(names)}
    return names, category


def _paired(first: Cases, second: Cases) -> list[Ints]:
    """[participant, case, level], for each set of participants who share the same cases."""
    blocks: dict[tuple[tuple[str, ...], ...], list[list[tuple[int, int]]]] = {}
    for person, cases in first.items():
        if shared := tuple(key for key in cases if key in second.get(person, {})):
            blocks.setdefault(shared, []).append([(cases[k], second[person][k]) for k in shared])
    return [np.array(block) for block in blocks.values()]


def _agreement(
    labels: tuple[str, str, str], names: list[str], blocks: list[Ints], seed: int
) -> Agreement:
    size, rng = len(names), np.random.default_rng([seed, 0])
    # Participants are shuffled whole: their cases are not independent of each other.
    tables = np.zeros((PERMUTATIONS + 1, size * size), np.int64)
    for block in blocks:
        for number, table in enumerate(tables):
            order = rng.permutation(len(block)) if number else slice(None)
            table += np.bincount((size * block[..., 0] + block[order, :, 1]).ravel(), None, size**2)
    table = tables[0].reshape(size, size)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()  # In every permutation.
    _, statistics = g_and_pearson(tables, expected.ravel())
    chi2 = float(statistics[0])
    rows, columns = (int(table.any(axis=axis).sum()) - 1 for axis in (1, 0))
    n, df = int(table.sum()), rows * columns
    return Agreement(
        column=labels[0],
        row_level=labels[1],
        column_level=labels[2],
        categories=names,
        table=table.tolist(),
        n=n,
        chi2=chi2 if df else None,
        df=df or None,
        cramers_v=math.sqrt(chi2 / n / min(rows, columns)) if df else None,
        p=float((statistics >= chi2 - 1e-9).mean()) if df else None,
        p_method=f"permutation of participants, {PERMUTATIONS} resamples" if df else "none",
        p_asymptotic=chi_square_p(chi2, df) if df else None,
    )
