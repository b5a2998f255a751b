"""Monte Carlo p-values, with a sequential rule for how many resamples to draw.

Resampling stops when an exact binomial (Clopper-Pearson) interval for the p-value excludes the 5%
level. A plain proportion would be biased by that stopping, so the p-value is that of the stagewise
ordering of sequential trials, which is exact at every level. Besag and Clifford's sequential
p-value and the usual (exceedances + 1) / (resamples + 1) are special cases of it.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

import numpy as np

from marterdsl.parallel.workers import HERE, Workers
from marterdsl.results.fit import Test
from marterdsl.support.arrays import Ints
from marterdsl.support.diagnostics import MarterError, UsageError
from marterdsl.support.significance import ALPHA, monte_carlo_se

Statistics = Callable[[np.random.Generator], Sequence[float] | None]
"""Draws one resample and returns its statistics, or None if its fit failed. Must be picklable."""

MOST_RESAMPLES = 2_999
"""The cap on the sequential rule. The standard error of a p-value near 5% is then 0.004."""
MOST_REQUESTED = 10_000_000
CONFIDENCE = 0.99
"""The level of the interval for the p-value that must exclude 5%."""
ENOUGH_RESAMPLES = 199
ENOUGH_EXCEEDANCES = 20
"""Resampling reaches one of these two before it stops, so that p has a digit worth printing."""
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
        if may_stop and _is_clear(self.resamples, self.exceedances):
            self.close(sequential=True)

    def close(self, *, sequential: bool) -> None:
        if self.p is None and self.resamples:
            fixed = (self.exceedances + 1) / (self.resamples + 1)
            self.p = _stagewise_p(self.resamples, self.exceedances) if sequential else fixed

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
            p_se=monte_carlo_se(self.p, self.resamples),
            p_method=self.method,
            resamples=self.resamples,
            failed_resamples=self.failed,
        )


@cache
def _boundaries() -> tuple[Ints, Ints]:
    """[resamples]: the least and the most exceedances with which resampling goes on."""
    from scipy.special import bdtrik

    tails = np.array([[1 - CONFIDENCE], [1 + CONFIDENCE]]) / 2
    quantiles = bdtrik(tails, np.arange(MOST_RESAMPLES + 1).clip(ENOUGH_RESAMPLES), ALPHA)
    least, most = np.ceil(quantiles).astype(np.int64)
    least[:ENOUGH_RESAMPLES], most[:ENOUGH_RESAMPLES] = 0, ENOUGH_EXCEEDANCES - 1
    return least, most


def _is_clear(resamples: int, exceedances: int) -> bool:
    least, most = _boundaries()
    return not least[resamples] <= exceedances <= most[resamples]


@cache
def _stagewise_p(resamples: int, exceedances: int) -> float:
    """The null probability of rejecting sooner, or of getting this far with no more exceedances.

    Under the null hypothesis the ideal p-value is uniform, so after s exceedances in n resamples
    the next resample is one with probability (s + 1) / (n + 2), as in Polya's urn.
    """
    least, most = _boundaries()
    rejected, running = 0.0, np.zeros(most[resamples] + 2)
    running[0], successors = 1.0, np.arange(1, len(running))
    for drawn in range(resamples):
        rejected += running[: least[drawn]].sum()
        running[: least[drawn]] = running[most[drawn] + 1 :] = 0
        moving = running[:-1] * successors / (drawn + 2)
        running[:-1] -= moving
        running[1:] += moving
    return round(float(rejected + running[: exceedances + 1].sum()), 12)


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
    # Most tests end in the first stage, so workers and progress bars plan for that one alone.
    ends = [ENOUGH_RESAMPLES, MOST_RESAMPLES] if requested is None else [requested]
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
        tally.close(sequential=requested is None)
    return tallies


def _draw(statistics: Statistics, seed: list[int], number: int) -> Sequence[float] | None:
    try:
        return statistics(np.random.default_rng([*seed, number]))
    except (MarterError, np.linalg.LinAlgError):
        return None
