"""What `fit` and `compare` show."""

from itertools import groupby

from marterdsl.render.blocks import Block, Cell, Heading, Table, Text
from marterdsl.render.views.estimates import estimate_blocks
from marterdsl.render.views.reading import reading_blocks
from marterdsl.render.views.verdicts import comparison_verdict, fit_verdict
from marterdsl.results.fit import Fit, FitResult, NestedTest, Test
from marterdsl.wording import counted, group_label

MOST_IN_FULL = 4
"""More groups than this are shown as one row each."""
_TEST_HEADER = ["G", "chi2", "df", "p", "chi-square p"]
_TEST_FORMATS = [".3f", ".3f", "", "p", "p"]


def blocks(result: FitResult) -> list[Block]:
    shown = reading_blocks(result.data)
    groups = [list(fits) for _, fits in groupby(result.fits, lambda fit: fit.group)]
    if len(groups) > MOST_IN_FULL:
        return shown + _many_groups(result, groups)
    for fits in groups:
        if result.command == "fit":
            shown += fit_blocks(fits[0])
        else:
            shown += _comparison(
                fits, [test for test in result.nested if test.group == fits[0].group]
            )
    return shown


def fit_blocks(fit: Fit) -> list[Block]:
    criterion = "minimum Pearson chi-square" if fit.criterion == "chi2" else "maximum likelihood"
    agreement = (
        f" {fit.starts_agreeing} of {fit.starts} starts reach this optimum."
        if fit.starts > 1
        else ""
    )
    tests = [("goodness of fit", fit.gof)]
    if fit.versus_parent:
        tests.append((f"against {fit.versus_parent.against}", fit.versus_parent))
    methods = " ".join(f"{_capital(name)}: {_method(test, name)}." for name, test in tests)
    return [
        Heading(_titled(f"Fit of {fit.model}", fit)),
        Text(f"{_capital(fit.description)}, fitted by {criterion} to {_size(fit)}.{agreement}"),
        *estimate_blocks(fit),
        Table(
            "Tests",
            ["test", *_TEST_HEADER],
            [[name, *_cells(test)] for name, test in tests],
            ["", *_TEST_FORMATS],
            methods,
        ),
        Text(
            f"Log-likelihood {fit.loglik:.3f} with {counted(fit.n_free, 'parameter')}; "
            f"AIC {fit.aic:.1f}, BIC {fit.bic:.1f} (N = {fit.bic_n:,})."
        ),
        *(Text(note, "warning") for note in fit.notes),
        Text(fit_verdict(fit), "verdict"),
    ]


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _method(test: Test, name: str) -> str:
    table = f"{test.against}; " if name == "goodness of fit" and test.against else ""
    return f"{table}p by {test.p_method}" if test.p is not None else f"{table}p is {test.p_method}"


def _cells(test: Test) -> list[Cell]:
    return [test.G, test.chi2, test.df, test.p, test.p_asymptotic]


def _titled(title: str, fit: Fit) -> str:
    return f"{title}: {group_label(fit.group)}" if fit.group else title


def _size(fit: Fit) -> str:
    amount = (
        counted(fit.n_sessions, "session")
        if fit.n_sessions
        else counted(fit.n_responses, "response")
    )
    return (
        f"{amount} from {fit.n_participants:,} participants, pooled"
        if fit.n_participants > 1
        else amount
    )


def _comparison(fits: list[Fit], nested: list[NestedTest]) -> list[Block]:
    header = ["model", "free", "G", "df", "p", "loglik", "AIC", "weight", "BIC", "weight"]
    rows = [
        [
            f.model,
            f.n_free,
            f.gof.G,
            f.gof.df,
            f.gof.p,
            f.loglik,
            f.aic,
            f.weight_aic,
            f.bic,
            f.weight_bic,
        ]
        for f in fits
    ]
    formats = ["", "", ".2f", "", "p", ".1f", ".1f", ".3f", ".1f", ".3f"]
    note = f"BIC has N = {fits[0].bic_n:,}. p by {_methods([fit.gof for fit in fits])}."
    if len({fit.gof.against for fit in fits}) > 1:
        note += (
            " These models are checked on different tables: compare them by AIC or BIC, not by G."
        )
    shown: list[Block] = [
        Heading(_titled("Comparison", fits[0])),
        Text(f"Fitted to {_size(fits[0])}."),
        Table("Models", header, rows, formats, note),
    ]
    if nested:
        tests = [[n.model, n.test.against, *_cells(n.test)] for n in nested]
        note = f"p by {_methods([n.test for n in nested])}."
        shown.append(
            Table(
                "Nested models",
                ["model", "against", *_TEST_HEADER],
                tests,
                ["", "", *_TEST_FORMATS],
                note,
            )
        )
    shown += [Text(f"{fit.model}: {note}", "warning") for fit in fits for note in fit.notes]
    return [*shown, Text(comparison_verdict(fits), "verdict")]


def _methods(tests: list[Test]) -> str:
    methods = ("bootstrap" if t.resamples else t.p_method for t in tests if t.p is not None)
    return " or ".join(dict.fromkeys(methods)) or "no method, as nothing can be tested"


