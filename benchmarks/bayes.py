"""Bayes factors for five stimuli, against drawing from the posterior and counting in NumPy.

`python -m benchmarks.bayes` also measures how honest the standard errors and the tests are,
which takes about five minutes.
"""

import math
from collections.abc import Callable
from functools import cache
from itertools import combinations, permutations

import numpy as np

from benchmarks.harness import Comparison, timed
from marterdsl import compiler
from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.inference.binary.intervals import intervals_of
from marterdsl.inference.binary.significance import likelihood_ratio_tests
from marterdsl.model.choice import Choice
from marterdsl.model.model import Model
from marterdsl.regions.evidence.draw import draw_probabilities
from marterdsl.regions.evidence.factors import PRECISION, posterior_of
from marterdsl.regions.evidence.importance import ImportanceSampler
from marterdsl.regions.evidence.integrators import integrator_for
from marterdsl.regions.evidence.smc import SequentialMonteCarlo
from marterdsl.regions.geometry.feasible_region import feasible_region
from marterdsl.regions.geometry.subregions import subregions_of
from marterdsl.regions.mle.maximum import maximize
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.arrays import Floats, Ints

PAPER_DRAWS = 100_000
ORDERS = ("wst", "mst", "sst")
PAIRS = list(combinations(range(5), 2))


@cache
def model(name: str, stimuli: int = 5) -> Model:
    choices = tuple(Choice.between(a, b) for a, b in combinations("ABCDEFGH"[:stimuli], 2))
    return compiler.build(compiler.load_spec(name), choices)


def responses(chances: Floats, trials: int, rng: np.random.Generator) -> Ints:
    first = rng.binomial(trials, chances)
    return np.column_stack([first, trials - first])


def participants(rng: np.random.Generator) -> list[Ints]:
    """Three from each model, with 20 trials a pair."""
    people = [p for name in (*ORDERS, "mmtp") for p in draw_probabilities(model(name), 3, rng)]
    return [responses(chances, 20, rng) for chances in people]


def posterior_draws(counts: Ints, rng: np.random.Generator) -> dict[tuple[int, int], Floats]:
    draws = rng.beta(counts[:, :1] + 1, counts[:, 1:] + 1, (len(counts), PAPER_DRAWS))
    return dict(zip(PAIRS, draws, strict=True))


def count_orders(counts: Ints, rng: np.random.Generator) -> Floats:
    """The shares of the draws that satisfy WST, MST and SST."""
    chance = posterior_draws(counts, rng)
    chance |= {(b, a): 1 - values for (a, b), values in chance.items()}
    inside = np.ones((3, PAPER_DRAWS), bool)
    for a, b, c in permutations(range(5), 3):
        lower, upper = (
            np.minimum(chance[a, b], chance[b, c]),
            np.maximum(chance[a, b], chance[b, c]),
        )
        excused = lower < 0.5
        for row, least in zip(inside, (0.5, lower, upper), strict=True):
            row &= excused | (chance[a, c] >= least)
    return np.asarray(inside.mean(axis=1))


def count_mixtures(counts: Ints, rng: np.random.Generator) -> float:
    chance, inside = posterior_draws(counts, rng), np.ones(PAPER_DRAWS, bool)
    for a, b, c in combinations(range(5), 3):
        total = chance[a, b] + chance[b, c] - chance[a, c]
        inside &= (total >= 0) & (total <= 1)
    return float(inside.mean())


def measure() -> list[Comparison]:
    rng = np.random.default_rng(7)
    people = participants(rng)
    return [_orders(people, rng), _mixtures(people, rng)]


