"""Progress on standard error."""

import io
import threading

from marterdsl import progress
from marterdsl.cli import meter


class Watched(io.StringIO):
    """Signals when it has been given the awaited text."""

    def __init__(self, awaited):
        super().__init__()
        self.awaited, self.seen = awaited, threading.Event()

    def write(self, text):
        if self.awaited in text:
            self.seen.set()
        return super().write(text)


def test_quick_work_is_silent(monkeypatch):
    monkeypatch.setattr(meter, "QUIET_SECONDS", 3600)
    stream = io.StringIO()
    with meter.Meter(stream, 80).watching("Running"), progress.task("Fitting", 3) as advance:
        advance(3)
    assert stream.getvalue() == ""


def test_compiling_is_announced_once_even_in_a_log(monkeypatch):
    monkeypatch.setattr(meter, "QUIET_SECONDS", 3600)
    stream = io.StringIO()
    with meter.Meter(stream, None).watching("Running"):
        for _ in range(3):
            with progress.task(progress.COMPILING):
                pass
    assert stream.getvalue() == f"{progress.COMPILING}...\n"


def test_long_work_shows_the_outer_count_and_then_clears_it(monkeypatch):
    monkeypatch.setattr(meter, "QUIET_SECONDS", 0)
    stream = Watched("Fitting [#####               ] 1/4")
    with meter.Meter(stream, 80).watching("Running"), progress.task("Fitting", 4) as advance:
        advance(1)
        with progress.task("Resampling", 99):
            assert stream.seen.wait(60)
    assert stream.getvalue().endswith(" \r")
    assert "\n" not in stream.getvalue()


def test_a_wait_for_a_cluster_shows_in_place_of_the_count(monkeypatch):
    monkeypatch.setattr(meter, "QUIET_SECONDS", 0)
    stream = Watched(progress.WAITING)
    watching = meter.Meter(stream, 80).watching("Running")
    with watching, progress.task("Fitting", 4), progress.task(progress.WAITING):
        assert stream.seen.wait(60)
