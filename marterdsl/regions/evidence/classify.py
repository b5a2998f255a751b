"""From Bayes factors to each participant's best model, and to counts over participants."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from marterdsl.regions.evidence.integral import Integral
from marterdsl.results.bayes import INCONCLUSIVE, TIED, UNCONSTRAINED, Evidence, Participant
from marterdsl.support.arrays import Ints

if TYPE_CHECKING:  # The views use this module, and need not load the integrators.
    from marterdsl.regions.evidence.factors import Posterior

SUBSTANTIAL = math.log(10) / 2
"""Jeffreys's threshold, as a natural logarithm."""
TIE = 1e-9
"""Log factors this close are equal but for rounding."""


def classify(
    name: str, counts: Ints, posteriors: Mapping[str, "Posterior"], volumes: Mapping[str, Integral]
) -> Participant:
    logs = {
        model: found.log_probability - volumes[model].log for model, found in posteriors.items()
    }
    total = np.logaddexp.reduce([0.0, *logs.values()])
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
    person = Participant(
        participant=name,
        best=None,
        models=models,
        chose_first=counts[:, 0].tolist(),
        chose_second=counts[:, 1].tolist(),
        unconstrained_means=((counts[:, 0] + 1) / (counts.sum(axis=1) + 2)).tolist(),
    )
    return with_best(person)


def log_factors(person: Participant) -> dict[str, float]:
    return {name: -math.inf if e.log_bf is None else e.log_bf for name, e in person.models.items()}


def with_best(person: Participant) -> Participant:
    leaders = _leaders(log_factors(person))
    if len(leaders) > 1:
        return replace(person, best=None, tied=leaders)
    return replace(person, best=leaders[0] if leaders else None, tied=[])


def _leaders(logs: Mapping[str, float]) -> list[str]:
    """The best models in alphabetical order, or none if the evidence is inconclusive."""
    highest = max(logs.values())
    if highest < SUBSTANTIAL:
        return [UNCONSTRAINED] if highest < -SUBSTANTIAL else []
    return sorted(model for model, log in logs.items() if log >= highest - TIE)


def in_doubt(person: Participant) -> bool:
    """Whether moving one sampled factor by two standard errors would change a verdict."""
    logs = log_factors(person)
    return any(
        _leaders(logs | {model: moved}) != _leaders(logs) or (moved < -SUBSTANTIAL) != found.fails
        for model, found in person.models.items()
        for moved in (logs[model] - 2 * found.log_bf_se, logs[model] + 2 * found.log_bf_se)
    )


def count_best(participants: Sequence[Participant], models: Sequence[str]) -> dict[str, int]:
    """A tie is credited to none of the models in it."""
    best = [TIED if person.tied else person.best or INCONCLUSIVE for person in participants]
    categories = [UNCONSTRAINED, *models, INCONCLUSIVE, *[TIED] * (TIED in best)]
    return {name: best.count(name) for name in categories}


def tally(participants: Sequence[Participant], models: Sequence[str]) -> dict[str, Any]:
    """The fields of a `Summary`, other than the shares."""
    found = {model: [p.models[model] for p in participants] for model in models}
    probabilities = np.array([[e.probability for e in found[model]] for model in models])
    rest = float(np.maximum(1 - probabilities.sum(axis=0), 0).mean())
    return {
        "n": len(participants),
        "perfect_fits": {model: sum(e.perfect_fit for e in found[model]) for model in models},
        "failures": {model: sum(e.fails for e in found[model]) for model in models},
        "best": count_best(participants, models),
        "population": {UNCONSTRAINED: rest}
        | dict(zip(models, probabilities.mean(1).tolist(), strict=True)),
    }
