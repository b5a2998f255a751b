"""Do the default tests reject 5% of true models, and the default intervals cover 95%?

    python -m benchmarks.calibration [--studies 1000] [--intervals 300] [--whole] [--only ROW ...]

Prints one Markdown row for each design. A test's size is measured by the warp-speed method: each
study gives one resample, and the studies' statistics are compared with all of those together. With
--whole, every study is resampled in full, as `fit` does it.
"""

import argparse
import os
from functools import partial

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # This must precede NumPy's import.

import numpy as np

from benchmarks.calibration.cells import CELLS, Cell
from benchmarks.calibration.study import TESTS, Outcome, analyse
from marterdsl.parallel.workers import Workers

REJECTS, COVERS, POWER, ANY = (0.03, 0.07), (0.92, 0.98), (0.9, 1.0), (0.0, 1.0)
FEWER = 0.3
"""The share of the studies that a slow design gets."""
HEADER = "Row", "Truth", "Fitted", "People", "Sessions", "Fit", "Parent", "States", "Errors"


def _percent(rate: float, target: tuple[float, float]) -> str:
    missed = not target[0] <= round(rate, 3) <= target[1]
    return f"**{100 * rate:.1f}**" if missed else f"{100 * rate:.1f}"


def _rejects(outcomes: list[Outcome], test: str, target: tuple[float, float]) -> str:
    if ps := [one.p[test] for one in outcomes if one.p.get(test)]:
        return _percent(float(np.mean(np.array(ps) <= 0.05)), target)
    resampled = [one.resampled[test] for one in outcomes if test in one.resampled]
    if not resampled:
        return ""
    observed = np.array([one.observed[test] for one in outcomes])
    return _percent(float(np.mean(observed > np.nanquantile(resampled, 0.95) + 1e-6)), target)


def _covers(outcomes: list[Outcome], *, errors: bool) -> str:
    """The lowest and highest coverage among the quantities."""
    names = {name for one in outcomes for name in one.covered if name.startswith("error") == errors}
    rates = [np.mean([one.covered[n] for one in outcomes if n in one.covered]) for n in names]
    ends = (min(rates), max(rates)) if rates else ()
    return " to ".join(dict.fromkeys(_percent(float(rate), COVERS) for rate in ends))


def _study(cell: Cell, row: int, arguments: argparse.Namespace, number: int) -> Outcome:
    intervals = number < arguments.intervals * (FEWER if cell.slow else 1) and not cell.power
    return analyse(cell, (arguments.seed, row, number), intervals=intervals, whole=arguments.whole)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--intervals", type=int, default=300, help="studies that get intervals")
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--seed", type=int, default=2, help="the methods were tuned on seed 1")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--only", type=int, nargs="+", default=range(1, len(CELLS) + 1))
    arguments = parser.parse_args()
    print("| " + " | ".join([*HEADER, "Not converged"]) + " |\n" + "| --- " * 10 + "|")
    for row in arguments.only:
        cell = CELLS[row - 1]
        study = partial(_study, cell, row, arguments)
        numbers = range(round(arguments.studies * (FEWER if cell.slow else 1)))
        outcomes = list(Workers(arguments.jobs).map(study, numbers, "Studies"))
        targets = (ANY, POWER) if cell.power else (REJECTS, REJECTS)
        cells = [row, cell.truth, cell.spec, cell.people, cell.sessions]
        cells += [_rejects(outcomes, *pair) for pair in zip(TESTS, targets, strict=True)]
        cells += [_covers(outcomes, errors=False), _covers(outcomes, errors=True)]
        cells.append(sum(not one.converged for one in outcomes))
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
