"""The conclusion of `independence` in words, with every significant test that speaks against it."""

from collections.abc import Iterator

from marterdsl.iid.verdict import BETWEEN, overall_p, p_values_of
from marterdsl.results.independence import Conclusion, Independence
from marterdsl.support.significance import ALPHA
from marterdsl.support.wording import counted

_OF_SESSIONS: dict[Conclusion, str] = {
    "iid": "The hypothesis of iid is not rejected, within sessions or between them.",
    "fresh state": (
        "The responses are not iid. Those within a session go together, but the tests that look "
        "only between sessions do not establish dependence on earlier ones: a fresh state each "
        "session (a mixture) would give this."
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
        "The responses are not iid, but these tests cannot tell whether the true state persists "
        "from one session to the next."
    ),
    "untested": (
        "No verdict: the sessions or permutations are too few, or the responses vary too little, "
        "for a full test of independence."
    ),
}
_SLOW_DRIFT = (
    "States that outlast a person's sessions look like differences between people, which these "
    "tests set aside: compare a chain with a mixture to rule them out."
)


def describe(one: Independence) -> str:
    sentences = [_OF_SESSIONS[one.conclusion] if one.ordered else _of_counts(one)]
    if findings := list(contrary_findings(one)):
        weak = ", though not once the number of tests is allowed for"
        qualified = weak * (one.conclusion == "fresh state" or (overall_p(one) or 0) > ALPHA)
        lead = "between sessions " * (one.conclusion == "fresh state")
        sentences.append(f"Some tests {lead}do find dependence{qualified}: {'; '.join(findings)}.")
    if one.conclusion in ("iid", "fresh state") and len(one.participants) > 1:
        sentences.append(_SLOW_DRIFT)
    return " ".join(sentences)


def _of_counts(one: Independence) -> str:
    """Counts cannot show whether their rows and columns are replicates or successive sessions."""
    if one.conclusion == "untested":
        return _OF_SESSIONS["untested"]
    if one.conclusion == "iid":
        return "The hypothesis of iid is not rejected for this table."
    if one.pattern_sequence.p is None:
        return "The responses are not iid: those within a pattern go together."
    if one.pattern_sequence.p <= ALPHA:
        return (
            "The responses are not iid: the column pattern depends on the row pattern. If these "
            "are two replicates, the true state differs between sessions or people, and the table "
            "cannot show whether it persists. If they are successive sessions, it persists, as in "
            "drift."
        )
    return (
        "The responses are not iid: those within a pattern go together, though the column pattern "
        "is not shown to depend on the row pattern. If these are successive sessions, that is what "
        "a fresh state each session gives. If they are replicates, they need not share a state."
    )


def contrary_findings(one: Independence) -> Iterator[str]:
    """The significant tests of any kind of dependence that the conclusion does not assert."""
    if one.conclusion not in ("iid", "untested", "fresh state"):
        return
    tally = one.significant
    of_people = {
        "variance": (tally.variance, tally.variance_tested),
        "correlation": (tally.positive + tally.negative, tally.correlation_tested),
        "alternations": (
            tally.too_few_alternations + tally.too_many_alternations,
            tally.alternations_tested,
        ),
    }
    for name, p in p_values_of(one).items():
        if one.conclusion == "fresh state" and name not in BETWEEN:
            continue
        significant, tested = of_people.get(name, (0, 1))
        if p <= ALPHA:
            yield f"the {name} test" if tested == 1 else f"the {name} tests taken together"
        if significant and tested > 1:
            tests = counted(tested, f"{name} test")
            yield f"{significant:,} of {tests}, where chance gives up to {ALPHA * tested:,.1f}"
