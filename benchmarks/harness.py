"""What every benchmark shares: a timer, and the record of a comparison with a peer."""

import os
import statistics
import subprocess
import sys
import tempfile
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


@dataclass(frozen=True)
class Process:
    seconds: float
    megabytes: float
    output: bytes


def process(*arguments: object, **environment: str) -> Process:
    """Run Python to its end, with bytecode cached as an installation has it."""
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        child = subprocess.Popen(command, stdout=output, stderr=errors, env=variables | environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise RuntimeError(f"{command} failed: {errors.read().decode()}")
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        return Process(seconds, kilobytes / 1024, output.read())


def command(*arguments: object, **environment: str) -> Process:
    return process("-m", "marterdsl", *arguments, **environment)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def spelt(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.2g} ms"
