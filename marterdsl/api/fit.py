"""`fit` and `compare`."""

from pathlib import Path
from typing import Unpack

from marterdsl.api.job import FitKeywords, Job
from marterdsl.api.sources import SpecSources
from marterdsl.datasets.options import DataSource
from marterdsl.results.fit import FitResult


def fit(spec: str | Path, data: DataSource, **options: Unpack[FitKeywords]) -> FitResult:
    """Estimates, intervals, goodness of fit, and a special case's test against its parent."""
    return Job("fit", [spec], data, options).fitted()


def compare(specs: SpecSources, data: DataSource, **options: Unpack[FitKeywords]) -> FitResult:
    """Several models on the same data, with information criteria and tests of nested models."""
    return Job("compare", specs, data, options).fitted()
