"""What each kind of component must supply for a model to be fitted, tested and reported."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from marterdsl.model.model import Model
from marterdsl.results.fit import Estimate, FittedTable, Test
from marterdsl.results.plan import Plan


@dataclass(frozen=True)
class Intervals:
    estimates: dict[str, Estimate]
    method: str

    @classmethod
    def of(cls, estimates: dict[str, Estimate]) -> "Intervals":
        methods = dict.fromkeys(one.method for one in estimates.values() if one.method)
        return cls(estimates, "; ".join(methods) or "none")

    @property
    def unidentified(self) -> list[str]:
        """The quantities that have neither an estimate nor a limit. Expected stays are not listed,
        as a stay also has no value where it is known never to end."""
        return [
            name
            for name, found in self.estimates.items()
            if found.kind != "stay" and (found.estimate, found.lower, found.upper) == (None,) * 3
        ]


@dataclass(frozen=True, kw_only=True)
class Findings:
    description: str
    loglik: float
    rank: int
    """The number of parameters that the design identifies."""
    converged: bool
    """Whether the fit did, and every other that its tests rely on."""
    intervals: Intervals
    optimum: dict[str, float]
    tables: list[FittedTable]
    notes: list[str]
    states: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """Further fields of the `Fit`, which only this kind of component has."""


class Inference(Protocol):
    """The fits of one kind of model to one data set."""

    def maximum_loglik(self, model: Model) -> float:
        """That of the spec as it is written."""

    def tests(
        self, model: Model, larger: Model | None, *, check_fit: bool
    ) -> tuple[Test | None, Test | None]:
        """Goodness of fit if it is asked for, and the test against a larger model if one is."""

    def findings(self, model: Model, plan: Plan, gof: Test, versus_parent: Test | None) -> Findings:
        """All else that is reported of the model. Its notes may speak of the two tests."""
