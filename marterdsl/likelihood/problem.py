"""A function of the parameters to maximise: a model's likelihood on data, or its fit to a table."""

from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marterdsl.kernels.optimize.objective import NO_PENALTIES, NO_TABLE, Arrays, Objective, evaluate
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.encoding import Encoding, encode
from marterdsl.likelihood.rows import Rows
from marterdsl.model.graph import Op
from marterdsl.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Problem:
    """An objective with its data. It writes to shared work arrays, so it is not thread-safe."""

    binding: Binding
    rows: Rows
    encoding: Encoding
    objective: Objective

    @classmethod
    def of(cls, binding: Binding, rows: Rows | None = None) -> "Problem":
        """The likelihood of the design's own responses, or of other rows."""
        rows = rows or binding.rows
        encoding = encode(binding, rows)
        return cls(binding, rows, encoding, _weighted(encoding.weights))

    def reweighted(self, weights: Floats) -> "Problem":
        return replace(self, objective=_weighted(weights))

    def copy_for_thread(self) -> "Problem":
        """The same problem with work arrays of its own, for another thread."""
        binding, encoding = copy(self.binding), self.encoding
        binding.tape, binding.steps = deepcopy(binding.tape), deepcopy(binding.steps)
        binding.timing, binding.coordinates = deepcopy(binding.timing), copy(binding.coordinates)
        binding.coordinates.transform = deepcopy(binding.coordinates.transform)
        encoding = replace(
            encoding, emission=deepcopy(encoding.emission), sequences=deepcopy(encoding.sequences)
        )
        return Problem(binding, self.rows, encoding, deepcopy(self.objective))

    @cached_property
    def arrays(self) -> Arrays:
        binding, encoding = self.binding, self.encoding
        return Arrays(
            binding.tape,
            encoding.emission,
            binding.steps,
            binding.timing,
            encoding.sequences,
            binding.spread_slots,
        )

    def value(self, theta: Floats) -> float:
        return evaluate(self.arrays, self.objective, theta)

    def gradient(self, theta: Floats) -> tuple[float, Floats]:
        return self.value(theta), self.binding.tape.adjoints[: len(theta)].copy()

    def logliks(self, theta: Floats) -> Floats:
        """[sequence]: its log-likelihood, without its weight."""
        n = len(self.encoding.weights)
        objective = Objective(np.arange(n, dtype=np.int32), np.zeros(n), NO_TABLE, NO_PENALTIES)
        evaluate(self.arrays, objective, theta)
        return self.encoding.sequences.logliks.copy()

    def score(self, which: Ints, weights: Floats) -> Floats:
        """The gradient of some sequences' log-likelihood, at the parameters last evaluated."""
        objective = Objective(which.astype(np.int32), weights, NO_TABLE, NO_PENALTIES)
        value = evaluate(self.arrays, objective, np.zeros(0))
        score = self.binding.tape.adjoints[: self.binding.coordinates.count]
        return score.copy() if np.isfinite(value) else np.zeros_like(score)

    def priors_and_likelihoods(self, theta: Floats) -> tuple[Floats, Floats]:
        """For sequences of one epoch, [sequence, state] twice: the probability of the state, and
        that of the responses in it, up to a factor for each sequence."""
        self.value(theta)
        binding, sequences = self.binding, self.encoding.sequences
        priors = binding.tape.values[binding.start_slots].clip(0)[sequences.starts]
        return priors, self.encoding.emission.relative[sequences.symbols, : binding.n_states]

    def visits(self, theta: Floats) -> Floats:
        """[symbol, state]: the expected number of epochs, given the responses."""
        evaluate(self.arrays, _weighted(self.encoding.weights), theta)
        return self.encoding.emission.visits[:, : self.binding.n_states].copy()

    @cached_property
    def size(self) -> float:
        """The number of epochs."""
        if len(self.objective.table.cells):
            return float(self.objective.table.observed.sum())
        lengths = np.diff(self.encoding.sequences.first)[self.objective.which]
        return float(lengths @ self.objective.weights)

    @cached_property
    def cost(self) -> float:
        """Nominal seconds for one evaluation.

        The search for an optimum apportions its effort by this and never by a clock, so that
        results do not depend on the machine or its load.
        """
        binding, sequences, emission = self.binding, self.encoding.sequences, self.encoding.emission
        steps, n = binding.steps, binding.n_states
        entries = steps.tables.shape[1]
        step = 20 + entries * (0.3 if steps.dense else 2.5) + binding.width
        stepping = len(sequences.symbols) - len(sequences.starts)
        nanoseconds = step * stepping + (40 + 3 * n) * len(sequences.starts)
        nanoseconds += len(emission.row) * (
            4 * len(emission.shift) + 0.5 * len(emission.events) + 2 * len(emission.logs)
        )
        nanoseconds += 8 * len(binding.tape.arguments) + 2 * steps.tables.size
        nanoseconds += (binding.tape.ops == Op.STATIONARY).sum() * min(
            0.1 * n**3 + 4 * n**2, 1e6 + 1000 * entries
        )
        if binding.timing:
            nanoseconds += (60 * len(steps.tables) + 40 * n * len(steps.slots)) * entries
        return 1e-9 * float(1500 + nanoseconds)


def _weighted(weights: Floats) -> Objective:
    which = np.flatnonzero(weights).astype(np.int32)
    return Objective(which, weights[which], NO_TABLE, NO_PENALTIES)
