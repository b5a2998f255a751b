"""What `run` says of a simulation."""

import numpy as np

from marterdsl.datasets.tabulate import MOST_CHOICES, crosstab
from marterdsl.model.scale import FIRST
from marterdsl.results.run import RunResult
from marterdsl.simulate.simulator import Simulation, Simulator


def summarize(
    simulator: Simulator, simulation: Simulation, seed: int, output: str | None
) -> RunResult:
    model, dataset = simulator.model, simulation.dataset
    responses, names = dataset.responses, [choice.name for choice in model.choices]
    firsts = [float(np.mean(responses[..., choice] == FIRST)) for choice in range(len(names))]
    small = len(names) <= MOST_CHOICES
    time_in_state = None
    if simulator.binding and simulation.states is not None:
        states = simulator.binding.component.states
        counts = np.bincount(simulation.states.ravel(), minlength=len(states))
        shares = (counts / counts.sum()).tolist()
        time_in_state = {state.name: share for state, share in zip(states, shares, strict=True)}
    return RunResult(
        model=model.name,
        hash=model.hash,
        seed=seed,
        participants=dataset.n_participants,
        sessions=len(dataset),
        replicates=responses.shape[1],
        choices=names,
        proportions=dict(zip(names, firsts, strict=True)),
        patterns=model.scale.pattern_names(len(names)) if small else None,
        crosstab=crosstab(responses).astype(np.int64).tolist() if small else None,
        time_in_state=time_in_state,
        stationary=_long_run(simulator),
        output=output,
        notes=[str(warning) for warning in model.warnings],
    )


def _long_run(simulator: Simulator) -> dict[str, float] | None:
    """None unless there is one distribution for all participants and conditions."""
    binding = simulator.binding
    if binding is None or binding.process.long_run is None:
        return None
    _, slots = binding.expansion.versions(binding.process.long_run)
    shares = binding.values(simulator.theta)[slots]
    if np.ptp(shares, axis=0).max() > 1e-12:
        return None
    return dict(
        zip((s.name for s in binding.component.states), shares[0].round(15).tolist(), strict=True)
    )
