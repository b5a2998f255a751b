"""The same fits in hmmlearn, R's msm and scipy's SLSQP, each from a sensible start."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from marterdsl.support.arrays import Floats, Ints

BITS = np.arange(8)[:, None] >> np.arange(3)[::-1] & 1
WRONG = BITS[:, None] != BITS
INTRANS2 = [0, 6, 7]
INTRANS2_MOVES = np.array([[0.9, 0.1, 0.0], [0.1, 0.8, 0.1], [0.0, 0.1, 0.9]])


def pattern_chances(rates: Floats | float) -> Floats:
    """[state, pattern] for independent errors."""
    return np.where(WRONG, rates, 1 - rates).prod(axis=2)


def patterns_of(responses: Ints) -> Ints:
    """[session, replicate]: each pattern's number, from 0."""
    return (responses - 1) @ np.array([4, 2, 1])


def hmm(states: list[int], error: float = 0.2, moves: Floats | None = None, **options: float):
    """Each session is one of 64 symbols. The start is diagonal, as ours is."""
    from hmmlearn.hmm import CategoricalHMM

    n, single = len(states), pattern_chances(error)[states]
    options = {"n_iter": 100_000, "tol": 1e-4} | options
    model = CategoricalHMM(n, n_features=64, implementation="scaling", init_params="", **options)
    model.startprob_ = np.full(n, 1 / n)
    model.transmat_ = 0.8 * np.eye(n) + 0.2 / (n - 1) * (1 - np.eye(n)) if moves is None else moves
    model.emissionprob_ = (single[:, :, None] * single[:, None, :]).reshape(n, 64)
    return model


def symbols_of(responses: Ints) -> Ints:
    return patterns_of(responses) @ np.array([[8], [1]])


_MSM = """
library(msm)
data <- read.csv(commandArgs(TRUE)[1])
start <- as.matrix(read.csv(commandArgs(TRUE)[2], header = FALSE))
errors <- lapply(1:3, function(s) hmmCat(prob = start[s, ], basecat = which.max(start[s, ])))
rates <- matrix(0.125, 3, 3)
seconds <- system.time(
  fit <- msm(pattern ~ time, subject = person, data = data, qmatrix = rates, hmodel = errors,
             initprobs = rep(1 / 3, 3), control = list(fnscale = nrow(data), maxit = 10000))
)[["elapsed"]]
cat(seconds, t(pmatrix.msm(fit)))
"""


def msm(responses: Ints) -> tuple[float, Floats] | None:
    """Seconds and the transition matrix, set up as Birnbaum and Wan did. None if msm is absent."""
    probe = ["Rscript", "-e", "library(msm)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        return None
    times = (np.arange(len(responses))[:, None] + [0, 0.001]).ravel()
    rows = np.column_stack([np.ones(len(times)), times, patterns_of(responses).ravel() + 1])
    with tempfile.TemporaryDirectory() as folder:
        script, data, start = (str(Path(folder, name)) for name in ("fit.R", "data", "start"))
        Path(script).write_text(_MSM)
        np.savetxt(data, rows, "%.3f", ",", header="person,time,pattern", comments="")
        np.savetxt(start, pattern_chances(0.2)[INTRANS2], delimiter=",")
        done = subprocess.run(["Rscript", script, data, start], capture_output=True, check=True)
    seconds, *moves = map(float, done.stdout.split())
    return seconds, np.reshape(moves, (3, 3))


def slsqp(table: Floats) -> float:
    """The true-and-error model's log-likelihood on an 8 by 8 table, from the plain start."""

    def loss(x: Floats) -> float:
        given = pattern_chances(x[8:])
        return -(table * np.log(given.T @ (x[:8, None] * given) + 1e-300)).sum() / table.sum()

    found = minimize(
        loss,
        np.array([1 / 8] * 8 + [0.1] * 3),
        method="SLSQP",
        bounds=[(0, 1)] * 8 + [(0, 0.5)] * 3,
        constraints={"type": "eq", "fun": lambda x: x[:8].sum() - 1},
        options={"ftol": 1e-9},
    )
    return float(-found.fun * table.sum())
