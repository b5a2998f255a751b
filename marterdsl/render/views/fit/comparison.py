"""Several models' fits to one group, side by side."""

from marterdsl.render.blocks import Block, Cell, Heading, Table, Text
from marterdsl.render.views.fit import phrases
from marterdsl.render.views.fit.verdicts import comparison_verdict
from marterdsl.results.fit import Fit, NestedTest


def comparison_blocks(fits: list[Fit], nested: list[NestedTest]) -> list[Block]:
    return [
        Heading(phrases.titled("Comparison", fits[0])),
        Text(f"Fitted to {phrases.size_of(fits[0])}."),
        _models(fits),
        *([_nested(nested)] if nested else []),
        *(Text(f"{fit.model}: {note}", "warning") for fit in fits for note in fit.notes),
        Text(comparison_verdict(fits), "verdict"),
    ]


def _models(fits: list[Fit]) -> Table:
    def row(fit: Fit) -> list[Cell]:
        criteria = [fit.loglik, fit.aic, fit.weight_aic, fit.bic, fit.weight_bic]
        return [fit.model, fit.n_free, fit.gof.G, fit.gof.df, fit.gof.p, *criteria]

    header = ["model", "free", "G", "df", "p", "loglik", "AIC", "weight", "BIC", "weight"]
    formats = ["", "", ".2f", "", "p", ".1f", ".1f", ".3f", ".1f", ".3f"]
    note = f"BIC has N = {fits[0].bic_n:,}. p by {phrases.methods_of([fit.gof for fit in fits])}."
    if len({fit.gof.against for fit in fits}) > 1:
        note += (
            " These models are checked on different tables: compare them by AIC or BIC, not by G."
        )
    return Table("Models", header, list(map(row, fits)), formats, note)


def _nested(nested: list[NestedTest]) -> Table:
    rows = [[one.model, one.test.against, *phrases.cells_of(one.test)] for one in nested]
    header, formats = ["model", "against", *phrases.TEST_HEADER], ["", "", *phrases.TEST_FORMATS]
    note = f"p by {phrases.methods_of([one.test for one in nested])}."
    return Table("Nested models", header, rows, formats, note)
