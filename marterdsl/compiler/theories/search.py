"""Finding every pattern that a theory gives within the ranges of its arguments.

Along one range, the points where a preference flips are bracketed on an adaptive grid. Over several
ranges, the box is sampled at random, and bisection between the samples finds thin regions.
A witness is a point at which the theory gives a pattern. A pattern has ? for a tied choice.
"""

import math
from itertools import pairwise, product

import numpy as np

from marterdsl.compiler.theories.preferences import NO_PREDICTION, PreferenceMap
from marterdsl.model.model import Stretch
from marterdsl.model.patterns import to_keys
from marterdsl.support.arrays import Bools, Floats

TOLERANCE = 1e-9
"""Flips closer together than this share of the range are taken to be one."""
_GRID = 2048
_SPLIT = 16
_MOST_POINTS = 200_000
_SAMPLES = 8192
_SEGMENTS = 2048
_ROUNDS = 12
_QUIET_ROUNDS = 3
_BISECTIONS = round(-math.log2(10 * TOLERANCE))


@np.errstate(all="ignore")
def search(theory: PreferenceMap) -> list[Stretch]:
    """For one range, each pattern's intervals in order. For others, a witness of each pattern."""
    if len(theory.ranges) == 1:
        return _search_line(theory)
    found = _search_box(theory) if theory.ranges else _witnesses(theory, np.zeros((1, 0)))
    names = [axis.name for axis in theory.ranges]
    return [
        Stretch(pattern, None, None, tuple(zip(names, found[pattern].tolist(), strict=True)))
        for pattern in sorted(found)
    ]


def _search_line(theory: PreferenceMap) -> list[Stretch]:
    name, lower, upper = theory.ranges[0]
    (exact,) = theory.exact_cuts()
    near = TOLERANCE * (upper - lower)
    cuts = list(exact)
    for flip in _flips(theory, exact):
        if all(abs(flip - cut) > near for cut in cuts):
            cuts.append(flip)
    cuts.sort()
    # A cut is tested as a point only if it is exact. At another, rounding would decide the pattern.
    intervals = sorted([*pairwise(cuts), *zip(exact, exact, strict=True)])
    middles = np.mean(intervals, axis=1)
    stretches: list[Stretch] = []
    previous, began = None, lower
    for (start, end), row in zip(intervals, theory.patterns(middles[:, None]), strict=True):
        pattern = None if NO_PREDICTION in row else row.tobytes().decode()
        if pattern != previous:
            began = start
        elif pattern:
            stretches.pop()
        if pattern:
            stretches.append(Stretch(pattern, began, end, ((name, (began + end) / 2),)))
        previous = pattern
    return stretches


def _flips(theory: PreferenceMap, exact: list[float]) -> list[float]:
    """The roots of the switches, on a grid that is refined wherever one changes sign or might."""
    _, lower, upper = theory.ranges[0]
    width = upper - lower
    close = np.geomspace(TOLERANCE * width, width, 256)
    grid = np.linspace(lower, upper, _GRID + 1)
    seeds = [grid, np.array(exact), lower + close, upper - close, close, -close]
    points = np.unique(np.clip(np.concatenate(seeds), lower, upper))
    gaps = theory.gaps(points[:, None])
    finest = max(1e-3 * TOLERANCE * width, 64 * np.spacing(max(abs(lower), abs(upper))))
    while True:
        signs = np.nan_to_num(np.sign(gaps), nan=2)
        changes = (signs[1:] != signs[:-1]).any(axis=1)
        widths = np.diff(points)
        dips = _may_dip(gaps, widths) & (widths > TOLERANCE * width)
        coarse = np.flatnonzero((changes | dips) & (widths > finest))
        if not len(coarse):
            return [float(flip) for flip in (points[:-1] + widths / 2)[changes]]
        offsets = widths[coarse, None] * np.arange(1, _SPLIT) / _SPLIT
        fresh = (points[coarse, None] + offsets).ravel()
        cells = max(len(points), len(fresh)) * gaps.shape[1]
        if len(points) + len(fresh) > _MOST_POINTS or cells > 100 * _MOST_POINTS:
            raise ArithmeticError("this theory's preferences flip too often to follow")
        places = np.repeat(coarse + 1, _SPLIT - 1)
        points = np.insert(points, places, fresh)
        gaps = np.insert(gaps, places, theory.gaps(fresh[:, None]), axis=0)


