"""The fits of related models to one data set, each made once however many results need it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum

from marterdsl.datasets.dataset import Dataset
from marterdsl.fitting.estimation import Estimation, Method, estimate
from marterdsl.inference.fitted import Fitted
from marterdsl.inference.hypotheses.nesting import is_special_case
from marterdsl.likelihood.levels import varying_rates, with_error_levels
from marterdsl.model.model import Model
from marterdsl.support.diagnostics import MarterError


class Errors(Enum):
    """How error rates may differ between people."""

    AS_WRITTEN = "as written"
    SPREAD = "spread"
    SPREAD_AND_GUESSING = "spread and guessing"


class Fits:
    """The optimum of a special case is a start for the larger model, which therefore never fits
    worse. A model as written is a special case of the same model with error levels."""

    def __init__(self, models: Sequence[Model], dataset: Dataset, method: Method) -> None:
        known = {one.hash: one for model in models for one in (model.parent, model) if one}
        self._models = [known[key] for key in sorted(known)]
        self._dataset, self._method = dataset, method
        self._fits: dict[tuple[str, Errors], Fitted | None] = {}

    def of(self, model: Model, errors: Errors = Errors.AS_WRITTEN) -> Fitted:
        fitted = self._unless_under_way(model, errors)
        assert fitted is not None
        return fitted

    def identifiable(self, model: Model) -> Errors:
        """The most general error model that identifies as much as the spec does."""
        for errors in (Errors.SPREAD_AND_GUESSING, Errors.SPREAD):
            lost = self.of(model, errors).identification.deficiency
            if not lost or lost <= self.of(model).identification.deficiency:
                return errors
        return Errors.AS_WRITTEN

    def _unless_under_way(self, model: Model, errors: Errors) -> Fitted | None:
        """None for a fit that is under way, as when two models are special cases of each other."""
        errors = errors if varying_rates(model, self._dataset) else Errors.AS_WRITTEN
        key = model.hash, errors
        if key in self._fits:
            return self._fits[key]
        self._fits[key] = None
        try:
            cases = [(one, errors) for one in self._models if is_special_case(one, model)]
            if errors is not Errors.AS_WRITTEN:
                cases.append((model, Errors.AS_WRITTEN))
                guessing = errors is Errors.SPREAD_AND_GUESSING
                model = with_error_levels(model, self._dataset, guessing=guessing)
            fitted = Fitted(
                estimate(model, self._dataset, self._method, [*self._special_case_fits(cases)])
            )
        finally:
            del self._fits[key]
        self._fits[key] = fitted
        return fitted

    def _special_case_fits(self, cases: list[tuple[Model, Errors]]) -> Iterator[Estimation]:
        for model, errors in cases:
            with suppress(MarterError):  # The data may be impossible under a special case alone.
                if fitted := self._unless_under_way(model, errors):
                    yield fitted.estimation
