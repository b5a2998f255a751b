"""Run the speed benchmarks and print them as Markdown: python -m benchmarks [AREA ...]"""

import os
import sys
from importlib import import_module

# The peers and we both get one thread for linear algebra; this must precede NumPy's import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from benchmarks.harness import Comparison, markdown, spelt

AGAINST_PEERS = ["engine", "bayes", "iid", "reading", "startup"]
ALONE = ["every_command", "growth"]


def _row(found: Comparison) -> list[str]:
    times = [spelt(found.ours), found.peer, spelt(found.theirs)]
    return [found.job, *times, found.outcome, found.goal, found.evidence]


def main(areas: list[str]) -> None:
    if unknown := set(areas) - {*AGAINST_PEERS, *ALONE}:
        sys.exit(f"no area {unknown.pop()}; there are {', '.join([*AGAINST_PEERS, *ALONE])}")
    for area in areas or [*AGAINST_PEERS, *ALONE]:
        if area in ALONE:
            table = getattr(import_module("benchmarks.commands"), area)()
        else:
            header = ["Job", "Ours", "Peer", "Theirs", "Result", "Target", "Accuracy"]
            table = markdown(header, map(_row, import_module(f"benchmarks.{area}").measure()))
        print(f"## {area}\n\n{table}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
