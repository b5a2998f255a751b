"""One simulated study, analysed exactly as a real one would be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marterdsl.diagnostics import MarterError
from marterdsl.fitting.estimation import Method
from marterdsl.inference.analysis import Analyst
from marterdsl.inference.significance import Resampling
from marterdsl.model.model import Model
from marterdsl.parallel import HERE
from marterdsl.results.fit import Estimate
from marterdsl.simulate.simulator import Simulator


@dataclass(frozen=True)
class Finding:
    """What a power study keeps of one fit."""

    gof_p: float | None
    parent_p: float | None
    aic: float
    bic: float
    estimates: dict[str, Estimate]


@dataclass(frozen=True)
class Study:
    simulator: Simulator
    models: Sequence[Model]
    method: Method
    resamples: int | None
    seed: tuple[int, ...]

    def __call__(self, number: int) -> list[Finding | str]:
        """For each model its finding, or why there is none."""
        rng = np.random.default_rng([*self.seed, number])
        dataset = self.simulator.draw(rng).dataset
        resampling = Resampling(self.resamples, int(rng.integers(2**31)), HERE)
        analyst = Analyst(dataset, {}, self.method, resampling)
        return [_finding(analyst, model) for model in self.models]


def _finding(analyst: Analyst, model: Model) -> Finding | str:
    try:
        fit = analyst.fit(model)
    except MarterError as error:
        return error.diagnostics[0].message
    except (ArithmeticError, ValueError) as error:  # One bad study must not end a long batch.
        return f"{type(error).__name__}: {error}"
    if not fit.converged:
        return "the fit did not converge"
    parent_p = fit.versus_parent.p if fit.versus_parent else None
    return Finding(fit.gof.p, parent_p, fit.aic, fit.bic, fit.parameters)
