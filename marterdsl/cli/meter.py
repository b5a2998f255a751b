"""Progress on standard error, for work that outlasts a moment."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TextIO

from marterdsl import progress
from marterdsl.render.cells import visible

QUIET_SECONDS = 2.0
REDRAW_SECONDS = 0.2
LOG_SECONDS = 10.0
"""Between lines where they cannot be redrawn, as in a log file."""
BAR_CELLS = 20


@dataclass(eq=False)
class _Task:
    label: str
    total: int | None
    done: int = 0

    def advance(self, steps: int) -> None:
        self.done += steps

    def describe(self, elapsed: float, *, bar: bool) -> str:
        if not self.total or self.total == 1:
            return f"{self.label}... {elapsed:.0f} s"
        filled = min(BAR_CELLS * self.done // self.total, BAR_CELLS)
        drawn = f" [{'#' * filled:<{BAR_CELLS}}]" if bar else ":"
        return f"{self.label}{drawn} {self.done}/{self.total}, {elapsed:.0f} s"


class Meter:
    """Reports from a thread of its own, so it goes on while a kernel runs."""

    def __init__(self, stream: TextIO, width: int | None) -> None:
        """`width` is that of a terminal that can redraw a line, and otherwise None."""
        self._stream = stream
        self._width = width
        self._tasks: list[_Task] = []
        self._lock = threading.Lock()
        self._finished = threading.Event()
        self._drawn = 0
        self._announced = False

    @contextmanager
    def watching(self, label: str) -> Iterator[None]:
        with progress.listening(self._task), self._task(label, None):
            reporter = threading.Thread(target=self._report, daemon=True)
            reporter.start()
            try:
                yield
            finally:
                self._finished.set()
                reporter.join()
                self._write("", keep=False)

    @contextmanager
    def _task(self, label: str, total: int | None) -> Iterator[progress.Advance]:
        task = _Task(visible(label), total)
        if label == progress.COMPILING:
            if not self._announced:
                self._announced = True
                self._write(f"{label}...", keep=True)
            yield task.advance
            return
        self._tasks.append(task)
        try:
            yield task.advance
        finally:
            self._tasks.remove(task)

    def _report(self) -> None:
        began, pause = time.monotonic(), QUIET_SECONDS
        while not self._finished.wait(pause):
            tasks = list(self._tasks)
            # The outermost count says most about how long is left, unless it is held up.
            counts = (task for task in tasks if (task.total or 0) > 1)
            shown = tasks[-1] if tasks[-1].label == progress.WAITING else next(counts, tasks[-1])
            line = shown.describe(time.monotonic() - began, bar=(self._width or 0) >= 70)
            self._write(line[: self._width and self._width - 1], keep=self._width is None)
            pause = LOG_SECONDS if self._width is None else REDRAW_SECONDS

    def _write(self, line: str, *, keep: bool) -> None:
        with self._lock, suppress(OSError):
            erase = f"\r{' ' * self._drawn}\r" if self._drawn else ""
            self._stream.write(erase + line + "\n" * keep)
            self._stream.flush()
            self._drawn = 0 if keep else len(line)
