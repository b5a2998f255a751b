"""Whether a study is large enough for its data to reject a model.

No test at the 5% level can reject data that have a probability above 5% under the model. So the
study is too small if that holds even for the least favourable unanimous responses. Four tosses of a
coin are the familiar example: four heads still have a probability of 1/16.
"""

import math
from dataclasses import replace

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.inference.analysis import Analyst
from marterdsl.inference.plan import Options
from marterdsl.model.model import Model
from marterdsl.model.scale import MISSING
from marterdsl.support.diagnostics import MarterError
from marterdsl.support.significance import ALPHA

MOST_SHOWINGS = 16
"""Larger studies, in which some choice is shown more often than this, are not examined."""
MOST_PATTERNS = 64
SAMPLED_PATTERNS = 8
"""Where there are too many patterns to try them all, these few may still find a rejection."""
PERFECT_FIT = 1e-3


def is_rejectable(model: Model, dataset: Dataset) -> bool | None:
    """Whether the model would be rejected if every session gave its least favourable pattern.

    None if that was not found out, or if no unanimous responses contradict the model.
    """
    if dataset.choice_counts().sum(axis=(0, 2)).max() > MOST_SHOWINGS:
        return None
    scale, n_choices = model.scale, len(dataset.choices)
    exhaustive = scale.n_patterns(n_choices) <= MOST_PATTERNS
    sampled = np.random.default_rng(0).choice(scale.codes, (SAMPLED_PATTERNS, n_choices))
    lowest = 0.0
    for pattern in scale.patterns(n_choices) if exhaustive else sampled:
        responses = np.where(dataset.responses == MISSING, MISSING, pattern).astype(np.int8)
        lowest = min(lowest, _maximum_loglik(model, replace(dataset, responses=responses)))
        if lowest <= math.log(ALPHA):
            return True
    return False if exhaustive and lowest < -PERFECT_FIT else None


def _maximum_loglik(model: Model, dataset: Dataset) -> float:
    try:
        return Analyst([model], dataset, {}, Options()).inference(model).maximum_loglik(model)
    except MarterError:  # The model calls these responses impossible.
        return -math.inf
