"""Other processes to run tasks in: on this machine, or on a Dask cluster.

Each executor comes with the number of tasks that it can run at once.
"""

import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import contextmanager

from marterdsl import progress
from marterdsl.support.diagnostics import MarterError, UsageError

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
"""Our matrices are small, so threads for linear algebra would only fight the workers."""
CONNECT_SECONDS = 10


@contextmanager
def local(processes: int) -> Iterator[tuple[Executor, int]]:
    import loky

    pool = loky.ProcessPoolExecutor(processes, initializer=_leave_interrupts, env=ONE_THREAD)
    try:
        yield pool, processes
    except BrokenExecutor:
        hint = "it may have run out of memory: try fewer with --jobs"
        raise MarterError("a worker process was stopped before it finished", hint=hint) from None
    finally:
        pool.shutdown(kill_workers=True)


def _leave_interrupts() -> None:
    """Ctrl-C is the parent's to handle: it kills the workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def cluster(address: str, trial: Callable[[], object]) -> Iterator[tuple[Executor, int]]:
    """`trial` is run there first. It fails on a cluster that could not run the real tasks."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        hint = 'install the extra from the project folder: pip install ".[dask]"'
        raise UsageError("--scheduler needs Dask", hint=hint) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        executor = client.get_executor(pure=False)
        try:
            # A cluster may have no workers until it has a task, and then get them from a queue.
            with progress.task(progress.WAITING):
                executor.submit(trial).result()
        except MarterError:
            raise
        except Exception as error:  # Dask passes on whatever the other side raised.
            cause = error.__cause__ or error
            hint = "install this version of marterdsl on its scheduler and its workers"
            raise UsageError(f"the cluster cannot run marterdsl: {cause}", hint=hint) from None
        try:
            yield executor, max(sum(client.nthreads().values()), 1)
        except (KilledWorker, CancelledError):
            message = f"the cluster at {address} stopped before it finished"
            raise MarterError(message, hint="see the logs of its workers") from None
