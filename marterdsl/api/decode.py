"""`decode`: each session's true state."""

from pathlib import Path
from typing import Unpack

from marterdsl.api.job import FitKeywords, Job
from marterdsl.datasets.options import DataSource
from marterdsl.results.decode import DecodeResult
from marterdsl.support.files import refuse_overwriting


def decode(
    spec: str | Path,
    data: DataSource,
    *,
    output: str | Path | None = None,
    **options: Unpack[FitKeywords],
) -> DecodeResult:
    """Fit the spec, then give each session's state probabilities and the most likely path."""
    options["bootstrap"] = options.get("bootstrap") or 0
    job = Job("fit", [spec], data, options)
    if output is not None:
        refuse_overwriting(output, job.inputs.paths)
    result = job.decoded(0)
    if output not in (None, "-"):
        result.save(str(output))
    return result
