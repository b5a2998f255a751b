"""One simulated study, analysed exactly as a real one would be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marterdsl.inference.analysis import Analyst
from marterdsl.inference.plan import Options
from marterdsl.model.model import Model
from marterdsl.parallel.workers import HERE
from marterdsl.results.fit import Estimate
from marterdsl.simulate.simulator import Simulator
from marterdsl.support.diagnostics import MarterError


@dataclass(frozen=True)
class StudyFit:
    """What a power study keeps of one fit."""

    gof_p: float | None
    parent_p: float | None
    aic: float
    bic: float
    n_free: int
    estimates: dict[str, Estimate]


@dataclass(frozen=True)
class Study:
    simulator: Simulator
    models: Sequence[Model]
    options: Options

    @cached_property
    def size(self) -> tuple[int, int, int]:
        """Mean sessions for each participant, participants, and replicates."""
        design = self.simulator.design
        people = design.n_participants
        return round(len(design) / people), people, design.responses.shape[1]

    def __call__(self, number: int) -> list[StudyFit | str]:
        """For each model its fit, or the reason why there is none."""
        rng = np.random.default_rng([self.options.resampling.seed, *self.size, number])
        dataset = self.simulator.draw(rng).dataset
        resampling = replace(self.options.resampling, seed=int(rng.integers(2**31)), workers=HERE)
        analyst = Analyst(self.models, dataset, {}, replace(self.options, resampling=resampling))
        return [_fit_or_failure(analyst, model) for model in self.models]


@dataclass(frozen=True)
class Schedule:
    """Studies of several sizes, taken in turn so that progress is even."""

    studies: Sequence[Study]

    def __call__(self, task: int) -> list[StudyFit | str]:
        number, size = divmod(task, len(self.studies))
        return self.studies[size](number)


def _fit_or_failure(analyst: Analyst, model: Model) -> StudyFit | str:
    try:
        fit = analyst.fit(model)
    except MarterError as error:
        return error.diagnostics[0].message
    except (ArithmeticError, ValueError) as error:  # One bad study must not end a long batch.
        return f"{type(error).__name__}: {error}"
    if not fit.converged:
        return "the fit did not converge"
    parent_p = fit.versus_parent.p if fit.versus_parent else None
    return StudyFit(fit.gof.p, parent_p, fit.aic, fit.bic, fit.n_free, fit.parameters)
