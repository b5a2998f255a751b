"""A basis of the tangent space: the straight lines along which parameters can move from a point."""

import numpy as np

from marterdsl.kernels.optimize import transform as kinds
from marterdsl.likelihood.binding import Binding
from marterdsl.support.arrays import Bools, Floats

AT_BOUND = 1e-6
MANY_STATES = 200


class TangentBasis:
    """There is one direction for each free parameter.

    Among probabilities that sum to 1, the largest is the reference category. It falls as another
    rises, so that the sum holds and each direction has as much room as it can.
    """

    def __init__(self, binding: Binding, theta: Floats) -> None:
        self.binding, self.theta = binding, theta
        coordinates = binding.coordinates
        transform = coordinates.transform
        normalised, n = coordinates.normalised(theta), len(transform.kinds)
        reference = np.full(n, n)
        members = np.flatnonzero(transform.kinds == kinds.SIMPLEX)
        largest = np.zeros(len(transform.sums), np.int64)
        rising = members[np.argsort(normalised[members], kind="stable")]
        largest[transform.groups[rising]] = rising
        reference[members] = largest[transform.groups[members]]
        self.moved = np.flatnonzero((transform.kinds != kinds.FIXED) & (reference != np.arange(n)))
        self.references = reference[self.moved]
        sizes = np.where(transform.kinds == kinds.INTERVAL, coordinates.sizes, 1.0)
        self._spans = np.append(transform.spans * sizes, 0.0)
        kind, u = transform.kinds[self.moved], normalised[self.moved]
        self.below = np.where(kind == kinds.UNBOUNDED, np.inf, np.maximum(u, 0) / sizes[self.moved])
        above = np.select(
            [kind == kinds.INTERVAL, kind == kinds.SIMPLEX, kind == kinds.DOMINATED],
            [1 - u, np.append(normalised, 0.0)[self.references], 0.5 - u],
            np.inf,
        )
        self.above = np.maximum(above, 0) / sizes[self.moved]
        """[direction]: the distance to the bound on either side."""
        self.sizes = np.where(np.isinf(self.above), np.maximum(np.abs(u), 0.1), 1.0)

    def __len__(self) -> int:
        return len(self.moved)

    @property
    def inward(self) -> Floats:
        """[direction]: +1 or -1, towards the side with more room."""
        return np.where(self.above >= self.below, 1.0, -1.0)

    @property
    def inside(self) -> Bools:
        return np.asarray(np.minimum(self.below, self.above) > AT_BOUND * self.sizes)

    def project(self, gradients: Floats) -> Floats:
        """From [..., parameter] to [..., direction]."""
        padded = np.zeros((*gradients.shape[:-1], len(self._spans)))
        padded[..., : len(self.theta)] = np.nan_to_num(gradients, posinf=1e150, neginf=-1e150)
        padded *= self._spans
        return np.asarray(padded[..., self.moved] - padded[..., self.references])

    def slopes(self, slots: list[int]) -> Floats:
        """[slot, direction]: the derivatives of these values."""
        binding = self.binding
        if binding.n_states <= MANY_STATES or len(slots) <= 4 * len(self):
            return self.project(binding.jacobian(self.theta, slots))
        # A large chain would solve a linear system for each slot. Differences need far fewer.
        room = np.where(self.inside, np.minimum(self.below, self.above), 1e-3 * self.sizes)
        slopes = np.zeros((len(slots), len(self)))
        for direction, step in enumerate(1e-4 * self.inward * np.minimum(room, self.sizes)):
            for multiple, weight in enumerate((-1.5, 2.0, -0.5)):
                values = binding.values(self.along(direction, multiple * step))
                slopes[:, direction] += weight * values[slots] / step
        return slopes

    def along(self, direction: int, distance: float) -> Floats:
        """The parameters after a step in one direction."""
        return self.moved_by(distance * (np.arange(len(self)) == direction))

    def moved_by(self, steps: Floats) -> Floats:
        """The parameters after a step in every direction."""
        size = len(self._spans)
        move = np.bincount(self.moved, steps, size) - np.bincount(self.references, steps, size)
        return np.asarray(self.theta + (move * self._spans)[: len(self.theta)])

    def equalities(self) -> Floats:
        """[constraint, direction]: the unit normals of the equality constraints."""
        penalties = self.binding.penalties
        rows = self.project(
            self.binding.jacobian(self.theta, penalties.slots[penalties.equalities])
        )
        lengths = np.linalg.norm(rows, axis=1)
        return np.asarray(rows[lengths > 1e-9] / lengths[lengths > 1e-9, None])
