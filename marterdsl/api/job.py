"""What the commands that fit have in common: their options, and fitting every group of the data."""

import re
from dataclasses import replace
from functools import cached_property, partial
from typing import Literal, cast
from zlib import crc32

from marterdsl.api.inputs import Case, load, load_specs
from marterdsl.api.settings import Assignments, SavedFit, Settings
from marterdsl.api.sources import SpecSources
from marterdsl.datasets.options import DataKeywords, DataOptions, DataSource
from marterdsl.decoding.states import decoding_of, verify_decodable
from marterdsl.fitting.estimation import Method
from marterdsl.fitting.table import Criterion
from marterdsl.inference.analysis import Analysis, Analyst
from marterdsl.inference.attainable import is_rejectable
from marterdsl.inference.comparison import best_of, related_pairs
from marterdsl.inference.groups import combined_tests
from marterdsl.inference.plan import Options
from marterdsl.model.scale import FORCED_CHOICE
from marterdsl.parallel.workers import HERE, Workers
from marterdsl.results.decode import DecodeResult
from marterdsl.results.fit import FitResult
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.diagnostics import MarterError, UsageError
from marterdsl.support.wording import group_label

Command = Literal["fit", "compare"]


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
    people: str
    """"differ" (the default) lets error rates differ between people; "same" fits the spec as is."""
    intervals: str | None
    """"profile", "quadratic" or "none", in place of the plan's."""


class Job:
    """Making one reads and checks the inputs. Each model is then fitted once to each group."""

    def __init__(
        self, command: Command, specs: SpecSources, data: DataSource, options: FitKeywords
    ) -> None:
        own = FitKeywords.__optional_keys__ - DataKeywords.__optional_keys__
        for_data = cast(DataKeywords, {k: v for k, v in options.items() if k not in own})
        workers = Workers(options.get("jobs"), options.get("scheduler"))
        self.command = command
        self.resampling = Resampling(options.get("bootstrap"), options.get("seed", 1), workers)
        self.settings = Settings.of(options.get("set"), options.get("fix"), options.get("from_"))
        self.data_options = DataOptions.of(**for_data)
        self.inputs = load(load_specs(specs), data, self.settings, self.data_options)
        n_patterns = FORCED_CHOICE.n_patterns(len(self.inputs.groups[0].dataset.choices))
        self.options = Options(
            _method(options, n_patterns),
            self.resampling,
            options.get("people", "differ"),
            options.get("intervals"),
            anonymous="participant" not in self.inputs.reading.roles,
        )

    def fitted(self) -> FitResult:
        cases = self.inputs.groups
        fits = [fit for analysis in self._analyses for fit in analysis.fits]
        nested = [test for analysis in self._analyses for test in analysis.nested]
        related = related_pairs(cases[0].models)
        people = {tuple(case.labels.values()): case.dataset.participant_names() for case in cases}
        return FitResult(
            command=self.command,
            data=self.inputs.reading,
            pooled=self.inputs.pooled,
            seed=self.resampling.seed,
            fits=fits,
            nested=nested,
            best=[best for analysis in self._analyses for best in best_of(analysis.fits, related)],
            combined=combined_tests(fits, nested, people),
        )

    def decoded(self, position: int) -> DecodeResult:
        """Under the fit of the model at this position among the specs."""
        for case in self.inputs.groups:
            verify_decodable(case.models[position], case.dataset)
        results = []
        for case, analysis in zip(self.inputs.groups, self._analyses, strict=True):
            model, theta = analysis.estimated[case.models[position].name]
            results.append(decoding_of(model, case.dataset, theta, analysis.fits[position]))
        return DecodeResult(data=self.inputs.reading, pooled=self.inputs.pooled, results=results)

    @cached_property
    def _analyses(self) -> list[Analysis]:
        """Several groups share out the cores; with one, its starts and resamples."""
        cases, workers, options = self.inputs.groups, self.resampling.workers, self.options
        if len(cases) == 1:
            options = replace(options, method=replace(options.method, workers=workers))
            return [_analyse(self.command, options, cases[0])]
        options = replace(options, resampling=replace(self.resampling, workers=HERE))
        task = partial(_analyse, self.command, options)
        return list(workers.map(task, cases, "Fitting each group"))


def _analyse(command: Command, options: Options, case: Case) -> Analysis:
    if case.labels:  # The combined test needs the groups' resamples to be independent.
        stream = crc32(ascii([options.resampling.seed, *case.labels.values()]).encode())
        options = replace(options, resampling=replace(options.resampling, seed=stream))
    analyst = Analyst(case.models, case.dataset, case.labels, options)
    try:
        found = analyst.analyse(compare=command == "compare")
    except MarterError as error:
        if not case.labels:
            raise
        group = group_label(case.labels)
        placed = [replace(d, message=f"for {group}: {d.message}") for d in error.diagnostics]
        raise type(error)(placed) from None
    fits = [
        replace(fit, rejectable=is_rejectable(model, case.dataset))
        for model, fit in zip(case.models, found.fits, strict=True)
    ]
    return replace(found, fits=fits)


def _method(options: FitKeywords, n_patterns: int) -> Method:
    criterion, partition = options.get("criterion", "g").lower(), options.get("partition")
    if criterion not in ("g", "chi2"):
        raise UsageError(f"--criterion is g or chi2, not {criterion}")
    # 8x2 is the partition's usual name, so it serves for any number of choices.
    if partition is not None and not re.fullmatch(
        f"(8|{n_patterns}) ?[x\u00d7] ?2", partition.lower()
    ):
        raise UsageError(f"--partition is {n_patterns}x2 for these choices, not {partition}")
    most = options.get("max_iterations")
    if most is not None and not 1 <= most < 2**31:
        raise UsageError(f"--max-iterations must be at least 1, not {most}")
    return Method(Criterion(criterion == "chi2", partition is not None), most)
