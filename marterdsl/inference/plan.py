"""The plan of inference: the one place where the methods for a fit are chosen.

The choice depends on the kind of model, the kind of data and the user's options. It never depends
on the amount of data or on what a method costs, so one more session cannot change it.
"""

from dataclasses import dataclass, field

from marterdsl.datasets.dataset import Dataset
from marterdsl.fitting.estimation import Method
from marterdsl.likelihood.levels import varying_rates
from marterdsl.model.components import ErrorMatrix, LatentStates, Region
from marterdsl.model.model import Model
from marterdsl.results.plan import Plan
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.diagnostics import UsageError

PEOPLE, INTERVALS = ("differ", "same"), ("profile", "quadratic", "none")


@dataclass(frozen=True)
class Options:
    """What the user asked of an analysis."""

    method: Method = field(default_factory=Method)
    resampling: Resampling = field(default_factory=Resampling)
    people: str = "differ"
    intervals: str | None = None
    anonymous: bool = False
    """Whether the data leave out whose responses they are."""

    def __post_init__(self) -> None:
        if self.people not in PEOPLE:
            raise UsageError(f"--people is differ or same, not {self.people}")
        if self.intervals not in (None, *INTERVALS):
            raise UsageError(f"--intervals is profile, quadratic or none, not {self.intervals}")


def plan_for(model: Model, dataset: Dataset, options: Options) -> Plan:
    if model.components_of(Region):
        if not options.method.criterion.is_likelihood:
            raise UsageError(
                f"--criterion and --partition are for patterns, and {model.name} is a binary model"
            )
        if options.intervals == "quadratic":
            message = f"a quadratic interval would ignore the rules of {model.name}"
            raise UsageError(message, hint="for a binary model, --intervals is profile or none")
    may_differ = options.people == "differ" and bool(varying_rates(model, dataset))
    people = "same"
    if may_differ and dataset.n_participants > 1:
        people = "differ"
    elif may_differ and options.anonymous and dataset.unit == "pattern":
        # The estimates stay those of the published tables.
        people = "differ in tests"
    # A free error matrix has many optima of nearly equal height, which differ in how spare states
    # fit noise. A profile would wander among them, at great length and to no purpose.
    exploratory = any(
        isinstance(component.errors, ErrorMatrix) and component.errors.free
        for component in model.components_of(LatentStates)
    )
    return Plan(
        people=people,
        intervals=options.intervals or ("quadratic" if exploratory else "profile"),
        tests="chi-square" if options.resampling.requested == 0 else "bootstrap",
    )
