"""`independence`: whether responses are independent and identically distributed."""

from collections.abc import Sequence
from typing import Unpack

from marterdsl.datasets.groups import Group
from marterdsl.datasets.load import load_data
from marterdsl.datasets.options import DataKeywords, DataOptions, DataSource
from marterdsl.iid.analysis import analyse, combined_over
from marterdsl.parallel.workers import Workers
from marterdsl.results.independence import IndependenceResult
from marterdsl.results.reading import Reading
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.diagnostics import DataError, Span
from marterdsl.support.significance import ALPHA


def independence(
    data: DataSource,
    *,
    bootstrap: int | None = None,
    seed: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[DataKeywords],
) -> IndependenceResult:
    """Test independence within sessions and between them, and say what the results imply.

    `bootstrap` is the number of permutations behind each p-value that needs them; 0 draws none.
    """
    resampling = Resampling(bootstrap, seed, Workers(jobs, scheduler))
    loaded = load_data(data, DataOptions.of(**options), None)
    return independence_of(loaded.reading, loaded.groups, resampling)


def independence_of(
    reading: Reading, groups: Sequence[Group], resampling: Resampling
) -> IndependenceResult:
    if groups[0].dataset.unit == "response":
        message = "choice counts do not show which responses came together or in what order"
        place = Span(reading.files[0]) if reading.files else None
        raise DataError(message, place, "independence needs trials, sessions or pattern counts")
    results = analyse(groups, resampling.requested, resampling.seed, resampling.workers)
    return IndependenceResult(
        data=reading,
        seed=resampling.seed,
        alpha=ALPHA,
        results=results,
        combined=combined_over(groups, results),
    )