def _many_groups(result: FitResult, groups: list[list[Fit]]) -> list[Block]:
    fits = result.fits
    header = [*fits[0].group, "model", "G", "df", "p", "G v. parent", "p v. parent", "AIC", "BIC"]
    rows: list[list[Cell]] = []
    for fit in fits:
        versus = [fit.versus_parent.G, fit.versus_parent.p] if fit.versus_parent else [None, None]
        rows.append(
            [
                *fit.group.values(),
                fit.model,
                fit.gof.G,
                fit.gof.df,
                fit.gof.p,
                *versus,
                fit.aic,
                fit.bic,
            ]
        )
    formats = [""] * len(fits[0].group) + ["", ".2f", "", "p", ".2f", "p", ".1f", ".1f"]
    kept = [at for at in range(len(header)) if any(row[at] is not None for row in rows)]
    note = f"p by {_methods([fit.gof for fit in fits])}. BIC has each group's own N."
    table = Table(
        "Fit",
        [header[at] for at in kept],
        [[row[at] for at in kept] for row in rows],
        [formats[at] for at in kept],
        note,
    )
    shown: list[Block] = [Heading(f"Separate fits to {counted(len(groups), 'group')}")]
    if result.command == "fit":
        shown.append(_estimates_by_group(fits))
    shown.append(table)
    if any(fit.n_participants > 1 for fit in fits):
        shown.append(Text("Within each group, participants are pooled."))
    failed = [_titled(fit.model, fit) for fit in fits if not fit.converged]
    if failed:
        shown.append(Text(f"These fits did not converge: {'; '.join(failed)}.", "warning"))
    for note in dict.fromkeys(n for fit in fits for n in fit.notes if n.startswith("This design")):
        shown.append(Text(note, "warning"))
    return shown + [Text(_tally(position, groups), "verdict") for position in range(len(groups[0]))]


def _estimates_by_group(fits: list[Fit]) -> Table:
    main = ("declared", "derived", "prob", "error", "choice")
    names = [n for n, e in fits[0].parameters.items() if e.kind in main and not e.fixed][:12]
    rows = [
        [
            *fit.group.values(),
            *(fit.parameters[n].estimate if n in fit.parameters else None for n in names),
        ]
        for fit in fits
    ]
    note = "A dash cannot be estimated. --csv and --json have every quantity, with its interval."
    return Table("Estimates", [*fits[0].group, *names], rows, note=note)


def _tally(position: int, groups: list[list[Fit]]) -> str:
    fits = [fits[position] for fits in groups]
    rejected = sum(fit.gof.p is not None and fit.gof.p <= 0.05 for fit in fits)
    sentence = f"At the 5% level, {fits[0].model} misfits in {rejected} of {len(fits)} groups"
    tests = [fit.versus_parent for fit in fits if fit.versus_parent]
    if tests:
        count = sum(test.p is not None and test.p <= 0.05 for test in tests)
        sentence += f" and is rejected against {tests[0].against} in {count}"
    if len(groups[0]) > 1:
        best = sum(min(group, key=lambda fit: fit.bic) is group[position] for group in groups)
        sentence += f"; BIC prefers it in {best}"
    return sentence + "."


def tidy(result: FitResult) -> dict[str, Table]:
    keys = list(result.fits[0].group)
    estimates, fits, tests = [], [], []
    for fit in result.fits:
        lead: list[Cell] = [*fit.group.values(), fit.model]
        estimates += [
            [*lead, name, e.kind, e.estimate, e.se, e.lower, e.upper]
            for name, e in fit.parameters.items()
        ]
        criteria = [
            fit.loglik,
            fit.n_free,
            fit.aic,
            fit.bic,
            fit.bic_n,
            fit.weight_aic,
            fit.weight_bic,
        ]
        fits.append([*lead, *criteria, *_cells(fit.gof), fit.gof.p_method, int(fit.converged)])
        if fit.versus_parent and result.command == "fit":
            tests.append(
                [
                    *lead,
                    fit.versus_parent.against,
                    *_cells(fit.versus_parent),
                    fit.versus_parent.p_method,
                ]
            )
    tests += [
        [*n.group.values(), n.model, n.test.against, *_cells(n.test), n.test.p_method]
        for n in result.nested
    ]
    of_tests = ["G", "chi2", "df", "p", "p_asymptotic", "p_method"]
    of_fits = [
        "loglik",
        "n_free",
        "aic",
        "bic",
        "bic_n",
        "weight_aic",
        "weight_bic",
        *of_tests,
        "converged",
    ]
    tables = {
        "estimates": Table(
            "Estimates",
            [*keys, "model", "quantity", "kind", "estimate", "se", "lower", "upper"],
            estimates,
        ),
        "fits": Table("Fits", [*keys, "model", *of_fits], fits),
        "tests": Table("Tests", [*keys, "model", "against", *of_tests], tests),
    }
    return tables if result.command == "fit" else {"fits": tables["fits"], **tables}
