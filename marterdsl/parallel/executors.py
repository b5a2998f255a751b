"""Executors on this machine or a Dask cluster, each with the number of tasks it runs at once."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from marterdsl import progress
from marterdsl.support.diagnostics import MarterError, UsageError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
"""Our matrices are small, so threads for linear algebra would only compete with the workers."""
CONNECT_SECONDS = 10


@contextmanager
def local(processes: int) -> Iterator[tuple[Executor, int]]:
    from multiprocessing import Pipe

    import loky

    # Only this process holds the writing end, so the system closes the pipe however we end.
    reader, writer = Pipe(duplex=False)
    pool = loky.ProcessPoolExecutor(
        processes, initializer=_prepare_worker, initargs=(reader,), env=ONE_THREAD
    )
    with reader, writer:
        try:
            yield pool, processes
        except BrokenExecutor:
            message = "a worker process was stopped before it finished"
            hint = "it may have run out of memory: try fewer with --jobs"
            raise MarterError(message, hint=hint) from None
        finally:
            pool.shutdown(kill_workers=True)


def _prepare_worker(parent: "Connection") -> None:
    """Leave Ctrl-C to the parent, and end as soon as the parent does, even if it is killed."""

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def cluster(address: str, trial: Callable[[], object]) -> Iterator[tuple[Executor, int]]:
    """Connect, and run `trial` first to find out whether the cluster can run our tasks at all."""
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
