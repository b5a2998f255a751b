"""Observed against fitted frequencies."""

import numpy as np

from marterdsl.datasets.tabulate import MOST_CHOICES, crosstab
from marterdsl.fitting.estimation import Estimation
from marterdsl.fitting.predictions import BETWEEN, COUNT, EXPECTED, OBSERVED, WITHIN
from marterdsl.fitting.table import FrequencyTable
from marterdsl.model.scale import ResponseScale
from marterdsl.results.fit import FittedTable
from marterdsl.support.arrays import Floats

_LAGS = {
    WITHIN: "Each replicate by the next",
    BETWEEN: "A session's last replicate by the next session's first",
}


def fitted_tables(estimation: Estimation) -> list[FittedTable]:
    scale = estimation.binding.model.scale
    choices = [choice.name for choice in estimation.binding.component.choices]
    patterns = scale.pattern_names(len(choices)) if len(choices) <= MOST_CHOICES else []
    if estimation.table is not None:
        return [_of_outcomes(estimation, estimation.table, scale, choices, patterns)]
    predictions = estimation.misfit.predictions
    if predictions is None:
        return []
    if not predictions.whole:
        n, *firsts = predictions.tally.sum(axis=(0, 1))[:, [COUNT, OBSERVED, EXPECTED]].T
        return [
            table_by_choice(scale, choices, *(np.stack([first, n - first], 1) for first in firsts))
        ]
    if not (patterns and estimation.binding.design.responses.all()):
        return []
    return [
        _table(title, patterns, patterns, _crosstab(cells, OBSERVED), _crosstab(cells, EXPECTED))
        for lag, title in _LAGS.items()
        if (cells := predictions.tally[lag]).any()
    ]


def _of_outcomes(
    estimation: Estimation,
    table: FrequencyTable,
    scale: ResponseScale,
    choices: list[str],
    patterns: list[str],
) -> FittedTable:
    outcomes, responses = table.outcomes, table.outcomes.responses
    expected = table.chances(estimation.theta) * outcomes.totals[outcomes.strata]
    both = outcomes.tally(estimation.sample), expected
    if patterns and responses[:, :2].all(axis=(1, 2)).any():
        counts = [crosstab(responses, weights) for weights in both]
        if responses.shape[1] > 1:
            return _table("Replicate 1 by replicate 2", patterns, patterns, *counts)
        return _table("Response patterns", patterns, ["count"], *counts)
    given = scale.counts(responses, axis=1)
    return table_by_choice(scale, choices, *(np.tensordot(weights, given, 1) for weights in both))


def table_by_choice(
    scale: ResponseScale, choices: list[str], observed: Floats, fitted: Floats
) -> FittedTable:
    return _table("Responses to each choice", choices, list(scale.digits), observed, fitted)


def _crosstab(tally: Floats, column: int) -> Floats:
    """[previous pattern, pattern]: counts, from the conditional ratios of one choice after
    another. Where a history never occurred, the proportion over all histories is used."""
    overall = tally.sum(axis=0)
    usual = (overall[:, column] + 1e-9) / (overall[:, COUNT] + 2e-9)
    ratios = np.where(tally[..., COUNT] > 0, tally[..., column] / tally[..., COUNT].clip(1), usual)
    counts = tally[:, :1, COUNT]
    while counts.shape[1] < len(tally):
        first = ratios[:, counts.shape[1] - 1 : 2 * counts.shape[1] - 1]
        counts = np.stack([counts * first, counts * (1 - first)], axis=-1).reshape(len(tally), -1)
    return counts.round(9)


def _table(
    title: str, rows: list[str], columns: list[str], observed: Floats, fitted: Floats
) -> FittedTable:
    return FittedTable(
        title=title, rows=rows, columns=columns, observed=observed.tolist(), fitted=fitted.tolist()
    )
