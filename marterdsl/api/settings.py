"""The options --set, --fix and --from, and building a model with them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from marterdsl.compiler import Spec, build, settable
from marterdsl.model.choice import Choice
from marterdsl.model.model import Model
from marterdsl.results.document import Document
from marterdsl.support.diagnostics import DataError, Span, UsageError
from marterdsl.support.wording import listed

if TYPE_CHECKING:
    from marterdsl.results.fit import Fit

Assignments = Mapping[str, float] | Sequence[str] | str | None
"""{"p": 0.2}, or as on the command line: "p=0.2", or a list of such."""
SavedFit = str | Path | Document | None
ROUNDING = 1e-4
"""The most by which a fit moves an estimate onto a nearby bound."""
NEARLY_ZERO = 1e-100
"""A fitted 0 is taken as this limit, at which a chain still has one stationary distribution."""


@dataclass(frozen=True)
class Settings:
    values: Mapping[str, float]
    fixed: Mapping[str, float]
    saved: SavedFit = None

    @classmethod
    def of(
        cls, set: Assignments = None, fix: Assignments = None, from_: SavedFit = None
    ) -> "Settings":
        return cls(_assignments("--set", set), _assignments("--fix", fix), from_)

    def values_for(self, spec: Spec, choices: Sequence[Choice] | None = None) -> dict[str, float]:
        """The values from --from that the model has parameters for, overridden by --set."""
        if self.saved is None:
            return dict(self.values)
        names = settable(build(spec, choices, fixed=self.fixed))
        fit = saved_fit(self.saved, spec.name)
        estimates = _saved_values(fit, own=fit.model == spec.name)
        taken = {
            name: value
            for name, value in estimates.items()
            if {name, name.partition("[")[0]} & names
        }
        if not taken and names:
            raise UsageError(
                f"the fit given to --from has no estimate of any parameter of {spec.name}"
            )
        return taken | dict(self.values)

    def remarks(self, model: Model) -> Iterator[str]:
        """Note the saved values that are arbitrary, and the estimates that a simulation omits."""
        if self.saved is None:
            return
        fit = saved_fit(self.saved, model.name)
        used = fit.optimum.keys() - self.values.keys() if fit.model == model.name else set()
        if arbitrary := [name for name in fit.unidentified if name in used]:
            yield (
                f"The fit does not identify {listed(arbitrary, 6)}. The values used are one of "
                "many sets that fit its data equally well."
            )
        if fit.as_written:
            yield (
                "Everyone is simulated with the typical person's error rates: the fit's "
                "error_spread and guessing are not used."
            )

    def build(self, spec: Spec, choices: Sequence[Choice] | None = None) -> Model:
        return build(spec, choices, self.values_for(spec, choices), self.fixed)


def _saved_values(fit: "Fit", *, own: bool) -> dict[str, float]:
    """The fit's estimates, completed by its optimum if they are for the fit's `own` model.

    The optimum also replaces estimates that are only its rounded values. A chain whose moves are
    all reported as 0 needs their tiny true sizes, as these determine its stationary distribution.
    """
    values = {name: value or NEARLY_ZERO for name, value in fit.optimum.items() if own}
    for name, found in fit.parameters.items():
        if found.estimate is not None and found.kind != "people":
            exact = values.get(name, math.inf)
            values[name] = exact if abs(exact - found.estimate) < ROUNDING else found.estimate
    return values


def _assignments(option: str, given: Assignments) -> dict[str, float]:
    if given is None or isinstance(given, Mapping):
        return dict(given or {})
    found: dict[str, float] = {}
    for text in [given] if isinstance(given, str) else given:
        name, _, number = (part.strip() for part in text.rpartition("="))
        above, _, below = number.partition("/")
        try:
            value = float(above) / float(below or 1)
        except (ValueError, ZeroDivisionError):
            name = ""
        if not name or "=" in name.partition("[")[0]:
            hint = f"write {option} p=0.2, with a decimal point, and repeat {option} for each name"
            raise UsageError(f"{option} cannot read {text}", hint=hint)
        if found.setdefault(name, value) != value and value == value:
            raise UsageError(f"{option} gives {name} two values")
    return found


def saved_fit(saved: str | Path | Document, model: str) -> "Fit":
    """The one fit that a result holds, or its one fit of this model."""
    from marterdsl.results.storage import load

    place = None if isinstance(saved, Document) else Span(str(saved))
    fits = getattr(saved if isinstance(saved, Document) else load(saved), "fits", None)
    if not fits:
        raise DataError(
            "--from needs the result of fit or compare", place, "write one with fit -o fit.json"
        )
    fits = [fit for fit in fits if fit.model == model] or fits
    if len(fits) > 1:
        hint = "fit one model to one group, choosing it with --where"
        raise UsageError(f"--from cannot choose among {len(fits)} fits", place, hint)
    fit: Fit = fits[0]
    return fit
