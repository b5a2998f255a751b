"""Analysing one simulated study with the defaults, and keeping what calibration needs."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from benchmarks.calibration.cells import SPECS, Cell
from marterdsl.compiler import build, load_spec, parse_spec
from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.inference.analysis import Analyst
from marterdsl.inference.hypotheses.resamples import Resampler
from marterdsl.inference.intervals.estimates import intervals_of
from marterdsl.inference.plan import Options
from marterdsl.model.model import Model
from marterdsl.stats.bootstrap import Resampling

ROUNDING = 1e-7
TESTS = ("fit", "parent")


@dataclass
class Outcome:
    observed: dict[str, float] = field(default_factory=dict)
    resampled: dict[str, float] = field(default_factory=dict)
    """By test: its statistic in the study, and in one resample."""
    p: dict[str, float] = field(default_factory=dict)
    """By test, where the whole default analysis was run."""
    covered: dict[str, bool] = field(default_factory=dict)
    converged: bool = True


@cache
def model_of(spec: str) -> Model:
    return build(parse_spec(SPECS[spec]) if spec in SPECS else load_spec(spec))


def dataset_of(cell: Cell, rng: np.random.Generator) -> Dataset:
    responses = cell.population.draw(rng, cell.people, cell.sessions, 1 if cell.paired else 2)
    responses = responses.reshape(-1, 2, responses.shape[-1])
    each = len(responses) // cell.people
    people = Column(np.arange(cell.people).repeat(each), tuple(map(str, range(cell.people))))
    sessions = np.tile(np.arange(1, each + 1), cell.people)
    return Dataset(model_of(cell.spec).choices, responses, people, sessions)


def analyse(cell: Cell, seed: tuple[int, ...], *, intervals: bool, whole: bool) -> Outcome:
    """With `whole`, each test gets its own p-value, and otherwise one resample."""
    rng, model = np.random.default_rng(seed), model_of(cell.spec)
    options = Options(resampling=Resampling(seed=int(rng.integers(2**31))))
    options = replace(options, intervals=None if intervals else "none")
    analyst = Analyst([model], dataset_of(cell, rng), {}, options)
    null, larger = (
        analyst.states.tested(model),
        model.parent and analyst.states.tested(model.parent),
    )
    outcome = Outcome(
        converged=all(f.estimation.search.best.converged for f in (null, larger) if f)
    )
    if whole:
        fit = analyst.fit(model)
        tests, estimates = (fit.gof, fit.versus_parent), fit.parameters
        outcome.p = {name: test.p for name, test in zip(TESTS, tests, strict=True) if test}
    else:
        resampler = Resampler(null, larger, check_fit=True)
        outcome.observed, resample = (
            dict(zip(TESTS, resampler.observed, strict=False)),
            resampler(rng),
        )
        outcome.resampled = dict(zip(TESTS, resample or (), strict=False))
        if not intervals:
            return outcome
        unused = np.zeros(len(null.estimation.binding.component.states), bool)
        shown = analyst.states.shown(model)
        estimates = intervals_of(shown, null, unused, "profile", options.resampling).estimates
    for name, found in estimates.items():
        truth = cell.true_error if found.kind == "error" else cell.truths.get(name)
        if truth is not None and found.lower is not None and not found.fixed:
            outcome.covered[name] = found.lower - ROUNDING <= truth <= found.upper + ROUNDING
    return outcome
