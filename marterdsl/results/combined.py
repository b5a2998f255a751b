"""One test, taken over all the groups that `--by` and `--each` made."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class CombinedTest:
    """A test of the hypothesis that a model holds in every group."""

    model: str
    against: str | None = None
    """The larger model, or None for the test of fit."""
    groups: int
    """How many groups have a p-value."""
    rejected: int
    expected: float
    """How many rejections chance alone gives on average, at most."""
    p: float | None = None
    p_method: str = "none"
    bound: bool = False
    """Whether p is only an upper bound, because some of the groups' own p-values are."""
