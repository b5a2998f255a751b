"""`report`: every analysis that applies, on one page."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar, Unpack

from marterdsl import progress
from marterdsl.api.bayes import bayes_of
from marterdsl.api.compile import compile_loaded
from marterdsl.api.independence import independence_of
from marterdsl.api.inputs import Inputs, load
from marterdsl.api.invocation import command_line
from marterdsl.api.job import FitKeywords, Job
from marterdsl.api.settings import Settings
from marterdsl.api.sources import SpecSources, each_spec
from marterdsl.api.transitions import graph_of
from marterdsl.compiler import Spec
from marterdsl.compiler.loading.flatten import flatten
from marterdsl.datasets.options import DataOptions, DataSource
from marterdsl.datasets.readers.sources import held
from marterdsl.inference.comparison import leaders, related_pairs
from marterdsl.model.components import LatentStates, Region
from marterdsl.model.model import Model
from marterdsl.render.export import suffix_of
from marterdsl.results.bayes import BayesResult
from marterdsl.results.decode import DecodeResult
from marterdsl.results.fit import Fit
from marterdsl.results.independence import IndependenceResult
from marterdsl.results.report import ReportedModel, ReportResult
from marterdsl.support.diagnostics import MarterError
from marterdsl.support.files import refuse_overwriting, write_whole
from marterdsl.support.version import __version__

Result = TypeVar("Result")


def report(
    specs: SpecSources,
    data: DataSource,
    *,
    output: str | Path | None = None,
    **options: Unpack[FitKeywords],
) -> ReportResult:
    """Fit and compare the specs, decode, test independence and find Bayes factors.

    Each part is what its own command gives with these options. `output` is the page to write.
    """
    sources, files = each_spec(specs), held(data)
    job = Job("fit" if len(sources) == 1 else "compare", sources, files, options)
    if output is not None:
        suffix_of(output, (".html", ".htm"))
        refuse_overwriting(output, job.inputs.paths)
    fitted, models = job.fitted(), job.inputs.groups[0].models
    fits = [[one for one in fitted.fits if one.model == model.name] for model in models]
    further = _Further(job, files)
    keywords = {**options, "seed": fitted.seed, "output": output or "report.html"}
    result = ReportResult(
        version=__version__,
        command=command_line("report", [*sources, *files], keywords),
        seed=fitted.seed,
        models=list(map(_describe, job.inputs.specs, models, fits)),
        fit=fitted,
        decode=further.attempt("decode", lambda: further.decode(fits)),
        tied=further.tied,
        independence=further.attempt("independence", further.independence),
        bayes=further.attempt("bayes", further.bayes),
        left_out=further.left_out,
    )
    if output is None:
        return result
    with progress.task("Drawing the report"):
        write_whole(output, result.to_html(), job.inputs.paths)
    return replace(result, output=str(output))


class _Further:
    """The analyses that follow the fits. Each gives None if no model is of its kind."""

    def __init__(self, job: Job, data: DataSource) -> None:
        self.left_out: dict[str, str] = {}
        self.tied: list[str] = []
        self._job, self._data, self._models = job, data, job.inputs.groups[0].models

    def attempt(self, name: str, analysis: Callable[[], Result | None]) -> Result | None:
        """The inputs are sound, so an error means only that this analysis does not apply."""
        try:
            return analysis()
        except MarterError as refusal:
            self.left_out[name] = refusal.diagnostics[0].message
            return None

    def decode(self, fits: Sequence[Sequence[Fit]]) -> DecodeResult | None:
        """Decode with the model with states that has the lowest BIC in `fits[model][group]`."""
        with_states = {own[0].model: own for own in fits if own[0].states}
        if not with_states:
            return None
        scores = {name: sum(fit.bic for fit in own) for name, own in with_states.items()}
        n_free = {name: sum(fit.n_free for fit in own) for name, own in with_states.items()}
        best = leaders(scores, n_free, related_pairs(self._models))
        self.tied = best if len(best) > 1 else []
        lowest, *_ = leaders(scores, n_free, related=())
        return self._job.decoded([model.name for model in self._models].index(lowest))

    def independence(self) -> IndependenceResult:
        inputs, _ = self._people_together
        return independence_of(inputs.reading, inputs.groups, self._job.resampling)

    def bayes(self) -> BayesResult | None:
        if not any(model.components_of(Region) for model in self._models):
            return None
        inputs, options = self._people_together
        cases = [
            replace(c, models=[m for m in c.models if m.components_of(Region)])
            for c in inputs.groups
        ]
        return bayes_of(replace(inputs, groups=cases), options, self._job.resampling)

    @cached_property
    def _people_together(self) -> tuple[Inputs, DataOptions]:
        """The data without --by participant, for analyses that already treat each person alone."""
        job, inputs = self._job, self._job.inputs
        if inputs.pooled:
            return inputs, job.data_options
        by = tuple(name for name in job.data_options.by if not inputs.reading.is_participant(name))
        options = replace(job.data_options, by=by)
        return load(inputs.specs, self._data, job.settings, options), options


def _describe(spec: Spec, model: Model, fits: Sequence[Fit]) -> ReportedModel:
    (component,) = model.components
    latent = component if isinstance(component, LatentStates) else None
    return ReportedModel(
        name=model.name,
        text=flatten(spec),
        compiled=compile_loaded(spec, model.choices, Settings.of()),
        graph=graph_of(model, latent) if latent else None,
        fitted_graph=graph_of(model, latent, fits[0]) if latent and len(fits) == 1 else None,
    )
