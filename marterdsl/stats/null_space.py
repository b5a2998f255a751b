"""Null spaces, which decide a model's rank and which of its quantities are identified."""

from dataclasses import dataclass

import numpy as np

from marterdsl.support.arrays import Bools, Floats


@dataclass(frozen=True)
class NullSpace:
    """The directions along which the likelihood does not change."""

    basis: Floats
    scales: Floats

    def hides(self, gradients: Floats) -> Bools:
        """[quantity], from [quantity, column]."""
        scaled = gradients / self.scales
        lengths = np.linalg.norm(scaled, axis=1)
        return np.asarray(np.linalg.norm(scaled @ self.basis, axis=1) > 1e-3 * lengths + 1e-7)


def null_space(rows: Floats, tolerance: float) -> Floats:
    """[column, k]: an orthonormal basis of what the rows, of about unit length, do not see."""
    if not rows.size:
        return np.eye(rows.shape[1])
    if len(rows) > 2 * rows.shape[1]:
        rows = np.asarray(np.linalg.qr(rows, mode="r"))
    if len(rows) >= rows.shape[1] and np.linalg.svd(rows, compute_uv=False)[-1] > tolerance:
        return np.zeros((rows.shape[1], 0))
    _, sizes, axes = np.linalg.svd(rows)
    return np.asarray(axes[int((sizes > tolerance).sum()) :].T)
