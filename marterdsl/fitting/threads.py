"""Optimising from several starts in threads, which works because the kernels release the GIL."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import TypeVar

from marterdsl.fitting.optimum import Optimum, load_kernels
from marterdsl.likelihood.problem import Problem
from marterdsl.parallel.workers import Workers

Start = TypeVar("Start")

LEAST_COST, MOST_COST = 1e-4, 0.05
"""The range of `Problem.cost` in which threads are used. Below it they gain nothing, and above it a
copy of the work arrays for each is too large."""


def ascend_all(
    problem: Problem,
    ascend: Callable[[Problem, Start], Optimum],
    starts: Sequence[Start],
    workers: Workers,
) -> Iterator[Optimum]:
    """The optimum from each start, in order. The number of threads changes no result."""
    threads = min(workers.cores, len(starts)) if LEAST_COST < problem.cost < MOST_COST else 1
    if threads <= 1:
        yield from (ascend(problem, start) for start in starts)
        return
    load_kernels(problem)
    idle: SimpleQueue[Problem] = SimpleQueue()
    for copy in (problem, *(problem.copy_for_thread() for _ in range(threads - 1))):
        idle.put(copy)

    def run(start: Start) -> Optimum:
        own = idle.get()
        try:
            return ascend(own, start)
        finally:
            idle.put(own)

    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(run, starts)
