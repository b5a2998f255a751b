"""`run`: simulate a spec."""

import secrets
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from marterdsl import progress
from marterdsl.api.settings import Assignments, SavedFit, Settings
from marterdsl.api.simulations import prepare
from marterdsl.datasets.options import DataKeywords, DataOptions, DataSource
from marterdsl.model.model import Model
from marterdsl.results.run import RunResult
from marterdsl.simulate.simulator import Simulation, simulator_for
from marterdsl.simulate.summary import summarize
from marterdsl.stats.bootstrap import verify_seed
from marterdsl.support.files import refuse_overwriting, write_whole


def run(
    spec: str | Path,
    *,
    output: str | Path | None = None,
    set: Assignments = None,
    fix: Assignments = None,
    from_: SavedFit = None,
    sessions: int | None = None,
    participants: int | None = None,
    replicates: int | None = None,
    like: DataSource | None = None,
    seed: int | None = None,
    **options: Unpack[DataKeywords],
) -> RunResult:
    """Simulate from the parameters' values. The result can be given to `fit` as its data."""
    seed = secrets.randbelow(1_000_000) if seed is None else verify_seed(seed)
    settings = Settings.of(set, fix, from_)
    source = prepare(spec, settings, like, DataOptions.of(**options))
    if output is not None:
        refuse_overwriting(output, source.paths)
    design = source.design(sessions=sessions, participants=participants, replicates=replicates)
    with progress.task("Simulating"):
        simulator = simulator_for(source.model, design)
        simulation = simulator.draw(np.random.default_rng(seed))
        result = summarize(simulator, simulation, seed, None if output is None else str(output))
    result = replace(result, notes=[*result.notes, *settings.remarks(source.model)])
    encode = partial(_encode, simulation, source.model)
    result.attach(dataset=simulation.dataset, encode=encode)
    if output not in (None, "-"):
        with progress.task("Writing"):
            write_whole(str(output), encode(str(output)), source.paths)
    return result


def _encode(simulation: Simulation, model: Model, suffix: str) -> bytes:
    from marterdsl.datasets.write import write_sessions

    return write_sessions(simulation.dataset, simulation.state_column(), suffix)
