"""Do the default tests reject 5% of true models, and the default intervals cover 95%?

    python -m benchmarks.calibration [--studies 1000] [--jobs N] [--only CASE ...]

Prints one Markdown row for each case and size.
"""

import argparse
from itertools import product

import marterdsl
from marterdsl.results.power import ModelPower, Rate

# Each simulated spec, with a true model to fit: a mixture that ignores its drift, or itself.
CASES = [
    ("intrans2", "intransitive4"),
    ("trans1", "transitive4"),
    ("trans3", "transitive"),
    ("intrans3", "intransitive4"),
    ("intrans2", "intrans2"),
]
SESSIONS = [20, 50, 200, 2000]
PARTICIPANTS = [1, 30]
SEED = 2
"""Not the seed of the studies on which the methods' constants were chosen."""
REJECTS, COVERS, COVERS_FROM = (0.03, 0.07), (0.92, 0.98), 50


def _percent(rate: float, target: tuple[float, float] | None) -> str:
    missed = target is not None and not target[0] <= round(rate, 3) <= target[1]
    return f"**{100 * rate:.1f}**" if missed else f"{100 * rate:.1f}"


def _rejects(rate: Rate | None) -> str:
    return _percent(rate.rate, REJECTS) if rate else ""


def _covers(rates: list[float], target: tuple[float, float] | None) -> str:
    ends = dict.fromkeys(
        _percent(rate, target) for rate in sorted(rates)[:: max(len(rates) - 1, 1)]
    )
    return " to ".join(ends)


def row(simulated: str, participants: int, sessions: int, found: ModelPower) -> str:
    """Coverage is the range over the quantities."""
    covered = {name: r for name, r in found.recovery.items() if r.coverage and r.truth}
    process, errors = [], []
    for name, recovery in covered.items():
        kind = errors if name == "e" or name.startswith("error") else process
        kind.append(recovery.coverage.rate)
    target = COVERS if sessions >= COVERS_FROM else None
    cells = [simulated, found.model, participants, sessions]
    cells += [_rejects(found.gof_rejects), _rejects(found.versus_parent_rejects)]
    cells += [
        _covers(process, target),
        _covers(errors, target),
        found.failed,
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--only", type=int, nargs="+", default=range(len(CASES)), help="from 0")
    arguments = parser.parse_args()
    print(
        "| Truth | Fitted | People | Sessions | Fit test | Against parent "
        "| States, moves | Errors | Failed |"
    )
    print("| --- " * 9 + "|")
    for case, participants, sessions in product(arguments.only, PARTICIPANTS, SESSIONS):
        simulated, fitted = CASES[case]
        size = {"sessions": sessions, "participants": participants, "seed": SEED}
        result = marterdsl.power(
            simulated, fit=fitted, studies=arguments.studies, jobs=arguments.jobs, **size
        )
        print(row(simulated, participants, sessions, result.results[0].models[0]), flush=True)


if __name__ == "__main__":
    main()
