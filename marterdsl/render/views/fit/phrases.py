"""The words and columns that the views of fits share."""

from collections.abc import Iterator

from marterdsl.render.blocks import Cell, Text
from marterdsl.render.cells import p_cell
from marterdsl.results.fit import Fit, Test
from marterdsl.results.plan import Plan
from marterdsl.support.wording import counted, group_label

TEST_HEADER = ["G", "chi2", "df", "p", "chi-square p"]
TEST_FORMATS = [".3f", ".3f", "", "p", "p"]
TYPICAL_PERSON = (
    "Error rates are a typical person's. error_spread is their standard deviation between people, "
    "on the logit scale, and guessing is the share who answer at random."
)


def p_of(test: Test) -> Cell:
    return p_cell(test.p, test.resamples, bound=test.is_bound)


def plan_of(fits: list[Fit]) -> list[Text]:
    """Each plan of inference that the fits followed, naming the models if they differ in it."""
    models: dict[Plan, dict[str, None]] = {}
    for fit in fits:
        if fit.plan:
            models.setdefault(fit.plan, {})[fit.model] = None
    lines = []
    for plan, names in models.items():
        whose = f" for {', '.join(names)}" if len(names) < len({fit.model for fit in fits}) else ""
        parts = f"people {plan.people}, intervals {plan.intervals}, tests {plan.tests}"
        lines.append(Text(f"Plan{whose}: {parts}.", "note"))
    return lines


def as_written(fits: list[Fit]) -> Iterator[Text]:
    for fit in fits:
        if plain := fit.as_written:
            g = "" if plain.G is None else f", G {plain.G:.3f}"
            subject = f"{fit.model} as written (--people same), with the same errors for everyone,"
            yield Text(f"{subject} has log-likelihood {plain.loglik:.3f}{g}.")


def cells_of(test: Test) -> list[Cell]:
    return [test.G, test.chi2, test.df, p_of(test), test.p_asymptotic]


def criterion_of(fit: Fit) -> str:
    return "minimum Pearson chi-square" if fit.criterion == "chi2" else "maximum likelihood"


def methods_of(tests: list[Test]) -> str:
    known = (test.p_method for test in tests if test.p is not None)
    methods = ("bootstrap" if method.startswith("bootstrap") else method for method in known)
    return " or ".join(dict.fromkeys(methods)) or "no method, as nothing can be tested"


def size_of(fit: Fit) -> str:
    amount = counted(fit.n_sessions or fit.n_responses, "session" if fit.n_sessions else "response")
    people = f" from {fit.n_participants:,} participants, pooled"
    return amount + people * (fit.n_participants > 1)


def titled(title: str, fit: Fit) -> str:
    return f"{title}: {group_label(fit.group)}" if fit.group else title
