"""From parameters to the optimiser's coordinates, and back."""

import numpy as np

from marterdsl.kernels.optimize import transform as kinds
from marterdsl.kernels.optimize.transform import ParameterTransform, to_parameters
from marterdsl.likelihood.expansion import Expansion
from marterdsl.likelihood.simplexes import SplitConstraints
from marterdsl.support.arrays import Bools, Floats, Ints


class Coordinates:
    """The `ParameterTransform` of every copy of the parameters, with its inverse."""

    def __init__(self, constraints: SplitConstraints, expansion: Expansion, units: Floats) -> None:
        self.count = count = len(expansion.copies)
        self.lower = np.array([copy.parameter.lower for copy in expansion.copies])
        self.upper = np.array([copy.parameter.upper for copy in expansion.copies])
        below, above = np.isfinite(self.lower), np.isfinite(self.upper)
        kind = np.select(
            [self.lower == self.upper, below & above, below | above],
            [kinds.FIXED, kinds.INTERVAL, kinds.ONE_SIDED],
            kinds.UNBOUNDED,
        )
        origins = np.where(below, self.lower, np.where(above, self.upper, 0.0))
        spans = np.where(below & above, self.upper - self.lower, np.where(above, -units, units))
        groups, n_groups = np.full(count, -1), 0
        rests: list[int] = []
        for simplex in constraints.simplexes:
            for member, span in simplex.spans.items():
                copies = slice(expansion.first_copy[member], expansion.first_copy[member + 1])
                numbers = range(n_groups, n_groups + copies.stop - copies.start)
                kind[copies] = kinds.DOMINATED if simplex.dominated else kinds.SIMPLEX
                spans[copies], groups[copies] = span, numbers
            rests += numbers if simplex.has_rest else []
            n_groups = numbers.stop
        nothing = np.zeros(len(rests))
        self.units = np.minimum(units, np.abs(spans))
        self.sizes = np.append(self.units / np.abs(spans).clip(1e-300), nothing + 1)
        """[coordinate]: its natural size, as a fraction of its span."""
        self.transform = ParameterTransform(
            np.concatenate([kind, nothing + kinds.SIMPLEX]).astype(np.int32),
            np.concatenate([origins, nothing]),
            np.concatenate([spans, nothing]),
            np.concatenate([np.where(groups < 0, n_groups, groups), rests]).astype(np.int32),
            np.zeros((n_groups + 1, 3)),
        )

    @property
    def kinds(self) -> Ints:
        return self.transform.kinds[: self.count]

    @property
    def free(self) -> Bools:
        return np.asarray(self.kinds != kinds.FIXED)

    def parameters(self, x: Floats) -> Floats:
        theta = np.empty_like(x)
        to_parameters(self.transform, x, theta)
        return theta[: self.count]

    def normalised(self, theta: Floats) -> Floats:
        """[coordinate]: each parameter as a fraction of its span, and then each simplex's slack."""
        transform = self.transform
        u = np.zeros(len(transform.kinds))
        spans = np.where(self.free, transform.spans[: self.count], 1.0)
        u[: self.count] = (theta - transform.origins[: self.count]) / spans
        u[self.count :] = 1 - self._totals(u)[self.count :]
        return u

    def from_normalised(self, u: Floats, margin: float) -> Floats:
        """The coordinates of normalised values, moved at least `margin` inside every bound."""
        kind = self.transform.kinds
        dominated = kind == kinds.DOMINATED
        if dominated.any():
            u = np.where(dominated, u / np.maximum(1 - self._totals(u), 1e-9), u)
        members = np.where(kind == kinds.SIMPLEX, self._totals(np.ones(len(u))), 0)
        least = margin * self.sizes / np.maximum(members / 8, 1)
        angle = np.arcsin(np.sqrt(np.clip(u, margin * self.sizes, 1 - margin)))
        x = np.where(dominated | (kind == kinds.INTERVAL), angle, np.sqrt(np.maximum(u, least)))
        return np.where(kind == kinds.UNBOUNDED, u, x)

    def holding(self, held: Bools, theta: Floats) -> ParameterTransform:
        """The transform with some parameters, and so their whole simplexes, fixed at `theta`."""
        transform = self.transform
        spare = len(transform.sums) - 1
        fixed = np.isin(transform.groups, transform.groups[: self.count][held]) & (
            transform.groups != spare
        )
        fixed[: self.count] = held
        origins = np.where(fixed, np.pad(theta, (0, len(fixed) - self.count)), transform.origins)
        return transform._replace(
            kinds=np.where(fixed, kinds.FIXED, transform.kinds).astype(np.int32),
            origins=origins,
            spans=np.where(fixed, 0.0, transform.spans),
            groups=np.where(fixed, spare, transform.groups).astype(np.int32),
        )

    def _totals(self, u: Floats) -> Floats:
        return np.asarray(np.bincount(self.transform.groups, u)[self.transform.groups], np.float64)
