"""The result of `independence`."""

from dataclasses import dataclass, field
from typing import Literal

from marterdsl.results.combined import CombinedTest
from marterdsl.results.document import Document
from marterdsl.results.reading import Reading

Conclusion = Literal["iid", "fresh state", "drift", "alternation", "dependent", "untested"]


@dataclass(frozen=True, kw_only=True)
class TableTest:
    """A test on a table of patterns. What the data cannot give is None, and `p_method` says why."""

    chi2: float | None = None
    G: float | None = None
    df: int | None = None
    p: float | None = None
    p_method: str
    """Begins with "chi-square", "permutation" or "none"."""
    p_asymptotic: float | None = None
    """The chi-square p-value of Pearson's statistic. None if the table is sparse."""
    n: int = 0
    """The sessions, or pairs of sessions, in the table."""
    sparse: bool = False


@dataclass(frozen=True, kw_only=True)
class PermutationTest:
    statistic: float | None = None
    p: float | None = None
    permutations: int = 0


@dataclass(frozen=True, kw_only=True)
class Alternations:
    """How often the response to one choice changed between successive showings."""

    choice: str
    showings: int
    observed: int
    expected: float | None
    p: float | None
    """Exact and two-sided; None if the response never varied."""


@dataclass(frozen=True, kw_only=True)
class Reversals:
    """Mean reversals between two sessions, for the shortest gaps between them."""

    gap: list[int] = field(default_factory=list)
    mean: list[float] = field(default_factory=list)
    pairs: list[int] = field(default_factory=list)
    overall: float | None = None
    """The mean over all pairs of sessions, which is what iid expects at every gap."""


@dataclass(frozen=True, kw_only=True)
class ParticipantTests:
    participant: str
    sessions: int
    variance: PermutationTest
    correlation: PermutationTest
    reversals: Reversals
    alternations: list[Alternations]


@dataclass(frozen=True, kw_only=True)
class Tally:
    """How many tests gave a p-value, and how many of those were significant."""

    variance_tested: int = 0
    variance: int = 0
    correlation_tested: int = 0
    positive: int = 0
    negative: int = 0
    alternations_tested: int = 0
    too_few_alternations: int = 0
    too_many_alternations: int = 0


@dataclass(frozen=True, kw_only=True)
class Independence:
    group: dict[str, str]
    n_participants: int
    n_sessions: int
    ordered: bool
    """False for pattern counts. The two sequence tests then compare the table's rows with its
    columns, and speak of sequence only if those are successive sessions."""
    response: TableTest
    sequence_response: TableTest
    pattern_sequence: TableTest
    neighbours: PermutationTest
    """Mean reversals between successive sessions, less their mean in random order; two-sided."""
    participants: list[ParticipantTests]
    significant: Tally
    reversals: Reversals
    """Pooled over the participants."""
    p: float | None = None
    """For the hypothesis of iid: the least of the tests' p-values, times their number."""
    conclusion: Conclusion
    verdict: str
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class IndependenceResult(Document):
    format: Literal["marter-independence/1"] = "marter-independence/1"
    data: Reading
    seed: int
    alpha: float
    results: list[Independence]
    combined: CombinedTest | None = None
    """The test that every group is iid, if there are several."""
