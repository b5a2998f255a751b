"""How the result of `independence` reads."""

from collections import Counter

from marterdsl.iid.wording import contrary_findings, describe
from marterdsl.render.blocks import Block, Cell, Heading, Table, Text, fields
from marterdsl.render.cells import p_cell, p_phrase, resamples_in
from marterdsl.render.views.combined import TOGETHER, combined_verdict
from marterdsl.render.views.reading import reading_blocks
from marterdsl.results.independence import (
    Independence,
    IndependenceResult,
    ParticipantTests,
    TableTest,
)
from marterdsl.support.wording import counted, group_label

_GROUPS_IN_FULL = 6
_ROWS_SHOWN = 30
_GAPS_SHOWN = 8
_TESTS = ("response", "sequence_response", "pattern_sequence")
_TEST = ("n", "chi2", "G", "df", "p", "p_method", "p_asymptotic")
_RUNS = ("choice", "showings", "observed", "expected", "p")
_PARTICIPANT_HEADER = ("participant", "sessions", "variance", "p", "correlation", "p")


def blocks(result: IndependenceResult) -> list[Block]:
    found = reading_blocks(result.data)
    overall = [Text(combined_verdict(result.combined), "verdict")] if result.combined else []
    if len(result.results) > _GROUPS_IN_FULL:
        return [*found, *_overview(result), *overall]
    for one in result.results:
        found += [Heading(group_label(one.group))] if one.group else []
        found.append(_tables(one))
        if one.ordered:
            found += _small_samples(one, result.alpha)
        found += [*(Text(note, "note") for note in one.notes), Text(describe(one), "verdict")]
    return [*found, Heading(TOGETHER), *overall] if overall else found


def _p(test: TableTest) -> Cell:
    return p_cell(test.p, resamples_in(test.p_method))


def _tests(one: Independence) -> list[tuple[str, TableTest]]:
    return [(name, getattr(one, name)) for name in _TESTS]


def _tables(one: Independence) -> Table:
    named = [(name.replace("_", " "), test) for name, test in _tests(one)]
    if not one.ordered:
        named = [
            ("response (or sequence response)", one.response),
            ("row by column (pattern sequence)", one.pattern_sequence),
        ]
    huge = any((test.chi2 or 0) >= 1e9 for _, test in named)
    rows: list[list[Cell]] = [
        [name, t.n, t.chi2, t.G, t.df, _p(t), t.p_method + "; sparse" * t.sparse]
        for name, t in named
    ]
    size = counted(one.n_sessions, "session")
    size += f" of {one.n_participants:,} participants" * (one.n_participants > 1)
    header = ["test", "n", "chi-square", "G", "df", "p", "p from"]
    formats = ["", "", ".3g" if huge else ",.2f", ",.2f", "", "p", ""]
    return Table(f"Independence in tables of patterns: {size}", header, rows, formats)


def _participant_row(person: ParticipantTests, *, rounded: bool = False) -> list[Cell]:
    row: list[Cell] = [person.participant, person.sessions]
    for test in (person.variance, person.correlation):
        row += [test.statistic, p_cell(test.p, test.permutations) if rounded else test.p]
    return row


