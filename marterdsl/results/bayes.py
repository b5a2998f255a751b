"""The result of `bayes`."""

from dataclasses import dataclass, field
from typing import Literal

from marterdsl.results.document import Document
from marterdsl.results.reading import Reading

UNCONSTRAINED = "unconstrained"
INCONCLUSIVE = "inconclusive"
TIED = "tied"


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What one participant's responses say of one model."""

    log_bf: float | None
    """The natural logarithm of the Bayes factor against the unconstrained model.

    None only where the model pins a probability at 0 or 1 and a response contradicts it.
    """
    log_bf_se: float
    """Its standard error, that of a sampled volume included. Zero where it is exact."""
    exact: bool
    perfect_fit: bool
    """Whether the observed proportions lie in the model's region."""
    fails: bool
    probability: float
    """The model's posterior probability, all models and the unconstrained one starting equal."""
    means: list[float] | None
    """The posterior mean under this model of each of the group's `choices`."""


@dataclass(frozen=True, kw_only=True)
class Participant:
    participant: str
    best: str | None
    """A model's name, "unconstrained" if all fail, or None if inconclusive or tied."""
    tied: list[str] = field(default_factory=list)
    """The supported models that share the highest factor, if there are several."""
    models: dict[str, Evidence]
    chose_first: list[int]
    chose_second: list[int]
    unconstrained_means: list[float]


@dataclass(frozen=True, kw_only=True)
class Share:
    """A posterior mean, with its central 95% credible interval."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class Summary:
    """Counts over participants, or over all pairs of a participant and a group."""

    n: int
    perfect_fits: dict[str, int]
    failures: dict[str, int]
    best: dict[str, int]
    """For "unconstrained", each model and "inconclusive", and for "tied" if there are ties."""
    population: dict[str, float]
    """The mean posterior probability of each model. It does not estimate a share of people."""
    shares: dict[str, Share] = field(default_factory=dict)
    """The share of people who follow each model, under a flat Dirichlet prior."""


@dataclass(frozen=True, kw_only=True)
class GroupEvidence(Summary):
    group: dict[str, str]
    choices: list[str]
    """Labels such as "P(A, B)"."""
    participants: list[Participant]
    volumes: dict[str, float | None]
    """Each region's share of the probabilities that are not pinned. None if it is below 1e-308."""
    log_volumes: dict[str, float]
    log_volume_se: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """Whether participants keep their best model from one value of a column to another."""

    column: str
    row_level: str
    column_level: str
    categories: list[str]
    table: list[list[int]]
    n: int
    chi2: float | None
    """None, as are the other statistics, if either level puts everyone in one category."""
    df: int | None
    cramers_v: float | None
    p: float | None
    p_method: str
    p_asymptotic: float | None


@dataclass(frozen=True, kw_only=True)
class BayesResult(Document):
    format: Literal["marter-bayes/1"] = "marter-bayes/1"
    data: Reading
    seed: int
    models: list[str]
    hashes: dict[str, str]
    """The hash of each model, as it was compiled for the first group."""
    results: list[GroupEvidence]
    overall: Summary
    agreement: list[Agreement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
