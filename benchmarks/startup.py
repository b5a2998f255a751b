"""Whole processes, with start-up and reading included."""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

import marterdsl
from benchmarks import peers
from benchmarks.engine import THREE_STATES, transition_error
from benchmarks.harness import Comparison, Process, command, process, timed

YARDSTICK = "the peer is only a yardstick for start-up"


def _median(job: Callable[[], Process]) -> Process:
    return sorted((job() for _ in range(5)), key=lambda run: run.seconds)[2]


def _against_import(module: str, lines: list[str]) -> list[Comparison]:
    baseline = _median(partial(process, "-c", f"import {module}")).seconds
    return [
        Comparison(
            f"`marterdsl {' '.join(Path(word).name for word in line.split())}`",
            _median(partial(command, *line.split())).seconds,
            f"`import {module}`",
            baseline,
            1 / (5 if line.startswith("check") else 4),
            YARDSTICK,
        )
        for line in lines
    ]


def _against_hmmlearn(
    folder: Path, spec: str, states: list[int], sessions: int, target: float
) -> Comparison:
    data = folder / "chain.csv"
    symbols = peers.symbols_of(
        marterdsl.run("intrans2", sessions=sessions, output=data).dataset.responses
    )
    done = _median(partial(command, "fit", spec, data, "--bootstrap", 0, "--json"))
    theirs, peer = timed(partial(peers.hmm(states).fit, symbols), 1, warm=False)
    moves = np.array(json.loads(done.output)["fits"][0]["matrices"]["transition"], float)
    misses = [transition_error(matrix, len(states)) for matrix in (moves, peer.transmat_)]
    job = f"`marterdsl fit --bootstrap 0`, {len(states)} free states, {sessions:,} sessions"
    evidence = f"largest error of a transition {misses[0]:.4f} against {misses[1]:.4f}"
    return Comparison(job, done.seconds, "hmmlearn's fit alone", theirs, target, evidence)


def _first_run(folder: Path, data: Path) -> Comparison:
    cache = {"MARTERDSL_CACHE_DIR": str(folder / "cache")}
    cold, warm = (command("fit", "intrans2", data, **cache) for _ in range(2))
    evidence = "the same output" if cold.output == warm.output else "THE OUTPUTS DIFFER"
    extra = cold.seconds - warm.seconds
    return Comparison("compiling, on the first `fit intrans2`", extra, "the limit", 15, 1, evidence)


def _two_cores(job: str, line: str, *files: Path) -> Comparison:
    one, two = (command(*line.split(), *files, "--jobs", jobs) for jobs in (1, 2))
    evidence = "the same output" if one.output == two.output else "THE OUTPUTS DIFFER"
    return Comparison(f"{job}, two cores", two.seconds, "one core", one.seconds, 1.7, evidence)


def _on_two_cores(folder: Path, data: Path) -> list[Comparison]:
    people, crowd, ranked = folder / "people.csv", folder / "crowd.csv", folder / "ranked.csv"
    marterdsl.run("intrans2", sessions=30, participants=240, output=people)
    marterdsl.run("intrans2", sessions=60, participants=6000, output=crowd)
    pairs = list(combinations("ABCDE", 2))
    drawn = marterdsl.run("wst", choices=pairs, sessions=10, participants=800)
    marterdsl.data(drawn, output=ranked)
    power = "power intrans2 --fit intransitive4 --sessions 50 --studies 300"
    return [
        _two_cores("15,000 resamples", "fit intrans2 --bootstrap 15000", data),
        _two_cores("`power`, 300 studies", power),
        _two_cores(
            "`fit --by participant`, 240 people", "fit intransitive4 --by participant", people
        ),
        _two_cores("`independence`, 6,000 people", "independence", crowd),
        _two_cores("`bayes`, 800 people", "bayes wst mst sst mmtp", ranked),
    ]


def measure() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data, three = folder / "data.csv", folder / "three.marter"
        marterdsl.run("intrans2", output=data)
        three.write_text(THREE_STATES)
        light = ["--help", "check transitive4", "fmt --check intrans2", "compile transitive4"]
        return [
            *_against_import("numpy", light),
            *_against_import("scipy.optimize", ["run intrans2", f"fit transitive4 {data}"]),
            _against_hmmlearn(folder, "free_chain", list(range(8)), 10_000, 2),
            _against_hmmlearn(folder, str(three), peers.INTRANS2, 10**6, 10),
            _first_run(folder, data),
            *_on_two_cores(folder, data),
        ]
