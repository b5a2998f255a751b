"""Local identification, from the rank of the information matrix.

The score vectors of the outcomes that a design could give span exactly the directions in which the
parameters can be estimated. Their rank at a random interior point gives the degrees of freedom, and
their null space at the estimate gives the quantities that cannot be estimated there.
"""

from dataclasses import dataclass

import numpy as np

from marterdsl.fitting.estimation import Estimation
from marterdsl.fitting.optimum import feasible
from marterdsl.fitting.starts import Starts
from marterdsl.fitting.table import MOST_OUTCOMES, Criterion, FrequencyTable, Outcomes
from marterdsl.inference.identification.parts import Part, parts_at, parts_of, pool_information
from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.likelihood.problem import Problem
from marterdsl.likelihood.rows import Rows
from marterdsl.stats.null_space import NullSpace, null_space
from marterdsl.support.arrays import Floats, Ints

MOST_DIRECTIONS = 2500
EXACT, AT_ESTIMATE = 1e-9, 1e-6
"""Singular values below these are zero. An estimate lies on its bounds only approximately."""
NEGLIGIBLE = 0.005
LEAST_MULTIPLIER = 0.05
"""A bound is active if a unit step off it loses more log-likelihood than this."""
MOST_TABULATED = 5000
STRETCH = 8
IMPOSSIBLE = -220.0
"""A log-likelihood below this comes from the tiny number that replaces a probability of zero."""


class Identification:
    """`rank` of the model's `n_parameters` can be identified.

    `parts` are at the estimate, and `generic` has the same parts at a random interior point.
    """

    def __init__(self, estimation: Estimation) -> None:
        self.parts = parts = parts_of(estimation, estimation.theta)
        self.examined = max(len(part.tangent) for part in parts) <= MOST_DIRECTIONS
        if not self.examined:
            self.n_parameters = self.rank = sum(len(part.tangent) for part in parts)
            return
        rng, shared = np.random.default_rng(0), parts[0].n_shared
        self.generic = generic = _at_a_random_point(estimation, parts, rng)
        self._supports = [_support(part, estimation.method.criterion, rng) for part in generic]
        scores = [one.scores(part) for one, part in zip(self._supports, generic, strict=True)]
        self._scales = _scales(scores, shared)
        self.n_parameters = _dimensions(generic)
        self.rank = self.n_parameters - _count(self._null_spaces(generic, scores, EXACT), shared)

    @property
    def deficiency(self) -> int:
        """How many dimensions of the parameters no data from this design could identify."""
        return self.n_parameters - self.rank

    def at_estimate(self) -> list[NullSpace]:
        """For each part, the directions in which the likelihood is flat at the estimate.

        A bound that the estimate rests on can block such a direction. That counts only where the
        design identifies everything at an interior point, as it is otherwise a matter of chance.
        """
        full_rank = not self.deficiency
        scores = [one.scores(part) for one, part in zip(self._supports, self.parts, strict=True)]
        if full_rank:
            scores = [np.vstack([s, _active(p)]) for s, p in zip(scores, self.parts, strict=True)]
        unseen = self._null_spaces(self.parts, scores, AT_ESTIMATE)
        if full_rank:
            unseen = [_unless_negligible(*pair) for pair in zip(unseen, self.parts, strict=True)]
        return [
            NullSpace(basis, scales) for basis, scales in zip(unseen, self._scales, strict=True)
        ]

    def _null_spaces(self, parts: list[Part], scores: list[Floats], zero: float) -> list[Floats]:
        roots = [
            _unit_rows(np.vstack([rows, part.embed(part.tangent.equalities())]) / scales)
            for part, rows, scales in zip(parts, scores, self._scales, strict=True)
        ]
        return [null_space(root, zero) for root in pool_information(roots, parts[0].n_shared)]


def _at_a_random_point(
    estimation: Estimation, parts: list[Part], rng: np.random.Generator
) -> list[Part]:
    whole = estimation.binding
    x = feasible(estimation.problem, Starts(whole).random(rng), equalities=True)
    theta = whole.coordinates.parameters(x)
    if len(parts) == 1:
        return parts_of(estimation, theta)
    return parts_at([part.problem for part in parts], whole, theta)


def _dimensions(parts: list[Part]) -> int:
    """The number of directions in all parts, less the independent equality constraints."""
    shared, ties = parts[0].n_shared, parts[0].tangent.equalities()
    tied = int(ties.shape[1] - null_space(ties, 1e-7).shape[1])
    return shared + sum(part.width - shared for part in parts) - tied


def _count(unseen: list[Floats], shared: int) -> int:
    """The dimension of the whole null space. Shared directions count only once."""
    common = np.linalg.matrix_rank(unseen[0][:shared], 1e-6) if shared and unseen[0].size else 0
    return int(sum(basis.shape[1] for basis in unseen) - common * (len(unseen) - 1))


