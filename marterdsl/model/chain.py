"""The long-run behaviour of a Markov chain that is given by its edges."""

from collections.abc import Iterable

import numpy as np

from marterdsl.model.graph import Topology
from marterdsl.support.arrays import Floats


def closed_classes(n_states: int, edges: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The closed communicating classes: groups of states that reach each other and are never left.

    Every `check` of a chain needs them, and importing scipy's graph module would slow it by half.
    """
    onward: list[list[int]] = [[] for _ in range(n_states)]
    backward: list[list[int]] = [[] for _ in range(n_states)]
    for source, target in edges:
        onward[source].append(target)
        backward[target].append(source)
    # Sweep backwards from each state not yet met. The last root lies in a closed class, and so
    # does each earlier one that leads to none of the classes found after it.
    met: set[int] = set()
    roots = [state for state in range(n_states) if _sweep(state, backward, met)]
    drained: set[int] = set()
    classes = [
        _sweep(root, onward, set()) for root in roots[::-1] if _sweep(root, backward, drained)
    ]
    return sorted(map(sorted, classes))


def _sweep(root: int, neighbours: list[list[int]], met: set[int]) -> list[int]:
    """The states newly reached from the root, which are added to `met`."""
    if root in met:
        return []
    met.add(root)
    reached = [root]
    for state in reached:
        fresh = [other for other in neighbours[state] if other not in met]
        met.update(fresh)
        reached += fresh
    return reached


def stationary(topology: Topology, weights: Floats) -> Floats:
    """[state], from each edge's probability or rate. NaN where it is not unique."""
    n = topology.n_states
    sources, targets = np.array(topology.sources, int), np.array(topology.targets, int)
    live = weights != 0
    members = list(range(n))
    if not np.isfinite(weights).all():
        return np.full(n, np.nan)
    if len(weights) < n * (n - 1) or not live.all():
        edges = zip(sources[live].tolist(), targets[live].tolist(), strict=True)
        members, *others = closed_classes(n, edges)
        if others:
            return np.full(n, np.nan)
    flow = np.zeros((n, n))
    flow[sources, targets] = weights
    shares = np.zeros(n)
    shares[members] = _balance(flow[np.ix_(members, members)])
    return shares


def _balance(flow: Floats) -> Floats:
    """Solve the balance equations on the embedded jump chain, which no scale of rates upsets."""
    if len(flow) == 1:
        return np.ones(1)
    exits = flow.sum(axis=1)
    with np.errstate(all="ignore"):
        system = (flow / exits[:, None]).T - np.eye(len(flow))
        system[-1] = 1
        try:
            time = np.linalg.solve(system, np.arange(len(flow)) == len(flow) - 1) / exits
        except np.linalg.LinAlgError:
            return np.full(len(flow), np.nan)
        return np.asarray(time / time.sum())
