"""The observed information: the log-likelihood near its maximum, as a quadratic."""

from dataclasses import dataclass

import numpy as np

from marterdsl.inference.identification.parts import Part
from marterdsl.stats.null_space import null_space
from marterdsl.support.arrays import Bools, Floats

STEP = 1e-5


@dataclass(frozen=True)
class Curvature:
    """Over a part's columns."""

    covariance: Floats
    """Of the directions that lie inside their bounds, with the others held there."""
    exits: Floats
    """[direction on a bound, column]: a unit step off the bound, the others following."""
    slopes: Floats
    bends: Floats
    rooms: Floats
    """[direction on a bound]: the loss is slope * d + bend * d^2 / 2, for d up to the room."""
    own_covariance: Floats
    """As `covariance`, were the shared parameters known."""

    def reach(self, critical: Floats) -> Floats:
        """[..., direction on a bound]: the step at which the deviance is critical."""
        c = critical[..., None]
        steps = c / np.maximum(self.slopes + np.sqrt(self.slopes**2 + self.bends * c), 1e-300)
        return np.asarray(np.minimum(steps, self.rooms))


def variances(gradients: Floats, covariance: Floats) -> Floats:
    return np.asarray(((gradients @ covariance) * gradients).sum(axis=1).clip(0))


def curvatures(parts: list[Part]) -> list[Curvature]:
    """Each part takes what the others know of the shared parameters, as a Schur complement."""
    measured, n = [_measure(part) for part in parts], parts[0].n_shared
    lent = np.zeros((len(parts), n, n))
    inside = np.zeros(n, np.bool_)
    for at, (part, (_, information)) in enumerate(zip(parts, measured, strict=True) if n else ()):
        moving = part.lift(part.tangent.inside)
        own = n + np.flatnonzero(moving[n:])
        cross, no_ties = information[:n, own], np.zeros((0, len(own)))
        own_covariance = _inverse(_root(information[np.ix_(own, own)], no_ties), no_ties)
        lent[at] = information[:n, :n] - cross @ own_covariance @ cross.T
        inside |= moving[:n]
    slope, total = sum(gradient[:n] for gradient, _ in measured), lent.sum(axis=0)
    found = []
    for part, (gradient, information), own_share in zip(parts, measured, lent, strict=True):
        gradient[:n] = slope
        information[:n, :n] += total - own_share
        moving = np.append(inside, part.lift(part.tangent.inside)[n:])
        found.append(_assemble(part, gradient, information, moving))
    return found


def _measure(part: Part) -> tuple[Floats, Floats]:
    """Over the columns: the gradient, and the observed information by differences of gradients."""
    tangent, problem = part.tangent, part.problem
    gradient = tangent.project(problem.gradient(tangent.theta)[1])
    room = np.where(tangent.inside, np.minimum(tangent.below, tangent.above), 1e-2 * tangent.sizes)
    steps = STEP * tangent.inward * np.minimum(room, tangent.sizes)
    moved = [problem.gradient(tangent.along(at, step))[1] for at, step in enumerate(steps)]
    moved_gradients = tangent.project(np.reshape(moved, (len(steps), len(tangent.theta))))
    information = (gradient - moved_gradients) / steps[:, None]
    # A difference along a long step is the more accurate of the two that give each entry.
    information = np.where(abs(steps[:, None]) >= abs(steps), information, information.T)
    return part.lift(gradient), part.lift(part.lift(information).T)


def _root(information: Floats, ties: Floats) -> Floats:
    """R with R'R the information along the ties. It is zero across them."""
    if len(ties):
        within = null_space(ties, 1e-7)
        root = _root(within.T @ information @ within, ties[:0]) @ within.T
        return np.pad(root, [(0, len(information) - len(root)), (0, 0)])
    scales = np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-300))
    scales = np.maximum(scales, 1e-9 * scales.max(initial=0.0))
    sizes, axes = np.linalg.eigh(information / np.outer(scales, scales))
    # Against an inequality the maximum need not be concave; its steepness still sets the scale.
    return np.asarray(np.sqrt(np.abs(sizes) * (np.abs(sizes) > 1e-9))[:, None] * axes.T * scales)


def _inverse(root: Floats, ties: Floats) -> Floats:
    within = null_space(ties, 1e-7)
    reduced = root @ within
    scales = np.maximum(np.linalg.norm(reduced, axis=0), 1e-300)
    scales = np.maximum(scales, 1e-9 * scales.max(initial=0.0))
    factor = within @ (np.linalg.pinv(reduced / scales, rtol=1e-6) / scales[:, None])
    return np.asarray(factor @ factor.T)


def _assemble(part: Part, gradient: Floats, information: Floats, moving: Bools) -> Curvature:
    """`moving` marks the columns that lie inside their bounds."""
    tangent, ties = part.tangent, part.lift(part.tangent.equalities())

    def covariance_of(columns: Bools) -> Floats:
        block, found = np.ix_(columns, columns), np.zeros_like(information)
        found[block] = _inverse(_root(information[block], ties[:, columns]), ties[:, columns])
        return found

    covariance, own = covariance_of(moving), np.arange(part.width) >= part.n_shared
    resting = np.flatnonzero(~tangent.inside)
    signs, columns = tangent.inward[resting], part.columns[resting]
    following = information[columns] @ covariance
    bends = information.diagonal()[columns] - (following * information[columns]).sum(axis=1)
    return Curvature(
        covariance=covariance,
        exits=signs[:, None] * (np.eye(part.width)[columns] - following),
        slopes=np.maximum(-signs * gradient[columns], 0.0),
        bends=np.maximum(bends, 0.0),
        rooms=np.maximum(tangent.above, tangent.below)[resting],
        own_covariance=covariance_of(moving & own) if part.n_shared else covariance,
    )