@dataclass(frozen=True)
class _Support:
    """Outcomes that the design could give: single sequences, or the cells of a table."""

    problem: Problem
    outcomes: list[Ints]

    def scores(self, part: Part) -> Floats:
        logliks = self.problem.logliks(part.tangent.theta)
        rows = np.zeros((max(len(self.outcomes), 1), len(part.tangent.theta)))
        for row, which in enumerate(self.outcomes):
            weights = (
                np.exp(logliks[which] - logliks[which].max()) if len(which) > 1 else np.ones(1)
            )
            rows[row] = self.problem.score(which, weights)
        # The lengths before projection tell a true zero from rounding.
        sizes = np.abs(np.nan_to_num(rows, posinf=1e150, neginf=-1e150)).max(axis=1, keepdims=True)
        return part.embed(part.tangent.project(rows) / np.maximum(sizes, 1.0))


def _scales(scores: list[Floats], shared: int) -> list[Floats]:
    """For each part, [column]: a divisor for the scores. It is 1 unless they are extremely large or
    small, as they can be through a parameter's units."""
    each = [np.sqrt(np.mean(rows**2, axis=0)) for rows in scores]
    common = np.max([scales[:shared] for scales in each], axis=0)
    for scales in each:
        scales[:shared] = common
        scales[(scales < 1e-8) | ((scales > 1e-2) & (scales < 1e2))] = 1.0
    return each


def _active(part: Part) -> Floats:
    """A row for each direction whose bound is active, which keeps it out of the null space."""
    tangent = part.tangent
    losses = -tangent.inward * tangent.project(part.problem.gradient(tangent.theta)[1])
    active = ~tangent.inside & (losses > LEAST_MULTIPLIER) & (part.columns >= part.n_shared)
    return part.embed(np.eye(len(tangent))[active])


def _unless_negligible(basis: Floats, part: Part) -> Floats:
    """The null space, or none of it if it only moves weight among states that have almost none.

    Those weights cannot be told apart, but each is known to be about 0, which is worth reporting.
    """
    involved = np.linalg.norm(basis, axis=1) > 1e-3
    weight = part.embed(part.tangent.below)[involved].sum()
    conserved = np.abs(basis[involved].sum(axis=0)).max(initial=0.0) < 1e-3
    return basis[:, :0] if weight < NEGLIGIBLE and conserved else basis


def _unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-3))


def _support(part: Part, criterion: Criterion, rng: np.random.Generator) -> _Support:
    binding, theta = part.tangent.binding, part.tangent.theta
    tabulated = Outcomes.of([binding], MOST_OUTCOMES if criterion.partitioned else MOST_TABULATED)
    if tabulated is None:
        rows, _ = binding.draw(theta, _sample(part, rng), rng)
        problem = Problem.of(binding, rows)
        return _Support(problem, list(np.arange(len(problem.encoding.weights))[:, None]))
    table = FrequencyTable(binding, tabulated, criterion)
    possible = table.all.logliks(theta) > IMPOSSIBLE
    if not criterion.partitioned:
        return _Support(table.all, list(np.flatnonzero(possible)[:, None]))
    cells = [table.sequences[table.cells == cell] for cell in range(len(table.totals))]
    return _Support(table.all, [which[possible[which]] for which in cells if possible[which].any()])


def _sample(part: Part, rng: np.random.Generator) -> Rows:
    """Short runs of the design, enough for every level that has its own parameters."""
    binding = part.tangent.binding
    rows, contexts = binding.rows, binding.contexts
    by = frozenset(name for parameter in binding.model.parameters for name in parameter.columns)
    kinds = contexts.copies(by)
    quota = 2 * int(np.sum(np.diff(binding.expansion.first_copy) > 0)) + 24
    if len(kinds.first_rows) == 1:
        chosen = rng.integers(len(rows.gaps), size=quota)
    else:
        of_row = kinds.codes[rows.contexts]
        order, sizes = np.argsort(of_row, kind="stable"), np.bincount(of_row)
        offsets = rng.integers(sizes[:, None], size=(len(sizes), quota))
        chosen = order[(np.cumsum(sizes) - sizes)[:, None] + offsets].ravel()
    if rows.independent:
        return rows.stretches(chosen, 1)
    # A stretch has its chosen row in the middle, unless the sequence begins before that.
    openings = np.flatnonzero(rows.gaps == FRESH)
    opening = openings[np.searchsorted(openings, chosen, side="right") - 1]
    length = max(STRETCH, 4 * len(binding.model.choices)) if rows.weights is not None else STRETCH
    sample = rows.stretches(np.maximum(chosen - length // 2, opening), length)
    if rows.weights is None:
        return sample
    # A count stands for many responses in one state, so each is given twice with no step between.
    gaps = np.stack([sample.gaps, np.zeros_like(sample.gaps)], axis=1).ravel()
    return Rows(sample.responses.repeat(2, 0), sample.contexts.repeat(2), gaps)
