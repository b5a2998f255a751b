"""The view of `bayes`."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple, replace

from marterdsl.regions.evidence.classify import count_best, with_best
from marterdsl.render.blocks import Block, Cell, Heading, Numeral, Table, Text, fields, labelled
from marterdsl.render.cells import p_phrase, resamples_in
from marterdsl.render.views.reading import reading_blocks
from marterdsl.results.bayes import (
    INCONCLUSIVE,
    TIED,
    UNCONSTRAINED,
    Agreement,
    BayesResult,
    Evidence,
    GroupEvidence,
    Participant,
    Share,
    Summary,
)
from marterdsl.support.wording import group_label

MOST_MEAN_TABLES = 3
"""Posterior means are shown for this many participants; with more, they are only in the exports."""
_PLAIN_RANGE = (math.log(1e-3), math.log(1e5))


def blocks(result: BayesResult) -> list[Block]:
    result = _with_ties(result)
    found: list[Block] = [Heading(f"Bayes factors of {', '.join(result.models)}")]
    found += reading_blocks(result.data)
    for group in result.results:
        if group.group:
            found.append(Heading(group_label(group.group)))
        found.append(_factors(result, group))
        if result.overall.n <= MOST_MEAN_TABLES:
            found += _means(group)
    if result.overall.n > 1:
        found += [Heading("Summary"), *_summaries(result)]
    found += map(_agreement, result.agreement)
    found += [Text(note, "note") for note in result.notes]
    return [*found, *(Text(sentence, "verdict") for sentence in _verdicts(result))]


def _with_ties(result: BayesResult) -> BayesResult:
    """A result saved by 0.1.1, which has no shares, gave each tie to the model named first."""
    if result.overall.shares:
        return result
    groups = [replace(g, participants=list(map(with_best, g.participants))) for g in result.results]
    everyone = [person for group in groups for person in group.participants]
    return replace(
        result,
        results=[replace(g, best=count_best(g.participants, result.models)) for g in groups],
        overall=replace(result.overall, best=count_best(everyone, result.models)),
    )


def _best(person: Participant) -> str:
    return f"tied: {', '.join(person.tied)}" if person.tied else person.best or INCONCLUSIVE


def factor_text(log: float) -> str:
    """A positive number from its logarithm, which may lie past the range of a float."""
    if _PLAIN_RANGE[0] <= log < _PLAIN_RANGE[1]:
        value = math.exp(log)
        return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"
    exponent = math.floor(log / math.log(10))
    mantissa, carry = f"{math.exp(log - exponent * math.log(10)):.2e}".split("e")
    return f"{mantissa}e{exponent + int(carry)}"


def _factor(found: Evidence) -> str:
    text = "0" if found.log_bf is None else factor_text(found.log_bf)
    if found.log_bf_se >= 0.01:
        text += f" ±{found.log_bf_se:.0%}"
    return text + (" *" if found.perfect_fit else "")


def _factors(result: BayesResult, group: GroupEvidence) -> Table:
    rows: list[list[Cell]] = [
        [p.participant, *map(_factor, p.models.values()), _best(p)] for p in group.participants
    ]
    volumes = ", ".join(f"{name} {factor_text(log)}" for name, log in group.log_volumes.items())
    errors = {m: max(p.models[m].log_bf_se for p in group.participants) for m in result.models}
    exact = [model for model, error in errors.items() if not error]
    methods = [f"Exact: {', '.join(exact)}."] if exact else []
    methods += [f"Sampled: {m}, standard error at most {e:.2%}." for m, e in errors.items() if e]
    note = " ".join(["* The observed proportions fit perfectly.", *methods, f"Volumes: {volumes}."])
    header = ["participant", *result.models, "best"]
    return Table("Bayes factor against the unconstrained model", header, rows, note=note)


def _means(group: GroupEvidence) -> Iterator[Table]:
    for person in group.participants:
        rows: list[list[Cell]] = [
            [
                label,
                f"{person.chose_first[c]}/{person.chose_first[c] + person.chose_second[c]}",
                person.unconstrained_means[c],
                *(found.means[c] if found.means else None for found in person.models.values()),
            ]
            for c, label in enumerate(group.choices)
        ]
        header = ["choice", "observed", UNCONSTRAINED, *person.models]
        yield Table(f"Posterior means for participant {person.participant}", header, rows)


def _summaries(result: BayesResult) -> Iterator[Table]:
    parts: list[tuple[str, Summary]] = [(group_label(g.group), g) for g in result.results]
    parts = [*(parts if len(parts) > 1 else []), ("all", result.overall)]

    def table(title: str, field: Callable[[Summary], Mapping[str, Cell]], note: str = "") -> Table:
        names = list(field(result.overall))
        rows: list[list[Cell]] = [
            [label, part.n, *(field(part).get(name, 0) for name in names)] for label, part in parts
        ]
        return Table(title, ["group", "N", *names], rows, note=note or None)

    yield table("Perfect fits", lambda part: part.perfect_fits)
    yield table("Failures", lambda part: part.failures, "A model fails below 0.316.")
    yield table(
        "Best model",
        lambda part: part.best,
        "The highest factor is best if it reaches 3.16; if all fail, the unconstrained model is.",
    )
    yield table(
        "Mean posterior probability",
        lambda part: part.population,
        "As in Table 6 of Cavagnaro & Davis-Stober (2014). It is not a share of people: it stays "
        "near equal shares unless each person's data are decisive.",
    )
    if result.overall.shares:
        note = "Posterior means and 95% credible intervals, under a flat Dirichlet prior."
        if len({p.participant for g in result.results for p in g.participants}) < result.overall.n:
            note += " In the row for all, a person in several groups counts once."
        title = "Share of people who follow each model"
        yield table(title, lambda part: {m: _share(s) for m, s in part.shares.items()}, note)


def _share(share: Share) -> Numeral:
    return Numeral(f"{share.estimate:.2f} ({share.lower:.2f} to {share.upper:.2f})")


def _agreement(found: Agreement) -> Table:
    if found.chi2 is None or found.p is None:
        note = "No test is possible: one condition puts everyone in the same category."
    else:
        note = (
            f"chi-square({found.df}, N = {found.n}) = {found.chi2:.2f}, "
            f"Cramer's V = {found.cramers_v:.3f}, "
            f"{p_phrase(found.p, resamples_in(found.p_method))} ({found.p_method})."
        )
    rows = labelled(found.categories, found.table)
    title = f"Best model by {found.column}: {found.row_level} (rows) and {found.column_level}"
    return Table(title, [found.row_level, *found.categories], rows, note=note)


def _verdicts(result: BayesResult) -> Iterator[str]:
    yield _classification(result)
    if result.overall.n > 1 and result.overall.shares:
        each = "; ".join(f"{model} {_share(s)}" for model, s in result.overall.shares.items())
        yield f"The shares of people who follow each model, with 95% intervals, are: {each}."


def _classification(result: BayesResult) -> str:
    counts = result.overall.best
    if result.overall.n == 1:
        person = result.results[0].participants[0]
        best, failed = person.best, [name for name, found in person.models.items() if found.fails]
        if best == UNCONSTRAINED:
            return "Every model fails: the unconstrained model is best."
        lead = f"{best} is best" if best else "No model reaches a factor of 3.16"
        if person.tied:
            lead = f"{', '.join(person.tied)} are tied for best"
        against = ", ".join(failed) or "none"
        return f"{lead}, and there is substantial evidence against {against}."
    supported = sum(counts[model] for model in result.models) + counts.get(TIED, 0)
    cases = "participants" if len(result.results) == 1 else "cases"
    return (
        f"Of {result.overall.n} {cases}, a model is supported for {supported}, all fail for "
        f"{counts[UNCONSTRAINED]}, and the evidence is inconclusive for {counts[INCONCLUSIVE]}."
    )


def tidy(result: BayesResult) -> dict[str, Table]:
    result = _with_ties(result)
    labels = list(result.results[0].group)
    own = [label for label in labels if label.lower() != "participant"]
    factors: list[list[Cell]] = []
    means: list[list[Cell]] = []
    summary: list[list[Cell]] = []
    best: list[list[Cell]] = []
    for group in result.results:
        for person in group.participants:
            key = [*(group.group[label] for label in own), person.participant]
            best += [[*key, model, bool(person.tied)] for model in person.tied or [_best(person)]]
            under: dict[str, list[float] | None] = {UNCONSTRAINED: person.unconstrained_means}
            for model, e in person.models.items():
                verdicts = [e.exact, e.perfect_fit, e.fails, person.best == model]
                factors.append([*key, model, e.log_bf, e.log_bf_se, e.probability, *verdicts])
                under[model] = e.means
            for model, values in under.items():
                means += [
                    [*key, model, *row] for row in zip(group.choices, values or [], strict=False)
                ]
        for model, mean in group.population.items():
            counts = [group.perfect_fits.get(model), group.failures.get(model), group.best[model]]
            share = astuple(group.shares[model]) if group.shares else [None] * 3
            summary.append([*group.group.values(), model, group.n, *counts, mean, *share])
    flags = ["exact", "perfect_fit", "fails", "best"]
    keys, numbers = [*own, "participant", "model"], ["log_bf", "log_bf_se", "probability"]
    tallies = ["model", "n", "perfect_fits", "failures", "best", "population"]
    tallies += ["share", "share_lower", "share_upper"]
    tests = ["column", "row_level", "column_level", "n", "chi2", "df", "cramers_v", "p"]
    agreement = [fields(found, tests) for found in result.agreement]
    return {
        "factors": Table("Bayes factors", [*keys, *numbers, *flags], factors),
        "means": Table("Posterior means", [*keys, "choice", "mean"], means),
        "summary": Table("Summary", [*labels, *tallies], summary),
        "agreement": Table("Agreement", tests, agreement),
        "best": Table("Best models", [*keys, "tied"], best),
    }
