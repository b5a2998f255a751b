"""The facets of the convex hull of a set of patterns, computed in exact integers."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import permutations
from math import lcm

import numpy as np

from marterdsl.model.linear import Linear
from marterdsl.regions.geometry.formula import ONE, ZERO, solve
from marterdsl.support.arrays import Bools, Ints

MOST_RANKED = 6
"""The hull of all rankings has 910 facets for six stimuli, and over 87,000 for seven."""
MOST_FACETS = 3000
_LARGEST_COEFFICIENT = 2**24

Arcs = tuple[tuple[int, int], ...]
_CYCLE: Arcs = ((0, 1), (1, 2), (2, 0))
_FENCE: Arcs = ((0, 3), (1, 4), (2, 5), (3, 1), (3, 2), (4, 0), (4, 2), (5, 0), (5, 1))
_LADDER: Arcs = (
    *((1, 0), (0, 2), (0, 4), (5, 0), (3, 1), (1, 5)),
    *((3, 2), (2, 5), (4, 3), (5, 3), (4, 5)),
)
_RANKING_FACETS = (
    (3, _CYCLE, 2),
    (6, _FENCE, 7),
    (6, _LADDER, 8),
    (6, tuple((b, a) for a, b in _LADDER), 8),
)
"""(stimuli, arcs, the most of them that a ranking can hold): triangle, fence, Moebius ladders."""


class TooManyFacets(Exception):
    pass


@lru_cache(maxsize=MOST_RANKED)
def ranking_facets(stimuli: int) -> list[tuple[Arcs, int]]:
    """The facets of the linear ordering polytope, apart from 0 <= P <= 1.

    Each says that the sum of P(a, b) over its arcs is at most its bound.
    """
    found = {
        (tuple(sorted((names[a], names[b]) for a, b in arcs)), bound)
        for size, arcs, bound in _RANKING_FACETS
        for names in permutations(range(stimuli), size)
    }
    return sorted(found)


@lru_cache(maxsize=16)
def hull_forms(patterns: Sequence[str]) -> list[Linear]:
    """Linear forms in the choices, which are all >= 0 just on the hull. An equation gives two."""
    corners = np.array([[digit == "1" for digit in p] for p in sorted(set(patterns))], np.int64)
    equations, free = _flat(corners)
    forms = [signed for form in equations for signed in (form, form.scaled(-ONE))]
    if free:
        points = np.column_stack([np.ones(len(corners), np.int64), corners[:, free]])
        for offset, *coefficients in _facets(points).tolist():
            terms = {v: Fraction(c) for v, c in zip(free, coefficients, strict=True) if c}
            forms.append(Linear(terms, Fraction(offset)))
    return forms


def _form(row: Sequence[int]) -> Linear:
    return Linear({v: Fraction(c) for v, c in enumerate(row) if c}, ZERO)


def _null_space(rows: Ints) -> list[Linear]:
    """A basis of the forms that are zero on every row, in exact arithmetic."""
    solved = solve(map(_form, (rows.T @ rows).tolist()))
    assert solved is not None  # Zero solves equations that have no offsets.
    basis = []
    for own in sorted(set(range(rows.shape[1])) - solved.keys()):
        others = {v: c for v, form in solved.items() if (c := form.coefficients.get(own))}
        basis.append(Linear({own: ONE, **others}, ZERO))
    return basis


def _flat(corners: Ints) -> tuple[list[Linear], list[int]]:
    """The equations of the corners' affine hull, and the variables that they leave free."""
    equations = [
        form._replace(offset=-form.at(corners[0].tolist()))
        for form in _null_space(corners - corners[0])
    ]
    return equations, sorted(set(range(corners.shape[1])) - set(solve(equations) or ()))


def _facets(points: Ints) -> Ints:
    """Motzkin's double description: start from a simplex, and add the corners one at a time."""
    size = points.shape[1]
    simplex: list[int] = []
    for position in range(len(points)):
        if len(simplex) < size and np.linalg.matrix_rank(points[[*simplex, position]]) > len(
            simplex
        ):
            simplex.append(position)
    facets = np.array([_facet_opposite(points, simplex, corner) for corner in simplex])
    added = list(simplex)
    for position in sorted(set(range(len(points))) - set(simplex)):
        heights = facets @ points[position]
        kept, cut = _ridges(facets @ points[added].T == 0, heights, size - 2)
        new = heights[kept, None] * facets[cut] - heights[cut, None] * facets[kept]
        facets = np.vstack([facets[heights >= 0], new // np.gcd.reduce(new, axis=1)[:, None]])
        added.append(position)
        if len(facets) > MOST_FACETS or np.abs(facets).max() > _LARGEST_COEFFICIENT:
            raise TooManyFacets
    return facets


def _facet_opposite(points: Ints, simplex: list[int], corner: int) -> Ints:
    (form,) = _null_space(points[[other for other in simplex if other != corner]])
    normal = form.coefficients
    scale = lcm(*(Fraction(c).denominator for c in normal.values()))
    whole = [int(normal.get(v, 0) * scale) for v in range(points.shape[1])]
    if max(map(abs, whole)) > _LARGEST_COEFFICIENT:
        raise TooManyFacets
    facet = np.array(whole, np.int64)
    return facet if facet @ points[corner] > 0 else -facet


def _ridges(touches: Bools, heights: Ints, fewest_shared: int) -> tuple[Ints, Ints]:
    """The pairs of adjacent facets that have the new corner inside one and outside the other."""
    incidence = touches.astype(np.float32)
    inside, outside = np.flatnonzero(heights > 0), np.flatnonzero(heights < 0)
    first, second = np.nonzero(incidence[inside] @ incidence[outside].T >= fewest_shared)
    kept, cut = inside[first], outside[second]
    neighbours = np.zeros(len(kept), bool)
    for start in range(0, len(kept), 2048):
        part = slice(start, start + 2048)
        shared = incidence[kept[part]] * incidence[cut[part]]
        neighbours[part] = (shared @ (1 - incidence).T == 0).sum(axis=1) == 2
    return kept[neighbours], cut[neighbours]
