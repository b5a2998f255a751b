"""Progress on standard error, for work that takes more than a moment."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from marterdsl import progress
from marterdsl.render.cells import visible

QUIET_SECONDS = 2.0
REDRAW_SECONDS = 0.2
LOG_SECONDS = 10.0
"""The time between lines where a line cannot be redrawn, as in a log file."""


@dataclass(eq=False)
class _Task:
    label: str
    total: int | None
    done: int = 0

    def advance(self, steps: int) -> None:
        self.done += steps


class Meter:
    """Draws rich's progress bar from a second thread, which goes on while a kernel runs."""

    def __init__(self) -> None:
        self._tasks = [_Task("Working", None)]
        self._finished = threading.Event()
        self._announced = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        reporter = threading.Thread(target=self._report, args=[time.monotonic()], daemon=True)
        reporter.start()
        try:
            with progress.listening(self._task):
                yield
        finally:
            self._finished.set()
            reporter.join()

    @contextmanager
    def _task(self, label: str, total: int | None) -> Iterator[progress.Advance]:
        if label == progress.COMPILING and not self._announced:
            self._announced = True
            _log(f"{label}...")
        self._tasks.append(task := _Task(visible(label), total if total != 1 else None))
        try:
            yield task.advance
        finally:
            self._tasks.remove(task)

    def _report(self, began: float) -> None:
        if self._finished.wait(QUIET_SECONDS):
            return  # A quick command is spared the imports below.
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        console = Console(file=sys.stderr, force_terminal=sys.stderr.isatty())
        if not console.is_interactive:
            for line, _ in self._updates(began, LOG_SECONDS):
                _log(line)
            return
        columns = BarColumn(20), TextColumn("{task.description}", markup=False)
        with Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
            console.show_cursor()  # Otherwise it would stay hidden if the process were killed.
            for line, task in self._updates(began, REDRAW_SECONDS):
                for row in bar.task_ids:
                    bar.remove_task(row)
                bar.add_task(line, total=task.total, completed=task.done)

    def _updates(self, began: float, pause: float) -> Iterator[tuple[str, _Task]]:
        """Describe the outermost task that has a count, as it says most about the time left."""
        while not self._finished.is_set():
            *outer, last = self._tasks
            counted = (task for task in outer if task.total and last.label != progress.WAITING)
            task = next(counted, last)
            count = f": {task.done}/{task.total}," if task.total else "..."
            yield f"{task.label}{count} {time.monotonic() - began:.0f} s", task
            self._finished.wait(pause)


def _log(line: str) -> None:
    with suppress(OSError):
        print(line, file=sys.stderr)
