"""The built-in theories, each written into an expression graph."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from marterdsl.model.algebra import Algebra
from marterdsl.model.graph import Op

Branches = Sequence[tuple[Fraction, Fraction]]
"""A gamble's outcomes and their probabilities, best outcome first."""


class Preference(NamedTuple):
    """Truth nodes for one choice. Where both hold, or neither, the theory ties on it."""

    first: int
    second: int


def by_utility(algebra: Algebra, first: int, second: int) -> Preference:
    return Preference(algebra.apply(Op.LESS, second, first), algebra.apply(Op.LESS, first, second))


def eu(algebra: Algebra, branches: Branches, beta: int) -> int:
    return _weighted(algebra, branches, [algebra.constant(p) for _, p in branches], beta)


def tax(algebra: Algebra, branches: Branches, gamma: int, delta: int, beta: int) -> int:
    """Transfer of attention exchange: each branch passes weight to all the worse ones."""
    n = len(branches)
    starts = [algebra.apply(Op.POWER, algebra.constant(p), gamma) for _, p in branches]
    share = algebra.apply(Op.DIVIDE, delta, algebra.constant(n + 1))
    weights, better = [], algebra.zero
    for rank, start in enumerate(starts):
        given = algebra.apply(Op.MULTIPLY, algebra.constant(n - 1 - rank), start)
        gained = algebra.apply(Op.SUBTRACT, better, given)
        weights.append(algebra.total([start, algebra.apply(Op.MULTIPLY, share, gained)]))
        better = algebra.total([better, start])
    weighted = _weighted(algebra, branches, weights, beta)
    return algebra.apply(Op.DIVIDE, weighted, better)


def cpt(algebra: Algebra, branches: Branches, gamma: int, beta: int) -> int:
    """Cumulative prospect theory for gains."""
    root = algebra.apply(Op.DIVIDE, algebra.one, gamma)
    weights, as_good, before = [], Fraction(0), algebra.zero
    for _, probability in branches[:-1]:
        as_good += probability
        hit, miss = (
            algebra.apply(Op.POWER, algebra.constant(p), gamma) for p in (as_good, 1 - as_good)
        )
        scale = algebra.apply(Op.POWER, algebra.total([hit, miss]), root)
        weight = algebra.apply(Op.DIVIDE, hit, scale)
        weights.append(algebra.apply(Op.SUBTRACT, weight, before))
        before = weight
    return _weighted(algebra, branches, [*weights, algebra.rest(before)], beta)


def _weighted(algebra: Algebra, branches: Branches, weights: Sequence[int], beta: int) -> int:
    values = [algebra.apply(Op.POWER, algebra.constant(x), beta) for x, _ in branches]
    pairs = zip(weights, values, strict=True)
    return algebra.total([algebra.apply(Op.MULTIPLY, weight, value) for weight, value in pairs])


def semiorder(algebra: Algebra, steps: Sequence[tuple[Fraction | float, int]]) -> Preference:
    """A lexicographic semiorder. A step is the first stimulus's lead, and its threshold."""
    first = second = algebra.zero
    for lead, threshold in reversed(steps):
        decides = algebra.apply(Op.LESS, threshold, algebra.constant(max(lead, -lead)))
        passes = algebra.apply(Op.NOT, decides)
        if lead > 0:
            first = algebra.apply(Op.OR, decides, first)
            second = algebra.apply(Op.AND, passes, second)
        elif lead < 0:
            first = algebra.apply(Op.AND, passes, first)
            second = algebra.apply(Op.OR, decides, second)
    return Preference(first, second)


UTILITIES: dict[str, tuple[Callable[..., int], tuple[str, ...]]] = {
    "tax": (tax, ("gamma", "delta", "beta")),
    "eu": (eu, ("beta",)),
    "cpt": (cpt, ("gamma", "beta")),
}
"""Each utility of a gamble, with the names of its arguments."""
NAMES = (*UTILITIES, "semiorder")
