"""Damped Jacobi iteration for a large sparse chain's balance equations and Poisson equation.

Each sweep costs one pass over the edges. If the chain mixes too slowly for iteration to be quick
and reliable, it gives up, and the caller uses elimination.
"""

from marterdsl.kernels.jit import in_place, integers
from marterdsl.support.arrays import Floats, Ints

FEWEST_STATES = 200
SETTLED = 1e-15
RAREST = 1e-7
"""A move rarer than this, next to the commonest, could hide a slow change below SETTLED."""
DAMPING = 0.8
EXITS, CURRENT, NEXT, RIGHT_SIDE = range(4)
WEIGHTS, POTENTIAL = integers(0, 1)


@in_place
def relax(
    n: int, sources: Ints, targets: Ints, rates: Ints, values: Floats, work: Floats, goal: int
) -> bool:
    """Leave in `work[CURRENT]` the stationary weights, up to a factor; or, for POTENTIAL, an h
    with -Qh = `work[RIGHT_SIDE]`. Returns whether it succeeded."""
    potential = goal == POTENTIAL
    if n < FEWEST_STATES:
        return False
    exits, current, following = work[EXITS], work[CURRENT], work[NEXT]
    for state in range(n):
        exits[state], current[state] = 0.0, 0.0 if potential else 1.0
    least, most = 1e300, 0.0
    for edge in range(len(rates)):
        rate = values[rates[edge]]
        exits[sources[edge]] += rate
        least, most = min(least, rate), max(most, rate)
    if not least > RAREST * most:
        return False
    reads, writes = (targets, sources) if potential else (sources, targets)
    for _ in range(n**3 // (8 * len(rates))):
        for state in range(n):
            following[state] = work[RIGHT_SIDE, state] if potential else 0.0
        for edge in range(len(rates)):
            following[writes[edge]] += values[rates[edge]] * current[reads[edge]]
        change, size = 0.0, 0.0
        for state in range(n):
            step = following[state] / exits[state] - current[state]
            current[state] += DAMPING * step
            change, size = change + abs(step), size + abs(current[state])
        if not change < 1e300:
            return False
        if change <= SETTLED * size * (1000.0 if potential else 2.0):
            return True
    return False
