"""A mixture's intervals under drift, by nesting it in a chain with the same long-run weights."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from marterdsl.fitting.optimum import ascend
from marterdsl.fitting.starts import Starts
from marterdsl.inference.intervals.profile import Profile
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.problem import Problem
from marterdsl.model.components import Edge, LatentStates
from marterdsl.model.graph import GraphBuilder, Op, Reference
from marterdsl.model.model import Model, Parameter
from marterdsl.support.arrays import Bools, Floats

MOST_SESSIONS = 1000
"""From here on the cosine-series variance is as accurate, and far cheaper."""
MOST_STATES = 16
SLOWEST = 0.015
"""The floor of a rare state's mixing numbers, as a share of the common states' mean."""
FEWEST_VISITS, LEAST_SHARE = 2.5, 0.01
"""Errors alone give an absent state about this many sessions."""


def applies(binding: Binding) -> bool:
    design, process = binding.design, binding.process
    return (
        (process.kind, process.clock, design.unit) == ("mixture", "session", "session")
        and 1 < binding.n_states <= MOST_STATES
        and 1 < len(design) < MOST_SESSIONS
        and design.n_participants == 1
    )


def drifting(model: Model, component: LatentStates, common: Bools) -> Model:
    """State s moves to t with t's weight times a mixing number in 0..1 that the two share.

    The chain is reversible, so the weights stay stationary. With every number at 1 it is the
    mixture; at 0 the state never changes. A state that is not `common` in the data could hide any
    weight by never mixing, so its numbers have a floor.
    """
    process = component.process
    builder, parameters = GraphBuilder(model.graph), list(model.parameters)
    mixing = {}
    for pair in combinations(range(len(component.states)), 2):
        mixing[pair] = builder.add(Op.PARAMETER, payload=Reference(len(parameters)))
        parameters.append(Parameter(f"mixing{pair}", None, 0.0, 1.0, declared=False))
    seen = [node for pair, node in mixing.items() if common[list(pair)].all()]
    share = builder.constant(SLOWEST / max(len(seen), 1))
    floor = builder.add(Op.MULTIPLY, share, builder.add(Op.SUM, *seen or [builder.constant(0)]))
    edges = []
    for pair, node in mixing.items():
        if node not in seen:
            node = builder.add(Op.SUM, floor, builder.add(Op.MULTIPLY, builder.rest(floor), node))
        for source, target in (pair, pair[::-1]):
            edges.append(
                Edge(source, target, builder.add(Op.MULTIPLY, node, process.start[target]), "")
            )
    chain = replace(component, process=replace(process, kind="transitions", edges=tuple(edges)))
    return replace(model, graph=builder.freeze(), parameters=tuple(parameters), components=(chain,))


def profile_under_drift(binding: Binding, theta: Floats, *, own_only: bool) -> Profile:
    """The chain's quantities come in the mixture's order."""
    design, visits = binding.design, Problem.of(binding).visits(theta).sum(axis=0)
    common = visits >= FEWEST_VISITS + LEAST_SHARE * len(design)
    # Only the order matters here, so however far the session numbers skip, one step is taken.
    chain = Binding(
        drifting(binding.model, binding.component, common),
        replace(design, session=np.arange(1, len(design) + 1)),
    )
    problem, starts, extra = Problem.of(chain), Starts(chain), chain.coordinates.count - len(theta)
    held = np.append(binding.owners < 0, np.zeros(extra, np.bool_)) & own_only
    transform = (
        chain.coordinates.holding(held, np.append(theta, np.zeros(extra))) if own_only else None
    )
    points = [starts.near(np.append(theta, np.full(extra, mixing)), 0.003) for mixing in (0.2, 0.8)]
    ends = [ascend(problem, x, 1e-6, transform=transform) for x in points]
    return Profile(problem, max(ends, key=lambda end: end.value), transform)
