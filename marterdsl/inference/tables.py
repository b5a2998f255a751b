"""Observed against fitted frequencies, and a fit's matrices."""

from dataclasses import replace

import numpy as np

from marterdsl.arrays import Floats
from marterdsl.datasets.tabulate import MOST_CHOICES, crosstab
from marterdsl.fitting.estimation import Estimation
from marterdsl.fitting.predictions import BETWEEN, COUNT, EXPECTED, OBSERVED, WITHIN
from marterdsl.model.matrices import error_matrix, transition_matrix
from marterdsl.model.patterns import pattern_names
from marterdsl.results.fit import Estimate, FittedTable, Matrices, Matrix


def fitted_tables(estimation: Estimation) -> list[FittedTable]:
    responses, table = estimation.binding.design.responses, estimation.table
    choices = [choice.name for choice in estimation.binding.model.choices]
    patterns = pattern_names(len(choices)) if len(choices) <= MOST_CHOICES else []
    if table is not None:
        outcomes = table.outcomes
        both = outcomes.counts, table.chances(estimation.theta) * outcomes.totals[outcomes.strata]
        if patterns and outcomes.responses[:, :2].all(axis=(1, 2)).any():
            paired = responses.shape[1] > 1
            title = "Replicate 1 by replicate 2" if paired else "Response patterns"
            counts = [crosstab(outcomes.responses, weights) for weights in both]
            return [_table(title, patterns, patterns if paired else ["count"], *counts)]
        given = np.stack([(outcomes.responses == r).sum(axis=1) for r in (1, 2)], axis=-1)
        return [
            _table(
                "Responses to each choice",
                choices,
                ["1", "2"],
                *(np.tensordot(w, given, 1) for w in both),
            )
        ]
    tally = estimation.predictions.tally
    if not estimation.predictions.whole:
        n, *firsts = tally.sum(axis=(0, 1))[:, [COUNT, OBSERVED, EXPECTED]].T
        return [
            _table(
                "Responses to each choice",
                choices,
                ["1", "2"],
                *(np.stack([x, n - x], 1) for x in firsts),
            )
        ]
    titles = {
        WITHIN: "Each replicate by the next",
        BETWEEN: "A session's last replicate by the next session's first",
    }
    return [
        _table(
            title, patterns, patterns, _spread(tally[lag], OBSERVED), _spread(tally[lag], EXPECTED)
        )
        for lag, title in titles.items()
        if patterns and tally[lag].any() and responses.all()
    ]


def _spread(tally: Floats, column: int) -> Floats:
    """[previous pattern, pattern], by sharing each row's count out one choice at a time."""
    overall = tally.sum(axis=0)
    usual = (overall[:, column] + 1e-9) / (overall[:, COUNT] + 2e-9)
    shares = np.where(tally[..., COUNT] > 0, tally[..., column] / tally[..., COUNT].clip(1), usual)
    counts = tally[:, :1, COUNT]
    while counts.shape[1] < len(tally):
        first = shares[:, counts.shape[1] - 1 : 2 * counts.shape[1] - 1]
        counts = np.stack([counts * first, counts * (1 - first)], axis=-1).reshape(len(tally), -1)
    return counts.round(9)


def _table(
    title: str, rows: list[str], columns: list[str], observed: Floats, fitted: Floats
) -> FittedTable:
    return FittedTable(
        title=title, rows=rows, columns=columns, observed=observed.tolist(), fitted=fitted.tolist()
    )


def fitted_matrices(estimation: Estimation, estimates: dict[str, Estimate]) -> Matrices:
    """Rows that rest on anything inestimable are blank. A matrix that varies is absent."""
    binding = estimation.binding
    first, theta = binding.expansion.first_copy, estimation.theta
    parameters = tuple(
        replace(parameter, value=float(theta[begin]) if end - begin == 1 else None, level_values=())
        for parameter, begin, end in zip(binding.model.parameters, first, first[1:], strict=False)
    )
    model, process, n = (
        replace(binding.model, parameters=parameters),
        binding.process,
        len(binding.model.states),
    )
    blank = {kind: np.zeros(n, np.bool_) for kind in ("move", "prob", "error")}
    stationary: list[float | None] = [None] * n
    copies = {}
    for entry in binding.reported:
        kind, states, estimate = (
            entry.quantity.kind,
            entry.quantity.states,
            estimates[entry.name].estimate,
        )
        if process.long_run and kind == "prob" and len(states) == 1:
            stationary[states[0]] = estimate
            copies[entry.context] = True
        rows = blank.get("error" if kind == "response" else kind)
        if estimate is None and rows is not None:
            rows[states[0] if states and kind != "prob" else slice(None)] = True
    moves = blank["prob" if process.kind == "mixture" else "move"]
    return Matrices(
        transition=_listed(transition_matrix(model, process), moves),
        stationary=stationary if len(copies) == 1 else None,
        error=_listed(error_matrix(model), blank["error"]),
    )


def _listed(matrix: Floats | None, blank: np.typing.NDArray[np.bool_]) -> Matrix | None:
    if matrix is None or not np.isfinite(matrix).all():
        return None
    rows = matrix.clip(0, 1).round(10).tolist()
    return [[None] * len(row) if hidden else row for row, hidden in zip(rows, blank, strict=True)]