def _orders(people: list[Ints], rng: np.random.Generator) -> Comparison:
    ours, logs = timed(
        lambda: [[posterior_of(model(m), c, 1).log_probability for m in ORDERS] for c in people], 3
    )
    theirs, shares = timed(lambda: np.array([count_orders(c, rng) for c in people]), 1, warm=False)
    masses = np.exp(logs)
    errors = np.sqrt(np.maximum(masses * (1 - masses), 1 / PAPER_DRAWS) / PAPER_DRAWS)
    evidence = (
        f"exact, with means; counting is within {(abs(shares - masses) / errors).max():.1f} "
        f"of its standard errors, and gives 0 for {(shares == 0).sum()} of {shares.size} factors"
    )
    job = "WST, MST and SST for one participant, 5 stimuli"
    peer = "NumPy, counting 100,000 draws"
    return Comparison(job, ours / len(people), peer, theirs / len(people), 2, evidence)


def _mixtures(people: list[Ints], rng: np.random.Generator) -> Comparison:
    """Counting needs (1 - mass) / (mass * error^2) draws; its time is scaled to that many."""
    runs = []
    for counts in people:
        ours, found = timed(lambda: posterior_of(model("mmtp"), counts, 1), 3)  # noqa: B023
        batch, share = timed(lambda: count_mixtures(counts, rng), 1, warm=False)  # noqa: B023
        mass = math.exp(found.log_probability)
        theirs = batch / PAPER_DRAWS * (1 - mass) / (mass * PRECISION**2)
        score = abs(share - mass) / math.sqrt(
            mass * (1 - mass) / PAPER_DRAWS + (mass * found.se) ** 2
        )
        runs.append((theirs / ours, ours, theirs, found.se, score))
    ratios, _, _, errors, scores = zip(*runs, strict=True)
    _, ours, theirs, _, _ = sorted(runs)[(len(runs) - 1) // 2]
    evidence = (
        f"median of {len(runs)} people (least ratio {min(ratios):.0f}); our standard error "
        f"is at most {max(errors):.2%}, and the methods agree within {max(scores):.1f} errors"
    )
    job = "MMTP for one participant to 0.2%, 5 stimuli"
    return Comparison(job, ours, "NumPy, counting draws to the same error", theirs, 10, evidence)


def error_scores(name: str, stimuli: int, trials: int, annealed: bool, cases: int) -> Floats:
    """(sampled - true) / reported error. For MMTP the truth is a run five times as precise."""
    (subregion,) = subregions_of(feasible_region(model(name, stimuli), "integrate"))
    rng, scores = np.random.default_rng(1), []
    sampler, annealing = ImportanceSampler(subregion), SequentialMonteCarlo(subregion)
    for _ in range(cases):
        counts = responses(rng.random(len(subregion.variables)), trials, rng)
        truth = integrator_for(subregion).integrate(counts, rng, PRECISION / 5)
        found = (
            annealing.integrate(counts, rng)
            if annealed
            else sampler.integrate(counts, rng, PRECISION)
        )
        if found:
            scores.append((found.log - truth.log) / math.hypot(found.se, truth.se))
    return np.array(scores)


def tallies(fitted: Model, counts: Ints) -> Dataset:
    cells = np.kron(np.eye(len(counts), dtype=np.int8), np.array([[1], [2]], np.int8))[:, None]
    zeros = np.zeros(counts.size, np.int64)
    rows = Dataset(fitted.choices, cells, Column(zeros, ("1",)), zeros, "response", counts.ravel())
    return rows.take(counts.ravel() > 0)


Study = Callable[[Model, np.random.Generator], tuple[Floats, Dataset]]
"""Draws the true mean probabilities, and data from them."""


def independent(truth: Callable[[np.random.Generator], Floats]) -> Study:
    def study(fitted: Model, rng: np.random.Generator) -> tuple[Floats, Dataset]:
        chances = truth(rng)
        return chances, tallies(fitted, responses(chances, 20, rng))

    return study


def dependent(means: list[float], people: int, sessions: int, stay: float = 0.0) -> Study:
    """Each person's probabilities are Beta, with concentration 10. A lone person's instead switch
    between 0.05 and 0.95, and are drawn afresh in a session with probability 1 - stay."""
    mean, owners = np.array(means), np.arange(people).repeat(sessions)

    def study(fitted: Model, rng: np.random.Generator) -> tuple[Floats, Dataset]:
        chances = rng.beta(10 * mean, 10 * (1 - mean), (people, len(mean)))[owners]
        if people == 1:
            chances = 0.05 + 0.9 * (rng.random(chances.shape) < (mean - 0.05) / 0.9)
            for now, before in zip(chances[1:], chances, strict=False):
                np.copyto(now, before, where=rng.random(len(mean)) < stay)
        given = (1 + (rng.random(chances.shape) > chances)).astype(np.int8)[:, None]
        participant = Column(owners, tuple(map(str, range(people))))
        return mean, Dataset(fitted.choices, given, participant, np.arange(len(given)))

    return study


def error_rates(fitted: Model, draw: Study, studies: int) -> tuple[float, float]:
    """How often the test rejects at 5% (39 resamples suffice), and the intervals cover."""
    rng, rejected, covered = np.random.default_rng(1), [], []
    for study in range(studies):
        chances, data = draw(fitted, rng)
        optimum = maximize(fitted, data.choice_counts().sum(axis=0))
        test = likelihood_ratio_tests([optimum], data, Resampling(39, study))[0]
        rejected.append(test.rejects)
        if study % 8 == 0:
            found = intervals_of(fitted, optimum, data, "profile").estimates.values()
            covered += [
                (e.lower or 0) <= p <= (e.upper or 0) for e, p in zip(found, chances, strict=True)
            ]
    return float(np.mean(rejected)), float(np.mean(covered))


def print_errors() -> None:
    samplers = [("mmtp", 5, 20, False, 100), ("mst", 4, 6, False, 100), ("sst", 5, 20, True, 60)]
    for case in [*samplers, ("mst", 5, 1000, True, 40)]:
        scores = error_scores(*case)
        within = (abs(scores) < 1.96).mean()
        print(
            case,
            f"{len(scores)} sampled: rms {math.sqrt((scores**2).mean()):.2f}, {within:.0%} within",
        )


def print_rates(studies: int = 1000) -> None:
    face = np.array([2, 1, 1, 2, 2, 3]) / 3
    truths: list[tuple[str, int, str, Callable[[np.random.Generator], Floats]]] = [
        ("sst", 4, "all 0.75", lambda rng: np.full(6, 0.75)),
        ("sst", 4, "all 0.95", lambda rng: np.full(6, 0.95)),
        ("sst", 5, "all 0.75", lambda rng: np.full(10, 0.75)),
        ("mst", 5, "all 0.75", lambda rng: np.full(10, 0.75)),
        ("mmtp", 4, "a mixture of three rankings", lambda rng: face),
        ("wst", 5, "all 0.5", lambda rng: np.full(10, 0.5)),
        (
            "sst",
            5,
            "uniform on the region",
            lambda rng: draw_probabilities(model("sst"), 1, rng)[0],
        ),
    ]
    cells = [(name, size, label, independent(truth)) for name, size, label, truth in truths]
    for name, stimuli, means in ("wst", 3, [0.85, 0.5, 0.85]), ("sst", 4, [0.75] * 6):
        for size in (1, 20, 0.0), (1, 20, 0.5), (1, 100, 0.8), (5, 20, 0.0), (20, 10, 0.0):
            label = f"{means}, (people, sessions, stay) = {size}"
            cells.append((name, stimuli, label, dependent(means, *size)))
    for name, stimuli, label, draw in cells:
        rate, coverage = error_rates(model(name, stimuli), draw, studies)
        print(f"{name}, {stimuli} stimuli, {label}: rejects {rate:.1%}, covers {coverage:.1%}")


if __name__ == "__main__":
    for found in measure():
        print(f"{found.job}: {found.ours * 1e3:.1f} ms, {found.ratio:.1f} times; {found.evidence}")
    print_errors()
    print_rates()
