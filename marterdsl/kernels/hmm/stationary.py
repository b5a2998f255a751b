"""A chain's stationary distribution and its derivative, by state reduction.

The Grassmann-Taksar-Heyman elimination never subtracts, so it stays accurate however rare the
moves are. Transition probabilities and rates are treated alike.
"""

from typing import NamedTuple

from marterdsl.kernels.hmm.relaxation import CURRENT, POTENTIAL, RIGHT_SIDE, WEIGHTS, relax
from marterdsl.kernels.jit import in_place, integers
from marterdsl.support.arrays import Floats, Ints

(FIRST,) = integers(0)
LEAK = 1e-100
"""Every state moves to the anchor (the state eliminated last) at this tiny rate, so that a chain
with transition probabilities of zero still has one stationary distribution."""


class Chain(NamedTuple):
    """One chain. Its work arrays are shared with others, so they may be larger than it needs."""

    n_states: int
    sources: Ints
    targets: Ints
    factors: Floats
    """[state, state], work: the eliminated rates, with the anchor and state 0 swapped."""
    vectors: Floats
    """[4, state], work."""
    memo: Ints
    """The tape slot whose factors are held, and their anchor."""


class Chains(NamedTuple):
    """The topology of every chain on a tape, and work space that is large enough for any."""

    sizes: Ints
    """[chain]: its number of states."""
    first: Ints
    """[chain + 1]: where its edges begin."""
    sources: Ints
    targets: Ints
    factors: Floats
    vectors: Floats
    memo: Ints


@in_place
def chain_at(chains: Chains, number: int) -> Chain:
    begin, end = chains.first[number], chains.first[number + 1]
    sources, targets = chains.sources[begin:end], chains.targets[begin:end]
    n_states = int(chains.sizes[number])
    return Chain(n_states, sources, targets, chains.factors, chains.vectors, chains.memo)


@in_place
def _swapped(state: int, anchor: int) -> int:
    return anchor if state == 0 else 0 if state == anchor else state


@in_place
def _eliminate(chain: Chain, rates: Ints, values: Floats, anchor: int) -> None:
    """Fold each state into those before it. The diagonal keeps its exit rate at that point."""
    factors = chain.factors
    n = chain.n_states
    for i in range(n):
        for j in range(n):
            factors[i, j] = 0.0
        factors[i, 0] = LEAK
    for edge in range(len(rates)):
        i, j = _swapped(chain.sources[edge], anchor), _swapped(chain.targets[edge], anchor)
        factors[i, j] += values[rates[edge]]
    for k in range(n - 1, 0, -1):
        row = factors[k]
        exits = 0.0
        for j in range(k):
            exits += row[j]
        row[k] = exits
        for i in range(k):
            other = factors[i]
            if other[k] != 0.0:
                share = other[k] / exits
                for j in range(k):
                    other[j] += share * row[j]


@in_place
def _reduce(chain: Chain, rates: Ints, values: Floats, slot: int) -> None:
    factors, weights = chain.factors, chain.vectors[0]
    n = chain.n_states
    anchor = FIRST
    # The derivative is accurate only if the anchor is a state that the chain really visits.
    for _ in range(2):
        _eliminate(chain, rates, values, anchor)
        chain.memo[0], chain.memo[1] = slot, anchor
        weights[0] = 1.0
        for k in range(1, n):
            inflow = 0.0
            for i in range(k):
                inflow += weights[i] * factors[i, k]
            weights[k] = inflow / factors[k, k]
            scale = 1.0 / (1.0 + weights[k])
            for i in range(k + 1):
                weights[i] *= scale
        heaviest = 0
        for k in range(n):
            values[slot + _swapped(k, anchor)] = weights[k]
            if weights[k] > weights[heaviest]:
                heaviest = k
        if weights[0] > 1e-4 * weights[heaviest]:
            break
        anchor = _swapped(heaviest, anchor)


@in_place
def stationary(chain: Chain, rates: Ints, values: Floats, slot: int) -> None:
    """Write the distribution to `values[slot:]`, from the edges' rates at `values[rates]`."""
    n = chain.n_states
    if not relax(n, chain.sources, chain.targets, rates, values, chain.vectors, WEIGHTS):
        _reduce(chain, rates, values, slot)
        return
    chain.memo[0] = -1
    weights, total = chain.vectors[CURRENT, :n], 0.0
    for weight in weights:
        total += weight
    for k in range(n):
        values[slot + k] = weights[k] / total


@in_place
def stationary_adjoint(
    chain: Chain, rates: Ints, values: Floats, adjoints: Floats, slot: int
) -> None:
    """Carry `adjoints[slot:]` back to the rates, by solving the chain's Poisson equation."""
    factors, potential, excess = chain.factors, chain.vectors[CURRENT], chain.vectors[RIGHT_SIDE]
    n = chain.n_states
    mean, size = 0.0, 0.0
    for k in range(n):
        mean += values[slot + k] * adjoints[slot + k]
        size += abs(adjoints[slot + k])
    if size == 0.0:
        return
    for k in range(n):
        excess[k] = adjoints[slot + k] - mean
    anchor = FIRST
    factored = chain.memo[0] == slot
    sources, targets = chain.sources, chain.targets
    if factored or not relax(n, sources, targets, rates, values, chain.vectors, POTENTIAL):
        if not factored:
            _reduce(chain, rates, values, slot)
        anchor = chain.memo[1]
        for k in range(n):
            potential[k] = excess[_swapped(k, anchor)]
        for k in range(n - 1, 0, -1):
            potential[k] /= factors[k, k]
            for i in range(k):
                potential[i] += factors[i, k] * potential[k]
        potential[0] = 0.0
        for k in range(1, n):
            total = 0.0
            for j in range(k):
                total += factors[k, j] * potential[j]
            potential[k] += total / factors[k, k]
    for edge in range(len(rates)):
        source, target = sources[edge], targets[edge]
        gain = potential[_swapped(target, anchor)] - potential[_swapped(source, anchor)]
        adjoints[rates[edge]] += values[slot + source] * gain
