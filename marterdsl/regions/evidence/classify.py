"""From Bayes factors to each participant's best model, and to counts over participants."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from marterdsl.regions.evidence.factors import Posterior
from marterdsl.regions.evidence.integral import Integral, log_sum
from marterdsl.results.bayes import INCONCLUSIVE, UNCONSTRAINED, Evidence, Participant
from marterdsl.support.arrays import Ints

SUBSTANTIAL = math.log(10) / 2
"""Jeffreys's threshold, as a natural logarithm."""
TIE = 1e-9
"""Log factors this close are equal, and the model named first is taken."""


def classify(
    name: str, counts: Ints, posteriors: Mapping[str, Posterior], volumes: Mapping[str, Integral]
) -> Participant:
    logs = {model: found.log_mass - volumes[model].log for model, found in posteriors.items()}
    total = log_sum(np.array([0.0, *logs.values()]))
    models = {}
    for model, found in posteriors.items():
        possible, se = math.isfinite(logs[model]), math.hypot(found.se, volumes[model].se)
        models[model] = Evidence(
            log_bf=logs[model] if possible else None,
            log_bf_se=se if possible else 0.0,
            exact=not (se and possible),
            perfect_fit=found.perfect_fit,
            fails=logs[model] < -SUBSTANTIAL,
            probability=math.exp(logs[model] - total),
            means=found.means.tolist() if possible else None,
        )
    return Participant(
        participant=name,
        best=best_of(logs),
        models=models,
        chose_first=counts[:, 0].tolist(),
        chose_second=counts[:, 1].tolist(),
        unconstrained_means=((counts[:, 0] + 1) / (counts.sum(axis=1) + 2)).tolist(),
    )


def best_of(log_factors: Mapping[str, float]) -> str | None:
    highest = max(log_factors.values())
    if highest < SUBSTANTIAL:
        return UNCONSTRAINED if highest < -SUBSTANTIAL else None
    return next(model for model, log in log_factors.items() if log >= highest - TIE)


def in_doubt(participant: Participant) -> bool:
    """Whether moving one sampled factor by two standard errors would change a verdict."""
    logs = {m: -math.inf if e.log_bf is None else e.log_bf for m, e in participant.models.items()}
    return any(
        best_of(logs | {model: moved}) != participant.best or (moved < -SUBSTANTIAL) != found.fails
        for model, found in participant.models.items()
        for moved in (logs[model] - 2 * found.log_bf_se, logs[model] + 2 * found.log_bf_se)
    )


def tally(participants: Sequence[Participant], models: Sequence[str]) -> dict[str, Any]:
    """The fields of a `Summary`."""
    found = {model: [p.models[model] for p in participants] for model in models}
    best = [participant.best or INCONCLUSIVE for participant in participants]
    shares = np.array([[e.probability for e in found[model]] for model in models])
    rest = float(np.maximum(1 - shares.sum(axis=0), 0).mean())
    return {
        "n": len(participants),
        "perfect_fits": {model: sum(e.perfect_fit for e in found[model]) for model in models},
        "failures": {model: sum(e.fails for e in found[model]) for model in models},
        "best": {name: best.count(name) for name in (UNCONSTRAINED, *models, INCONCLUSIVE)},
        "population": {UNCONSTRAINED: rest}
        | dict(zip(models, shares.mean(1).tolist(), strict=True)),
    }
