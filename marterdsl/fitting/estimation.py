"""One model fitted to one data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.fitting.optimum import feasible
from marterdsl.fitting.predictions import Predictions
from marterdsl.fitting.search import Found, search
from marterdsl.fitting.starts import Starts
from marterdsl.fitting.table import Criterion, FrequencyTable, Outcomes
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.problem import Problem
from marterdsl.likelihood.rows import Rows
from marterdsl.model.model import Model
from marterdsl.parallel.workers import HERE, Workers
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import DataError, UsageError


@dataclass(frozen=True)
class Method:
    criterion: Criterion = Criterion()  # noqa: RUF009 (it is frozen)
    most_iterations: int | None = None
    workers: Workers = HERE
    """Its cores share the starts."""


@dataclass(frozen=True)
class Estimation:
    likelihood: Problem
    problem: Problem
    """What was maximised: the likelihood, or the fit to a table."""
    method: Method
    found: Found

    @property
    def binding(self) -> Binding:
        return self.likelihood.binding

    @property
    def theta(self) -> Floats:
        return self.found.best.theta

    @cached_property
    def loglik(self) -> float:
        return self.likelihood.value(self.theta)

    @cached_property
    def table(self) -> FrequencyTable | None:
        """The table that checks the fit, where there is a useful one."""
        outcomes, criterion = Outcomes.of([self.binding]), self.method.criterion
        if outcomes is None or (outcomes.sparse and criterion.is_likelihood):
            return None
        return FrequencyTable(self.binding, outcomes, criterion)

    @cached_property
    def single_rows(self) -> Rows:
        return single_rows(self.binding)

    @cached_property
    def predictions(self) -> Predictions:
        return Predictions.of(self.binding, self.single_rows, self.theta)


def single_rows(binding: Binding) -> Rows:
    return binding.rows.expanded(independent=binding.process.clock != "participant")


def estimate(
    model: Model, dataset: Dataset, method: Method, special_cases: Sequence[Estimation] = ()
) -> Estimation:
    """Fits of special cases lend their optima as starts, so that this fit is never the worse."""
    binding = Binding(model, dataset)
    likelihood = problem = Problem.of(binding)
    _verify_possible(likelihood)
    if not method.criterion.is_likelihood:
        outcomes = _outcomes_for(binding, method.criterion)
        problem = FrequencyTable(binding, outcomes, method.criterion).problem(outcomes.counts)
    lent = [Transfer(case.binding, binding)(case.theta, 1e-6) for case in special_cases]
    return Estimation(
        likelihood, problem, method, search(problem, method.most_iterations, lent, method.workers)
    )


class Transfer:
    """Makes a start for one model from the estimates of its special case, matched by name."""

    def __init__(self, source: Binding, target: Binding) -> None:
        self._source, self._starts = source, Starts(target)
        known = {entry.name: entry.slot for entry in source.reported}
        known |= {copy.name: slot for slot, copy in enumerate(source.expansion.copies)}
        self._slots = np.array([known.get(copy.name, -1) for copy in target.expansion.copies])
        self._otherwise = np.full(len(self._slots), np.nan)
        kept = {state.name for state in source.component.states}
        for entry in target.reported:
            if entry.slot < len(self._slots) and self._slots[entry.slot] < 0:
                self._slots[entry.slot] = known.get(entry.name, -1)
                states = (
                    entry.quantity.states
                    if entry.quantity.kind in ("prob", "start", "move")
                    else ()
                )
                if states and target.component.states[states[-1]].name not in kept:
                    self._otherwise[entry.slot] = 0.0

    def __call__(self, theta: Floats, margin: float) -> Floats:
        values = self._source.values(theta)[self._slots]
        return self._starts.near(np.where(self._slots < 0, self._otherwise, values), margin)


def _verify_possible(likelihood: Problem) -> None:
    """Refuse responses that no parameter values could give."""
    binding, design = likelihood.binding, likelihood.binding.design
    if not design.responses.any():
        raise DataError("the data hold no responses to this model's choices", design.place(0))
    start = feasible(likelihood, Starts(binding).plain, equalities=False)
    theta = binding.coordinates.parameters(start)
    if (binding.values(theta)[binding.event_slots] > 0).all():
        return
    row = Predictions.of(binding, binding.rows, theta).impossible
    if row is not None:
        person = design.participant.levels[design.participant.codes[row]]
        session = f", session {design.session[row]}" if design.unit == "session" else ""
        patterns = " ".join("".join("?12"[r] for r in given) for given in design.responses[row])
        raise DataError(
            f"participant {person}{session}: the responses {patterns} "
            f"are impossible under {binding.model.name}",
            design.place(row),
            "no state that the model can be in gives them; allow errors, or add a state or a move",
        )


def _outcomes_for(binding: Binding, criterion: Criterion) -> Outcomes:
    option = "--partition" if criterion.partitioned else "--criterion chi2"
    if criterion.partitioned and binding.design.responses.shape[1] < 2:
        raise UsageError("--partition needs two replicates", hint="add --pair-sessions")
    outcomes = Outcomes.of([binding])
    if outcomes is None:
        reason = "these sessions have too many possible outcomes for one"
        if not binding.rows.independent:
            reason = f"under {binding.model.name} the sessions are not independent"
        message = f"{option} fits a table of sessions, but {reason}"
        raise UsageError(message, hint="leave it out, for maximum likelihood")
    return outcomes
