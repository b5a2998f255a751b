"""Progress on standard error."""

import io
import threading

import pytest

from marterdsl import progress
from marterdsl.cli import meter


class Watched(io.StringIO):
    """Signals when it has been given the awaited text."""

    def __init__(self, awaited, terminal):
        super().__init__()
        self.awaited, self.seen, self.isatty = awaited, threading.Event(), lambda: terminal

    def write(self, text):
        if self.awaited in text:
            self.seen.set()
        return super().write(text)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(["Fitting"], ""), ([progress.COMPILING] * 3, f"{progress.COMPILING}...\n")],
)
def test_quick_work_is_silent_but_compiling_is_announced_once(
    labels, expected, monkeypatch, capsys
):
    monkeypatch.setattr(meter, "QUIET_SECONDS", 3600)
    with meter.Meter().watching():
        for label in labels:
            with progress.task(label, 3) as advance:
                advance(3)
    assert capsys.readouterr().err == expected


@pytest.mark.parametrize("terminal", [True, False])
@pytest.mark.parametrize(
    ("inner", "shown"), [("Resampling", "Fitting [b]: 1/4"), (progress.WAITING, progress.WAITING)]
)
def test_long_work_shows_the_outer_count_or_a_wait(inner, shown, terminal, monkeypatch):
    monkeypatch.setattr(meter, "QUIET_SECONDS", 0)
    monkeypatch.setattr(meter, "LOG_SECONDS", 0.01)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stream := Watched(shown, terminal))
    with meter.Meter().watching(), progress.task("Fitting [b]", 4) as advance:
        advance(1)
        with progress.task(inner, 99):
            assert stream.seen.wait(60)
    assert stream.getvalue().endswith("\x1b[2K" if terminal else " s\n")  # Erased, or kept.
