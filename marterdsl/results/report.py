"""The result of `report`."""

from dataclasses import dataclass, field
from typing import Literal

from marterdsl.results.bayes import BayesResult
from marterdsl.results.compile import CompileResult
from marterdsl.results.decode import DecodeResult
from marterdsl.results.document import Document
from marterdsl.results.fit import FitResult
from marterdsl.results.graph import GraphResult
from marterdsl.results.independence import IndependenceResult


@dataclass(frozen=True, kw_only=True)
class ReportedModel:
    name: str
    """The name that its fits have."""
    text: str
    """The spec, flattened so that it needs no other file."""
    compiled: CompileResult
    graph: GraphResult | None
    """The graph with the spec's own values. None for a binary model."""
    fitted_graph: GraphResult | None
    """The graph with the estimates. Also None if the model was fitted to several groups."""


@dataclass(frozen=True, kw_only=True)
class ReportResult(Document):
    format: Literal["marter-report/1"] = "marter-report/1"
    version: str
    command: str
    """A command line that gives this report."""
    seed: int
    models: list[ReportedModel]
    fit: FitResult
    decode: DecodeResult | None
    tied: list[str] = field(default_factory=list)
    """The models with states that share the best BIC, one of which was used to decode."""
    independence: IndependenceResult | None
    bayes: BayesResult | None
    left_out: dict[str, str]
    """Each analysis that these data do not allow, with the reason."""
    output: str | None = None

    @property
    def exit_status(self) -> int:
        return self.fit.exit_status
