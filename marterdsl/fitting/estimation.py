"""One model fitted to one data set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.fitting.checks import Misfit, counts_misfit, prediction_misfit, table_misfit
from marterdsl.fitting.optimum import Penalty, ascend, feasible
from marterdsl.fitting.predictions import Predictions
from marterdsl.fitting.search import AGREE, SearchResult, default_starts, multistart
from marterdsl.fitting.starts import Starts
from marterdsl.fitting.table import Criterion, FrequencyTable, Outcomes
from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.problem import Problem
from marterdsl.likelihood.samples import Sample
from marterdsl.model.model import Model
from marterdsl.parallel.workers import HERE, Workers
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import DataError, UsageError

EXACT_PENALTY = 1e3
"""The slope, for each session, of the penalty that holds a probability on its bound."""


@dataclass(frozen=True)
class Method:
    criterion: Criterion = Criterion()  # noqa: RUF009 (it is frozen)
    most_iterations: int | None = None
    workers: Workers = HERE
    """The starts are divided among its cores."""


@dataclass(frozen=True)
class Estimation:
    likelihood: Problem
    problem: Problem
    """What was maximised: the likelihood, or the fit to a table."""
    method: Method
    search: SearchResult
    penalty: Penalty | None = None
    """Set where the fit holds a quantity on its bound."""

    @property
    def binding(self) -> Binding:
        return self.likelihood.binding

    @property
    def theta(self) -> Floats:
        return self.search.best.theta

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
    def visits(self) -> Floats:
        """[state of the likelihood]: the expected number of epochs spent there, given the data."""
        return np.asarray(self.likelihood.visits(self.theta).sum(axis=0))

    @property
    def sample(self) -> Sample:
        return Sample.observed(self.binding)

    @cached_property
    def misfit(self) -> Misfit:
        return self.misfit_on(self.sample, self.theta)

    def misfit_on(self, sample: Sample, theta: Floats) -> Misfit:
        binding = self.binding
        if self.table is not None:
            return table_misfit(self.table, sample, theta)
        pooled = binding.design.weight is not None and binding.process.clock == "participant"
        return (counts_misfit if pooled else prediction_misfit)(binding, sample, theta)

    def problem_on(self, sample: Sample) -> Problem:
        """What the same criterion would maximise on other responses to the design."""
        if self.table is None:
            return Problem.of(self.binding, sample.rows(self.binding))
        return self.table.problem(self.table.outcomes.tally(sample))

    def logliks_on(self, sample: Sample, theta: Floats) -> Floats:
        """[row]: its term of the log-likelihood. A sequence's term is given in its first row."""
        table, rows = self.table, sample.rows(self.binding)
        if table is None:
            problem = Problem.of(self.binding, rows)
            terms = np.zeros(len(rows.gaps))
            terms[rows.gaps == FRESH] = problem.logliks(theta)[problem.encoding.opened]
        else:
            terms = table.all.logliks(theta)[table.sequences[table.outcomes.of_rows(sample)]]
        weights = None if self.binding.process.clock == "participant" else rows.weights
        return terms if weights is None else terms * weights

    def held_at(self, slot: int, bound: float) -> "Estimation":
        """The best fit with a probability on its bound, 0 or 1, by an exact (linear) penalty."""
        problem, starts = self.problem, Starts(self.binding)
        penalty = Penalty(slot, bound, 1.0, EXACT_PENALTY * problem.size * (1 if bound else -1))
        points = [starts.near(self.theta), *default_starts(problem)[:3]]
        ends = [ascend(problem, x, 1e-5, penalty=penalty) for x in points]
        best = max(ends, key=lambda end: end.value)
        lower = [end for end in ends if end.value < best.value - AGREE]
        found = SearchResult(best, len(ends), len(ends) - len(lower), (best, *lower))
        return replace(self, search=found, penalty=penalty)


def estimate(
    model: Model, dataset: Dataset, method: Method, special_cases: Sequence[Estimation] = ()
) -> Estimation:
    """The optima of special cases serve as starts, so that this fit is never worse than theirs."""
    binding = Binding(model, dataset)
    likelihood = problem = Problem.of(binding)
    _verify_possible(likelihood)
    if not method.criterion.is_likelihood:
        outcomes = _outcomes_for(binding, method.criterion)
        problem = FrequencyTable(binding, outcomes, method.criterion).problem(
            outcomes.tally(Sample.observed(binding))
        )
    warm_starts = [WarmStart(case.binding, binding)(case.theta, 1e-6) for case in special_cases]
    search = multistart(problem, method.most_iterations, warm_starts, method.workers)
    return Estimation(likelihood, problem, method, search)


class WarmStart:
    """Makes a start for one model from the estimates of its special case, matched by name."""

    def __init__(self, source: Binding, target: Binding) -> None:
        self._source, self._starts = source, Starts(target)
        known = {entry.name: entry.slot for entry in source.reported}
        known |= {copy.name: slot for slot, copy in enumerate(source.expansion.copies)}
        self._slots = np.array([known.get(copy.name, -1) for copy in target.expansion.copies])
        self._otherwise = np.full(len(self._slots), np.nan)
        # A model without error levels is the case with no spread and no guessing.
        self._otherwise[len(self._slots) - len(target.spread_slots) :] = 0.0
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
