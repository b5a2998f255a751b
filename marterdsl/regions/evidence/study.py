"""The Bayesian analysis of every participant in every group."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from marterdsl import progress
from marterdsl.datasets.dataset import Dataset
from marterdsl.model.model import Model
from marterdsl.parallel.workers import Workers
from marterdsl.regions.evidence.classify import classify, tally
from marterdsl.regions.evidence.factors import Posterior, posterior_of, volume_of
from marterdsl.regions.evidence.integral import Integral
from marterdsl.regions.evidence.shares import shares_of
from marterdsl.regions.geometry.feasible_region import feasible_region
from marterdsl.regions.geometry.subregions import subregions_of
from marterdsl.regions.geometry.variables import choice_labels
from marterdsl.results.bayes import GroupEvidence
from marterdsl.support.arrays import Ints
from marterdsl.support.diagnostics import DataError

Group = tuple[dict[str, str], Mapping[str, Model], Dataset]
"""Its labels, its models under their names, and its data."""


def analyse(groups: Sequence[Group], seed: int, workers: Workers) -> list[GroupEvidence]:
    """Participants with no responses are left out, and so are groups with none."""
    distinct = list(dict.fromkeys(model for _, models, _ in groups for model in models.values()))
    volumes = {}
    with progress.task("Volumes", len(distinct)) as advance:
        for model in distinct:  # Any refusal comes before the first long computation.
            subregions_of(feasible_region(model, "integrate"))
        for model in distinct:
            volumes[model] = volume_of(model, seed)
            advance(1)
    people = [_responding(dataset) for _, _, dataset in groups]
    tasks = [
        (tuple(models.values()), counts)
        for (_, models, _), members in zip(groups, people, strict=True)
        for counts in members.values()
    ]
    if not tasks:
        raise DataError("the data hold no responses to these choices")
    found = iter(list(workers.map(partial(_posteriors, seed), tasks, "Bayes factors")))
    results = [
        _group(labels, models, members, [next(found) for _ in members], volumes)
        for (labels, models, _), members in zip(groups, people, strict=True)
        if members
    ]
    cases = [group.participants for group in results]
    shares = workers.map(partial(shares_of, seed=seed), cases, "Shares of people")
    return [replace(group, shares=own) for group, own in zip(results, shares, strict=True)]


def _responding(dataset: Dataset) -> dict[str, Ints]:
    everyone = zip(dataset.participant_names(), dataset.choice_counts(), strict=True)
    return {name: counts for name, counts in everyone if counts.any()}


def _posteriors(seed: int, task: tuple[tuple[Model, ...], Ints]) -> list[Posterior]:
    models, counts = task
    return [posterior_of(model, counts, seed) for model in models]


def _group(
    labels: dict[str, str],
    models: Mapping[str, Model],
    members: dict[str, Ints],
    posteriors: list[list[Posterior]],
    volumes: Mapping[Model, Integral],
) -> GroupEvidence:
    own = {name: volumes[model] for name, model in models.items()}
    participants = [
        classify(name, counts, dict(zip(models, found, strict=True)), own)
        for (name, counts), found in zip(members.items(), posteriors, strict=True)
    ]
    least = math.log(np.finfo(np.float64).tiny)
    return GroupEvidence(
        group=labels,
        choices=choice_labels(next(iter(models.values()))),
        participants=participants,
        volumes={name: math.exp(v.log) if v.log > least else None for name, v in own.items()},
        log_volumes={name: volume.log for name, volume in own.items()},
        log_volume_se={name: volume.se for name, volume in own.items()},
        **tally(participants, list(models)),
    )
