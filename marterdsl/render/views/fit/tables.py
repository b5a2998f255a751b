"""Fits as tidy tables. A column is named as the field that it holds."""

from marterdsl.render.blocks import Cell, Table
from marterdsl.results.fit import FitResult

_ESTIMATE = ["kind", "estimate", "se", "lower", "upper"]
_CRITERIA = ["loglik", "n_free", "aic", "bic", "bic_n", "weight_aic", "weight_bic"]
_TEST = ["G", "chi2", "df", "p", "p_asymptotic", "p_method"]


def tidy(result: FitResult) -> dict[str, Table]:
    estimates, fits, tests = [], [], []
    for fit in result.fits:
        lead: list[Cell] = [*fit.group.values(), fit.model]
        estimates += [[*lead, name, *_fields(e, _ESTIMATE)] for name, e in fit.parameters.items()]
        fits.append([*lead, *_fields(fit, _CRITERIA), *_fields(fit.gof, _TEST), int(fit.converged)])
        if fit.versus_parent and result.command == "fit":
            tests.append([*lead, *_fields(fit.versus_parent, ["against", *_TEST])])
    for one in result.nested:
        tests.append([*one.group.values(), one.model, *_fields(one.test, ["against", *_TEST])])
    keys = [*result.fits[0].group, "model"]
    tables = {
        "estimates": Table("Estimates", [*keys, "quantity", *_ESTIMATE], estimates),
        "fits": Table("Fits", [*keys, *_CRITERIA, *_TEST, "converged"], fits),
        "tests": Table("Tests", [*keys, "against", *_TEST], tests),
    }
    return tables if result.command == "fit" else {"fits": tables["fits"], **tables}


def _fields(record: object, names: list[str]) -> list[Cell]:
    return [getattr(record, name) for name in names]
