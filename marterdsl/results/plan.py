"""The plan of inference that a fit followed."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The methods behind a fit's estimates, intervals and tests, each named in a word or two."""

    people: str
    """"differ" if error rates may differ between people, "same" for the spec as written, or
    "differ in tests" where only the p-values allow for it."""
    intervals: str
    """"profile", "quadratic" or "none"."""
    tests: str
    """"bootstrap" or "chi-square"."""
