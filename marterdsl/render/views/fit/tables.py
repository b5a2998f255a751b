"""Fits as tidy tables. A column is named as the field that it holds."""

from marterdsl.render.blocks import Cell, Table, fields
from marterdsl.results.fit import FitResult

_ESTIMATE = ["kind", "estimate", "se", "lower", "upper", "method"]
_CRITERIA = ["loglik", "n_free", "aic", "bic", "bic_n", "weight_aic", "weight_bic"]
_TEST = ["G", "chi2", "df", "p", "p_asymptotic", "p_method"]
_PRECISION = ["p_se", "resamples", "is_bound"]
_VERSUS = ["against", *_TEST, *_PRECISION]
_COMBINED = ["model", "against", "groups", "rejected", "expected", "p", "p_method", "bound"]


def tidy(result: FitResult) -> dict[str, Table]:
    estimates, fits, tests = [], [], []
    for fit in result.fits:
        lead: list[Cell] = [*fit.group.values(), fit.model]
        estimates += [[*lead, name, *fields(e, _ESTIMATE)] for name, e in fit.parameters.items()]
        row = [*lead, *fields(fit, _CRITERIA), *fields(fit.gof, _TEST), int(fit.converged)]
        plain = fields(fit.as_written, ["loglik", "G"]) if fit.as_written else [None, None]
        fits.append([*row, *fields(fit.gof, _PRECISION), *plain])
        if fit.versus_parent and result.command == "fit":
            tests.append([*lead, *fields(fit.versus_parent, _VERSUS)])
    for one in result.nested:
        tests.append([*one.group.values(), one.model, *fields(one.test, _VERSUS)])
    keys = [*result.fits[0].group, "model"]
    further = ["converged", *_PRECISION, "loglik_as_written", "G_as_written"]
    best: list[list[Cell]] = [
        [*one.group.values(), model, one.criterion, bool(one.tied)]
        for one in result.best
        for model in ([one.model] if one.model else one.tied)
    ]
    tables = {
        "estimates": Table("Estimates", [*keys, "quantity", *_ESTIMATE], estimates),
        "fits": Table("Fits", [*keys, *_CRITERIA, *_TEST, *further], fits),
        "tests": Table("Tests", [*keys, *_VERSUS], tests),
    }
    if best:
        tables["best"] = Table("Best", [*keys, "criterion", "tied"], best)
    if combined := [fields(one, _COMBINED) for one in result.combined]:
        tables["combined"] = Table("Combined", _COMBINED, combined)
    return tables if result.command == "fit" else {"fits": tables["fits"], **tables}
