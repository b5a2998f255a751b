"""Permutations for the tests of independence.

A column of responses is a string of bits, one for each session, so that one instruction compares
64 pairs of sessions.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from marterdsl.arrays import Floats, Ints
from marterdsl.kernels.jit import inner, kernel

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
    ones: Words, column: int, places: Ints, size: int, count: int, state: np.uint64
) -> np.uint64:
    """Set `count` of the column's first `size` places, every such set being equally likely (Floyd)."""
    for word in range(ones.shape[1]):
        ones[column, word] = 0
    for last in range(size - count, size):
        state, drawn = _below(state, last + 1)
        place, spare = U(places[column, drawn]), U(places[column, last])
        taken = (ones[column, place >> U(6)] >> (place & U(63))) & U(1)
        place = spare if taken else place
        ones[column, place >> U(6)] |= U(1) << (place & U(63))
    return state


@inner
def _shifted(bits: Words, column: int, word: np.uint64, shift: np.uint64) -> np.uint64:
    """A word of the column moved down by under 64 places. The last word is always empty."""
    return (bits[column, word] >> shift) | ((bits[column, word + U(1)] << U(1)) << (U(63) - shift))  # type: ignore[no-any-return]


@inner
def _lag_products(ones: Words, both: Words, fixed: Floats, products: Floats) -> None:
    """[gap]: the sum of x[t] * x[t + gap] over columns and over sessions that have both."""
    columns, words = ones.shape[0], ones.shape[1] - 1
    for gap in range(1, len(products)):
        skip, shift, reversals = U(gap >> 6), U(gap & 63), 0
        for word in range(words - (gap >> 6)):
            for column in range(columns):
                later = _shifted(ones, column, U(word) + skip, shift)
                reversals += _ones((ones[column, word] ^ later) & both[gap, word, column])
        products[gap] = fixed[gap] - 2 * reversals


@kernel
def reversal_statistics(
    seen: Words,
    both: Words,
    places: Ints,
    sizes: Ints,
    counts: Ints,
    means: Floats,
    holes: Ints,
    fixed_gram: Floats,
    fixed_lags: Floats,
    weights: Floats,
    centred_gaps: Floats,
    seed: np.uint64,
    statistics: Floats,
) -> None:
    """For each permutation: the sum of squared products of columns, and the correlation with gap.

    A response is +1 (a set bit) or -1; a hole, given as (column, session), is its column's mean.
    Of column c, `seen[c]` marks the responses, `places[c]` lists their `sizes[c]` sessions, and
    `counts[c]` are +1. `both[gap, :, c]` marks the sessions with a response then and `gap` later.
    The `fixed` sums are those parts of the products that no permutation changes.
    """
    columns, span = len(sizes), len(fixed_lags)
    ones, gram, lags = np.zeros_like(seen), np.empty_like(fixed_gram), np.zeros_like(fixed_lags)
    state = seed
    for permutation in range(len(statistics)):
        for a in range(columns):
            state = _deal(ones, a, places, sizes[a], counts[a], state)
            for b in range(a):
                reversals = 0
                for word in range(ones.shape[1] - 1):
                    reversals += _ones(
                        (ones[a, word] ^ ones[b, word]) & seen[a, word] & seen[b, word]
                    )
                gram[a, b] = fixed_gram[a, b] - 2 * reversals
        _lag_products(ones, both, fixed_lags, lags)
        for hole in range(len(holes)):
            a, t = holes[hole, 0], holes[hole, 1]
            for b in range(columns):
                gram[max(a, b), min(a, b)] += means[a] * _sign(ones, seen, b, t)
            for other in range(span):
                lags[abs(other - t)] += means[a] * _sign(ones, seen, a, other)
        squares = 0.0
        for a in range(columns):
            for b in range(a):
                squares += gram[a, b] * gram[a, b]
        statistics[permutation, 0] = squares
        statistics[permutation, 1] = _correlation(lags, weights, centred_gaps)


@inner
def _sign(ones: Words, seen: Words, column: int, session: int) -> int:
    word, shift = U(session >> 6), U(session & 63)
    one, known = (ones[column, word] >> shift) & U(1), (seen[column, word] >> shift) & U(1)
    return 2 * np.int64(one) - np.int64(known)  # type: ignore[return-value]


@inner
def _correlation(lags: Floats, weights: Floats, centred_gaps: Floats) -> float:
    """Of mean reversals with the gap. `weights` are 1 over the pairs at each gap, or 0 if none."""
    total = squares = cross = gaps = 0.0
    for gap in range(1, len(lags)):
        mean = lags[gap] * weights[gap]
        total += mean
        squares += mean * mean
        cross += mean * centred_gaps[gap]
        gaps += weights[gap] > 0
    spread = squares - total * total / gaps
    return -cross / np.sqrt(spread) if spread > 1e-12 * squares else 0.0
