"""The results of `fit` and `compare`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypedDict

from marterdsl.results.combined import CombinedTest
from marterdsl.results.document import Document
from marterdsl.results.plan import Plan
from marterdsl.results.reading import Reading
from marterdsl.support.significance import ALPHA, is_resampling_bound

NOT_CONVERGED = 3
"""The exit status."""

Matrix = list[list[float | None]]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A quantity with its 95% interval. One that the data cannot identify has no estimate."""

    estimate: float | None
    se: float | None = None
    lower: float | None = None
    upper: float | None = None
    kind: str = "declared"
    """declared, derived, prob, start, move, stay, error, people, response or choice."""
    fixed: bool = False
    """Whether the spec fixes its value, so that the data play no part."""
    method: str = ""
    """How its interval was found, in a few words. Empty if it has none."""

    @property
    def is_matrix_entry(self) -> bool:
        """Such entries are many, so summaries leave them out."""
        return self.kind in ("start", "move", "stay", "response")


@dataclass(frozen=True, kw_only=True)
class Test:
    """A likelihood-ratio or goodness-of-fit test."""

    G: float | None
    df: int | None
    p: float | None
    p_method: str
    """Begins with "bootstrap", "chi-square" or "none"."""
    p_se: float | None = None
    """The Monte Carlo standard error of a resampled p-value."""
    chi2: float | None = None
    statistic: float | None = None
    """What `p` was found from: G or chi2, after allowing for people who differ or drift."""
    p_asymptotic: float | None = None
    """The chi-square p-value, which is not calibrated at boundaries or in small samples."""
    resamples: int = 0
    failed_resamples: int = 0
    against: str = ""
    """The larger model's name, or a description of the table that checks the fit."""

    @property
    def rejects(self) -> bool:
        return self.p is not None and self.p <= ALPHA

    @property
    def is_bound(self) -> bool:
        """Whether p is only an upper bound."""
        by_method = self.p_method.startswith("chi-square bound")
        return self.p is not None and (by_method or is_resampling_bound(self.p, self.resamples))

    @property
    def lacks_resamples(self) -> bool:
        """Whether there are so few that no p-value could be significant."""
        return self.resamples > 0 and 1 / (self.resamples + 1) > ALPHA


@dataclass(frozen=True, kw_only=True)
class Matrices:
    """Rows follow the states; the error matrix's columns are the patterns in ascending order."""

    transition: Matrix | None = None
    stationary: list[float | None] | None = None
    error: Matrix | None = None


@dataclass(frozen=True, kw_only=True)
class FittedTable:
    """Observed against fitted frequencies."""

    title: str
    rows: list[str]
    columns: list[str]
    observed: list[list[float]]
    fitted: list[list[float]]


@dataclass(frozen=True, kw_only=True)
class AsWritten:
    """The fit of the spec as written, in which everyone has the same error rates."""

    loglik: float
    G: float | None


@dataclass(frozen=True, kw_only=True)
class Fit:
    """One model fitted to one group of the data."""

    model: str
    hash: str
    group: dict[str, str]
    description: str
    """The kind of model in a few words."""
    choices: list[str]
    states: list[str]
    rankings: dict[str, str] = field(default_factory=dict)
    """For each transitive state, its order of the stimuli, such as "C > B > A"."""
    n_participants: int
    n_sessions: int | None
    """None for choice counts, which have no sessions."""
    n_responses: int
    criterion: str = "g"
    loglik: float
    n_free: int
    """The number of parameters that this design can identify."""
    aic: float
    bic: float
    bic_n: int
    """The sample size in BIC: sessions, or responses for choice counts."""
    converged: bool
    starts: int = 1
    starts_agreeing: int = 1
    unidentified: list[str] = field(default_factory=list)
    unused_states: list[str] = field(default_factory=list)
    parameters: dict[str, Estimate]
    optimum: dict[str, float] = field(default_factory=dict)
    """The parameters at one optimum, for `--from`. Unidentified ones are not estimates."""
    interval_method: str
    plan: Plan | None = None
    as_written: AsWritten | None = None
    """Given where the fit lets people differ, so that its error rates are a typical person's."""
    gof: Test
    versus_parent: Test | None = None
    rejectable: bool | None = None
    """False if the study is so small that even unanimous responses could not reject the model.

    It is examined only in small studies, and is otherwise None.
    """
    matrices: Matrices = Matrices()
    tables: list[FittedTable] = field(default_factory=list)
    weight_aic: float | None = None
    weight_bic: float | None = None
    notes: list[str] = field(default_factory=list)
    """Sentences that a reader must see: what is unidentified and what would mend it, and so on."""


class Criteria(TypedDict):
    """The fields of a `Fit` by which models of every kind are compared."""

    loglik: float
    n_free: int
    aic: float
    bic: float
    bic_n: int


def criteria(loglik: float, n_free: int, size: int) -> Criteria:
    aic, bic = (weight * n_free - 2 * loglik for weight in (2, math.log(size)))
    return Criteria(loglik=loglik, n_free=n_free, aic=aic, bic=bic, bic_n=size)


def status_of(fits: Iterable[Fit]) -> int:
    return 0 if all(fit.converged for fit in fits) else NOT_CONVERGED


@dataclass(frozen=True, kw_only=True)
class NestedTest:
    group: dict[str, str]
    model: str
    test: Test


@dataclass(frozen=True, kw_only=True)
class Best:
    """The best model for one group by one criterion."""

    group: dict[str, str]
    criterion: str
    """"aic" or "bic"."""
    model: str | None
    """None if several share the place."""
    tied: list[str]
    """Those that share it, by equal values or because they differ only by inequalities."""


@dataclass(frozen=True, kw_only=True)
class FitResult(Document):
    format: Literal["marter-fit/1"] = "marter-fit/1"
    command: Literal["fit", "compare"] = "fit"
    data: Reading
    pooled: bool
    """False if each participant was fitted alone."""
    seed: int
    fits: list[Fit]
    nested: list[NestedTest] = field(default_factory=list)
    best: list[Best] = field(default_factory=list)
    combined: list[CombinedTest] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return status_of(self.fits)
