"""Laying out the nodes of a small graph. A point is x + iy, and a link is about 1 long."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from marterdsl.support.arrays import Floats

Points = NDArray[np.complex128]
Link = tuple[int, int]

CLEARANCE = 0.3
"""How far a link must pass from the centre of a node that it does not join."""
LONGEST_ROW = 6
_RESTARTS = 24


def arrange(n_nodes: int, links: Sequence[Link]) -> Points:
    """Choose the layout with the fewest links through nodes, and then the fewest crossings."""
    if n_nodes == 1:
        return np.zeros(1, complex)
    candidates = [points / _closest(points) for points in _candidates(n_nodes, links)]
    return min(candidates, key=lambda points: _clutter(points, links))


def hidden_nodes(points: Points, links: Sequence[Link]) -> int:
    """How often a link runs through a node."""
    seen, lengths = _link_coordinates(points, links)
    between = (seen.real > 0.01) & (seen.real < 0.99)
    return int((between & (np.abs(seen.imag) * lengths < CLEARANCE)).sum())


def crossings(points: Points, links: Sequence[Link]) -> int:
    seen, _ = _link_coordinates(points, links)
    first, second = (seen.imag[:, [link[end] for link in links]].round(9) for end in (0, 1))
    straddles = first * second < 0
    return int((straddles & straddles.T).sum()) // 2


def _link_coordinates(points: Points, links: Sequence[Link]) -> tuple[Points, Floats]:
    """Give the nodes in axes where each link runs from 0 to 1, by [link, node], and its length."""
    starts, ends = (points[[link[end] for link in links]][:, None] for end in (0, 1))
    return (points[None, :] - starts) / (ends - starts), np.abs(ends - starts)


def _clutter(points: Points, links: Sequence[Link]) -> tuple[int, float]:
    sprawl = max(np.ptp(points.real), np.ptp(points.imag), LONGEST_ROW / 2)
    return hidden_nodes(points, links), round(crossings(points, links) / 2 + sprawl, 1)


def _closest(points: Points) -> float:
    apart = np.abs(points[:, None] - points)[np.triu_indices(len(points), 1)]
    return max(float(apart.min()), 1e-9)


def _candidates(n_nodes: int, links: Sequence[Link]) -> Iterator[Points]:
    """Yield a row, a ring, a cube and stress layouts, as they apply. The earlier wins a tie."""
    order = _depth_first_order(n_nodes, links)
    place = np.argsort(order)
    if all(abs(place[a] - place[b]) == 1 for a, b in links):
        per_row = n_nodes if n_nodes <= LONGEST_ROW else 4
        row, column = np.divmod(place, per_row)
        yield np.where(row % 2, per_row - 1 - column, column) - 1j * row
        return
    turn = 2j * np.pi / n_nodes
    ring = 1j * np.exp(-turn * (place - (n_nodes + 1) % 2 / 2))
    yield ring
    if n_nodes == 8:
        # Three choices' patterns in ascending order: a cube, seen through one face.
        across, down, inner = ((np.arange(8) >> bit) & 1 for bit in range(3))
        yield ((2 * across - 1) + 1j * (1 - 2 * down)) * np.where(inner, 1, 2.5)
    distances = _distances(n_nodes, links)
    rng = np.random.default_rng(0)
    for _ in range(_RESTARTS):
        start = rng.normal(size=n_nodes) + 1j * rng.normal(size=n_nodes)
        yield _levelled(_majorise_stress(start, distances))


def _depth_first_order(n_nodes: int, links: Sequence[Link]) -> list[int]:
    """Search depth first from the node with the fewest links, so that a path stays in order."""
    near = [sorted(a + b - node for a, b in links if node in (a, b)) for node in range(n_nodes)]
    pending = sorted(range(n_nodes), key=lambda node: (len(near[node]), node), reverse=True)
    order: list[int] = []
    while pending:
        if (node := pending.pop()) not in order:
            order.append(node)
            pending += reversed(near[node])
    return order


def _distances(n_nodes: int, links: Sequence[Link]) -> Floats:
    steps = np.where(np.eye(n_nodes), 0.0, np.inf)
    for a, b in links:
        steps[a, b] = steps[b, a] = 1
    for via in range(n_nodes):
        steps = np.minimum(steps, steps[:, via, None] + steps[via])
    return np.where(np.isinf(steps), steps[np.isfinite(steps)].max() / 2 + 1, steps)


def _majorise_stress(points: Points, distances: Floats) -> Points:
    """Use stress majorisation to make distances on the page follow those in the graph."""
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    for _ in range(120):
        apart = points[:, None] - points
        points = inverse @ (weights * distances * apart / (np.abs(apart) + 1e-12)).sum(axis=1)
    return points


def _levelled(points: Points) -> Points:
    """Rotate the principal axis to the horizontal, with the first node on the left."""
    points = points * np.exp(-0.5j * np.angle((points**2).sum()))
    return np.asarray(-points if points[0].real > 0 else points)
