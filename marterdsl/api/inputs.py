"""Reading a command's specs and data, and building each model for each group of the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from marterdsl.api.settings import Settings
from marterdsl.api.sources import SpecSources, each_spec
from marterdsl.compiler import Spec, load_spec
from marterdsl.compiler.default_choices import default_choices
from marterdsl.datasets.groups import Group
from marterdsl.datasets.load import load_data, load_design
from marterdsl.datasets.options import DataOptions, DataSource
from marterdsl.model.choice import Choice
from marterdsl.model.columns import columns_used
from marterdsl.model.components import LatentStates
from marterdsl.model.model import Model
from marterdsl.results.reading import Reading
from marterdsl.support.diagnostics import UsageError


@dataclass(frozen=True)
class Case(Group):
    models: list[Model]


@dataclass(frozen=True)
class Inputs:
    specs: Sequence[Spec]
    reading: Reading
    groups: list[Case]
    paths: tuple[Path, ...]

    @property
    def pooled(self) -> bool:
        return not any(map(self.reading.is_participant, self.groups[0].labels))


def load_specs(sources: SpecSources) -> list[Spec]:
    if not (named := each_spec(sources)):
        raise UsageError("give at least one spec")
    return [load_spec(source) for source in named]


def load(
    specs: Sequence[Spec],
    data: DataSource,
    settings: Settings,
    options: DataOptions,
    *,
    design_only: bool = False,
) -> Inputs:
    wanted = _shared_choices(specs)
    built = {wanted: build_all(specs, settings, wanted)} if wanted else {}
    # The columns that a model reads do not depend on its choices, so any will do to find them.
    samples = built.get(wanted or ()) or [
        Settings.of().build(spec, default_choices(spec)) for spec in specs
    ]
    keep = {name for model in samples for name in columns_used(model)}
    timed = any(c.process.kind == "rates" for m in samples for c in m.components_of(LatentStates))
    read = load_design if design_only else load_data
    loaded = read(data, options, wanted, keep=keep, timed=timed)
    cases = []
    for group in loaded.groups:
        choices = group.dataset.choices
        if choices not in built:
            built[choices] = build_all(specs, settings, choices)
        cases.append(Case(group.labels, group.dataset, built[choices]))
    paths = (*loaded.paths, *(Path(path) for spec in specs for path in spec.paths))
    return Inputs(specs, loaded.reading, cases, paths)


def _shared_choices(specs: Sequence[Spec]) -> tuple[Choice, ...] | None:
    named = [spec for spec in specs if spec.choices]
    for spec in named[1:]:
        if spec.choices != named[0].choices:
            each = [
                f"{s.name} has {', '.join(c.name for c in s.choices or ())}"
                for s in (named[0], spec)
            ]
            hint = "models are comparable only on the same choices, in the same order"
            raise UsageError(f"the specs differ in their choices: {'; '.join(each)}", hint=hint)
    return named[0].choices if named else None


def build_all(
    specs: Sequence[Spec], settings: Settings, choices: Sequence[Choice] | None
) -> list[Model]:
    """Build each spec with the settings that name its parameters. One at least must know each."""
    if len(specs) == 1:
        return [settings.build(specs[0], choices)]
    plain = [Settings.of().build(spec, choices) for spec in specs]
    models = []
    for spec, model in zip(specs, plain, strict=True):
        own = replace(
            settings,
            values={n: v for n, v in settings.values.items() if _meant_for(model, plain, n)},
            fixed={n: v for n, v in settings.fixed.items() if _meant_for(model, plain, n)},
        )
        models.append(model if own == Settings.of() else own.build(spec, choices))
    return _named_apart(models)


def _meant_for(model: Model, models: Sequence[Model], name: str) -> bool:
    def has(one: Model) -> bool:
        known = [p.name for p in one.parameters] + [q.name for q in one.quantities]
        return any(name.partition("[")[0] == other.partition("[")[0] for other in known)

    return has(model) or not any(map(has, models))


def _named_apart(models: list[Model]) -> list[Model]:
    seen: dict[str, int] = {}
    for position, model in enumerate(models):
        seen[model.name] = count = seen.get(model.name, 0) + 1
        if count > 1:
            models[position] = replace(model, name=f"{model.name} ({count})")
    return models
