"""Multistart optimisation, because the likelihood of a mixture can have several local optima."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marterdsl import progress
from marterdsl.fitting.optimum import MOST_ITERATIONS, Optimum, Penalty, ascend
from marterdsl.fitting.starts import Starts
from marterdsl.fitting.threads import ascend_all
from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.likelihood.problem import Problem
from marterdsl.parallel.workers import Workers
from marterdsl.support.arrays import Floats
from marterdsl.support.diagnostics import SpecError

CHEAP = 2e-5
"""Up to this cost of an evaluation, every start is followed to the end."""
ROUGH = 0.02
"""Where evaluations cost more, every start is followed to this tolerance, and the best further."""
AGREE = 0.01
"""Log-likelihoods this close count as the same optimum."""
REFIT_TOLERANCE = 1e-4
MOST_FAVOURED, MOST_RIVALS = 16, 6
RANDOM_STARTS, SMALL_SAMPLE = 10, 300
SUBSAMPLE_ROWS, SUBSAMPLE_RUNS = 10_000, 20


@dataclass(frozen=True)
class SearchResult:
    best: Optimum
    starts: int
    agreeing: int
    ends: tuple[Optimum, ...] = ()
    """The best distinct end points of the starts. They may not have converged fully."""


def tolerance_for(problem: Problem) -> float:
    """A fit ends when the actual and the predicted gain are below this for two steps in a row."""
    return min(1e-10 * len(problem.binding.model.parameters) ** 2.5, 1e-5)


def default_starts(problem: Problem) -> list[Floats]:
    binding = problem.binding
    starts, n_states = Starts(binding), len(binding.process.start)
    favoured: Sequence[int] = range(n_states)
    if n_states > MOST_FAVOURED:
        most = MOST_FAVOURED if problem.cost < 10 * CHEAP else 3
        use = problem.visits(binding.coordinates.parameters(starts.plain)).sum(axis=0)
        favoured = np.argsort(-use, kind="stable")[:most].tolist()
    points = [starts.plain, *map(starts.favouring, favoured)]
    given = starts.from_spec()
    if given is not None and not np.allclose(given, points[0], atol=0.15):
        points.append(given)
    return points


def _random_starts(problem: Problem) -> list[Floats]:
    """Small samples and penalised constraints can have optima that the default starts miss."""
    curved = len(problem.binding.penalties.slots) > 0
    if problem.cost > 2 * CHEAP or not (curved or problem.size < SMALL_SAMPLE):
        return []
    starts, rng = Starts(problem.binding), np.random.default_rng(0)
    return [starts.random(rng, spread=1.5) for _ in range(RANDOM_STARTS)]


def multistart(
    problem: Problem, most_iterations: int | None, extra: Sequence[Floats], workers: Workers
) -> SearchResult:
    most = MOST_ITERATIONS if most_iterations is None else most_iterations
    tolerance, subsample, rough = tolerance_for(problem), _subsample(problem), problem.cost > CHEAP
    points = [*default_starts(subsample), *_random_starts(problem), *extra]
    # A rough fit ends short of its optimum by up to about its tolerance for each parameter.
    near = ROUGH * (5 + len(problem.binding.model.parameters)) if rough else AGREE

    def begin(own: Problem, x: Floats) -> Optimum:
        return ascend(own, x, ROUGH if rough else tolerance, most)

    def finish(own: Problem, end: Optimum) -> Optimum:
        memory = end.memory.scaled(own.size / subsample.size)
        return ascend(own, end.x, tolerance, most, memory=memory)

    with progress.task(f"Fitting {problem.binding.model.name}", len(points) + 1) as advance:
        ends = []
        for end in ascend_all(subsample, begin, points, workers):
            ends.append(end)
            advance(1)
        others = Starts(problem.binding).other_levels(_ranked(problem, ends, most)[0].theta)
        ends = _ranked(problem, [*ends, *ascend_all(subsample, begin, others, workers)], most)
        agreeing = sum(end.value > ends[0].value - near for end in ends)
        rivals = _distinct(ends, np.inf, MOST_RIVALS)
        combined = _best_for_each_participant(problem, ends)
        if combined is not None:
            ends = _ranked(problem, [ascend(problem, combined, tolerance, most)], most)
        elif rough:
            finalists = _distinct(ends, 10 if subsample is not problem else 1 + near, 2)
            ends = _ranked(problem, list(ascend_all(problem, finish, finalists, workers)), most)
    # Of optima that are equal but for rounding, prefer one whose convergence was confirmed.
    settled = [end for end in ends if end.converged and end.value > ends[0].value - 100 * tolerance]
    best = (settled or ends)[0]
    return SearchResult(best, len(points) + len(others), agreeing, tuple(rivals))


def local_optima(problem: Problem, found: SearchResult) -> tuple[Optimum, ...]:
    """The distinct local optima other than the best, each followed to convergence."""
    ends = [
        ascend(problem, end.x, REFIT_TOLERANCE) for end in found.ends if _apart(end, found.best)
    ]
    return tuple(_distinct([found.best, *ends], np.inf, MOST_RIVALS)[1:])


def refit(
    problem: Problem, points: Sequence[Floats], penalty: Penalty | None = None
) -> Optimum | None:
    """A resample's optimum. The starts after the first two are tried only if those disagree."""
    ends = [ascend(problem, point, REFIT_TOLERANCE, penalty=penalty) for point in points[:2]]
    if not abs(ends[0].value - ends[-1].value) < AGREE:
        ends += [ascend(problem, point, REFIT_TOLERANCE, penalty=penalty) for point in points[2:]]
    return max((end for end in ends if end.converged), key=lambda end: end.value, default=None)


