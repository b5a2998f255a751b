"""Simulating and fitting, in process, against the peers."""

from functools import partial
from statistics import median

import numpy as np

from benchmarks import peers
from benchmarks.harness import Comparison, timed
from marterdsl.compiler import build, load_spec, parse_spec
from marterdsl.datasets.dataset import Dataset
from marterdsl.fitting.estimation import Estimation, Method, estimate
from marterdsl.fitting.search import default_starts, refit
from marterdsl.fitting.starts import Starts
from marterdsl.model.model import Model, Size
from marterdsl.parallel.workers import Workers
from marterdsl.simulate.design import regular_design
from marterdsl.simulate.simulator import simulator_for

DEFAULT = Method(workers=Workers())
THREE_STATES = 'model three extends "free_chain.marter"\nstates { 111, 221, 222 }\n'


def simulate(sessions: int, spec: str = "intrans2", participants: int = 1) -> Dataset:
    model = build(load_spec(spec))
    design = regular_design(model, Size(2, sessions, participants))
    return simulator_for(model, design).draw(np.random.default_rng()).dataset


def free_chain(states: int) -> Model:
    return build(parse_spec(THREE_STATES) if states == 3 else load_spec("free_chain"))


def _states(count: int) -> list[int]:
    return peers.INTRANS2 if count == 3 else list(range(8))


def transition_error(moves: np.ndarray, states: int) -> float:
    """The largest error among the true states' transitions."""
    kept = range(3) if states == 3 else peers.INTRANS2
    return float(np.abs(moves[np.ix_(kept, kept)] - peers.INTRANS2_MOVES).max())


def _moves(fitted: Estimation) -> np.ndarray:
    fitted.likelihood.value(fitted.theta)
    return fitted.binding.steps.tables[0].reshape(fitted.binding.width, -1)


def simulation() -> Comparison:
    ours, dataset = timed(partial(simulate, 10**6))
    model = peers.hmm(peers.INTRANS2, 0.1, peers.INTRANS2_MOVES)
    theirs, (symbols, _) = timed(partial(model.sample, 10**6), 1, warm=False)
    repeats = [np.mean(s // 8 == s % 8) for s in (peers.symbols_of(dataset.responses), symbols)]
    evidence = f"replicates agree in {repeats[0]:.4f} and {repeats[1]:.4f}; exactly {0.82**3:.4f}"
    return Comparison("simulate a million sessions", ours, "hmmlearn", theirs, 100, evidence)


def one_pass(states: int, target: float) -> Comparison:
    dataset = simulate(10_000)
    fitted = estimate(free_chain(states), dataset, Method())
    theta = fitted.binding.coordinates.parameters(Starts(fitted.binding).plain)
    ours, (loglik, _) = timed(partial(fitted.likelihood.gradient, theta), 200)
    symbols = peers.symbols_of(dataset.responses)
    theirs, _ = timed(lambda: peers.hmm(_states(states), n_iter=20, tol=-np.inf).fit(symbols))
    walk = fitted.binding.walk(theta, fitted.binding.rows)
    same = peers.hmm(
        _states(states),
        moves=walk.steps.tables[0].reshape(fitted.binding.width, -1)[:states, :states],
    )
    same.startprob_ = walk.starts[0]
    same.emissionprob_ = np.einsum("si,sj->sij", *[walk.errors[0]] * 2).reshape(states, 64)
    evidence = f"log-likelihoods differ by {abs(same.score(symbols) - loglik):.0e}"
    job = f"likelihood and gradient, {states} states, 10,000 sessions"
    return Comparison(job, ours, "hmmlearn, one EM step", theirs / 20, target, evidence)


def whole_fit(states: int, sessions: int, target: float, data_sets: int) -> Comparison:
    """Medians over data sets, as the number of steps that EM takes varies severalfold."""
    model, rows = free_chain(states), []
    for _ in range(data_sets):
        dataset = simulate(sessions)
        ours, fitted = timed(partial(estimate, model, dataset, DEFAULT), 3)
        assert fitted.search.best.converged
        symbols = peers.symbols_of(dataset.responses)
        theirs, peer = timed(partial(peers.hmm(_states(states)).fit, symbols), 1, warm=False)
        rows.append(
            (
                ours,
                theirs,
                transition_error(_moves(fitted), states),
                transition_error(peer.transmat_, states),
            )
        )
    ours, theirs, our_miss, their_miss = map(median, zip(*rows, strict=True))
    evidence = f"largest error of a transition {our_miss:.4f} against {their_miss:.4f}"
    job = f"fit {states} free states, {sessions:,} sessions"
    return Comparison(job, ours, "hmmlearn", theirs, target, evidence)


def against_msm() -> list[Comparison]:
    dataset = simulate(10_000)
    found = peers.msm(dataset.responses)
    if found is None:
        return []
    ours, fitted = timed(partial(estimate, free_chain(3), dataset, DEFAULT))
    misses = transition_error(_moves(fitted), 3), transition_error(found[1], 3)
    evidence = f"largest error of a transition {misses[0]:.4f} against {misses[1]:.4f}"
    return [
        Comparison("fit 3 free states, 10,000 sessions", ours, "R's msm", found[0], 1000, evidence)
    ]


def resample_refit() -> Comparison:
    fitted = estimate(build(load_spec("te")), simulate(10_000), Method())
    table, rng = fitted.table, np.random.default_rng()
    points = [Starts(fitted.binding).near(fitted.theta), *default_starts(fitted.problem)]
    samples = [table.outcomes.draw(table.chances(fitted.theta), rng) for _ in range(100)]
    counts = [table.outcomes.tally(sample) for sample in samples]
    ours, best = timed(lambda: [refit(table.problem(drawn), points).value for drawn in counts])
    theirs, peer = timed(lambda: [peers.slsqp(drawn.reshape(8, 8)) for drawn in counts], 1)
    gains = np.subtract(best, peer)
    evidence = f"our log-likelihood less theirs runs from {gains.min():.0e} to {gains.max():.0e}"
    return Comparison(
        "refit te to a resample", ours / 100, "SLSQP, one start", theirs / 100, 10, evidence
    )


def measure() -> list[Comparison]:
    return [
        simulation(),
        one_pass(3, 3),
        one_pass(8, 8),
        whole_fit(3, 10_000, 2, data_sets=21),
        whole_fit(8, 10_000, 20, data_sets=21),
        whole_fit(3, 10**6, 20, data_sets=5),
        *against_msm(),
        resample_refit(),
    ]