def _small_samples(one: Independence, alpha: float) -> list[Block]:
    found: list[Block] = []
    people = [person for person in one.participants if person.variance.statistic is not None]
    rows = [_participant_row(person, rounded=True) for person in people]
    if rows:
        formats = ["", "", ".3f", "p", ".3f", "p"]
        title = "Reversals between sessions: their variance, and their correlation with the gap"
        note = "p-values are from permuting each column of responses."
        table = Table(title, _PARTICIPANT_HEADER, rows, formats, note)
        found.append(table.shortened(_ROWS_SHOWN, "--csv --table participants"))
    if gaps := one.reversals.gap[:_GAPS_SHOWN]:
        means: list[Cell] = ["mean", *one.reversals.mean[:_GAPS_SHOWN], one.reversals.overall]
        header = ["gap", *map(str, gaps), "iid"]
        found.append(Table("Reversals by gap", header, [means], ".2f", _neighbours(one)))
    if len(one.participants) == 1:
        runs = [fields(test, _RUNS) for test in one.participants[0].alternations]
        header = ["choice", "showings", "alternations", "expected", "exact p"]
        title = "Alternations between successive showings"
        return [*found, Table(title, header, runs, ["", "", "", ".1f", "p"])]
    tally, tail = one.significant, alpha / 2
    counts = [
        ("variance", tally.variance_tested, tally.variance, alpha),
        ("correlation, positive", tally.correlation_tested, tally.positive, tail),
        ("correlation, negative", tally.correlation_tested, tally.negative, tail),
        ("alternations, too few", tally.alternations_tested, tally.too_few_alternations, tail),
        ("alternations, too many", tally.alternations_tested, tally.too_many_alternations, tail),
    ]
    tested: list[list[Cell]] = [[name, n, hits, n * rate] for name, n, hits, rate in counts if n]
    if tested:
        header = ["test", "tested", "significant", "by chance, up to"]
        note = "Alternations are tested for each participant and choice."
        found.append(Table(f"Significant at {alpha:.0%}", header, tested, ".1f", note))
    return found


def _neighbours(one: Independence) -> str | None:
    excess, p = one.neighbours.statistic, one.neighbours.p
    if excess is None or p is None:
        return None
    return (
        f"Successive sessions have {abs(excess):.2f} {'fewer' if excess < 0 else 'more'} reversals "
        f"than sessions in random order (permutation {p_phrase(p, one.neighbours.permutations)})."
    )


def _overview(result: IndependenceResult) -> list[Block]:
    labels = list(result.results[0].group)
    rows: list[list[Cell]] = [
        [*one.group.values(), *(_p(test) for _, test in _tests(one)), one.conclusion]
        for one in result.results
    ]
    header = [*labels, *(name.replace("_", " ") for name in _TESTS), "conclusion"]
    contrary = sum(any(contrary_findings(one)) for one in result.results)
    finding = "some single test finds more dependence than that"
    further = f" In {contrary:,}, {finding}." if contrary else ""
    notes = dict.fromkeys(note for one in result.results for note in one.notes)
    conclusions = Counter(one.conclusion for one in result.results).most_common()
    words = ", ".join(f"{name} in {number:,}" for name, number in conclusions)
    note = (
        "A conclusion allows for the number of tests, and iid means only that it is not rejected."
    )
    table = Table("p-values of the tests on tables", header, rows, note=note)
    return [
        table.shortened(_ROWS_SHOWN, "--csv --table tests"),
        *(Text(note, "note") for note in notes),
        Text(f"Of the {len(rows):,} groups, the conclusion is {words}.{further}", "verdict"),
    ]


def tidy(result: IndependenceResult) -> dict[str, Table]:
    rows: dict[str, list[list[Cell]]] = {name: [] for name in _HEADERS}
    for one in result.results:
        group = list(one.group.values())
        rows["tests"] += [[*group, n, *fields(t, _TEST), one.conclusion] for n, t in _tests(one)]
        for person in one.participants:
            who, curve = [*group, person.participant], person.reversals
            rows["participants"].append([*group, *_participant_row(person)])
            rows["reversals"] += [
                [*who, *at] for at in zip(curve.gap, curve.mean, curve.pairs, strict=True)
            ]
            rows["alternations"] += [[*who, *fields(runs, _RUNS)] for runs in person.alternations]
    labels = list(result.results[0].group)
    return {name: Table(name, [*labels, *_HEADERS[name].split()], rows[name]) for name in _HEADERS}


_HEADERS = {
    "tests": "test n chi2 G df p p_method p_asymptotic conclusion",
    "participants": "participant sessions variance variance_p correlation correlation_p",
    "reversals": "participant gap mean pairs",
    "alternations": "participant choice showings alternations expected p",
}
