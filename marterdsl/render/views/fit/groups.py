"""Fits to many groups, with a row for each."""

from collections.abc import Iterator

from marterdsl.render.blocks import Block, Cell, Heading, Table, Text
from marterdsl.render.views.fit import phrases
from marterdsl.render.views.rankings import ranking_key
from marterdsl.results.fit import Fit, FitResult
from marterdsl.support.wording import counted, group_label

TESTS_TITLE = "Fit"
MOST_QUANTITIES = 12
MOST_NOTES = 4


def group_blocks(result: FitResult, n_groups: int) -> list[Block]:
    fits = result.fits
    shown: list[Block] = [Heading(f"Separate fits to {counted(n_groups, 'group')}")]
    if result.command == "fit":
        shown.append(_estimates(fits))
        if all(fit.rankings == fits[0].rankings for fit in fits):
            shown += ranking_key(fits[0].rankings, shown)
    shown.append(_tests(fits))
    if any(fit.n_participants > 1 for fit in fits):
        shown.append(Text("Within each group, participants are pooled."))
    if failed := [phrases.titled(fit.model, fit) for fit in fits if not fit.converged]:
        shown.append(Text(f"These fits did not converge: {'; '.join(failed)}.", "warning"))
    return [*shown, *phrases.plan_of(fits), *_notes(fits)]


def _estimates(fits: list[Fit]) -> Table:
    names = [n for n, e in fits[0].parameters.items() if not (e.is_matrix_entry or e.fixed)]
    del names[MOST_QUANTITIES:]

    def row(fit: Fit) -> list[Cell]:
        found = map(fit.parameters.get, names)
        return [*fit.group.values(), *(entry.estimate if entry else None for entry in found)]

    note = "A dash cannot be estimated. --csv and --json have every quantity, with its interval."
    if any(fit.as_written for fit in fits):
        note = f"{phrases.TYPICAL_PERSON} {note}"
    return Table("Estimates", [*fits[0].group, *names], list(map(row, fits)), note=note)


def _tests(fits: list[Fit]) -> Table:
    def row(fit: Fit) -> list[Cell]:
        gof, versus = fit.gof, fit.versus_parent
        tests = [gof.G, gof.df, phrases.p_of(gof)]
        tests += [versus.G, phrases.p_of(versus)] if versus else [None, None]
        return [*fit.group.values(), fit.model, *tests, fit.aic, fit.bic]

    header = [*fits[0].group, "model", "G", "df", "p", "G v. parent", "p v. parent", "AIC", "BIC"]
    formats = [""] * len(fits[0].group) + ["", ".2f", "", "p", ".2f", "p", ".1f", ".1f"]
    note = f"p by {phrases.methods_of([fit.gof for fit in fits])}. BIC has each group's own N."
    return Table(TESTS_TITLE, header, list(map(row, fits)), formats, note).without_blank_columns()


def _notes(fits: list[Fit]) -> Iterator[Text]:
    """The commonest notes, which are usually those about the design or the spec."""
    notes: dict[tuple[str, str], list[Fit]] = {}
    for fit in fits:
        for note in fit.notes:
            notes.setdefault((fit.model, note), []).append(fit)
    commonest = sorted(notes.items(), key=lambda item: -len(item[1]))[:MOST_NOTES]
    for (model, note), noted in commonest:
        where = group_label(noted[0].group) if len(noted) == 1 else f"{len(noted):,} groups"
        yield Text(f"{model}, {where}: {note}", "warning")
    if len(notes) > MOST_NOTES:
        yield Text(f"--json has {counted(len(notes) - MOST_NOTES, 'more note')}.", "note")
