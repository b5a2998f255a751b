"""Ranking models by AIC and BIC, with ties.

Both criteria penalise a model for its dimension, which an inequality does not reduce. Of two
models that differ only by inequalities, the looser can therefore never lose, however well the
stricter one predicts. Such models are treated as tied.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from marterdsl.inference.hypotheses.nesting import is_special_case
from marterdsl.model.components import Hull, LatentStates
from marterdsl.model.graph import Op
from marterdsl.model.model import Model
from marterdsl.results.fit import Best, Fit

TIE = 0.005
"""Criteria this close are equal but for the optimiser's tolerance."""
_NAMED_BY_USER = ("declared", "derived")

Pairs = Collection[frozenset[str]]
"""Pairs of models, by name."""


def weighted(fits: Sequence[Fit]) -> list[Fit]:
    """The fits to one group, with their Akaike and Schwarz weights."""
    scores = np.array([[fit.aic, fit.bic] for fit in fits])
    weights = np.exp(-(scores - scores.min(axis=0)) / 2)
    rows = (weights / weights.sum(axis=0)).tolist()
    return [
        replace(fit, weight_aic=a, weight_bic=b) for fit, (a, b) in zip(fits, rows, strict=True)
    ]


def best_of(fits: Sequence[Fit], related: Pairs) -> list[Best]:
    """The best of several fits to one group by each criterion, provided that all converged."""
    if len(fits) < 2 or not all(fit.converged for fit in fits):
        return []
    n_free, found = {fit.model: fit.n_free for fit in fits}, []
    for criterion in ("aic", "bic"):
        names = leaders({fit.model: getattr(fit, criterion) for fit in fits}, n_free, related)
        model, tied = (None, names) if len(names) > 1 else (names[0], [])
        found.append(Best(group=fits[0].group, criterion=criterion, model=model, tied=tied))
    return found


def leaders(scores: Mapping[str, float], n_free: Mapping[str, int], related: Pairs) -> list[str]:
    """The models that share the lowest score, in alphabetical order."""
    lowest = [name for name, score in scores.items() if score <= min(scores.values()) + TIE]
    return sorted(
        name
        for name in scores
        if name in lowest
        or any(n_free[name] == n_free[low] and frozenset((name, low)) in related for low in lowest)
    )


def related_pairs(models: Sequence[Model]) -> Pairs:
    """The pairs that differ only by inequalities, should their fits have the same dimension."""
    expressions: dict[Hashable, int] = {}
    forms = {model.name: _without_inequalities(model, expressions) for model in models}
    return {
        frozenset((a.name, b.name))
        for a, b in combinations(models, 2)
        if forms[a.name] == forms[b.name] or is_special_case(a, b) or is_special_case(b, a)
    }


def _without_inequalities(model: Model, expressions: dict[Hashable, int]) -> object:
    """What the model says apart from its inequalities and its parameters' ranges.

    `expressions` numbers each distinct expression, so that two models' graphs can be compared.
    """
    numbers: list[int] = []
    equations = set()
    for op, arguments, payload in model.graph.nodes:
        if op is Op.PARAMETER:
            parameter = model.parameters[payload.parameter]
            pin = parameter.lower if parameter.pinned else None
            payload = parameter.name, parameter.by, pin, payload.level
        expression = op, tuple(numbers[argument] for argument in arguments), payload
        numbers.append(expressions.setdefault(expression, len(expressions)))
        if op is Op.EQUAL or (op is Op.IN_HULL and _is_flat(payload)):
            equations.add(numbers[-1])
    equations |= {numbers[c.node] for c in model.constraints if c.equality}
    return (
        [(c.process.kind, c.process.clock) for c in model.components_of(LatentStates)],
        {(q.name, numbers[q.node]) for q in model.quantities if q.kind not in _NAMED_BY_USER},
        equations,
    )


def _is_flat(hull: Hull) -> bool:
    """Whether its corners lie in a hyperplane, so that it implies an equation."""
    if hull.patterns is None:
        return False
    corners = np.array([list(map(int, pattern)) for pattern in hull.patterns])
    return bool(np.linalg.matrix_rank(corners - corners[0]) < corners.shape[1])
