"""The model and the design that `run` and `power` simulate from."""

from dataclasses import dataclass, replace
from pathlib import Path

from marterdsl.api.settings import Settings
from marterdsl.compiler import load_spec
from marterdsl.datasets.dataset import Dataset
from marterdsl.datasets.options import DataOptions, DataSource
from marterdsl.model.model import Model
from marterdsl.simulate.design import design_like, regular_design, size_of
from marterdsl.support.diagnostics import SpecError, UsageError


@dataclass(frozen=True)
class Source:
    model: Model
    like: Dataset | None
    paths: tuple[Path, ...]

    def design(
        self, sessions: int | None, participants: int | None, replicates: int | None
    ) -> Dataset:
        if self.like is None:
            given = {"sessions": sessions, "participants": participants, "replicates": replicates}
            return regular_design(self.model, size_of(self.model, **given))
        if sessions is not None or participants is not None:
            hint = "leave out --sessions and --participants"
            raise UsageError("--like already says how many sessions each person has", hint=hint)
        return design_like(self.model, self.like, replicates)


def prepare(
    source: str | Path, settings: Settings, like: DataSource | None, options: DataOptions
) -> Source:
    spec = load_spec(source)
    saved = (Path(settings.saved),) if isinstance(settings.saved, str | Path) else ()
    if like is not None:
        from marterdsl.api.inputs import load

        if options.by or options.each:
            raise UsageError("a simulation copies one design", hint="choose rows with --where")
        inputs = load([spec], like, settings, options, design_only=True)
        (case,) = inputs.groups
        return Source(case.models[0], case.dataset, inputs.paths + saved)
    if replace(options, choices=None) != DataOptions() or (options.choices and spec.choices):
        raise UsageError("the options for reading data apply only to a file given with --like")
    choices = spec.choices or options.choices
    if not choices:
        hint = 'name them with --choices "A vs B, B vs C, C vs A", or copy them with --like FILE'
        raise SpecError(f"{spec.name} has no choices to simulate", hint=hint)
    return Source(settings.build(spec, choices), None, tuple(map(Path, spec.paths)) + saved)
