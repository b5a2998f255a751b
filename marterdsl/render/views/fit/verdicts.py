"""The conclusions of fits, in sentences that claim no more than the tests have shown."""

from collections.abc import Iterator, Sequence

from marterdsl.render.cells import p_phrase
from marterdsl.results.fit import Best, Fit, Test
from marterdsl.support.significance import ALPHA, monte_carlo_se
from marterdsl.support.wording import counted


def fit_verdict(fit: Fit) -> str:
    if not fit.converged:
        return "No verdict: the fit did not converge."
    tests = _tests(fit)
    if any(test.lacks_resamples for test in tests) and not _is_rejected(fit):
        return f"No verdict: {_too_few_resamples(tests)}"
    if fit.rejectable is False and not _is_rejected(fit):
        return (
            f"No verdict: these data are too few to reject {fit.model}, even if every response "
            "had followed the pattern least favourable to it."
        )
    return " ".join([_outcomes(fit), *_cautions(fit), *about_averages([fit])])


def _tests(fit: Fit) -> list[Test]:
    return [test for test in (fit.gof, fit.versus_parent) if test and test.p is not None]


def _is_rejected(fit: Fit) -> bool:
    return any(test.rejects for test in _tests(fit))


def _outcomes(fit: Fit) -> str:
    gof, versus = fit.gof, fit.versus_parent
    if gof.p is None:
        sentence = f"These data cannot test the fit of {fit.model}"
    else:
        sentence = f"{fit.model} is {'not ' * (not gof.rejects)}rejected by the test of fit"
        sentence += f" ({_p(gof)})"
    if versus is not None and versus.p is not None:
        joint = ";" if gof.p is None else ", and" if versus.rejects == gof.rejects else ", but"
        outcome = "rejected in favour of" if versus.rejects else "not rejected against"
        sentence += f"{joint} it is {outcome} {versus.against} ({_p(versus)})"
    return sentence + "."


def _cautions(fit: Fit) -> Iterator[str]:
    if any(map(_is_borderline, _tests(fit))):
        yield (
            f"A p-value is within two standard errors of {ALPHA:g}, so the verdict is borderline: "
            "a larger --bootstrap may change it."
        )
    if _tests(fit) and not _is_rejected(fit) and _is_outnumbered(fit):
        size = counted(fit.bic_n, "session" if fit.n_sessions else "response")
        parameters = counted(fit.n_free, "parameter")
        yield f"With {size} for {parameters}, the data are too few for that to support the model."


def _is_borderline(test: Test) -> bool:
    if test.p is None or not test.resamples:
        return False
    return abs(test.p - ALPHA) < 2 * monte_carlo_se(test.p, test.resamples)


def _is_outnumbered(fit: Fit) -> bool:
    """Whether a study that is not known to be large enough has no more cases than parameters."""
    return not fit.rejectable and fit.bic_n <= fit.n_free


def _too_few_resamples(tests: Sequence[Test]) -> str:
    fewest = min(test.resamples for test in tests if test.lacks_resamples)
    return (
        f"too few resamples ({fewest}) to reject anything at the "
        f"{ALPHA:.0%} level. Leave out --bootstrap."
    )


def about_averages(fits: Sequence[Fit]) -> Iterator[str]:
    """Choice probabilities that are pooled over people need not be those of any one person."""
    if pooled := sorted({fit.model for fit in fits if fit.n_participants > 1 and not fit.states}):
        which = f"For {', '.join(pooled)}, this" if len({f.model for f in fits}) > 1 else "This"
        yield (
            f"{which} is a statement about the participants' average choice probabilities, and "
            "not about any one person."
        )


def limitations(fits: Sequence[Fit]) -> Iterator[str]:
    """What qualifies a verdict on several fits."""
    tests = [test for fit in fits for test in _tests(fit)]
    if any(test.lacks_resamples for test in tests):
        yield f"The tests give no verdict: {_too_few_resamples(tests)}"
    for model in dict.fromkeys(fit.model for fit in fits):
        own = [fit for fit in fits if fit.model == model]
        small = [f for f in own if f.rejectable is False or _is_outnumbered(f)]
        if count := sum(not _is_rejected(fit) for fit in small):
            where = f" in {counted(count, 'group')}" if len(own) > 1 else ""
            yield f"The data are too few{where} for a failure to reject {model} to support it."
    yield from about_averages(fits)


def comparison_verdict(fits: list[Fit], best: Sequence[Best]) -> str:
    if not all(fit.converged for fit in fits):
        return "No verdict: a fit did not converge."
    sentences = list(_ranking(fits, best))
    if rejected := [fit.model for fit in fits if fit.gof.rejects]:
        sentences.append(f"At the {ALPHA:.0%} level the tests of fit reject {', '.join(rejected)}.")
    if close := [fit.model for fit in fits if _is_borderline(fit.gof)]:
        sentences.append(f"The test of fit is borderline for {', '.join(close)}.")
    return " ".join([*sentences, *limitations(fits)])


def _ranking(fits: list[Fit], best: Sequence[Best]) -> Iterator[str]:
    criteria: dict[tuple[str, ...], list[str]] = {}
    for one in best:
        criteria.setdefault((one.model,) if one.model else tuple(one.tied), []).append(
            one.criterion
        )
    for models, names in criteria.items():
        subject, alone = " and ".join(map(str.upper, names)), len(names) == 1
        if len(models) == 1:
            yield f"{subject} prefer{'s' * alone} {models[0]}."
            continue
        values = [getattr(fit, names[0]) for fit in fits if fit.model in models]
        reason = ", as inequalities earn no credit" * (max(values) - min(values) > 0.05)
        yield f"By {subject}, {', '.join(models)} are tied for best{reason}."


def _p(test: Test) -> str:
    return p_phrase(test.p or 0.0, test.resamples, bound=test.is_bound)
