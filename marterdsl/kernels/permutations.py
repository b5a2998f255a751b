"""Permutations for the tests of independence.

A column of responses is a string of bits, one for each session, so that one instruction compares
64 pairs of sessions. The innermost loops run over lanes, each its own permutation, and vectorise.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from marterdsl.kernels.jit import inner, kernel
from marterdsl.support.arrays import Floats, Ints

Words = NDArray[np.uint64]
U = np.uint64


@intrinsic  # type: ignore[untyped-decorator]
def _ones(_: Any, word: Any) -> Any:
    """The number of set bits."""
    return types.int64(types.uint64), lambda context, builder, _, given: builder.ctpop(given[0])


@inner
def _below(state: np.uint64, bound: int) -> tuple[np.uint64, int]:
    """The next state of a SplitMix64 generator, and a draw from range(bound)."""
    state += U(0x9E3779B97F4A7C15)
    mixed = (state ^ (state >> U(30))) * U(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> U(27))) * U(0x94D049BB133111EB)
    high, low = mixed >> U(32), (mixed ^ (mixed >> U(31))) & U(0xFFFFFFFF)
    drawn = (high * U(bound) + ((low * U(bound)) >> U(32))) >> U(32)
    return state, np.int64(drawn)  # type: ignore[return-value]


@kernel
def shuffle_bits(codes: Ints, masks: Ints, bounds: Ints, seed: np.uint64) -> None:
    """Permute the bits under each mask among the codes of each stretch, independently."""
    state = seed
    for mask in masks:
        for stretch in range(len(bounds) - 1):
            first = bounds[stretch]
            for i in range(first + 1, bounds[stretch + 1]):
                state, drawn = _below(state, i - first + 1)
                differing = (codes[i] ^ codes[first + drawn]) & mask
                codes[i] ^= differing
                codes[first + drawn] ^= differing


@inner
def _deal(
    ones: Words, seen: Words, counts: Ints, span: int, generators: Words, left: Words
) -> None:
    """Set `counts[column]` of each column's seen places, taking each with the chance that is due.

    Each lane has its own xoroshiro128+ generator, which needs only shifts and additions.
    """
    for column in range(len(counts)):
        places = 0
        for word in range(ones.shape[1] - 1):
            places += _ones(seen[column, word])
            for lane in range(ones.shape[2]):
                ones[column, word, lane] = 0
                left[lane] = counts[column]
        for session in range(span):
            word, shift = session >> 6, U(session & 63)
            if (seen[column, word] >> shift) & U(1):
                bound = U(places) & U(0xFFFFFFFF)
                for lane in range(ones.shape[2]):
                    a, b = generators[0, lane], generators[1, lane]
                    taken = U((((a + b) >> U(32)) * bound) >> U(32) < left[lane])
                    left[lane] -= taken
                    ones[column, word, lane] |= taken << shift
                    b ^= a
                    generators[0, lane] = ((a << U(24)) | (a >> U(40))) ^ b ^ (b << U(16))
                    generators[1, lane] = (b << U(37)) | (b >> U(27))
                places -= 1


@inner
def _count_reversals(ones: Words, seen: Words, a: int, b: int, gap: int, total: Ints) -> None:
    """Add how often column a differs from column b `gap` sessions later, where both were seen."""
    skip, down = gap >> 6, U(gap & 63)
    up = U(63) - down  # And one more, since a shift by 64 is undefined.
    for word in range(ones.shape[1] - 1 - skip):
        low, high = word + skip, word + skip + 1
        both = seen[a, word] & ((seen[b, low] >> down) | (seen[b, high] << U(1) << up))
        for lane in range(len(total)):
            later = (ones[b, low, lane] >> down) | (ones[b, high, lane] << U(1) << up)
            total[lane] += _ones((ones[a, word, lane] ^ later) & both)


@inner
def _add_responses(
    ones: Words, seen: Words, column: int, session: int, factor: float, total: Floats
) -> None:
    word, shift = session >> 6, U(session & 63)
    if (seen[column, word] >> shift) & U(1):
        for lane in range(len(total)):
            total[lane] += factor if (ones[column, word, lane] >> shift) & U(1) else -factor


@kernel
def reversal_statistics(
    seen: Words,
    counts: Ints,
    means: Floats,
    holes: Ints,
    fixed_gram: Floats,
    fixed_lags: Floats,
    weights: Floats,
    centred_gaps: Floats,
    generators: Words,
    sums: Floats,
) -> None:
    """Add to `sums[batch, :, lane]` what each permutation's statistics are made of.

    They are: the squared products of pairs of columns; and over the gaps, the mean product of
    sessions that far apart, its square, and its product with the centred gap.

    A response is +1 (a set bit) or -1. `seen[column]` marks the responses and ends in an empty
    word; `counts[column]` of them are +1. A hole, given as (column, session), is its column's mean.
    The `fixed` products are what they would be with no reversals and no response beside a hole.
    `weights[gap]` is 1 over the number of pairs of sessions, or 0.
    """
    columns, span, lanes = len(counts), len(fixed_lags), sums.shape[2]
    ones, left = np.zeros((columns, seen.shape[1], lanes), U), np.zeros(lanes, U)
    reversals, beside_holes = np.zeros(lanes, np.int64), np.zeros(lanes)
    for batch in range(len(sums)):
        _deal(ones, seen, counts, span, generators, left)
        for a in range(columns):
            for b in range(a):
                _count_reversals(ones, seen, a, b, np.int64(0), reversals)  # type: ignore[arg-type]
                for hole in range(len(holes)):
                    own, t = holes[hole, 0], holes[hole, 1]
                    if own == a or own == b:  # noqa: SIM109
                        _add_responses(ones, seen, a + b - own, t, means[own], beside_holes)
                for lane in range(lanes):
                    product = fixed_gram[a, b] - 2 * reversals[lane] + beside_holes[lane]
                    sums[batch, 0, lane] += product * product
                    reversals[lane] = beside_holes[lane] = 0
        for gap in range(1, span):
            for a in range(columns):
                _count_reversals(ones, seen, a, a, gap, reversals)
            for hole in range(len(holes)):
                own, t = holes[hole, 0], holes[hole, 1]
                for other in (t - gap, t + gap):
                    if 0 <= other < span:
                        _add_responses(ones, seen, own, other, means[own], beside_holes)
            fixed, weight, centred = fixed_lags[gap], weights[gap], centred_gaps[gap]
            for lane in range(lanes):
                mean = (fixed - 2 * reversals[lane] + beside_holes[lane]) * weight
                sums[batch, 1, lane] += mean
                sums[batch, 2, lane] += mean * mean
                sums[batch, 3, lane] += mean * centred
                reversals[lane] = beside_holes[lane] = 0
