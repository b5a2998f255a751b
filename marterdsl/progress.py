"""Progress reports from long computations. The command line listens; by default nothing does."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

COMPILING = "Compiling the numerical kernels (once, after installing)"
WAITING = "Waiting for a worker of the cluster"

Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


@contextmanager
def silent(label: str, total: int | None) -> Iterator[Advance]:
    yield lambda steps: None


_listener: ContextVar[Listener] = ContextVar("listener", default=silent)


def task(label: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Report work of `total` steps, or of unknown length. Yield a function that counts steps."""
    return _listener.get()(label, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
