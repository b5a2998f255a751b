"""The permutation tests against vectorised NumPy, and how often the tests of independence reject.

`python -m benchmarks.iid` prints the rejection rates.
"""

import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import marterdsl
from benchmarks.harness import Comparison, timed
from marterdsl.iid.reversals import Series, reversal_tests
from marterdsl.results.independence import Independence
from marterdsl.support.significance import ALPHA

PERMUTATIONS = 9_999
TARGET = 10


def numpy_tests(responses: NDArray[np.int8], seed: int) -> tuple[float, float]:
    """Both p-values, with all permutations in one array and reversals as one matrix product."""
    signs = 3 - 2 * responses.reshape(len(responses), -1).astype(np.float32)
    sessions, columns = signs.shape
    stacked = np.tile(signs.T, (PERMUTATIONS + 1, 1, 1))
    np.random.default_rng(seed).permuted(stacked[1:], axis=2, out=stacked[1:])
    i, j = np.triu_indices(sessions, 1)
    reversals = (columns - (stacked.transpose(0, 2, 1) @ stacked)[:, i, j]) / 2
    variance = reversals.var(axis=1, ddof=1)
    gaps = np.arange(1, sessions)
    means = reversals @ (((j - i)[:, None] == gaps) / (sessions - gaps)).astype(np.float32)
    means -= means.mean(axis=1, keepdims=True)
    strength = abs(means @ (gaps - gaps.mean())) / np.sqrt((means**2).sum(axis=1) + 1e-30)
    reached = [(values >= values[0] * (1 - 1e-5)).mean() for values in (variance, strength)]
    return float(reached[0]), float(reached[1])


def our_tests(responses: NDArray[np.int8], seed: int) -> tuple[float, float]:
    series = Series(responses, np.arange(len(responses)))
    variance, correlation, _ = reversal_tests(series, PERMUTATIONS, [seed])
    return variance.p or 1.0, correlation.p or 1.0


def _compare(sessions: int, replicates: int, choices: int) -> Comparison:
    rng = np.random.default_rng()
    twos = rng.random((sessions, replicates, choices)) < rng.uniform(0.1, 0.9, choices)
    responses = (1 + twos).astype(np.int8)
    ours, mine = timed(partial(our_tests, responses, 1), 9)
    theirs, other = timed(partial(numpy_tests, responses, 1), 5)
    job = (
        f"both permutation tests, {PERMUTATIONS:,} permutations of {sessions} sessions "
        f"by {replicates * choices} responses"
    )
    evidence = (
        f"p = {mine[0]:.3f} and {mine[1]:.3f} against {other[0]:.3f} and {other[1]:.3f}, "
        "each with a Monte Carlo error up to 0.005"
    )
    return Comparison(job, ours, "vectorised NumPy", theirs, TARGET, evidence)


def measure() -> list[Comparison]:
    return [_compare(20, 2, 3), _compare(20, 1, 10), _compare(100, 2, 3)]


def simulated(spec: str, sessions: int, studies: int, people: int = 1) -> list[Independence]:
    import polars as pl

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        marterdsl.run(spec, sessions=sessions, participants=studies * people, seed=1, output=path)
        frame = pl.read_csv(path).with_columns(study=pl.col("participant") % studies)
    return marterdsl.independence(frame, by="study").results


def print_rates(spec: str, sessions: int, studies: int, people: int = 1) -> None:
    results = simulated(spec, sessions, studies, people)
    persons = [person for one in results for person in one.participants]
    p_values = {
        "response": [one.response.p for one in results],
        "sequence response": [one.sequence_response.p for one in results],
        "pattern sequence": [one.pattern_sequence.p for one in results],
        "successive": [one.neighbours.p for one in results],
        "variance": [person.variance.p for person in persons],
        "correlation": [person.correlation.p for person in persons],
    }
    rates = {name: np.mean([(p or 1) <= ALPHA for p in found]) for name, found in p_values.items()}
    print(f"{spec}, {studies} studies of {people} x {sessions} sessions")
    print("  rejected:", ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items()))
    print("  concluded:", dict(Counter(one.conclusion for one in results).most_common()))


if __name__ == "__main__":
    for name in ("iid1", "intrans3", "intrans2"):
        print_rates(name, 20, 600)
