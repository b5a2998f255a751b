"""What the pattern of test results implies, in words."""

from collections.abc import Sequence
from math import log

from marterdsl.results.independence import (
    Conclusion,
    ParticipantTests,
    PermutationTest,
    TableTest,
    Tally,
)
from marterdsl.stats.distributions import chi_square_p
from marterdsl.support.significance import ALPHA

_WORDS: dict[Conclusion, str] = {
    "iid": (
        "The responses are consistent with iid: no dependence shows within a session or between "
        "sessions."
    ),
    "fresh state": (
        "The responses are not iid. Those within a session go together, but no dependence on "
        "earlier sessions shows: a fresh state each session (a mixture) would give this."
    ),
    "drift": (
        "The responses are not iid. Sessions resemble their neighbours more than distant ones: "
        "this is what drift among true states gives (a chain)."
    ),
    "alternation": (
        "The responses are not iid. Sessions depend on earlier ones, but neighbours are no more "
        "alike than distant ones, which points to a cycle or an order effect, not gradual change."
    ),
    "dependent": (
        "The responses are not iid: those within a session go together. There are too few "
        "successive sessions to tell whether the true state persists."
    ),
    "untested": "These data are too few, or vary too little, to test independence.",
}
_SLOW_DRIFT = (
    " States that outlast a person's sessions look like differences between people, which these "
    "tests set aside: compare a chain with a mixture to rule them out."
)
_WITHIN_ONLY = (
    "The responses within a session are consistent with iid. Dependence between sessions could not "
    "be tested."
)


FEWEST_PERMUTATIONS = 99
"""With fewer, no p-value is small enough to count among five tests."""


def allowing_for(permutations: int | None, found: tuple[Conclusion, str]) -> tuple[Conclusion, str]:
    """A conclusion that rests on finding nothing needs tests that could have found something."""
    enough = permutations is None or permutations >= FEWEST_PERMUTATIONS
    if enough or found[0] not in ("iid", "fresh state", "untested"):
        return found
    more = f"That takes at least {FEWEST_PERMUTATIONS} permutations: leave out --bootstrap."
    if found[0] == "fresh state":
        return "dependent", f"The responses are not iid, but drift is not ruled out. {more}"
    return "untested", f"No dependence shows, but no conclusion follows. {more}"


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


def conclude(
    response: TableTest,
    sequence: TableTest,
    neighbours: PermutationTest,
    participants: Sequence[ParticipantTests],
) -> tuple[Conclusion, str]:
    """Two tests look within sessions, three between. Bonferroni's rule holds them to 5% in all."""
    within = _known(response.p, _overall([one.variance.p for one in participants]))
    between = _known(
        sequence.p, neighbours.p, _overall([one.correlation.p for one in participants])
    )
    tests = len(within + between)
    conclusion: Conclusion = "iid" if between else "untested"
    if between and min(between) * tests <= ALPHA:
        conclusion = "drift" if (neighbours.statistic or 0) < 0 else "alternation"
    elif within and min(within) * tests <= ALPHA:
        conclusion = "fresh state" if between else "dependent"
    words = _WITHIN_ONLY if conclusion == "untested" and within else _WORDS[conclusion]
    if conclusion in ("iid", "fresh state") and len(participants) > 1:
        words += _SLOW_DRIFT
    passed_over = {"iid": within + between, "untested": within, "fresh state": between}.get(
        conclusion, []
    )
    if (least := min(passed_over, default=1.0)) <= ALPHA:
        words += f" Among {tests} tests, a p of {least:.3f} is only weak evidence to the contrary."
    return conclusion, words


def conclude_unordered(response: TableTest, halves: TableTest) -> tuple[Conclusion, str]:
    """Counts cannot show whether their rows and columns are replicates or successive sessions."""
    known = _known(response.p, halves.p)
    if not known:
        return "untested", _WORDS["untested"]
    if min(known) * len(known) > ALPHA:
        return "iid", "The table is consistent with iid: its responses are independent."
    if halves.p is None:
        return "dependent", "The responses are not iid: those within a pattern go together."
    if halves.p * len(known) <= ALPHA:
        return "dependent", (
            "The responses are not iid: the column pattern depends on the row pattern. If these "
            "are two replicates, the true state differs between sessions or people, and the table "
            "cannot show whether it persists. If they are successive sessions, it persists, as in "
            "drift."
        )
    return "dependent", (
        "The responses are not iid: those within a pattern go together, though the column pattern "
        "does not depend on the row pattern. If these are successive sessions, that is what a "
        "fresh state each session gives. If they are replicates, they do not share a true state."
    )


def _known(*p_values: float | None) -> list[float]:
    return [p for p in p_values if p is not None]


def _overall(p_values: Sequence[float | None]) -> float | None:
    """Fisher's combination over participants."""
    known = _known(*p_values)
    return chi_square_p(-2 * sum(map(log, known)), 2 * len(known)) if known else None
