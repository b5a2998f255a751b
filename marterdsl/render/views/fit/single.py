"""One fit, in full."""

from marterdsl.render.blocks import Block, Heading, Table, Text
from marterdsl.render.views.fit import phrases
from marterdsl.render.views.fit.estimates import estimate_blocks
from marterdsl.render.views.fit.verdicts import fit_verdict
from marterdsl.render.views.rankings import ranking_key
from marterdsl.results.fit import Fit, Test
from marterdsl.support.wording import counted


def fit_blocks(fit: Fit) -> list[Block]:
    how = f"fitted by {phrases.criterion_of(fit)} to {phrases.size_of(fit)}"
    starts = f" {fit.starts_agreeing} of {fit.starts} starts reach this optimum." * (fit.starts > 1)
    estimates = estimate_blocks(fit)
    return [
        Heading(phrases.titled(f"Fit of {fit.model}", fit)),
        Text(f"{fit.description[:1].upper()}{fit.description[1:]}, {how}.{starts}"),
        *estimates,
        *ranking_key(fit.rankings, estimates),
        _tests(fit),
        Text(
            f"Log-likelihood {fit.loglik:.3f} with {counted(fit.n_free, 'parameter')}; "
            f"AIC {fit.aic:.1f}, BIC {fit.bic:.1f} (N = {fit.bic_n:,})."
        ),
        *phrases.as_written([fit]),
        *phrases.plan_of([fit]),
        *(Text(note, "warning") for note in fit.notes),
        Text(fit_verdict(fit), "verdict"),
    ]


def _tests(fit: Fit) -> Table:
    rows = [["goodness of fit", *phrases.cells_of(fit.gof)]]
    note = f"Goodness of fit: {fit.gof.against}; {_method(fit.gof)}."
    if versus := fit.versus_parent:
        rows.append([f"against {versus.against}", *phrases.cells_of(versus)])
        note += f" Against {versus.against}: {_method(versus)}."
    return Table("Tests", ["test", *phrases.TEST_HEADER], rows, ["", *phrases.TEST_FORMATS], note)


def _method(test: Test) -> str:
    if test.p is None:
        return f"p is {test.p_method}"
    error = f", standard error {test.p_se:.1g}" if test.p_se and not test.is_bound else ""
    return f"p by {test.p_method}{error}"
