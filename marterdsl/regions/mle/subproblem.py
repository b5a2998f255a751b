"""Local maximisation under a fixed set of inequalities, by scipy's sequential quadratic method."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.optimize import Bounds, least_squares, minimize

from marterdsl.regions.geometry.circuit import Circuit
from marterdsl.regions.geometry.slack import TOLERANCE, jacobian, slacks, split_equations
from marterdsl.regions.mle.binomial import log_likelihood
from marterdsl.support.arrays import Floats, Ints

MOST_RUNS = 6
NO_GAIN = 1e-7
"""A rise in log-likelihood smaller than this counts as none."""


class LocalOptimum(NamedTuple):
    loglik: float
    point: Floats
    converged: bool


class Subproblem:
    def __init__(
        self,
        circuit: Circuit,
        required: frozenset[int],
        counts: Floats,
        lower: Floats,
        upper: Floats,
    ) -> None:
        self.circuit, self.counts, self.lower, self.upper = circuit, counts, lower, upper
        self.equations, self.inequalities = split_equations(circuit, required)

    def maximize(self, x: Floats) -> LocalOptimum | None:
        """The local optimum that is reached from x, or None if no feasible point is reached.

        SLSQP reports failure both at the limit of its precision and when its Hessian approximation
        has gone wrong. A restart tells the two apart, because only from an optimum does it gain
        nothing.
        """
        equations = self.equations
        if len(equations) > 1:
            # SLSQP fails on equations that repeat each other, which shows only where all hold.
            x = self._onto_equations(x)
            equations = equations[_independent_rows(self._jacobian(x, equations))]
        optimum, least_violation = None, np.inf
        for _ in range(MOST_RUNS):
            x, success = self._run(x, equations)
            if (violation := self._violation(x)) >= TOLERANCE:
                if violation > least_violation / 2:
                    break
                least_violation = violation
                continue
            loglik = log_likelihood(self.counts, x)
            if optimum and abs(loglik - optimum.loglik) < NO_GAIN:
                return optimum._replace(converged=True)
            if not optimum or loglik > optimum.loglik:
                optimum = LocalOptimum(loglik, x, success)
            if success:
                break
        return optimum

    def _run(self, start: Floats, equations: Ints) -> tuple[Floats, bool]:
        constraints = [
            {"type": kind, "fun": self._slack, "jac": self._jacobian, "args": (atoms,)}
            for kind, atoms in (("eq", equations), ("ineq", self.inequalities))
            if len(atoms)
        ]
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            found = minimize(  # type: ignore[call-overload]
                self._cost,
                start,
                jac=True,
                method="SLSQP",
                bounds=Bounds(self.lower, self.upper),
                constraints=constraints,
                options={"ftol": 1e-13, "maxiter": 20 + 5 * len(start)},
            )
        return self._clipped(found.x), bool(found.success)

    def _onto_equations(self, start: Floats) -> Floats:
        # least_squares refuses bounds that meet.
        bounds = (self.lower, np.maximum(self.upper, np.nextafter(self.lower, np.inf)))
        found = least_squares(
            self._slack,
            start,
            self._jacobian,
            bounds,
            "dogbox",
            args=(self.equations,),
            gtol=1e-13,
            max_nfev=50,
        )
        return np.asarray(found.x)

    def _clipped(self, x: Floats) -> Floats:
        """SLSQP may step just past a bound."""
        return np.minimum(np.maximum(x, self.lower), self.upper)

    def _violation(self, x: Floats) -> float:
        values = slacks(self.circuit, x[:, None])[:, 0]
        violations = np.concatenate([abs(values[self.equations]), -values[self.inequalities]])
        return float(violations.max(initial=0.0))

    def _cost(self, x: Floats) -> tuple[float, Floats]:
        x, trials = self._clipped(x), max(self.counts.sum() / len(x), 1.0)
        chances = np.where(self.counts > 0, np.column_stack([x, 1 - x]), 1.0)
        slope = self.counts / chances @ np.array([1.0, -1.0])
        return -log_likelihood(self.counts, x) / trials, -slope / trials

    def _slack(self, x: Floats, atoms: Ints) -> Floats:
        return np.asarray(slacks(self.circuit, self._clipped(x)[:, None])[atoms, 0])

    def _jacobian(self, x: Floats, atoms: Ints) -> Floats:
        return jacobian(self.circuit, self._clipped(x), self.lower, self.upper)[atoms]


def _independent_rows(matrix: Floats) -> Ints:
    lengths = np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-8)
    triangle, order = qr((matrix / lengths).T, mode="r", pivoting=True)
    return np.asarray(order[: (abs(np.diag(triangle)) > 1e-5).sum()])