def _may_dip(gaps: Floats, widths: Floats) -> Bools:
    """The cells beside a local minimum of a gap that may hide two roots, to judge by its slopes."""
    size = np.abs(gaps)
    slopes = np.diff(size, axis=0) / widths[:, None]
    turns = (slopes[:-1] < 0) & (slopes[1:] >= 0) & (size[1:-1] > 0)
    reach = np.maximum(-slopes[:-1], slopes[1:]) * (widths[:-1] + widths[1:])[:, None]
    low = (turns & (size[1:-1] <= 2 * reach)).any(axis=1)
    return np.asarray(np.append(low, False) | np.insert(low, 0, False))


def _search_box(theory: PreferenceMap) -> dict[str, Floats]:
    """Sample the box, then close in on the borders between patterns, where thin regions lie."""
    rng = np.random.default_rng(0)
    lower, upper = theory.box
    probes = 2 * len(lower) + 1  # Each witness is tried where it is, and nudged along each range.
    one_round = [*[_SEGMENTS] * _BISECTIONS, 2 * _SEGMENTS * probes, 2 * _SEGMENTS]
    theory.prepay(_SAMPLES * probes, *one_round * _QUIET_ROUNDS)
    inside = rng.uniform(lower, upper, (_SAMPLES, len(lower)))
    faces = np.choose(rng.integers(0, 4, inside.shape), [lower, upper, inside, inside])
    lattice = _lattice(theory, rng)
    found = _witnesses(theory, lattice)
    pool = np.concatenate([inside, faces, lattice[:_SAMPLES]])
    found = _stable_witnesses(theory, inside) | found
    quiet = 0
    for _ in range(_ROUNDS):
        borders = _bisect(theory, *_segments(theory, pool, rng))
        before = len(found)
        found = _stable_witnesses(theory, borders) | found
        quiet = quiet + 1 if len(found) == before else 0
        if quiet == _QUIET_ROUNDS:
            break
        pool = np.concatenate([borders, pool[rng.integers(len(pool), size=_SEGMENTS)]])
    return found


def _lattice(theory: PreferenceMap, rng: np.random.Generator) -> Floats:
    """All combinations of exact cuts and points between them; a sample if there are too many."""
    axes = [[*np.convolve(cuts, [0.5, 0.5], "valid"), *cuts] for cuts in theory.exact_cuts()]
    if math.prod(map(len, axes)) <= _MOST_POINTS:
        return np.array(list(product(*axes)))
    return np.stack([rng.choice(axis, _MOST_POINTS) for axis in axes], axis=1)


def _segments(theory: PreferenceMap, pool: Floats, rng: np.random.Generator) -> Floats:
    """[end, segment, range]: random pairs of points, with each pattern equally likely."""
    keys = to_keys(theory.patterns(pool))
    _, kind, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return pool[rng.choice(len(pool), (2, _SEGMENTS), p=1 / counts[kind] / len(counts))]


def _bisect(theory: PreferenceMap, near: Floats, far: Floats) -> Floats:
    """Points on either side of the first border met on the way from `near` to `far`."""
    first = theory.patterns(near)
    for _ in range(_BISECTIONS):
        middle = (near + far) / 2
        same = (theory.patterns(middle) == first).all(axis=1, keepdims=True)
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    return np.concatenate([near, far])


def _stable_witnesses(theory: PreferenceMap, points: Floats) -> dict[str, Floats]:
    """Witnesses whose pattern survives a tiny step along each range, unlike a rounding error."""
    lower, upper = theory.box
    nudges = 0.1 * TOLERANCE * np.concatenate([np.diag(upper - lower), np.diag(lower - upper)])
    nudged = np.clip(points[:, None] + nudges, lower, upper).reshape(-1, len(lower))
    around = theory.patterns(nudged).reshape(len(points), len(nudges), -1)
    steady = (around == theory.patterns(points)[:, None]).all(axis=(1, 2))
    return _witnesses(theory, points[steady])


def _witnesses(theory: PreferenceMap, points: Floats) -> dict[str, Floats]:
    keys, first = np.unique(to_keys(theory.patterns(points)), return_index=True)
    found = zip(keys, points[first], strict=True)
    return {key.decode(): point for key, point in found if NO_PREDICTION not in key}
