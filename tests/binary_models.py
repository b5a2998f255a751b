"""Binary models for tests, and plain restatements of their definitions to check them by."""

from functools import cache
from itertools import combinations, permutations

import numpy as np
from scipy import special

from marterdsl import compiler
from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.inference.analysis import Analyst
from marterdsl.inference.plan import Options
from marterdsl.model.choice import Choice
from marterdsl.regions.geometry.feasible_region import feasible_region
from marterdsl.regions.geometry.subregions import subregions_of
from marterdsl.stats.bootstrap import Resampling

RULES = {
    "wst": lambda ab, bc, ac: (ab < 0.5) | (bc < 0.5) | (ac >= 0.5),
    "mst": lambda ab, bc, ac: (ab < 0.5) | (bc < 0.5) | (ac >= np.minimum(ab, bc)),
    "sst": lambda ab, bc, ac: (ab < 0.5) | (bc < 0.5) | (ac >= np.maximum(ab, bc)),
    "mmtp": lambda ab, bc, ac: ab + bc - ac <= 1,
}


@cache
def model(source, stimuli=3, fixed=()):
    """A bundled model or a spec's blocks, on all pairs of so many stimuli or on "AB BC ..."."""
    spec = (
        compiler.parse_spec(
            f"model m {source}\n" if source.startswith("extends") else f"model m\n{source}\n"
        )
        if "{" in source
        else None
    )
    pairs = stimuli.split() if isinstance(stimuli, str) else combinations("ABCDEFGH"[:stimuli], 2)
    choices = tuple(Choice.between(*pair) for pair in pairs)
    return compiler.build(spec or compiler.load_spec(source), choices, fixed=dict(fixed))


def subregion(source, stimuli=3):
    (only,) = subregions_of(feasible_region(model(source, stimuli), "integrate"))
    return only


def satisfies(rule, points, stimuli):
    """For `points[..., pair]`, the pairs in the order AB, AC, ..., BC, ..."""
    chance = {}
    for position, (a, b) in enumerate(combinations(range(stimuli), 2)):
        chance[a, b], chance[b, a] = points[..., position], 1 - points[..., position]
    triples = permutations(range(stimuli), 3)
    return np.all([rule(chance[a, b], chance[b, c], chance[a, c]) for a, b, c in triples], axis=0)


def random_counts(rng, pairs, trials):
    first = rng.binomial(trials, rng.random(pairs))
    return np.column_stack([first, trials - first])


def loglik(counts, chances):
    return (special.xlogy(counts[:, 0], chances) + special.xlogy(counts[:, 1], 1 - chances)).sum(-1)


def tallies(fitted, counts):
    responses = np.zeros((counts.size, 1, len(counts)), np.int8)
    for row in range(counts.size):
        responses[row, 0, row // 2] = 1 + row % 2
    zeros = np.zeros(counts.size, np.int64)
    dataset = Dataset(
        fitted.choices, responses, Column(zeros, ("1",)), zeros, "response", counts.ravel()
    )
    return dataset.take(counts.ravel() > 0)


def sessions(fitted, responses, participants):
    """From `responses[session, choice]`."""
    people = Column(participants, tuple(map(str, range(participants.max() + 1))))
    responses = np.ascontiguousarray(responses[:, None], np.int8)
    return Dataset(fitted.choices, responses, people, np.arange(len(responses)))


def fit_to(fitted, dataset, resampling=None, **options):
    return Analyst(
        [fitted], dataset, {}, Options(resampling=resampling or Resampling(), **options)
    ).fit(fitted)