def _ranked(problem: Problem, ends: list[Optimum], most_iterations: int) -> list[Optimum]:
    """The end points that meet the constraints, best first. If none does because the iterations ran
    out, all are kept."""
    binding = problem.binding
    defined = [end for end in ends if np.isfinite(end.value)]
    if not defined:
        hint = "give the parameters ranges, or values, at which every expression is defined"
        message = f"the likelihood of {binding.model.name} is undefined at every starting point"
        raise SpecError(message, binding.model.span, hint)
    kept = [end for end in defined if end.violation < 1e-4]
    if not kept and all(end.iterations < most_iterations for end in defined):
        values = binding.values(defined[0].theta)[binding.penalties.slots]
        missed = np.where(binding.penalties.equalities, np.abs(values), -values)
        constraint = binding.constraints[int(missed.argmax())]
        message = f"no parameter values were found that keep {constraint.text} on these data"
        raise SpecError(message, constraint.span, "it may contradict another constraint or a range")
    return sorted(kept or defined, key=lambda end: -end.value)


def _distinct(ends: list[Optimum], margin: float, most: int) -> list[Optimum]:
    """The best few end points that differ from each other, within `margin` of the first."""
    kept = ends[:1]
    for end in ends[1:]:
        near_best = end.value > ends[0].value - margin
        if len(kept) < most and near_best and all(_apart(end, other) for other in kept):
            kept.append(end)
    return kept


def _apart(one: Optimum, other: Optimum) -> bool:
    sizes = np.maximum(np.abs(one.theta), 1.0)
    return bool((np.abs(one.theta - other.theta) > 0.03 * sizes).any())


def _subsample(problem: Problem) -> Problem:
    """Evenly spaced runs of rows from a long record, on which starts can be compared cheaply."""
    rows = problem.rows
    if (
        len(rows.gaps) < 3 * SUBSAMPLE_ROWS
        or rows.independent
        or problem.binding.coordinates.count > 200
    ):
        return problem
    length = SUBSAMPLE_ROWS // SUBSAMPLE_RUNS
    firsts = np.linspace(0, len(rows.gaps) - length, SUBSAMPLE_RUNS).astype(np.int64)
    if len(np.unique(rows.contexts[firsts])) < min(problem.binding.contexts.count, SUBSAMPLE_RUNS):
        return problem
    sample = Problem.of(problem.binding, rows.stretches(firsts, length))
    return sample if sample.cost < problem.cost / 2 else problem


def _best_for_each_participant(problem: Problem, ends: list[Optimum]) -> Floats | None:
    """A start with each participant's parameters from the end point that fits them best."""
    binding = problem.binding
    owners = binding.owners
    if owners.max() < 1 or len(problem.objective.table.cells) or problem.rows is not binding.rows:
        return None
    rows, best = problem.rows, ends[0]
    people = binding.design.participant.codes[rows.gaps == FRESH]
    counts = None if binding.process.clock == "participant" else rows.weights
    totals = []
    for end in ends:
        logliks = problem.logliks(np.where(owners >= 0, end.theta, best.theta))
        terms = logliks[problem.encoding.opened] * (1 if counts is None else counts)
        totals.append(np.bincount(people, terms))
    winners = np.argmax(np.nan_to_num(totals, nan=-np.inf), axis=0)
    thetas = np.array([end.theta for end in ends])
    theta = thetas[np.where(owners >= 0, winners[owners], 0), np.arange(len(owners))]
    return Starts(binding).near(theta, 1e-6)
