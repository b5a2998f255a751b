"""The most likely path of states, by the Viterbi algorithm."""

import numpy as np

from marterdsl.kernels.hmm.steps import Steps
from marterdsl.kernels.jit import kernel
from marterdsl.support.arrays import Floats, Ints


@kernel
def likeliest_path(
    start: Floats, steps: Steps, tables: Ints, relative: Floats, symbols: Ints, path: Ints
) -> None:
    """Fill `path[epoch]` for one sequence. `start` is padded like the rows of `relative`."""
    n = len(start)
    came_from = np.zeros((len(symbols), n), np.int16)
    best, ahead = start.copy(), np.zeros(n)
    for t in range(len(symbols)):
        if t:
            for i in range(n):
                ahead[i] = 0.0
            for i in range(n):
                for entry in range(steps.row_first[i], steps.row_first[i + 1]):
                    j, chance = steps.columns[entry], best[i] * steps.tables[tables[t], entry]
                    if chance > ahead[j]:
                        ahead[j], came_from[t, j] = chance, i
            best, ahead = ahead, best
        path[t] = 0
        for j in range(n):
            best[j] *= relative[symbols[t], j]
            if best[j] > best[path[t]]:
                path[t] = j
        top = best[path[t]]
        for j in range(n):
            best[j] /= top
    for t in range(len(symbols) - 1, 0, -1):
        path[t - 1] = came_from[t, path[t]]
