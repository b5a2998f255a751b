"""The result of `power`."""

from dataclasses import dataclass, field
from typing import Literal

from marterdsl.results.document import Document


@dataclass(frozen=True, kw_only=True)
class Rate:
    """A proportion of simulated studies, with its Monte Carlo standard error."""

    rate: float
    se: float
    studies: int


@dataclass(frozen=True, kw_only=True)
class Recovery:
    truth: float
    mean: float
    bias: float
    bias_se: float | None
    rmse: float
    coverage: Rate | None


@dataclass(frozen=True, kw_only=True)
class ModelPower:
    model: str
    parent: str | None
    gof_rejects: Rate | None
    versus_parent_rejects: Rate | None
    best_aic: Rate | None
    best_bic: Rate | None
    """These two count the studies in which it was best alone, and the next two those with a tie."""
    tied_aic: Rate | None = None
    tied_bic: Rate | None = None
    tied: list[str] = field(default_factory=list)
    """The other models with which it shared the best place in some study."""
    recovery: dict[str, Recovery]
    failed: int
    """Studies whose fit failed or did not converge; the rates leave them out."""
    failure: str | None = None
    """The cause of the first failure."""


@dataclass(frozen=True, kw_only=True)
class SizePower:
    sessions: int
    participants: int
    replicates: int
    models: list[ModelPower]


@dataclass(frozen=True, kw_only=True)
class PowerResult(Document):
    format: Literal["marter-power/1"] = "marter-power/1"
    model: str
    seed: int
    studies: int
    alpha: float
    results: list[SizePower]
