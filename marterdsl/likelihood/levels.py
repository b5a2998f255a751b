"""Error levels: a random effect that lets error rates differ between people.

Someone who errs often repeats a cycle by chance far more often than the average rate predicts, so
a model with one set of rates for everyone finds intransitivity that is not there. Here each rate e
is a typical person's. At level z it is `logistic(logit(2 e) + spread * z) / 2`, with z standard
normal, and a further level answers at random. The likelihood of the responses that share a state
is averaged over the levels by Gauss-Hermite quadrature.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.likelihood.contexts import Contexts
from marterdsl.model.components import IndependentErrors, LatentStates
from marterdsl.model.graph import GraphBuilder, Op, Reference
from marterdsl.model.model import Model, Parameter, Quantity

QUADRATURE_POINTS = 7
MOST_SPREAD = 3.0
MOST_GUESSING = 0.5
"""With more, the typical person would be one who guesses."""
START_SPREAD, START_GUESSING = 0.7, 0.04
LEAST_VARIANCE = 1e-12
"""Added under the square root, whose slope at zero is infinite."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ErrorLevels(IndependentErrors):
    """A typical person's `rates`, with the rates and the quadrature weight of each level."""

    levels: tuple[IndependentErrors, ...]
    weights: tuple[int, ...]
    variance: int
    spread: int
    """The nodes of the random effect's variance and of its square root."""


def varying_rates(model: Model, design: Dataset) -> set[int]:
    """The nodes of the error rates that are estimated, and estimated for everyone at once."""
    rates = {
        rate
        for component in model.components_of(LatentStates)
        if isinstance(component.errors, IndependentErrors)
        for row in set(component.errors.rates)
        for rate in row
    }
    estimated = _estimated(model, design)
    personal = model.graph.depending_on(
        {
            at
            for at, one in enumerate(model.parameters)
            if not one.pinned and "participant" in one.columns
        }
    )
    return {rate for rate in rates if estimated[rate] and not personal[rate]}


def _estimated(model: Model, design: Dataset) -> list[bool]:
    """[node]: whether its value is left to the data, for some of their sessions at least."""
    nodes, pinned = model.graph.nodes, _pinned(model)
    references = {nodes[node].payload for node in pinned if nodes[node].op is Op.PARAMETER}
    known = {at for at, parameter in enumerate(model.parameters) if parameter.pinned}
    for at in {reference.parameter for reference in references if reference.level}:
        parameter, contexts = model.parameters[at], Contexts(model, design, None)
        levels = contexts.levels(parameter.by, contexts.copies(parameter.columns).first_rows)
        if all(Reference(at, level) in references for level in levels):
            known.add(at)
    estimated: list[bool] = []
    for node, (op, arguments, payload) in enumerate(nodes):
        unknown = op is Op.PARAMETER and payload.parameter not in known
        estimated.append(node not in pinned and (unknown or any(estimated[a] for a in arguments)))
    return estimated


def _pinned(model: Model) -> set[int]:
    """The nodes that a constraint sets equal to a number, such as `error[AB] = 0.1`."""
    nodes, pinned = model.graph.nodes, set()
    for constraint in model.constraints:
        op, sides, _ = nodes[constraint.node]
        if constraint.equality and op is Op.SUBTRACT:
            pinned |= {a for a, b in (sides, sides[::-1]) if nodes[b].op is Op.CONSTANT}
    return pinned


def with_error_levels(model: Model, design: Dataset, *, guessing: bool = True) -> Model:
    """The model with two more parameters, which it reports as `error_spread` and `guessing`.

    Without `guessing`, the proportion of people who guess is held at zero.
    """
    builder, rates = GraphBuilder(model.graph), varying_rates(model, design)
    taken = {one.name for one in model.parameters} | {one.name for one in model.quantities}
    spread_name, guessing_name = (
        f"{name}[people]" if name in taken else name for name in ("error_spread", "guessing")
    )
    most_guessing = MOST_GUESSING * guessing
    added = (
        Parameter(f"{spread_name}^2", START_SPREAD**2, 0.0, MOST_SPREAD**2, declared=False),
        Parameter(guessing_name, START_GUESSING * guessing, 0.0, most_guessing, declared=False),
    )
    variance, guessers = (
        builder.add(Op.PARAMETER, payload=Reference(len(model.parameters) + at)) for at in (0, 1)
    )
    spread = builder.add(Op.SQRT, builder.add(Op.SUM, variance, builder.constant(LEAST_VARIANCE)))

    points, heights = np.polynomial.hermite_e.hermegauss(QUADRATURE_POINTS)
    levels, weights = [], []
    for z, weight in zip(points.tolist(), (heights / heights.sum()).tolist(), strict=True):
        odds = builder.add(Op.EXP, builder.add(Op.MULTIPLY, spread, builder.constant(z)))
        levels.append({rate: _with_odds_times(builder, rate, odds) for rate in rates})
        weights.append(builder.add(Op.MULTIPLY, builder.rest(guessers), builder.constant(weight)))
    at_random = builder.constant(1 - Fraction(1, model.scale.size))
    levels.append(dict.fromkeys(rates, at_random))
    weights.append(guessers)

    def levelled(component: LatentStates) -> LatentStates:
        typical = component.errors
        assert isinstance(typical, IndependentErrors)
        each = tuple(typical.map_nodes(lambda n, at=level: at.get(n, n)) for level in levels)  # type: ignore[misc]
        errors = ErrorLevels(
            rates=typical.rates,
            levels=each,
            weights=tuple(weights),
            variance=variance,
            spread=spread,
        )
        return replace(component, errors=errors)

    reported = (
        Quantity(spread_name, builder.add(Op.SQRT, variance), "people"),
        Quantity(guessing_name, guessers, "people"),
    )
    return replace(
        model,
        components=tuple(map(levelled, model.components_of(LatentStates))),
        graph=builder.freeze(),
        parameters=model.parameters + added,
        quantities=model.quantities + reported,
    )


def _with_odds_times(builder: GraphBuilder, rate: int, factor: int) -> int:
    """The rate e with the odds 2e / (1 - 2e) multiplied by m.

    It is written e + e (1 - 2e) (m - 1) / (|1 - 2e| + |2e| m), which stays smooth where the
    optimiser steps just outside 0..0.5.
    """
    add = builder.add
    twice = add(Op.SUM, rate, rate)
    room = builder.rest(twice)
    change = add(Op.MULTIPLY, add(Op.MULTIPLY, rate, room), builder.rest(factor))
    total = add(Op.SUM, add(Op.ABS, room), add(Op.MULTIPLY, add(Op.ABS, twice), factor))
    return add(Op.SUBTRACT, rate, add(Op.DIVIDE, change, total))
