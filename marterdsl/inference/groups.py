"""Each test of each model, combined over the groups that were fitted separately."""

from collections.abc import Collection, Mapping, Sequence

from marterdsl.results.combined import CombinedTest
from marterdsl.results.fit import Fit, NestedTest, Test
from marterdsl.stats.combination import combined_test

Labels = tuple[str, ...]
"""A group's value in each of the columns that made the groups."""


def combined_tests(
    fits: Sequence[Fit],
    nested: Sequence[NestedTest],
    people: Mapping[Labels, Collection[str]] | None,
) -> list[CombinedTest]:
    """Fits that did not converge are left out. With only one group there is nothing to combine."""
    fit_of = {(fit.model, _labels(fit.group)): fit for fit in fits}
    if len({labels for _, labels in fit_of}) < 2:
        return []
    entries: list[tuple[Fit, str | None, Test]] = [(fit, None, fit.gof) for fit in fits]
    entries += [(fit, test.against, test) for fit in fits if (test := fit.versus_parent)]
    entries += [(fit_of[n.model, _labels(n.group)], n.test.against, n.test) for n in nested]
    tests: dict[tuple[str, str | None], dict[Labels, Test]] = {}
    for fit, against, test in entries:
        if fit.converged and test.p is not None:
            tests.setdefault((fit.model, against), {})[_labels(fit.group)] = test
    return [
        combined_test(
            model,
            against,
            [test.p for test in by_group.values() if test.p is not None],
            None if people is None else [people[labels] for labels in by_group],
            bound=any(test.is_bound and test.rejects for test in by_group.values()),
        )
        for (model, against), by_group in tests.items()
    ]


def _labels(group: Mapping[str, str]) -> Labels:
    return tuple(group.values())
