"""Running independent tasks here, on this machine's cores or on a Dask cluster.

Tasks carry their own seeds and results come back in order, so the workers change no result.
"""

import pickle
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from marterdsl import progress
from marterdsl.parallel import executors
from marterdsl.support.diagnostics import UsageError
from marterdsl.support.version import __version__

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

WORTH_WORKERS_SECONDS = 3.0
"""Shorter work stays in this process, as it would end before the workers had started."""
BATCH_SECONDS = 0.2


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """None means every core."""
    scheduler: str | None = None
    """The address of a Dask scheduler."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"--jobs must be at least 1, not {self.jobs}")

    @property
    def cores(self) -> int:
        """The cores to use on this machine, within any limit of a container or a batch system."""
        if self.jobs:
            return self.jobs
        import loky

        return int(loky.cpu_count())

    def map(
        self, function: Callable[[Task], Outcome], tasks: Sequence[Task], label: str
    ) -> Generator[Outcome, None, None]:
        """Yield `function(task)` for each task in order. Closing the generator stops the work.

        The first tasks run here, which times them and leaves compiled kernels in the cache.
        """
        with progress.task(label, len(tasks)) as advance:
            done, seconds = 0, 0.0
            while done < len(tasks) and not self._worth_sharing(done, len(tasks), seconds):
                began = time.perf_counter()
                (outcome,) = _run_batch(function, tasks[done : done + 1])
                # The first task is not timed, since it may include imports and compiling.
                seconds += time.perf_counter() - began if done else 0.0
                done += 1
                advance(1)
                yield outcome
            if done < len(tasks):
                for outcome in self._share(function, tasks[done:], seconds / max(done - 1, 1)):
                    advance(1)
                    yield outcome

    def _worth_sharing(self, done: int, total: int, seconds: float) -> bool:
        if done < 2 or self.scheduler:
            return done >= 2
        remaining = seconds / (done - 1) * (total - done)
        long = seconds > WORTH_WORKERS_SECONDS / 8 and remaining > WORTH_WORKERS_SECONDS
        return long and total - done > 1 and self.cores > 1

    def _share(
        self, function: Callable[[Task], Outcome], tasks: Sequence[Task], task_seconds: float
    ) -> Iterator[Outcome]:
        """Send batches of tasks to the workers, and run one here whenever they are all busy."""
        from cloudpickle import dumps

        # Pickling here gives each batch its own copy of the work arrays. It also stops Dask from
        # mistaking a task that is a tuple for a function call.
        remote = partial(_run_packed, __version__, dumps(function))
        with self._executor() as (executor, width):
            fill = int(BATCH_SECONDS / max(task_seconds, 1e-6))
            size = max(1, min(fill, len(tasks) // (8 * width)))
            started: deque[Future[list[Outcome]]] = deque()
            for first in range(0, len(tasks), size):
                batch = tasks[first : first + size]
                # Workers need batches in reserve while this process is busy, but few near the end.
                depth = 5 * width if len(tasks) - first > 8 * width * size else 2 * width
                busy = sum(not future.done() for future in started) >= depth
                if busy and not self.scheduler:
                    started.append(Future())
                    started[-1].set_result(_run_batch(function, batch))
                else:
                    started.append(executor.submit(remote, dumps(batch)))
                while started and (started[0].done() or len(started) > 32 * width):
                    yield from started.popleft().result()
            while started:
                yield from started.popleft().result()

    def _executor(self) -> AbstractContextManager[tuple[Executor, int]]:
        if self.scheduler:
            return executors.cluster(self.scheduler, partial(_verify_version, __version__))
        return executors.local(self.cores - 1)


HERE = Workers(jobs=1)


def _run_batch(function: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    with progress.listening(progress.silent):
        return [function(task) for task in tasks]


def _run_packed(version: str, function: bytes, tasks: bytes) -> list[Any]:
    _verify_version(version)
    return _run_batch(pickle.loads(function), pickle.loads(tasks))


def _verify_version(wanted: str) -> None:
    """Refuse a worker with another version of marterdsl, which might give other numbers."""
    if wanted != __version__:
        message = f"a worker has marterdsl {__version__}, and this is {wanted}"
        raise UsageError(message, hint="install the same version on all of them")
