"""Every command at three sizes, through the command line and the Python API, on a random model."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import marterdsl
from benchmarks.harness import command, markdown, spelt, timed
from marterdsl.model.scale import FORCED_CHOICE

# (participants, sessions, states of the spec for the commands that take no data)
SIZES = {"small": (1, 20, 4), "usual": (30, 40, 12), "ten times": (300, 40, 120)}
GROWTH = [
    ("intrans2", "intrans2", [(1, 10**6), (1, 10**7)]),
    ("intrans2", "te", [(1, 10**6), (1, 10**7)]),
    ("individual", "individual", [(100, 100), (1000, 100)]),
]


def random_spec(rng: np.random.Generator, n_states: int, choices: int) -> str:
    """A chain along some of the patterns."""
    states = rng.permutation(FORCED_CHOICE.pattern_names(choices))[:n_states].tolist()
    p, q, e = rng.uniform(0.05, 0.2, 3).round(3)
    design = "" if choices == 3 else "stimuli { A, B, C, D, E }\ndesign { choices all pairs }\n"
    return (
        f'model drawn extends "intrans2.marter"\n{design}'
        f"parameters {{ p = {p}, q = {q}, e = {e} }}\n"
        f"states {{ {', '.join(states)} }}\n"
        f"transitions {{ {' -> '.join(states)}: p, {' -> '.join(states[::-1])}: q }}\n"
    )


def _jobs(
    folder: Path, participants: int, sessions: int, states: int
) -> dict[str, tuple[list, dict]]:
    """Each command's positional arguments and options."""
    spec, sized, data = folder / "drawn.marter", folder / "sized.marter", folder / "data.csv"
    sized.write_text(random_spec(np.random.default_rng(), states, 10))
    size = {"participants": participants, "sessions": sessions}
    named = {"choices": "A vs B, B vs C, C vs A"}
    return {
        "run": ([spec], {**size, "output": data}),
        "data": ([data], {}),
        "fit": ([spec, data], {}),
        "compare": ([["te", "transitive4", spec], data], {}),
        "decode": ([spec, data], {}),
        "independence": ([data], {}),
        "bayes": ([["wst", "sst", "mmtp"], data], named),
        "power": ([spec], {**size, "fit": "te", "studies": 20}),
        "report": ([["te", spec], data], {"output": folder / "report.html"}),
        "check": ([sized], {}),
        "compile": ([sized], {}),
        "fmt": ([sized], {}),
        "graph": ([sized], {"output": folder / "graph.svg"}),
        "specs": ([], {}),
    }


def _cell(name: str, arguments: list, options: dict) -> str:
    call = partial(getattr(marterdsl, name), *arguments, **options)
    in_python, _ = timed(call, 1, warm=False)
    words = [
        word for given in arguments for word in (given if isinstance(given, list) else [given])
    ]
    done = command(name, *words, *(f"--{option}={value}" for option, value in options.items()))
    return f"{spelt(done.seconds)}, {spelt(in_python)}, {done.megabytes:.0f} MB"


def every_command() -> str:
    cells: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "drawn.marter").write_text(random_spec(np.random.default_rng(), 4, 3))
        for job, (arguments, options) in _jobs(folder, 2, 10, 3).items():
            getattr(marterdsl, job)(*arguments, **options)  # Loads what the API needs.
        for at, size in enumerate(SIZES.values()):
            for job, (arguments, options) in _jobs(folder, *size).items():
                cell = "" if at and job == "specs" else _cell(job, arguments, options)
                cells.setdefault(job, []).append(cell)
    header = ["{}: {} x {}, or {} states".format(name, *size) for name, size in SIZES.items()]
    return markdown(["Command", *header], ([f"`{job}`", *row] for job, row in cells.items()))


def growth() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        data = Path(name, "data.csv")
        for simulated, fitted, sizes in GROWTH:
            for people, sessions in sizes:
                command(
                    "run", simulated, "--participants", people, "--sessions", sessions, "-o", data
                )
                done = command("fit", fitted, data, "--bootstrap", 0)
                size = f"{people:,} x {sessions:,}"
                rows.append([f"`{fitted}`", size, spelt(done.seconds), f"{done.megabytes:,.0f} MB"])
    return markdown(["Fitted", "People x sessions", "Time", "Peak memory"], rows)
