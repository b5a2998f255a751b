"""`bayes`: Bayes factors of binary models for each participant, and the share who follow each."""

from collections.abc import Iterator, Sequence
from typing import Unpack

from marterdsl.api.inputs import Inputs, load, load_specs
from marterdsl.api.settings import Assignments, Settings
from marterdsl.api.sources import SpecSources
from marterdsl.datasets.options import DataKeywords, DataOptions, DataSource
from marterdsl.model.components import Region
from marterdsl.model.model import Model
from marterdsl.parallel.workers import Workers
from marterdsl.regions.evidence.agreement import MOST_LEVELS, agreements
from marterdsl.regions.evidence.classify import in_doubt, tally
from marterdsl.regions.evidence.shares import shares_of
from marterdsl.regions.evidence.study import analyse
from marterdsl.results.bayes import (
    INCONCLUSIVE,
    TIED,
    UNCONSTRAINED,
    BayesResult,
    GroupEvidence,
    Summary,
)
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.diagnostics import SpecError
from marterdsl.support.wording import counted, listed


def bayes(
    specs: SpecSources,
    data: DataSource,
    *,
    fix: Assignments = None,
    seed: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[DataKeywords],
) -> BayesResult:
    """Weigh each binary model against the unconstrained one, for every participant.

    Priors are uniform on each region. With `by`, the result also says whether participants keep
    their best model from one group to another.
    """
    resampling = Resampling(seed=seed, workers=Workers(jobs, scheduler))
    chosen = DataOptions.of(**options)
    return bayes_of(load(load_specs(specs), data, Settings.of(fix=fix), chosen), chosen, resampling)


def bayes_of(inputs: Inputs, options: DataOptions, resampling: Resampling) -> BayesResult:
    seed, workers = resampling.seed, resampling.workers
    groups = [(case.labels, _by_name(case.models), case.dataset) for case in inputs.groups]
    names = list(groups[0][1])
    results = analyse(groups, seed, workers)
    everyone = [person for group in results for person in group.participants]
    columns = [name for name in options.by if not inputs.reading.is_participant(name)]
    shares = results[0].shares if len(results) == 1 else shares_of(everyone, seed)
    return BayesResult(
        data=inputs.reading,
        seed=seed,
        models=names,
        hashes={name: model.hash for name, model in groups[0][1].items()},
        results=results,
        overall=Summary(**tally(everyone, names), shares=shares),
        agreement=list(agreements(results, names, columns, seed)),
        notes=list(_notes(inputs, results, columns)),
    )


def _by_name(models: Sequence[Model]) -> dict[str, Model]:
    for model in models:
        if not model.components_of(Region):
            message = f"bayes takes models with a binary block, and {model.name} has states"
            raise SpecError(message, model.span, "compare weighs models of every kind")
    taken = (UNCONSTRAINED, INCONCLUSIVE, TIED)
    return {f"{m.name} (spec)" if m.name in taken else m.name: m for m in models}


def _notes(inputs: Inputs, results: list[GroupEvidence], columns: list[str]) -> Iterator[str]:
    everyone = [person for group in results for person in group.participants]
    present = sum(case.dataset.n_participants for case in inputs.groups)
    if silent := present - len(everyone):
        yield f"Left out {counted(silent, 'participant')} with no response to these choices."
    warnings = (w for case in inputs.groups for model in case.models for w in model.warnings)
    yield from dict.fromkeys(warning.as_note() for warning in warnings)
    if doubtful := [person.participant for person in everyone if in_doubt(person)]:
        names = listed(dict.fromkeys(doubtful))
        yield f"A verdict is within two standard errors of changing for participant {names}."
    if any(found.log_bf is None for person in everyone for found in person.models.values()):
        yield "A factor of 0 is exact: a response contradicts a probability pinned at 0 or 1."
    for column in columns:
        if len({group.group[column] for group in results}) > MOST_LEVELS:
            yield f"Agreement is not tabulated for {column}, which has over {MOST_LEVELS} values."
    if any(case.dataset.unit != "response" for case in inputs.groups):
        yield "Binary models take all responses to be independent; `independence` tests that."
