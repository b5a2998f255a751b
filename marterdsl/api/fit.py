"""`fit` and `compare`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar, Unpack, cast

from marterdsl.api.inputs import Case, Inputs, SpecSources, load
from marterdsl.api.settings import Assignments, SavedFit, Settings
from marterdsl.datasets.options import DataKeywords, DataOptions, DataSource
from marterdsl.diagnostics import MarterError, UsageError
from marterdsl.fitting.estimation import Method
from marterdsl.fitting.table import Criterion
from marterdsl.inference.analysis import Analysis, Analyst
from marterdsl.inference.significance import Resampling
from marterdsl.parallel import HERE, Workers
from marterdsl.resampling import verify_resamples, verify_seed
from marterdsl.results.fit import FitResult
from marterdsl.wording import group_label

Outcome = TypeVar("Outcome")


class FitKeywords(DataKeywords, total=False):
    set: Assignments
    fix: Assignments
    from_: SavedFit
    criterion: str
    """"g" (maximum likelihood, the default) or "chi2"."""
    partition: str | None
    """"8x2": fit the small-sample table of repeated and unrepeated patterns."""
    bootstrap: int | None
    """Resamples for p-values. By default as many as the verdicts need; 0 for none."""
    seed: int
    jobs: int | None
    scheduler: str | None
    max_iterations: int | None


def fit(spec: str | Path, data: DataSource, **options: Unpack[FitKeywords]) -> FitResult:
    """Estimates, intervals, goodness of fit, and a special case's test against its parent."""
    return _result("fit", Job([spec], data, options))


def compare(specs: SpecSources, data: DataSource, **options: Unpack[FitKeywords]) -> FitResult:
    """Several models on the same data, with information criteria and tests of nested models."""
    return _result("compare", Job(specs, data, options))


class Job:
    """The inputs and settings of a command that fits."""

    def __init__(self, specs: SpecSources, data: DataSource, options: FitKeywords) -> None:
        own = FitKeywords.__optional_keys__ - DataKeywords.__optional_keys__
        for_data = cast(DataKeywords, {k: v for k, v in options.items() if k not in own})
        self.resampling = Resampling(
            verify_resamples(options.get("bootstrap")),
            verify_seed(options.get("seed", 1)),
            Workers(options.get("jobs"), options.get("scheduler")),
        )
        settings = Settings.of(options.get("set"), options.get("fix"), options.get("from_"))
        self.inputs: Inputs = load(specs, data, settings, DataOptions.of(**for_data))
        self.method = _method(options, len(self.inputs.groups[0].dataset.choices))

    def each_group(self, work: Callable[[Analyst, Case], Outcome]) -> list[Outcome]:
        """Several groups share out the cores; with one, its starts and resamples."""
        cases = self.inputs.groups
        if len(cases) == 1:
            method = replace(self.method, workers=self.resampling.workers)
            return [_on_group(work, method, self.resampling, cases[0])]
        task = partial(_on_group, work, self.method, replace(self.resampling, workers=HERE))
        return list(self.resampling.workers.map(task, cases, "Fitting each group"))


def _on_group(
    work: Callable[[Analyst, Case], Outcome], method: Method, resampling: Resampling, case: Case
) -> Outcome:
    try:
        return work(Analyst(case.dataset, case.labels, method, resampling), case)
    except MarterError as error:
        if not case.labels:
            raise
        group = group_label(case.labels)
        placed = [replace(d, message=f"for {group}: {d.message}") for d in error.diagnostics]
        raise type(error)(placed) from None


def _fit_one(analyst: Analyst, case: Case) -> Analysis:
    return Analysis([analyst.fit(case.models[0])], [])


def _compare_all(analyst: Analyst, case: Case) -> Analysis:
    return analyst.compare(case.models)


def _result(command: Literal["fit", "compare"], job: Job) -> FitResult:
    analyses: Sequence[Analysis] = job.each_group(_fit_one if command == "fit" else _compare_all)
    return FitResult(
        command=command,
        data=job.inputs.reading,
        pooled=job.inputs.pooled,
        seed=job.resampling.seed,
        fits=[fit for analysis in analyses for fit in analysis.fits],
        nested=[test for analysis in analyses for test in analysis.nested],
    )


def _method(options: FitKeywords, choices: int) -> Method:
    criterion, partition = options.get("criterion", "g").lower(), options.get("partition")
    if criterion not in ("g", "chi2"):
        raise UsageError(f"--criterion is g or chi2, not {criterion}")
    # 8x2 is the partition's usual name, so it serves for any number of choices.
    if partition is not None and not re.fullmatch(
        f"(8|{2**choices}) ?[x\u00d7] ?2", partition.lower()
    ):
        raise UsageError(f"--partition is {2**choices}x2 for these choices, not {partition}")
    most = options.get("max_iterations")
    if most is not None and not 1 <= most < 2**31:
        raise UsageError(f"--max-iterations must be at least 1, not {most}")
    return Method(Criterion(criterion == "chi2", partition is not None), most)
