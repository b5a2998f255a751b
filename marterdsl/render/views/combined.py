"""A test that was run in each of several groups, taken over them all."""

from marterdsl.render.cells import p_phrase
from marterdsl.results.combined import CombinedTest
from marterdsl.support.significance import ALPHA
from marterdsl.support.wording import counted

TOGETHER = "All groups together"


def combined_verdict(test: CombinedTest) -> str:
    """The count of rejections beside the count expected by chance, and the combined p-value."""
    how = f" against {test.against}" if test.against else ""
    sentence = (
        f"{test.model} is rejected{how} in {test.rejected:,} of {counted(test.groups, 'group')}, "
        f"where up to {test.expected:,.2f} are expected by chance."
    )
    if test.p is None:
        return sentence
    outcome = "rejected" if test.p <= ALPHA else "not rejected"
    if test.p > ALPHA and test.bound:
        outcome += ", though a larger --bootstrap may change that"
    # The groups' own p-values are often resampled, so a second digit is shown only near 5%.
    digits = 2 if abs(test.p - ALPHA) <= 0.005 else 1
    evidence = p_phrase(test.p, bound=True) if test.bound else f"p = {test.p:.{digits}g}"
    return f"{sentence} Over all groups it is {outcome} ({evidence}, by {test.p_method})."
