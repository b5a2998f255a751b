"""The likelihood-ratio statistic, scaled by its design effect (Rao and Scott's correction).

A constraint on weights, moves or error rates is a statement about averages, and those vary more
than the likelihood supposes when people differ or drift. The design effect is measured along the
direction from one fit to the other, from each row's gain in log-likelihood. It is the same kind of
variance that widens the intervals, and it makes the statistic nearly pivotal, so that the bootstrap
need not match every way in which people differ.

A test that removes states is not scaled. Under its null hypothesis no one is in those states, and
the clustering seen in them is the very evidence against it.
"""

from dataclasses import dataclass, replace

import numpy as np

from marterdsl.fitting.estimation import Estimation
from marterdsl.fitting.optimum import Optimum
from marterdsl.inference.fitted import Fitted
from marterdsl.likelihood.samples import Sample
from marterdsl.stats.bootstrap import TIE
from marterdsl.stats.distributions import NORMAL
from marterdsl.stats.robust_variance import Blocks, blocks_of, widen
from marterdsl.support.arrays import Floats


@dataclass(frozen=True)
class LikelihoodRatio:
    null: Estimation
    larger: Estimation
    blocks: Blocks | None = None

    @classmethod
    def of(cls, null: Fitted, larger: Fitted) -> "LikelihoodRatio":
        plain = cls(null.estimation, larger.estimation)
        binding, design = plain.null.binding, plain.null.binding.design
        same_states = binding.component.states == plain.larger.binding.component.states
        one_chain = design.n_participants == 1 and not binding.rows.independent
        if one_chain or plain.null.penalty or not same_states:
            return plain
        # Gains that concern the states are as autocorrelated as the states, and others not at all.
        gains = plain._gains(plain.null.sample, plain.null.theta, plain.larger.theta)
        gains -= gains.mean()
        correlation = max(float(gains[1:] @ gains[:-1] / (gains @ gains + 1e-300)), 0.0)
        share = min(correlation / max(null.population.autocorrelation, 1e-9), 1.0)
        memory = 1 + (null.population.memory - 1) * share**0.5
        return replace(plain, blocks=blocks_of(design, memory))

    @property
    def observed(self) -> float:
        return self.statistic(self.null.sample, self.null.search.best, self.larger.search.best)

    def statistic(self, sample: Sample, null: Optimum, larger: Optimum) -> float:
        g = larger.gain_over(null)
        if self.blocks is None or g < TIE:
            return g
        gains = self._gains(sample, null.theta, larger.theta)
        if not isinstance(sample.sources, slice):
            gains = np.bincount(sample.sources, gains, int(self.blocks.bounds[-1])).astype(float)
        sums = np.add.reduceat(gains, self.blocks.bounds[:-1])
        # For independent sessions, the variance of the total gain would be g.
        (critical,) = widen(self.blocks, sums[:, None], np.array([g])).critical()
        return float(g * NORMAL**2 / critical)

    def _gains(self, sample: Sample, null: Floats, larger: Floats) -> Floats:
        return self.larger.logliks_on(sample, larger) - self.null.logliks_on(sample, null)
