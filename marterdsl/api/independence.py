"""`independence`: whether responses are independent and identically distributed."""

from typing import Unpack

from marterdsl.datasets.load import load_data
from marterdsl.datasets.options import DataKeywords, DataOptions, DataSource
from marterdsl.diagnostics import DataError, Span, UsageError
from marterdsl.iid.analysis import analyse
from marterdsl.iid.verdict import ALPHA
from marterdsl.parallel import Workers
from marterdsl.results.independence import IndependenceResult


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
    for name, value in (("bootstrap", bootstrap), ("seed", seed)):
        if value is not None and value < 0:
            raise UsageError(f"--{name} must be at least 0, not {value}")
    workers = Workers(jobs, scheduler)
    loaded = load_data(data, DataOptions.of(**options), None)
    if loaded.groups[0].dataset.unit == "response":
        message = "choice counts do not show which responses came together or in what order"
        place = Span(loaded.reading.files[0]) if loaded.reading.files else None
        raise DataError(message, place, "independence needs trials, sessions or pattern counts")
    results = analyse(loaded.groups, bootstrap, seed, workers)
    return IndependenceResult(data=loaded.reading, seed=seed, alpha=ALPHA, results=results)
