"""Climbing from several starts at once. The kernels release the interpreter's lock."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import TypeVar

from marterdsl.fitting.optimum import Optimum, load_kernels
from marterdsl.likelihood.problem import Problem
from marterdsl.parallel.workers import Workers

Start = TypeVar("Start")

LEAST_COST, MOST_COST = 1e-4, 0.05
"""Of an evaluation. Below, threads gain nothing; above, each one's work arrays are too large."""


def climb_all(
    problem: Problem,
    climb: Callable[[Problem, Start], Optimum],
    starts: Sequence[Start],
    workers: Workers,
) -> Iterator[Optimum]:
    """In order. Each climb is the same whichever thread takes it."""
    threads = min(workers.cores, len(starts)) if LEAST_COST < problem.cost < MOST_COST else 1
    if threads <= 1:
        yield from (climb(problem, start) for start in starts)
        return
    load_kernels(problem)
    idle: SimpleQueue[Problem] = SimpleQueue()
    for copy in (problem, *(problem.twin() for _ in range(threads - 1))):
        idle.put(copy)

    def run(start: Start) -> Optimum:
        own = idle.get()
        try:
            return climb(own, start)
        finally:
            idle.put(own)

    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(run, starts)
