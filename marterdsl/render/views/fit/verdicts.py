"""A fit's conclusion, in a sentence."""

from marterdsl.render.cells import format_p
from marterdsl.results.fit import Fit, Test
from marterdsl.stats.distributions import ALPHA


def fit_verdict(fit: Fit) -> str:
    if not fit.converged:
        return "No verdict: the fit did not converge."
    gof, versus = fit.gof, fit.versus_parent
    if gof.p is None:
        sentence = f"These data cannot test the fit of {fit.model}"
    elif gof.rejects:
        sentence = f"{fit.model} does not fit these data ({_p(gof)})"
    else:
        sentence = f"{fit.model} fits these data ({_p(gof)})"
    if versus is not None and versus.p is not None:
        joint = ";" if gof.p is None else ", and" if versus.rejects == gof.rejects else ", but"
        outcome = "is rejected in favour of" if versus.rejects else "is no worse than"
        sentence += f"{joint} it {outcome} {versus.against} ({_p(versus)})"
    return sentence + "."


def comparison_verdict(fits: list[Fit]) -> str:
    if not all(fit.converged for fit in fits):
        return "No verdict: a fit did not converge."
    by_aic, by_bic = min(fits, key=lambda fit: fit.aic), min(fits, key=lambda fit: fit.bic)
    if by_aic is by_bic:
        sentence = f"AIC and BIC prefer {by_aic.model}"
    else:
        sentence = f"AIC prefers {by_aic.model}, and BIC {by_bic.model}"
    misfits = [fit.model for fit in fits if fit.gof.rejects]
    if misfits:
        sentence += f". At the {ALPHA:.0%} level the data reject {', '.join(misfits)}"
    return sentence + "."


def _p(test: Test) -> str:
    text = format_p(test.p or 0.0)
    # With no resample as extreme as the data, the bootstrap gives only a bound.
    bounded = test.resamples and (test.p or 0.0) * (test.resamples + 1) < 1.5
    relation = "<" if text.startswith("<") else "<=" if bounded else "="
    return f"p {relation} {text.removeprefix('<')}"
