"""`decode`: each session's true state."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from marterdsl.api.fit import FitKeywords, Job
from marterdsl.api.inputs import Case
from marterdsl.datasets.options import DataSource
from marterdsl.decoding.states import decoding_of, verify_decodable
from marterdsl.diagnostics import DataError
from marterdsl.files import refuse_overwriting
from marterdsl.inference.analysis import Analyst
from marterdsl.results.decode import DecodeResult, Decoding


def decode(
    spec: str | Path,
    data: DataSource,
    *,
    output: str | Path | None = None,
    **options: Unpack[FitKeywords],
) -> DecodeResult:
    """Fit the spec, then give each session's state probabilities and the most likely path."""
    job = Job([spec], data, options)
    job.resampling = replace(job.resampling, requested=job.resampling.requested or 0)
    if output is not None:
        refuse_overwriting(output, job.inputs.paths)
    for case in job.inputs.groups:
        verify_decodable(case.models[0], len(case.dataset))
        if case.dataset.unit != "session":
            hint = "give a sessions or trials file"
            raise DataError("counts have no sessions to decode", case.dataset.place(0), hint)
    results = job.each_group(_decode)
    result = DecodeResult(data=job.inputs.reading, pooled=job.inputs.pooled, results=results)
    if output not in (None, "-"):
        result.save(str(output))
    return result


def _decode(analyst: Analyst, case: Case) -> Decoding:
    (model,) = case.models
    return decoding_of(analyst.estimation(model), analyst.fit(model))
