"""What every benchmark shares: a timer, and the record of a comparison with a peer."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Comparison:
    job: str
    ours: float
    """Seconds."""
    peer: str
    theirs: float
    target: float
    """The least acceptable ratio, theirs / ours."""
    evidence: str
    """Why our answer is at least as accurate, in measured figures."""

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def timed(job: Callable[[], Value], repeats: int = 5, *, warm: bool = True) -> tuple[float, Value]:
    """The median seconds that the job takes, and its result."""
    if warm:
        job()
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        value = job()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), value
