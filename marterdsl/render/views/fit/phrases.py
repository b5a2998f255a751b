"""The words and columns that the views of fits share."""

from marterdsl.render.blocks import Cell
from marterdsl.results.fit import Fit, Test
from marterdsl.support.wording import counted, group_label

TEST_HEADER = ["G", "chi2", "df", "p", "chi-square p"]
TEST_FORMATS = [".3f", ".3f", "", "p", "p"]


def cells_of(test: Test) -> list[Cell]:
    return [test.G, test.chi2, test.df, test.p, test.p_asymptotic]


def criterion_of(fit: Fit) -> str:
    return "minimum Pearson chi-square" if fit.criterion == "chi2" else "maximum likelihood"


def methods_of(tests: list[Test]) -> str:
    methods = ("bootstrap" if t.resamples else t.p_method for t in tests if t.p is not None)
    return " or ".join(dict.fromkeys(methods)) or "no method, as nothing can be tested"


def size_of(fit: Fit) -> str:
    amount = counted(fit.n_sessions or fit.n_responses, "session" if fit.n_sessions else "response")
    people = f" from {fit.n_participants:,} participants, pooled"
    return amount + people * (fit.n_participants > 1)


def titled(title: str, fit: Fit) -> str:
    return f"{title}: {group_label(fit.group)}" if fit.group else title
