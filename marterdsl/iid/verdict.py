"""Which kind of dependence the tests show, with Bonferroni's correction for their number."""

from collections.abc import Collection, Sequence
from math import log

from marterdsl.results.independence import Conclusion, Independence, ParticipantTests, Tally
from marterdsl.stats.combination import truncated_product
from marterdsl.stats.distributions import chi_square_p
from marterdsl.support.significance import ALPHA

WITHIN = ("response", "variance")
BETWEEN = ("pattern sequence", "successive sessions", "correlation")
"""The sequence response and alternations tests are in neither list, as they detect both kinds."""
FEWEST_PERMUTATIONS = 99
"""With fewer, no p-value is small enough to be significant among five tests."""


def tally(participants: Sequence[ParticipantTests]) -> Tally:
    variances = [p for one in participants if (p := one.variance.p) is not None]
    correlations = [one.correlation for one in participants if one.correlation.p is not None]
    signs = [(test.statistic or 0) > 0 for test in correlations if (test.p or 1) <= ALPHA]
    runs = [test for one in participants for test in one.alternations if test.p is not None]
    fewer = [test.observed < (test.expected or 0) for test in runs if (test.p or 1) <= ALPHA]
    return Tally(
        variance_tested=len(variances),
        variance=sum(p <= ALPHA for p in variances),
        correlation_tested=len(correlations),
        positive=signs.count(True),
        negative=signs.count(False),
        alternations_tested=len(runs),
        too_few_alternations=fewer.count(True),
        too_many_alternations=fewer.count(False),
    )


def p_values_of(one: Independence) -> dict[str, float]:
    """The p-value of each test that has one, with the participants' own tests combined."""
    people = one.participants
    runs = [test.p for person in people for test in person.alternations if test.p is not None]
    found = {
        "response": one.response.p,
        "sequence response": one.sequence_response.p if one.ordered else None,
        "pattern sequence": one.pattern_sequence.p,
        "successive sessions": one.neighbours.p,
        "variance": _fisher([person.variance.p for person in people]),
        "correlation": _fisher([person.correlation.p for person in people]),
        # These exact tests are very discrete, which would leave Fisher's method no power.
        "alternations": truncated_product(runs) if runs else None,
    }
    return {name: p for name, p in found.items() if p is not None}


def _multiplier(p_values: Collection[str]) -> int:
    """Bonferroni's factor. Tests outside WITHIN and BETWEEN repeat others, and are not counted."""
    return max(sum(name in WITHIN + BETWEEN for name in p_values), 1)


def overall_p(one: Independence) -> float | None:
    """The p-value of the hypothesis that the responses are iid."""
    p_values = p_values_of(one)
    return min(min(p_values.values()) * _multiplier(p_values), 1.0) if p_values else None


def lacks_permutations(one: Independence, permutations: int | None) -> bool:
    """Whether no permutation test could have been significant after the correction."""
    methods = {one.response.p_method, one.pattern_sequence.p_method}
    too_few = permutations is not None and permutations < FEWEST_PERMUTATIONS
    return too_few and methods != {"chi-square"}


def conclude(one: Independence, permutations: int | None) -> Conclusion:
    """Name the dependence that the tests show. Tests too weak to reject cannot support iid."""
    p_values = p_values_of(one)
    significant = {name for name, p in p_values.items() if p * _multiplier(p_values) <= ALPHA}
    if one.ordered and significant.intersection(BETWEEN):
        return "drift" if (one.neighbours.statistic or 0) < 0 else "alternation"
    tested = bool(p_values.keys() & BETWEEN if one.ordered else p_values)
    complete = tested and not lacks_permutations(one, permutations)
    if significant.intersection(WITHIN + BETWEEN):
        return "fresh state" if one.ordered and complete else "dependent"
    if not complete:
        return "untested"
    return "dependent" if significant else "iid"


def _fisher(p_values: Sequence[float | None]) -> float | None:
    known = [p for p in p_values if p is not None]
    return chi_square_p(-2 * sum(map(log, known)), 2 * len(known)) if known else None
