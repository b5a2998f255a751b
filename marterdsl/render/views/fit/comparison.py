"""Several models' fits to one group, side by side."""

from itertools import combinations, groupby

from marterdsl.inference.comparison import best_of
from marterdsl.render.blocks import Block, Cell, Heading, Table, Text
from marterdsl.render.views.fit import phrases
from marterdsl.render.views.fit.verdicts import comparison_verdict
from marterdsl.results.fit import Best, Fit, FitResult, NestedTest


def best_models(result: FitResult) -> list[Best]:
    """A result saved by 0.1.1 names none, so they are found from what it shows of the models."""
    if result.best:
        return result.best
    binary = {fit.model for fit in result.fits if not fit.states}
    related = {frozenset(pair) for pair in combinations(binary, 2)}
    related |= {frozenset((one.model, one.test.against)) for one in result.nested}
    groups = groupby(result.fits, lambda fit: fit.group)
    return [best for _, fits in groups for best in best_of(list(fits), related)]


def comparison_blocks(fits: list[Fit], nested: list[NestedTest], best: list[Best]) -> list[Block]:
    return [
        Heading(phrases.titled("Comparison", fits[0])),
        Text(f"Fitted to {phrases.size_of(fits[0])}."),
        _models(fits, best),
        *phrases.as_written(fits),
        *([_nested(nested)] if nested else []),
        *phrases.plan_of(fits),
        *_notes(fits),
        Text(comparison_verdict(fits, best), "verdict"),
    ]


def _models(fits: list[Fit], best: list[Best]) -> Table:
    """The weights are left out where all the models are tied, since they would name a winner."""
    all_tied = all(len(one.tied) == len(fits) for one in best)

    def row(fit: Fit) -> list[Cell]:
        by_aic, by_bic = (None, None) if all_tied else (fit.weight_aic, fit.weight_bic)
        criteria = [fit.loglik, fit.aic, by_aic, fit.bic, by_bic]
        return [fit.model, fit.n_free, fit.gof.G, fit.gof.df, phrases.p_of(fit.gof), *criteria]

    header = ["model", "free", "G", "df", "p", "loglik", "AIC", "weight", "BIC", "weight"]
    formats = ["", "", ".2f", "", "p", ".1f", ".1f", ".3f", ".1f", ".3f"]
    note = f"BIC has N = {fits[0].bic_n:,}. p by {phrases.methods_of([fit.gof for fit in fits])}."
    if len({fit.gof.against for fit in fits}) > 1:
        note += (
            " These models are checked on different tables: compare them by AIC or BIC, not by G."
        )
    return Table("Models", header, list(map(row, fits)), formats, note).without_blank_columns()


def _notes(fits: list[Fit]) -> list[Text]:
    models: dict[str, list[str]] = {}
    for fit in fits:
        for note in fit.notes:
            models.setdefault(note, []).append(fit.model)
    return [Text(f"{', '.join(names)}: {note}", "warning") for note, names in models.items()]


def _nested(nested: list[NestedTest]) -> Table:
    rows = [[one.model, one.test.against, *phrases.cells_of(one.test)] for one in nested]
    header, formats = ["model", "against", *phrases.TEST_HEADER], ["", "", *phrases.TEST_FORMATS]
    note = f"p by {phrases.methods_of([one.test for one in nested])}."
    return Table("Nested models", header, rows, formats, note)
