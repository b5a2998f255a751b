"""The built-in theories, each written into an expression graph.

A theory's arguments are nodes of that graph, so each may be a number or any expression.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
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


def eu(algebra: Algebra, branches: Branches, beta: int, loss: int | None = None) -> int:
    """Expected utility, where a gain is worth x ^ beta and a loss -loss * (-x) ^ beta."""

    def expectation(side: Branches) -> int:
        return _weighted(algebra, side, [algebra.constant(p) for _, p in side], beta)

    gains, losses = _gains_and_losses(branches)
    return _net(algebra, expectation(gains), expectation(losses), loss)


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


def cpt(
    algebra: Algebra,
    branches: Branches,
    gamma: int,
    beta: int,
    loss: int | None = None,
    gamma_loss: int | None = None,
) -> int:
    """Cumulative prospect theory: gains are ranked from the best, and losses from the worst."""

    def rank_dependent(side: Branches, curvature: int) -> int:
        cumulative = (_weight(algebra, p, curvature) for p in accumulate(p for _, p in side))
        steps = pairwise([algebra.zero, *cumulative])
        weights = [algebra.apply(Op.SUBTRACT, after, before) for before, after in steps]
        return _weighted(algebra, side, weights, beta)

    gains, losses = _gains_and_losses(branches)
    lost = rank_dependent(losses, gamma if gamma_loss is None else gamma_loss)
    return _net(algebra, rank_dependent(gains, gamma), lost, loss)


def _weight(algebra: Algebra, probability: Fraction, gamma: int) -> int:
    """Tversky and Kahneman's probability weighting function."""
    if probability == 1:
        return algebra.one
    hit, miss = (
        algebra.apply(Op.POWER, algebra.constant(p), gamma) for p in (probability, 1 - probability)
    )
    root = algebra.apply(Op.DIVIDE, algebra.one, gamma)
    return algebra.apply(Op.DIVIDE, hit, algebra.apply(Op.POWER, algebra.total([hit, miss]), root))


def _gains_and_losses(branches: Branches) -> tuple[Branches, Branches]:
    """The sizes of the gains and of the losses, each from the largest down.

    Equal outcomes are merged, so that splitting a branch gives the very same utility. An outcome of
    0 is worth nothing and is left out, so that no power of 0 needs a derivative.
    """
    merged = defaultdict[Fraction, Fraction](Fraction)
    for outcome, probability in branches:
        merged[outcome] += probability
    gains = [(x, p) for x, p in merged.items() if x > 0]
    return gains, [(-x, p) for x, p in reversed(merged.items()) if x < 0]


def _net(algebra: Algebra, gained: int, lost: int, loss: int | None) -> int:
    felt = lost if loss is None else algebra.apply(Op.MULTIPLY, loss, lost)
    return algebra.apply(Op.SUBTRACT, gained, felt)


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


class Utility(NamedTuple):
    """A utility of a gamble. `function` takes the algebra, the branches and the named arguments."""

    function: Callable[..., int]
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    takes_losses: bool = True


UTILITIES = {
    "tax": Utility(tax, ("gamma", "delta", "beta"), takes_losses=False),
    "eu": Utility(eu, ("beta",), ("loss",)),
    "cpt": Utility(cpt, ("gamma", "beta"), ("loss", "gamma_loss")),
}
NOT_NEGATIVE = ("gamma", "beta", "loss", "gamma_loss")
NAMES = (*UTILITIES, "semiorder")
