"""A fit's transition, stationary and error matrices."""

from dataclasses import replace

import numpy as np

from marterdsl.likelihood.binding import Binding
from marterdsl.model.matrices import error_matrix, transition_matrix
from marterdsl.model.model import Model
from marterdsl.results.fit import Estimate, Matrices, Matrix
from marterdsl.support.arrays import Bools, Floats


def fitted_matrices(binding: Binding, theta: Floats, estimates: dict[str, Estimate]) -> Matrices:
    """A row is blank if any entry cannot be estimated. A matrix that varies by level is absent."""
    model, process = _with_values(binding, theta), binding.process
    moves = _blank_rows(binding, estimates, "prob" if process.kind == "mixture" else "move")
    errors = _blank_rows(binding, estimates, "error", "response")
    return Matrices(
        transition=_blanked(transition_matrix(model, process), moves),
        stationary=_stationary(binding, estimates),
        error=_blanked(error_matrix(model, binding.component), errors),
    )


def _with_values(binding: Binding, theta: Floats) -> Model:
    """A parameter that has several copies gets no value."""
    model, first = binding.model, binding.expansion.first_copy
    parameters = tuple(
        replace(parameter, value=float(theta[begin]) if end - begin == 1 else None, level_values=())
        for parameter, begin, end in zip(model.parameters, first, first[1:], strict=False)
    )
    return replace(model, parameters=parameters)


def _stationary(binding: Binding, estimates: dict[str, Estimate]) -> list[float | None] | None:
    shares: list[float | None] = [None] * len(binding.component.states)
    contexts = set()
    for entry in binding.reported if binding.process.long_run else ():
        if entry.quantity.kind == "prob" and len(entry.quantity.states) == 1:
            shares[entry.quantity.states[0]] = estimates[entry.name].estimate
            contexts.add(entry.context)
    return shares if len(contexts) == 1 else None


def _blank_rows(binding: Binding, estimates: dict[str, Estimate], *kinds: str) -> Bools:
    """[state]: whether its row holds a quantity of these kinds that has no estimate."""
    blank = np.zeros(len(binding.component.states), np.bool_)
    for entry in binding.reported:
        kind, states = entry.quantity.kind, entry.quantity.states
        if kind in kinds and estimates[entry.name].estimate is None:
            blank[states[0] if states and kind != "prob" else slice(None)] = True
    return blank


def _blanked(matrix: Floats | None, blank: Bools) -> Matrix | None:
    if matrix is None or not np.isfinite(matrix).all():
        return None
    rows = matrix.clip(0, 1).round(10).tolist()
    return [[None] * len(row) if hidden else row for row, hidden in zip(rows, blank, strict=True)]
