"""The commands that read only a spec, as whole processes, against importing NumPy."""

import subprocess
import sys
from functools import partial

from benchmarks.harness import Comparison, timed

COMMANDS = ("check transitive4", "fmt --check intrans2", "compile thurstone5", "compile free_chain")


def _python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def measure() -> list[Comparison]:
    baseline, _ = timed(partial(_python, "-c", "import numpy"))
    return [
        Comparison(
            job=f"marterdsl {command}",
            ours=timed(partial(_python, "-m", "marterdsl", *command.split()))[0],
            peer='python -c "import numpy"',
            theirs=baseline,
            target=1 / 4,
            evidence="the peer is only a yardstick for start-up, and computes nothing",
        )
        for command in COMMANDS
    ]
