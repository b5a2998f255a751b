"""`report`: every analysis that applies, on one page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, Unpack

from marterdsl import __version__, progress
from marterdsl.api.bayes import bayes
from marterdsl.api.compile import compile
from marterdsl.api.decode import decode
from marterdsl.api.fit import FitKeywords, Job, compare, fit
from marterdsl.api.independence import independence
from marterdsl.api.inputs import SpecSource, SpecSources, load_specs, meant_for, shared_choices
from marterdsl.api.invocation import command_line
from marterdsl.api.settings import Settings
from marterdsl.api.transitions import graph_of
from marterdsl.compiler import load_spec
from marterdsl.compiler.flatten import flatten
from marterdsl.datasets.options import DataKeywords, DataOptions, DataSource
from marterdsl.diagnostics import MarterError
from marterdsl.files import refuse_overwriting, write_whole
from marterdsl.model.model import Model
from marterdsl.render.export import suffix_of
from marterdsl.results.bayes import BayesResult
from marterdsl.results.decode import DecodeResult
from marterdsl.results.fit import Fit
from marterdsl.results.independence import IndependenceResult
from marterdsl.results.report import ReportedModel, ReportResult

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
    sources = [specs] if isinstance(specs, str | Path) else list(specs)
    inputs = Job(sources, data, options).inputs
    if output is not None:
        suffix_of(output, (".html", ".htm"))
        refuse_overwriting(output, inputs.paths)
    alone = len(sources) == 1
    fitted = fit(sources[0], data, **options) if alone else compare(sources, data, **options)
    models = inputs.groups[0].models
    fits = [[one for one in fitted.fits if one.model == model.name] for model in models]
    further = _Further(sources, models, data, options)
    files = list(data) if isinstance(data, list | tuple) else [data]
    keywords = {**options, "seed": fitted.seed, "output": output or "report.html"}
    result = ReportResult(
        version=__version__,
        command=command_line("report", [*sources, *files], keywords),
        seed=fitted.seed,
        models=list(map(_describe, sources, models, fits)),
        fit=fitted,
        decode=further.decode([sum(one.bic for one in own) for own in fits]),
        independence=further.independence(),
        bayes=further.bayes(),
        left_out=further.left_out,
    )
    if output is None:
        return result
    with progress.task("Drawing the report"):
        write_whole(output, result.to_html(), inputs.paths)
    return replace(result, output=str(output))


class _Further:
    """The analyses that follow the fits. Each gives None if it does not apply."""

    def __init__(
        self, sources: list[SpecSource], models: list[Model], data: DataSource, options: FitKeywords
    ) -> None:
        self.left_out: dict[str, str] = {}
        self._sources, self._models, self._data = sources, models, data
        self._options: dict[str, Any] = dict(options)
        self._settings = Settings.of(options.get("set"), options.get("fix"))
        if not options.get("choices") and not options.get("each"):
            # An analysis that is not given every spec must still see the choices that were fitted.
            self._options["choices"] = shared_choices(load_specs(sources))

    def decode(self, bics: Sequence[float]) -> DecodeResult | None:
        with_states = [at for at, model in enumerate(self._models) if model.process]
        if not with_states:
            return None
        best = [min(with_states, key=bics.__getitem__)]
        own = {"set": self._share(self._settings.values, best), "bootstrap": 0}
        keywords = self._options | own | {"fix": self._share(self._settings.fixed, best)}
        return self._attempt(decode, self._sources[best[0]], self._data, **keywords)

    def independence(self) -> IndependenceResult | None:
        return self._attempt(independence, self._data, **self._only("bootstrap"))

    def bayes(self) -> BayesResult | None:
        binary = [at for at, model in enumerate(self._models) if model.region]
        if not binary:
            return None
        specs, fix = [self._sources[at] for at in binary], self._share(self._settings.fixed, binary)
        return self._attempt(bayes, specs, self._data, fix=fix, **self._only())

    def _only(self, *extra: str) -> dict[str, Any]:
        """The options of an analysis that takes each participant alone without being told to."""
        wanted = {*DataKeywords.__annotations__, "seed", "jobs", "scheduler", *extra}
        columns = DataOptions.of(by=self._options.get("by")).by
        by = [column for column in columns if column.lower() != "participant"]
        return {name: value for name, value in self._options.items() if name in wanted} | {"by": by}

    def _share(self, values: Mapping[str, float], chosen: Sequence[int]) -> dict[str, float]:
        return {
            name: value
            for name, value in values.items()
            if any(meant_for(self._models[at], self._models, name) for at in chosen)
        }

    def _attempt(
        self, analysis: Callable[..., Result], *operands: object, **keywords: object
    ) -> Result | None:
        """The inputs have been fitted, so a refusal is not a mistake of the user's."""
        try:
            return analysis(*operands, **keywords)
        except MarterError as refusal:
            self.left_out[analysis.__name__] = refusal.diagnostics[0].message
            return None


def _describe(source: SpecSource, model: Model, fits: Sequence[Fit]) -> ReportedModel:
    spec, process = load_spec(source), model.process
    choices: Any = None if spec.choices else model.choices
    return ReportedModel(
        name=model.name,
        text=flatten(spec),
        compiled=compile(source, choices=choices),
        graph=graph_of(model, process) if process else None,
        fitted_graph=graph_of(model, process, fits[0]) if process and len(fits) == 1 else None,
    )
