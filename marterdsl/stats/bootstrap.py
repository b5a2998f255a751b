"""Bootstrap p-values that stop as soon as the verdict is clear."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from marterdsl.parallel.workers import HERE, Workers
from marterdsl.results.fit import Test
from marterdsl.support.diagnostics import MarterError, UsageError

Statistics = Callable[[np.random.Generator], Sequence[float] | None]
"""Draws one resample and returns its statistics, or None if its fit failed. Must be picklable."""

MOST_RESAMPLES = 999
MOST_REQUESTED = 10_000_000
ENOUGH_EXCEEDANCES = 25
"""Besag and Clifford's rule: stop once this many resamples reach the observed value."""
CLEARLY_SMALL = ((199, 0), (499, 4))
"""(resamples, exceedances): also stop at these points, where p is at most 0.01."""
TIE = 1e-6
"""Statistics this close are equal but for the optimiser's tolerance."""


def verify_seed(seed: int) -> int:
    if seed < 0:
        raise UsageError(f"--seed must be a whole number from 0 up, not {seed}")
    return seed


@dataclass(frozen=True)
class Resampling:
    """What the user asked of every test that resamples."""

    requested: int | None = None
    """Resamples to draw in full. None draws only as many as the verdicts need."""
    seed: int = 1
    workers: Workers = HERE

    def __post_init__(self) -> None:
        verify_seed(self.seed)
        if self.requested is not None and not 0 <= self.requested <= MOST_REQUESTED:
            message = f"--bootstrap must be from 0 to {MOST_REQUESTED:,}, not {self.requested}"
            raise UsageError(message)


@dataclass
class Tally:
    """The resamples behind one p-value."""

    observed: float
    resamples: int = 0
    exceedances: int = 0
    failed: int = 0
    p: float | None = None

    def count(self, value: float, *, may_stop: bool) -> None:
        """NaN stands for a resample that could not be fitted."""
        if self.p is not None:
            return
        if np.isnan(value):
            self.failed += 1
            return
        self.resamples += 1
        self.exceedances += bool(value >= self.observed - TIE * max(1.0, abs(self.observed)))
        if may_stop and self.exceedances == ENOUGH_EXCEEDANCES:
            self.p = self.exceedances / self.resamples
        elif may_stop and any(
            self.resamples == at and self.exceedances <= most for at, most in CLEARLY_SMALL
        ):
            self.close()

    def close(self) -> None:
        if self.p is None and self.resamples:
            self.p = (self.exceedances + 1) / (self.resamples + 1)

    @property
    def method(self) -> str:
        failures = f", {self.failed} failed" if self.failed else ""
        return f"bootstrap, {self.resamples} resamples{failures}"

    def fill(self, test: Test) -> Test:
        """The test with this p-value. If every resample failed, it keeps the one that it had."""
        if self.p is None:
            return replace(test, failed_resamples=self.failed)
        return replace(
            test,
            p=self.p,
            p_se=math.sqrt(self.p * (1 - self.p) / self.resamples),
            p_method=self.method,
            resamples=self.resamples,
            failed_resamples=self.failed,
        )


def bootstrap_p(
    statistics: Statistics,
    observed: Sequence[float],
    requested: int | None,
    seed: int | Sequence[int],
    workers: Workers,
    label: str = "Resampling",
) -> list[Tally]:
    """A p-value for each observed statistic, large values counting against the model.

    `requested` resamples are drawn in full; None draws only as many as the verdicts need.
    """
    tallies = [Tally(value) for value in observed]
    draw = partial(_draw, statistics, [seed] if isinstance(seed, int) else list(seed))
    # Each stage ends where a verdict may, so workers are not started for resamples never drawn.
    ends = [at for at, _ in CLEARLY_SMALL] + [MOST_RESAMPLES] if requested is None else [requested]
    for begin, end in pairwise([0, *ends]):
        with closing(workers.map(draw, range(begin, end), label)) as resamples:
            for values in resamples:
                for position, tally in enumerate(tallies):
                    tally.count(
                        np.nan if values is None else values[position], may_stop=requested is None
                    )
                if all(tally.p is not None for tally in tallies):
                    return tallies
    for tally in tallies:
        tally.close()
    return tallies


def _draw(statistics: Statistics, seed: list[int], number: int) -> Sequence[float] | None:
    try:
        return statistics(np.random.default_rng([*seed, number]))
    except (MarterError, np.linalg.LinAlgError):
        return None
