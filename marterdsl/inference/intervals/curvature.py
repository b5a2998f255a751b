"""The observed information: the log-likelihood near its maximum, as a quadratic."""

from dataclasses import dataclass

import numpy as np

from marterdsl.inference.identification.parts import Part
from marterdsl.stats.null_space import null_space
from marterdsl.support.arrays import Bools, Floats

STEP = 1e-5


@dataclass(frozen=True)
class Curvature:
    """The quadratic approximation over one part's columns."""

    covariance: Floats
    """The inverse information of the interior directions, with the others held on their bounds."""
    off_bound: Floats
    """[direction on a bound, column]: a unit step off the bound, with the others refitted."""
    slopes: Floats
    diagonal: Floats
    rooms: Floats
    """[direction on a bound]: the gradient, the information and the room for a step off it."""
    own_covariance: Floats
    """As `covariance`, were the shared parameters known."""

    def critical_steps(self, critical: Floats) -> Floats:
        """[..., direction on a bound]: the step at which the deviance is critical."""
        c = critical[..., None]
        steps = c / np.maximum(self.slopes + np.sqrt(self.slopes**2 + self.diagonal * c), 1e-300)
        return np.asarray(np.minimum(steps, self.rooms))


def variances(gradients: Floats, covariance: Floats) -> Floats:
    return np.asarray(((gradients @ covariance) * gradients).sum(axis=1).clip(0))


def curvatures(parts: list[Part]) -> list[Curvature]:
    """Each part's information on the shared parameters gains the other parts' Schur complements."""
    measured, n = [_measure(part) for part in parts], parts[0].n_shared
    marginal = np.zeros((len(parts), n, n))
    inside = np.zeros(n, np.bool_)
    for at, (part, (_, information)) in enumerate(zip(parts, measured, strict=True) if n else ()):
        interior = part.embed(part.tangent.inside)
        own = n + np.flatnonzero(interior[n:])
        cross, none = information[:n, own], np.zeros((0, len(own)))
        own_covariance = _inverse(_root(information[np.ix_(own, own)], none), none)
        marginal[at] = information[:n, :n] - cross @ own_covariance @ cross.T
        inside |= interior[:n]
    slope, total = sum(gradient[:n] for gradient, _ in measured), marginal.sum(axis=0)
    found = []
    for part, (gradient, information), own_marginal in zip(parts, measured, marginal, strict=True):
        gradient[:n] = slope
        information[:n, :n] += total - own_marginal
        interior = np.append(inside, part.embed(part.tangent.inside)[n:])
        found.append(_assemble(part, gradient, information, interior))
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
    return part.embed(gradient), part.embed(part.embed(information).T)


def _root(information: Floats, normals: Floats) -> Floats:
    """R such that R'R is the information within the equality constraints, and zero across them."""
    if len(normals):
        within = null_space(normals, 1e-7)
        root = _root(within.T @ information @ within, normals[:0]) @ within.T
        return np.pad(root, [(0, len(information) - len(root)), (0, 0)])
    scales = np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-300))
    scales = np.maximum(scales, 1e-9 * scales.max(initial=0.0))
    sizes, axes = np.linalg.eigh(information / np.outer(scales, scales))
    # At an active inequality an eigenvalue can be negative. Its size still gives the scale.
    return np.asarray(np.sqrt(np.abs(sizes) * (np.abs(sizes) > 1e-9))[:, None] * axes.T * scales)


def _inverse(root: Floats, normals: Floats) -> Floats:
    within = null_space(normals, 1e-7)
    reduced = root @ within
    scales = np.maximum(np.linalg.norm(reduced, axis=0), 1e-300)
    scales = np.maximum(scales, 1e-9 * scales.max(initial=0.0))
    factor = within @ (np.linalg.pinv(reduced / scales, rtol=1e-6) / scales[:, None])
    return np.asarray(factor @ factor.T)


def _assemble(part: Part, gradient: Floats, information: Floats, interior: Bools) -> Curvature:
    """`interior` marks the columns that lie inside their bounds."""
    tangent, normals = part.tangent, part.embed(part.tangent.equalities())

    def covariance_of(columns: Bools) -> Floats:
        block, found = np.ix_(columns, columns), np.zeros_like(information)
        found[block] = _inverse(_root(information[block], normals[:, columns]), normals[:, columns])
        return found

    covariance, own = covariance_of(interior), np.arange(part.width) >= part.n_shared
    on_bound = np.flatnonzero(~tangent.inside)
    signs, columns = tangent.inward[on_bound], part.columns[on_bound]
    following = information[columns] @ covariance
    diagonal = information.diagonal()[columns] - (following * information[columns]).sum(axis=1)
    return Curvature(
        covariance=covariance,
        off_bound=signs[:, None] * (np.eye(part.width)[columns] - following),
        slopes=np.maximum(-signs * gradient[columns], 0.0),
        diagonal=np.maximum(diagonal, 0.0),
        rooms=np.maximum(tangent.above, tangent.below)[on_bound],
        own_covariance=covariance_of(interior & own) if part.n_shared else covariance,
    )
