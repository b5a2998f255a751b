"""What a report says of how it was made."""

import re
from collections.abc import Iterable, Iterator

from marterdsl.render.blocks import Block, Code, Heading, Table, Text
from marterdsl.render.views.fit.phrases import criterion_of
from marterdsl.results.report import ReportResult

_REFERENCES = {
    "Birnbaum, 2012": (
        "Birnbaum, M. H. (2012). A statistical test of the assumption that repeated choices are "
        "independently and identically distributed. Judgment and Decision Making, 7, 97-109."
    ),
    "Birnbaum & Wan, 2020": (
        "Birnbaum, M. H., & Wan, L. (2020). MARTER: Markov True and Error model of drifting "
        "parameters. Judgment and Decision Making."
    ),
    "Cavagnaro & Davis-Stober, 2014": (
        "Cavagnaro, D. R., & Davis-Stober, C. P. (2014). Transitive in our preferences, but "
        "transitive in different ways: An analysis of choice variability. Decision, 1, 102-122."
    ),
}


def methods(result: ReportResult) -> list[Block]:
    paragraph = " ".join(_sentences(result))
    cited = [Text(entry) for key, entry in _REFERENCES.items() if key in paragraph]
    by_specs = [
        Text(f"{model.name} cites {'; '.join(model.compiled.citations)}.", "note")
        for model in result.models
        if model.compiled.citations
    ]
    return [Text(paragraph), Heading("References"), *cited, *by_specs]


def _sentences(result: ReportResult) -> Iterator[str]:
    fits = result.fit.fits
    kinds = [
        *["true-and-error models (Birnbaum & Wan, 2020)"] * any(fit.states for fit in fits),
        *["models of binary choice probabilities (Cavagnaro & Davis-Stober, 2014)"]
        * any(not fit.states for fit in fits),
    ]
    criteria = _each(map(criterion_of, fits))
    yield f"We used marterdsl {result.version} to fit {' and '.join(kinds)} by {criteria}."
    if columns := list(fits[0].group):
        yield f"Each {' and '.join(columns)} was analysed separately."
    if any(fit.n_participants > 1 for fit in fits):
        yield "Participants were pooled in the fits."
        if any(not fit.states for fit in fits):
            yield "Fitted choice probabilities are therefore averages over people."
    if any(fit.as_written for fit in fits):
        yield (
            "Error rates were allowed to differ between people, with a logit-normal distribution "
            "and a share who guess; the rates reported are a typical person's."
        )
    # The degrees of freedom in a method's name differ from one group to the next.
    named = [e.method for fit in fits for e in fit.parameters.values() if e.method]
    methods = named or [fit.interval_method for fit in fits]
    intervals = (re.sub(r" \(.*\)", "", method) for method in methods)
    yield f"The 95% intervals are by {_each(intervals, '; or by ')}."
    tests = [test for fit in fits for test in (fit.gof, fit.versus_parent) if test]
    tests += [nested.test for nested in result.fit.nested]
    if sources := _each(
        "a parametric bootstrap" if test.resamples else "the chi-square distribution"
        for test in tests
        if test.resamples or test.p_method.startswith("chi-square")
    ):
        yield f"The p-values of fits come from {sources}."
    if len(result.models) > 1:
        yield (
            "Models were compared by AIC and BIC, those that differ only by inequalities being "
            "taken as tied."
        )
    if combined := _each(test.p_method for test in result.fit.combined):
        yield f"The groups' p-values were combined by {combined}."
    if result.decode:
        yield f"True states were decoded under the fitted {result.decode.results[0].fit.model}."
    if result.independence:
        groups = result.independence.results
        small = any(person.variance.permutations for one in groups for person in one.participants)
        each = ", and each participant's reversals by permutation (Birnbaum, 2012)" * small
        yield f"Independence was tested in tables of patterns (Birnbaum & Wan, 2020){each}."
    if result.bayes:
        people = [person for group in result.bayes.results for person in group.participants]
        how = _each(
            "exact integration" if found.exact else "sampling"
            for person in people
            for found in person.models.values()
        )
        yield (
            "Each participant's Bayes factors against the unconstrained model, with uniform priors "
            f"(Cavagnaro & Davis-Stober, 2014), were found by {how}."
        )
        if result.bayes.overall.shares:
            yield "The shares of people who follow each model had a flat Dirichlet prior."


def _each(phrases: Iterable[str], joint: str = " or ") -> str:
    return joint.join(dict.fromkeys(phrases))


def provenance(result: ReportResult) -> list[Block]:
    hashes = {(fit.model, fit.hash): None for fit in result.fit.fits}
    rows = [
        ["marterdsl", result.version],
        *([f"hash of {model}", value] for model, value in hashes),
        ["hash of the data", result.fit.data.hash],
        ["seed", str(result.seed)],
    ]
    note = (
        "A model's hash covers what it computes, and the data's hash the responses as they were "
        "understood; neither changes with layout or file names. The specs above need no other file."
    )
    return [Code(result.command), Table("", ["item", "value"], rows, note=note)]
