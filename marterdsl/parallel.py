"""Running independent tasks here, on this machine's cores or on a Dask cluster.

Tasks carry their own seeds and results come back in order, so where they ran never shows.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from marterdsl import progress
from marterdsl.diagnostics import UsageError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

WORTH_WORKERS_SECONDS = 3.0
"""Work expected to end sooner than this is done before workers could have started."""
BATCH_SECONDS = 0.2
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """None means every core."""
    scheduler: str | None = None
    """The address of a Dask scheduler."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"--jobs must be at least 1, not {self.jobs}")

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
                # The first task may have paid for imports and compiling, so it sets no pace.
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
        return long and total - done > 1 and self._cores() > 1

    def _cores(self) -> int:
        import loky

        return self.jobs or int(loky.cpu_count())

    def _share(
        self, function: Callable[[Task], Outcome], tasks: Sequence[Task], pace: float
    ) -> Iterator[Outcome]:
        """This process is one of the local workers, so none of its time goes on their start-up."""
        with self._executor() as (executor, width):
            size = max(1, min(int(BATCH_SECONDS / max(pace, 1e-6)), len(tasks) // (8 * width)))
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
                    started.append(executor.submit(_run_batch, function, batch))
                while started and (started[0].done() or len(started) > 32 * width):
                    yield from started.popleft().result()
            while started:
                yield from started.popleft().result()

    @contextmanager
    def _executor(self) -> Iterator[tuple[Executor, int]]:
        if self.scheduler:
            with _dask_executor(self.scheduler) as found:
                yield found
            return
        import loky

        others = self._cores() - 1
        pool = loky.ProcessPoolExecutor(others, initializer=_leave_interrupts, env=_ONE_THREAD)
        try:
            yield pool, others
        finally:
            pool.shutdown(kill_workers=True)


HERE = Workers(jobs=1)


def _run_batch(function: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    with progress.listening(progress.silent):
        return [function(task) for task in tasks]


def _leave_interrupts() -> None:
    """Ctrl-C is the parent's to handle: it kills the workers."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def _dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        hint = 'install the extra from the project folder: pip install ".[dask]"'
        raise UsageError("--scheduler needs Dask", hint=hint) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        threads = sum(client.nthreads().values()) or os.cpu_count() or 1
        yield client.get_executor(pure=False), threads
