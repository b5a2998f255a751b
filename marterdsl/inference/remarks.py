"""What a reader of a fit must be told, in sentences."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from marterdsl.fitting.estimation import Estimation
from marterdsl.inference.findings import Intervals
from marterdsl.inference.fitted import Fitted
from marterdsl.likelihood.binding import Binding
from marterdsl.model.components import ErrorMatrix, LatentStates
from marterdsl.results.fit import Test
from marterdsl.results.plan import Plan
from marterdsl.support.arrays import Bools, Floats
from marterdsl.support.wording import counted, listed

MINOR_SHARE = 0.02
MOST_OFFERED = 24


def description(component: LatentStates) -> str:
    kind, clock = component.process.kind, component.process.clock
    states = counted(len(component.states), "state")
    errors = (
        "an error matrix" if isinstance(component.errors, ErrorMatrix) else "independent errors"
    )
    if kind == "mixture":
        return f"a mixture of {states}, drawn afresh for each {clock}, with {errors}"
    timing = "in continuous time" if kind == "rates" else f"one step for each {clock}"
    return f"a chain over {states}, {timing}, with {errors}"


def on_method(estimation: Estimation, converged: bool) -> Iterator[str]:
    model = estimation.binding.model
    which = " of the parent" if estimation.search.best.converged else ""
    if not converged:
        yield (
            f"The fit{which} did not converge, so none of these numbers should be reported. "
            "Raise --max-iterations, or simplify the model."
        )
    if (predictions := estimation.misfit.predictions) and not predictions.whole:
        yield (
            f"A table of all patterns of {len(model.choices)} choices would be too sparse for G "
            "to mean anything, so fit is checked one choice at a time."
        )
    if not estimation.method.criterion.is_likelihood:
        yield "These estimates fit the table, so loglik, AIC and BIC are not at their best."
    reported = {entry.quantity.name for entry in estimation.binding.reported}
    for quantity in model.quantities:
        if quantity.kind == "derived" and quantity.name not in reported:
            yield f"{quantity.name} varies with a covariate of many values, so it is not listed."


def on_people(plan: Plan, shown: Fitted, tested: Fitted, nested: Test | None) -> Iterator[str]:
    """Says why the estimates come from a plainer fit than the p-values, where they do."""
    if shown is tested:
        return
    if plan.people == "differ":
        held = "guessing is" if len(shown.estimation.binding.spread_slots) else "both are"
        yield (
            "This design cannot separate the spread of error rates and guessing from the model's "
            f"own parameters, so {held} taken as 0 in the estimates. The p-values allow for both."
        )
    elif nested and nested.statistic is not None:
        yield (
            "These counts may come from people whose error rates differ, which can mimic a true "
            f"pattern. Allowing for that, the test against {nested.against} has the statistic "
            f"{nested.statistic:.2f}, and p is for that. For one person, add --people same."
        )


def on_unidentified(names: list[str]) -> str:
    return f"These data cannot estimate {listed(names)}, so no value is shown."


def on_identification(fitted: Fitted, intervals: Intervals, unused: Bools) -> Iterator[str]:
    binding, identification = fitted.estimation.binding, fitted.identification
    if not identification.examined:
        yield "The model has too many parameters to check that the design identifies them all."
    if identification.deficiency:
        counts = f"{identification.rank} of the model's {identification.n_parameters} parameters"
        yield f"This design identifies {counts}. {_remedy(binding)}"
    of_unused = {
        entry.name
        for entry in binding.reported
        if entry.quantity.kind != "prob" and unused[list(entry.quantity.states[:1])].any()
    }
    unidentified = intervals.unidentified
    guessed = [
        name for name, e in intervals.estimates.items() if (e.kind, e.estimate) == ("error", 0.5)
    ]
    if others := [name for name in unidentified if name not in of_unused]:
        yield on_unidentified(others)
        if guessed:
            yield f"With {listed(guessed)} at 0.5, states that differ only there look alike."
    if len(others) < len(unidentified):
        names = (state.name for state in compress(binding.component.states, unused))
        yield f"The data never visit {listed(names)}, so their rows are not estimable."


def on_smaller_model(binding: Binding, shares: Floats) -> Iterator[str]:
    """A free chain uses spare states to fit noise, so the model without them is offered."""
    model, major = binding.model, shares >= MINOR_SHARE
    moves = model.graph.parameters_of(edge.node for edge in binding.process.edges)
    if all(model.parameters[p].declared for p in moves) or major.all():
        return
    names = ", ".join(state.name for state in compress(binding.component.states, major))
    if 0 < major.sum() <= MOST_OFFERED:
        yield (
            f"{shares[major].sum():.1%} of the sessions are in {names}. "
            f"For the smaller model, add to the spec: constraints {{ prob[{names}] = 1 }}"
        )


def _remedy(binding: Binding) -> str:
    process, independent = binding.process, binding.rows.independent
    replicates = int(np.count_nonzero(binding.design.responses, axis=1).max())
    if process.clock == "trial":
        return (
            "With a fresh state for every response only the choice proportions carry information: "
            "fix the errors and drop states, or test a binary model such as mmtp."
        )
    if independent and replicates == 1:
        return (
            "One replicate cannot separate error from preference: "
            "add a replicate or use --pair-sessions."
        )
    if independent and process.edges:
        return "Nothing here shows one session following another: a chain needs sessions in order."
    if independent and binding.within:
        return "Replicates that do not share a state cannot separate error from preference."
    if independent and isinstance(binding.component.errors, ErrorMatrix):
        return "A free error matrix needs a third replicate, or a chain over sessions in order."
    return "Fix a parameter with --fix, or tie some with a constraint."
