"""What a reader of a fit must be told, in sentences."""

import numpy as np

from marterdsl.arrays import Bools, Floats
from marterdsl.datasets.wording import counted, listed
from marterdsl.fitting.estimation import Estimation
from marterdsl.inference.identification import Identification
from marterdsl.model.model import ErrorMatrix, Model

MINOR_SHARE = 0.02
MOST_OFFERED = 24


def description(model: Model) -> str:
    assert model.process is not None
    kind, clock, states = (
        model.process.kind,
        model.process.clock,
        counted(len(model.states), "state"),
    )
    errors = "an error matrix" if isinstance(model.errors, ErrorMatrix) else "independent errors"
    if kind == "mixture":
        return f"a mixture of {states}, drawn afresh for each {clock}, with {errors}"
    timing = "in continuous time" if kind == "rates" else f"one step for each {clock}"
    return f"a chain over {states}, {timing}, with {errors}"


def remarks(
    estimation: Estimation,
    identification: Identification,
    unidentified: list[str],
    shares: Floats,
    unused: Bools,
) -> list[str]:
    binding, found = estimation.binding, estimation.found
    model, notes = binding.model, []
    if not found.best.converged:
        notes.append(
            "The fit did not converge, so none of these numbers should be reported. "
            "Raise --max-iterations, or simplify the model."
        )
    if identification.rank < identification.n_parameters:
        notes.append(
            f"This design identifies {identification.rank} of the model's {identification.n_parameters} "
            f"parameters. {_mend(estimation)}"
        )
    if not identification.examined:
        notes.append(
            "The model has too many parameters to check that the design identifies them all."
        )
    if unidentified:
        notes.append(f"These data cannot estimate {listed(unidentified)}, so no value is shown.")
    if unused.any() and binding.process.edges:
        names = [state.name for state, flag in zip(model.states, unused, strict=True) if flag]
        notes.append(
            f"The data never visit {listed(names)}, so nothing is known of moves from there."
        )
    main = [
        state.name
        for state, share in zip(model.states, shares, strict=False)
        if share >= MINOR_SHARE
    ]
    open_ended = any(
        not p.declared
        for p in map(
            model.parameters.__getitem__,
            model.graph.parameters_of(e.node for e in binding.process.edges),
        )
    )
    if open_ended and 0 < len(main) < len(model.states) and len(main) <= MOST_OFFERED:
        notes.append(
            f"{listed(main)} {'takes' if len(main) == 1 else 'take'} {shares[shares >= MINOR_SHARE].sum():.1%} of the sessions. "
            f"For the smaller model, add to the spec: constraints {{ prob[{', '.join(main)}] = 1 }}"
        )
    if estimation.table is None and not estimation.predictions.whole:
        notes.append(
            f"A table of all patterns of {len(model.choices)} choices would be too sparse for G to mean "
            "anything, so fit is checked one choice at a time."
        )
    if not estimation.method.criterion.is_likelihood:
        notes.append(
            "The estimates fit the table, so the log-likelihood, AIC and BIC are not at their best."
        )
    return notes + [str(warning) for warning in model.warnings]


def _mend(estimation: Estimation) -> str:
    binding = estimation.binding
    process, design = binding.process, binding.design
    replicates = int(np.count_nonzero(design.responses, axis=1).max())
    if process.clock == "trial":
        return (
            "With a fresh state for every response only the choice proportions carry information: "
            "fix the errors and drop states, or test a binary model such as mmtp."
        )
    if process.edges and binding.rows.independent and not binding.within:
        return "Nothing here shows one session following another: a chain needs sessions in order."
    if binding.rows.independent and (replicates == 1 or process.clock == "replicate"):
        return "One replicate cannot separate error from preference: add a replicate or use --pair-sessions."
    if isinstance(binding.model.errors, ErrorMatrix) and binding.rows.independent:
        return "A free error matrix needs a third replicate, or a chain over sessions in order."
    return "Fix a parameter with --fix, or tie some with a constraint."
