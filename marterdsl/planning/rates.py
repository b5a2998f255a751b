"""Rejection rates, model choice, bias and coverage over many studies."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from marterdsl.inference.comparison import Pairs, leaders, related_pairs
from marterdsl.model.model import Model
from marterdsl.planning.studies import StudyFit
from marterdsl.results.fit import Estimate
from marterdsl.results.power import ModelPower, Rate, Recovery

ROUNDING = 1e-7


def summarize(
    models: Sequence[Model],
    studies: Sequence[Sequence[StudyFit | str]],
    truths: Mapping[str, float],
    alpha: float,
) -> list[ModelPower]:
    usable = [[found for found in study if isinstance(found, StudyFit)] for study in studies]
    complete = [study for study in usable if len(study) == len(models) > 1]
    related = related_pairs(models)
    by_aic, by_bic = (
        [_leaders(models, study, criterion, related) for study in complete]
        for criterion in ("aic", "bic")
    )
    summaries = []
    for at, model in enumerate(models):
        fits = [found for study in studies if isinstance(found := study[at], StudyFit)]
        failures = [found for study in studies if isinstance(found := study[at], str)]
        recovery = {
            name: _recovery(truth, [f.estimates[name] for f in fits if name in f.estimates])
            for name, truth in truths.items()
        }
        summaries.append(
            ModelPower(
                model=model.name,
                parent=model.parent.name if model.parent else None,
                gof_rejects=_rate(f.gof_p <= alpha for f in fits if f.gof_p is not None),
                versus_parent_rejects=_rate(
                    f.parent_p <= alpha for f in fits if f.parent_p is not None
                ),
                best_aic=_rate(names == [model.name] for names in by_aic),
                best_bic=_rate(names == [model.name] for names in by_bic),
                tied_aic=_rate(model.name in names and len(names) > 1 for names in by_aic),
                tied_bic=_rate(model.name in names and len(names) > 1 for names in by_bic),
                tied=sorted(
                    {other for names in by_aic + by_bic if model.name in names for other in names}
                    - {model.name}
                ),
                recovery={name: found for name, found in recovery.items() if found},
                failed=len(failures),
                failure=failures[0] if failures else None,
            )
        )
    return summaries


def _leaders(
    models: Sequence[Model], study: Sequence[StudyFit], criterion: str, related: Pairs
) -> list[str]:
    named = {model.name: found for model, found in zip(models, study, strict=True)}
    scores = {name: getattr(found, criterion) for name, found in named.items()}
    return leaders(scores, {name: found.n_free for name, found in named.items()}, related)


def _rate(events: Iterable[bool]) -> Rate | None:
    happened = list(events)
    if not happened:
        return None
    n, rate = len(happened), sum(happened) / len(happened)
    # Half an event on each side keeps the error of 0 out of n from being 0.
    adjusted = (sum(happened) + 0.5) / (n + 1)
    return Rate(rate=rate, se=math.sqrt(adjusted * (1 - adjusted) / n), studies=n)


def _recovery(truth: float, estimates: Sequence[Estimate]) -> Recovery | None:
    made = [e for e in estimates if e.estimate is not None and not e.fixed]
    if not made:
        return None
    errors = np.array([e.estimate for e in made], np.float64) - truth
    covered = (
        (e.lower is None or e.lower - ROUNDING <= truth)
        and (e.upper is None or truth <= e.upper + ROUNDING)
        for e in made
        if e.lower is not None or e.upper is not None
    )
    return Recovery(
        truth=truth,
        mean=truth + float(errors.mean()),
        bias=float(errors.mean()),
        bias_se=float(errors.std(ddof=1) / math.sqrt(len(made))) if len(made) > 1 else None,
        rmse=float(np.sqrt(np.mean(errors**2))),
        coverage=_rate(covered),
    )
