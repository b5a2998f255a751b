"""The log-likelihood near its maximum, as a quadratic."""

from dataclasses import dataclass

import numpy as np

from marterdsl.inference.identification.parts import Part, pooled
from marterdsl.inference.identification.tangent import null_space
from marterdsl.support.arrays import Floats

STEP = 1e-5
AFFORDABLE = 1.0
"""Nominal seconds for the curvature along directions that rest on a bound."""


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
    measured = [_measure(part) for part in parts]
    roots = []
    for part, (_, information) in zip(parts, measured, strict=True):
        inside = part.tangent.inside
        free = np.zeros((int(inside.sum()), len(inside)))
        free[:, inside] = _root(
            information[np.ix_(inside, inside)], part.tangent.equalities()[:, inside]
        )
        roots.append(part.lift(free))
    borrowed = pooled(roots, parts[0].n_shared)
    return [
        _assemble(part, *found, root)
        for part, found, root in zip(parts, measured, borrowed, strict=True)
    ]


def _measure(part: Part) -> tuple[Floats, Floats]:
    """The gradient, and the observed information from differences of gradients."""
    tangent, problem = part.tangent, part.problem
    gradient = tangent.project(problem.gradient(tangent.theta)[1])
    information, inside = np.zeros((len(tangent), len(tangent))), tangent.inside
    wanted = inside | (problem.cost * len(tangent) < AFFORDABLE)
    room = np.where(inside, np.minimum(tangent.below, tangent.above), 1e-2 * tangent.sizes)
    steps = STEP * tangent.inward * np.minimum(room, tangent.sizes)
    for direction in np.flatnonzero(wanted).tolist():
        moved = tangent.project(problem.gradient(tangent.along(direction, steps[direction]))[1])
        information[direction] = (gradient - moved) / steps[direction]
    # A difference along a long step is the more accurate of the two that give each entry.
    trust = np.where(wanted, np.abs(steps), 0.0)
    return gradient, np.where(trust[:, None] >= trust, information, information.T)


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


def _assemble(part: Part, gradient: Floats, information: Floats, root: Floats) -> Curvature:
    tangent, ties = part.tangent, part.lift(part.tangent.equalities())
    moving = root.any(axis=0)
    own = moving & (np.arange(part.width) >= part.n_shared)
    covariance, own_covariance = np.zeros((2, part.width, part.width))
    covariance[np.ix_(moving, moving)] = _inverse(root[:, moving], ties[:, moving])
    if part.n_shared:
        own_covariance[np.ix_(own, own)] = _inverse(root[:, own], ties[:, own])
    resting = np.flatnonzero(~tangent.inside)
    signs = tangent.inward[resting]
    cross = part.lift(information[resting])
    following = cross @ covariance
    exits = signs[:, None] * (part.lift(np.eye(len(tangent))[resting]) - following)
    bends = information.diagonal()[resting] - (following * cross).sum(axis=1)
    return Curvature(
        covariance=covariance,
        exits=exits,
        slopes=np.maximum(-signs * gradient[resting], 0.0),
        bends=np.maximum(bends, 0.0),
        rooms=np.maximum(tangent.above, tangent.below)[resting],
        own_covariance=own_covariance if part.n_shared else covariance,
    )
