"""`power`: simulate many studies from one spec and fit others to each."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Unpack

from marterdsl.api.inputs import build_all, load_specs
from marterdsl.api.settings import Assignments, SavedFit, Settings
from marterdsl.api.simulations import prepare
from marterdsl.api.sources import SpecSources
from marterdsl.datasets.options import DataKeywords, DataOptions, DataSource
from marterdsl.inference.plan import Options
from marterdsl.model.model import Model
from marterdsl.parallel.workers import Workers
from marterdsl.planning.rates import summarize
from marterdsl.planning.studies import Schedule, Study
from marterdsl.results.power import PowerResult, SizePower
from marterdsl.simulate.simulator import simulator_for
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.diagnostics import MarterError, UsageError

Sizes = int | Iterable[int] | None
MOST_STUDIES = 1_000_000


def power(
    spec: str | Path,
    *,
    fit: SpecSources | None = None,
    sessions: Sizes = None,
    participants: Sizes = None,
    replicates: Sizes = None,
    like: DataSource | None = None,
    studies: int = 200,
    alpha: float = 0.05,
    set: Assignments = None,
    fix: Assignments = None,
    from_: SavedFit = None,
    bootstrap: int | None = None,
    people: str = "differ",
    intervals: str | None = None,
    seed: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[DataKeywords],
) -> PowerResult:
    """Rejection rates, model choice, bias and coverage at each size.

    `set`, `fix` and `from_` apply to the spec that is simulated. `fit` defaults to that spec.
    """
    if not 1 <= studies <= MOST_STUDIES:
        raise UsageError(f"--studies must be from 1 to {MOST_STUDIES:,}, not {studies}")
    resampling = Resampling(bootstrap, seed, Workers(jobs, scheduler))
    resampling = replace(resampling, requested=_resamples(resampling.requested, alpha))
    analysis = Options(resampling=resampling, people=people, intervals=intervals)
    source = prepare(spec, Settings.of(set, fix, from_), like, DataOptions.of(**options))
    models = _fitted_models(fit or spec, source.model)
    sizes = product(*(_listed(given) for given in (participants, sessions, replicates)))
    simulators = [simulator_for(source.model, source.design(s, p, r)) for p, s, r in sizes]
    schedule = Schedule([Study(one, models, analysis) for one in simulators])
    found = list(
        resampling.workers.map(schedule, range(studies * len(simulators)), "Simulating studies")
    )
    results = []
    for at, study in enumerate(schedule.studies):
        summaries = summarize(models, found[at :: len(simulators)], study.simulator.truths(), alpha)
        length, persons, repeats = study.size
        results.append(
            SizePower(sessions=length, participants=persons, replicates=repeats, models=summaries)
        )
    if all(model.failed == studies for size in results for model in size.models):
        raise MarterError(f"no simulated study could be fitted: {results[0].models[0].failure}")
    return PowerResult(
        model=source.model.name, seed=seed, studies=studies, alpha=alpha, results=results
    )


def _listed(sizes: Sizes) -> Sequence[int | None]:
    listed = list(dict.fromkeys(sizes)) if isinstance(sizes, Iterable) else [sizes]
    return listed or [None]


def _resamples(requested: int | None, alpha: float) -> int | None:
    """Enough that a bootstrap p-value can fall below alpha."""
    if not 1e-5 <= alpha < 1:
        raise UsageError(f"--alpha must lie between 0.00001 and 1, not {alpha}")
    if requested and 1 / (requested + 1) > alpha:
        raise UsageError(f"with --bootstrap {requested} no p-value can reach {alpha:g}")
    return math.ceil(10 / alpha) - 1 if requested is None and alpha < 0.01 else requested


def _fitted_models(sources: SpecSources, simulated: Model) -> list[Model]:
    specs = load_specs(sources)
    for spec in specs:
        if spec.choices and spec.choices != simulated.choices:
            names = [
                ", ".join(choice.name for choice in c) for c in (spec.choices, simulated.choices)
            ]
            raise UsageError(
                f"{spec.name} has the choices {names[0]}, but {simulated.name} has {names[1]}"
            )
    return build_all(specs, Settings.of(), simulated.choices)
