"""What every benchmark shares: a timer, and the record of a comparison with a peer."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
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
    """How many times as fast we must be. A target of 1 / 3 allows us three times as long."""
    evidence: str
    """Why our answer is at least as accurate, in measured figures."""

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def outcome(self) -> str:
        """In bold if it misses the target."""
        words = _in_words(self.ratio)
        return words if self.ratio >= self.target else f"**{words}**"

    @property
    def goal(self) -> str:
        if self.target == 1:
            return "no longer"
        return f"{'at least' if self.target > 1 else 'at most'} {_in_words(self.target)}"


def _in_words(ratio: float) -> str:
    times = max(ratio, 1 / ratio)
    number = f"{times:,.0f}" if times >= 100 else f"{times:.3g}"
    return f"{number} times as {'fast' if ratio >= 1 else 'long'}"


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


@dataclass(frozen=True)
class Process:
    seconds: float
    megabytes: float
    output: bytes


# A child's peak memory starts from its parent's, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.run([sys.executable, *sys.argv[1:]]).returncode
seconds, usage = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
print(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), file=sys.stderr)
sys.exit(status)
"""


def process(*arguments: object, **environment: str) -> Process:
    """Run Python to its end, with bytecode cached as an installation has it."""
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    line = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, env=variables | environment)
    if done.returncode:
        raise RuntimeError(f"{arguments} ended with {done.returncode}: {done.stderr.decode()}")
    seconds, megabytes = map(float, done.stderr.split()[-2:])
    return Process(seconds, megabytes, done.stdout)


def command(*arguments: object, **environment: str) -> Process:
    return process("-m", "marterdsl", *arguments, **environment)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def spelt(seconds: float) -> str:
    return f"{seconds:.3g} s" if round(seconds, 3) >= 0.1 else f"{1000 * seconds:.2g} ms"
