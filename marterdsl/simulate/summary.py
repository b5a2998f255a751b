"""What `run` says of a simulation."""

import numpy as np

from marterdsl.datasets.tabulate import MOST_CHOICES, crosstab
from marterdsl.model.scale import FIRST
from marterdsl.results.rankings import rankings_of
from marterdsl.results.run import RunResult
from marterdsl.simulate.simulator import Simulation, Simulator


def summarize(
    simulator: Simulator, simulation: Simulation, seed: int, output: str | None
) -> RunResult:
    model, dataset = simulator.model, simulation.dataset
    responses, names = dataset.responses, [choice.name for choice in model.choices]
    firsts = [float(np.mean(responses[..., choice] == FIRST)) for choice in range(len(names))]
    small = len(names) <= MOST_CHOICES
    patterns = model.scale.pattern_names(len(names)) if small else None
    return RunResult(
        model=model.name,
        hash=model.hash,
        seed=seed,
        participants=dataset.n_participants,
        sessions=len(dataset),
        replicates=responses.shape[1],
        choices=names,
        proportions=dict(zip(names, firsts, strict=True)),
        patterns=patterns,
        crosstab=crosstab(responses).astype(np.int64).tolist() if small else None,
        time_in_state=simulation.time_in_state(),
        stationary=simulator.long_run(),
        rankings=rankings_of(model, patterns),
        output=output,
        notes=[warning.as_note() for warning in model.warnings],
    )
