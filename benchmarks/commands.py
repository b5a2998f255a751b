"""Every command at three sizes, through the command line and the Python API, on a random model."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import marterdsl
from benchmarks.harness import command, markdown, spelt, timed

# (participants, sessions)
SIZES = {"small": (1, 20), "usual": (30, 40), "ten times": (300, 40)}
GROWTH = [
    ("intrans2", "intrans2", [(1, 10**6), (1, 10**7)]),
    ("intrans2", "te", [(1, 10**6), (1, 10**7)]),
    ("individual", "individual", [(100, 100), (1000, 100)]),
]


def random_spec(rng: np.random.Generator) -> str:
    """A chain along four of the eight patterns."""
    states = [f"{n:03b}".replace("1", "2").replace("0", "1") for n in rng.permutation(8)[:4]]
    p, q, e = rng.uniform(0.05, 0.2, 3).round(3)
    return (
        'model drawn extends "intrans2.marter"\n\n'
        f"parameters {{\n  p = {p}\n  q = {q}\n  e = {e}\n}}\n\n"
        f"states {{ {', '.join(states)} }}\n\n"
        f"transitions {{\n  {' -> '.join(states)}: p\n  {' -> '.join(states[::-1])}: q\n}}\n"
    )


def _jobs(folder: Path, participants: int, sessions: int) -> dict[str, tuple[list, dict]]:
    """Each command's positional arguments and options."""
    spec, data = folder / "drawn.marter", folder / "data.csv"
    size, named = (
        {"participants": participants, "sessions": sessions},
        {"choices": "A vs B, B vs C, C vs A"},
    )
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
        "check": ([spec], {}),
        "compile": ([spec], {}),
        "fmt": ([spec], {}),
        "graph": ([spec], {"output": folder / "graph.svg"}),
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
        (folder / "drawn.marter").write_text(random_spec(np.random.default_rng()))
        for job, (arguments, options) in _jobs(folder, 2, 10).items():
            getattr(marterdsl, job)(*arguments, **options)  # Loads what the API needs.
        for at, size in enumerate(SIZES.values()):
            for job, (arguments, options) in _jobs(folder, *size).items():
                sized = job not in ("check", "compile", "fmt", "graph", "specs")
                cells.setdefault(job, []).append(
                    _cell(job, arguments, options) if sized or not at else ""
                )
    header = [f"{name}: {people} x {sessions}" for name, (people, sessions) in SIZES.items()]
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
