"""Likelihood-ratio tests of a binary model against the unconstrained one, and against another.

Drift and differences between people make proportions vary more than binomial ones. So each G is
tested twice: as it is, and divided by its design effect, as in Rao and Scott's correction. The
larger p-value is reported, which keeps the level whether or not the responses are independent.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import fdtrc

from marterdsl.datasets.dataset import Dataset
from marterdsl.inference.binary.design_effects import design_effects
from marterdsl.inference.binary.null_point import null_probabilities
from marterdsl.inference.hypotheses.p_values import asymptotic_test, bootstrap_tests
from marterdsl.model.model import Model
from marterdsl.regions.evidence.integral import log_beta
from marterdsl.regions.mle.maximum import BinaryOptimum, maximize
from marterdsl.regions.mle.solver import solver_of
from marterdsl.regions.mle.tangent import equations_of
from marterdsl.results.fit import Test
from marterdsl.stats.bootstrap import Resampling
from marterdsl.stats.distributions import chi_square_p
from marterdsl.support.arrays import Floats, Ints

UNCONSTRAINED = "unconstrained choice probabilities"
NO_MISFIT = 1e-4
"""A G this small comes from the margin by which strict inequalities are held, and counts as 0."""
PRIOR_DF = 6
"""The weight, in degrees of freedom, that the choices' mean design effect has in that of a test.
Without it, one person's 20 sessions would leave the test 3 degrees of freedom and little power."""


@dataclass(frozen=True)
class _Dispersion:
    """The design effect of a test, and the degrees of freedom of its estimate."""

    effect: float = 1.0
    df: float = math.inf

    @classmethod
    def of(cls, optimum: BinaryOptimum, larger: Floats, dataset: Dataset) -> "_Dispersion":
        """That of the score in the direction of a larger model's probabilities."""
        layout, fitted = optimum.feasible.layout, optimum.probabilities
        score = optimum.counts.sum(axis=1) * (larger - fitted) / (fitted * (1 - fitted)).clip(1e-9)
        direction = layout.by_variable(np.column_stack([score, -score]))[:, 0]
        widened, plain = design_effects(
            layout, dataset, np.vstack([direction, np.eye(len(direction))])
        )
        others = widened.factor[1:][plain[1:] > 0]
        if math.isinf(widened.df) or not others.any():
            return cls()
        effect = np.average([widened.factor[0], others.mean()], weights=[widened.df, PRIOR_DF])
        return cls(float(effect), widened.df + PRIOR_DF)

    def p(self, g: float, df: int) -> float:
        """By the chi-square distribution for G, and by the F distribution for the corrected G."""
        corrected = fdtrc(df, self.df, g / self.effect / df) if math.isfinite(self.df) else 0.0
        return max(chi_square_p(g, df), float(corrected))

    def error(self, rng: np.random.Generator) -> float:
        """A draw of the estimated design effect over the true one."""
        return rng.chisquare(self.df) / self.df if math.isfinite(self.df) else 1.0


@dataclass(frozen=True)
class _Resampler:
    """Draws each G, and then each G as it would be after the correction."""

    models: tuple[Model, ...]
    """The model, and then any larger ones."""
    near: tuple[Floats, ...]
    trials: Ints
    probabilities: Floats
    dispersion: _Dispersion

    def __call__(self, rng: np.random.Generator) -> list[float] | None:
        first = rng.binomial(self.trials, self.probabilities)
        counts = np.column_stack([first, self.trials - first])
        optima = [maximize(m, counts, near) for m, near in zip(self.models, self.near, strict=True)]
        if not all(optimum.converged for optimum in optima):
            return None
        plain, error = _statistics(optima), self.dispersion.error(rng)
        return [*plain, *(g / error for g in plain)]


def _statistics(optima: Sequence[BinaryOptimum]) -> list[float]:
    found = [optima[0].deviance, *(2 * (o.loglik - optima[0].loglik) for o in optima[1:])]
    return [value if value > NO_MISFIT else 0.0 for value in found]


def likelihood_ratio_tests(
    optima: Sequence[BinaryOptimum], dataset: Dataset, resampling: Resampling
) -> list[Test]:
    """The first model's test of fit, and then its test against each of the others."""
    optimum, models = optima[0], tuple(found.feasible.model for found in optima)
    counts, trials = optimum.counts, optimum.counts.sum(axis=1)
    observed, most_df = _statistics(optima), int((trials > 0).sum())
    smooth = all(equations_of(solver_of(found.feasible))[1] for found in optima)
    larger = [(UNCONSTRAINED, most_df, counts[:, 0] / trials.clip(1))]
    larger += [(o.feasible.model.name, o.n_free, o.probabilities) for o in optima[1:]]
    dispersions = [_Dispersion.of(optimum, chances, dataset) for *_, chances in larger]
    tests = [
        asymptotic_test(
            partial(dispersion.p, g),
            g=g,
            pearson=optimum.statistics[1] if name == UNCONSTRAINED else None,
            statistic=g / max(dispersion.effect, 1.0),
            df=size - optimum.n_free if smooth else None,
            against=name,
            without_df="none: the model restricts nothing more",
            most_df=most_df,
        )
        for g, dispersion, (name, size, _) in zip(observed, dispersions, larger, strict=True)
    ]
    resampled = tests
    if resampling.requested != 0 and any(observed):
        near, null = tuple(o.solution.point for o in optima), null_probabilities(optimum)
        resampler = _Resampler(models, near, trials, null, dispersions[0])
        corrected = [g / one.effect for g, one in zip(observed, dispersions, strict=True)]
        both = observed + corrected
        resampled = bootstrap_tests(tests, resampler, both, resampling, models[0].name)
    # No valid p-value is below the probability of the observed table itself under the model.
    least = math.exp(optimum.loglik - (log_beta(counts) + np.log1p(trials)).sum())
    return [_reported(*pair, least) for pair in zip(tests, resampled, strict=True)]


def _reported(asymptotic: Test, resampled: Test, least_p: float) -> Test:
    if asymptotic.p is None:
        return asymptotic
    if not asymptotic.G:
        return replace(asymptotic, p_method="bootstrap, with no resamples needed as G is 0")
    return replace(resampled, p=resampled.p and min(max(resampled.p, least_p), 1.0))
