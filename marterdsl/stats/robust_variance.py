"""How much drift, or differences between people, inflate the variance of an estimate.

With several participants, each is a cluster. With one, the long-run variance is estimated from
the lowest cosine frequencies of the session sequence.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.stats.distributions import NORMAL, student
from marterdsl.support.arrays import Floats, Ints

MOST_BLOCKS = 400
"""Neighbouring sessions or participants are merged down to this many blocks."""
COSINES, FEWEST_COSINES, MOST_COSINES = 0.7, 2, 50
FEWEST_SESSIONS = 4


@dataclass(frozen=True)
class Blocks:
    """Stretches of the data's rows, over which the terms of an estimate are summed."""

    kind: Literal["participants", "sessions"]
    bounds: Ints
    """The first row of each block, and then the number of rows."""
    df: float
    """For sessions, the number of cosines. A fraction gives the last one that much weight."""

    @property
    def method(self) -> str:
        if self.kind == "participants":
            return f"clustered by participant (t, {self.df:.0f} df)"
        return f"widened for drift by a cosine-series variance (t, {round(self.df, 1):g} df)"

    def variance(self, sums: Floats) -> Floats:
        """The variance of each column's total, from `sums[block, quantity]`."""
        shares = np.diff(self.bounds) / self.bounds[-1]
        centred = sums - shares[:, None] * sums.sum(axis=0)
        if self.kind == "participants":
            return np.asarray((centred**2 / (1 - shares[:, None])).sum(axis=0))
        middles = (self.bounds[:-1] + self.bounds[1:]) / (2 * self.bounds[-1])
        frequencies = np.arange(1, self.df + 1)
        cosines = np.sqrt(2) * np.cos(np.pi * np.outer(frequencies, middles))
        weights = np.minimum(self.df + 1 - frequencies, 1.0) / self.df
        return np.asarray(weights @ (cosines @ centred) ** 2)


def blocks_of(dataset: Dataset, memory: float | None = None) -> Blocks | None:
    """None where the data show nothing of their dependence: no order, and no one seen twice.

    `memory` is the number of one person's sessions over which their dependence is spread. The
    longer it is, the fewer frequencies are low enough to use. Where it is not known, it is taken
    to be the square root of the number of sessions.
    """
    people = dataset.participant_bounds()
    if len(people) > 2:
        if dataset.unit == "session" and len(people) - 1 == len(dataset):
            return None
        bounds = people[_evenly(len(people) - 1)]
        # Unequal clusters carry fewer degrees of freedom than their number.
        sizes = np.add.reduceat(dataset.weights, bounds[:-1]).astype(np.float64)
        effective = sizes.sum() ** 2 / (sizes**2).sum()
        return Blocks("participants", bounds, max(1, round(effective) - 1))
    if dataset.unit != "session" or len(dataset) < FEWEST_SESSIONS:
        return None
    n, excess = len(dataset), max((memory or len(dataset) ** 0.5) - 1, 1e-9)
    cosines = max(min(COSINES * (n / excess) ** (2 / 3), n / 2, MOST_COSINES), FEWEST_COSINES)
    return Blocks("sessions", _evenly(len(dataset)), cosines)


def _evenly(count: int) -> Ints:
    return np.linspace(0, count, min(count, MOST_BLOCKS) + 1).round().astype(np.int64)


@dataclass(frozen=True)
class DesignEffect:
    factor: Floats
    """[quantity]: the robust variance over the variance that independence would give."""
    df: float
    method: str

    def critical(self) -> Floats:
        """What takes the place of 1.96 squared in a 95% interval. It is never less."""
        robust = self.factor * student(self.df) ** 2 if np.isfinite(self.df) else 0.0
        return np.asarray(np.maximum(robust, np.full(len(self.factor), NORMAL**2)))


def unwidened(quantities: int, method: str = "") -> DesignEffect:
    return DesignEffect(np.ones(quantities), np.inf, method)


def without_blocks(quantities: int, dataset: Dataset) -> DesignEffect:
    """For data that `blocks_of` finds nothing in."""
    unordered = dataset.unit != "session"
    return unwidened(quantities, "assuming independence, as counts have no order" * unordered)


def widen(blocks: Blocks, sums: Floats, plain_variance: Floats) -> DesignEffect:
    informed = plain_variance > 0
    ratio = blocks.variance(sums) / np.where(informed, plain_variance, 1.0)
    return DesignEffect(np.where(informed, ratio, 1.0), blocks.df, blocks.method)
