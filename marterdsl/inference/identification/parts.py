"""Splitting a fit by participant, so that the cost of inference grows linearly with their number.

Each part has one person's own parameters and the shared ones. The columns of a part's matrices are
the shared directions of the whole fit, and then the part's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from marterdsl.fitting.estimation import Estimation
from marterdsl.inference.identification.tangent import TangentBasis
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.problem import Problem
from marterdsl.model.graph import Op
from marterdsl.support.arrays import Floats, Ints

Scalar = TypeVar("Scalar", np.float64, np.bool_)


@dataclass(frozen=True)
class Part:
    problem: Problem
    tangent: TangentBasis
    columns: Ints
    """[direction]: its column in the part's matrices."""
    n_shared: int
    width: int

    def embed(self, matrix: NDArray[Scalar]) -> NDArray[Scalar]:
        """From [..., direction] to [..., column], with zeros for directions that it lacks."""
        lifted = np.zeros((*matrix.shape[:-1], self.width), matrix.dtype)
        lifted[..., self.columns] = matrix
        return lifted


def parts_of(estimation: Estimation, theta: Floats) -> list[Part]:
    whole = estimation.binding
    if not _separable(estimation):
        tangent = TangentBasis(whole, theta)
        return [Part(estimation.problem, tangent, np.arange(len(tangent)), 0, len(tangent))]
    bounds = pairwise(whole.design.participant_bounds().tolist())
    people = (whole.design.take(slice(begin, end)) for begin, end in bounds)
    return parts_at([Problem.of(Binding(whole.model, one)) for one in people], whole, theta)


def parts_at(problems: Sequence[Problem], whole: Binding, theta: Floats) -> list[Part]:
    """A part for each participant's problem, at the parameters `theta` of the whole fit."""
    positions = {
        (copy.parameter.name, copy.level): at for at, copy in enumerate(whole.expansion.copies)
    }
    shared: dict[int, int] = {}
    drafts = []
    for problem in problems:
        copies = problem.binding.expansion.copies
        places = np.array([positions[copy.parameter.name, copy.level] for copy in copies])
        tangent = TangentBasis(problem.binding, theta[places])
        # A slack variable is no parameter, so its direction is named after its reference member.
        known_by = places[np.where(tangent.moved < len(places), tangent.moved, tangent.references)]
        common = [
            shared.setdefault(at, len(shared)) if whole.owners[at] < 0 else -1
            for at in known_by.tolist()
        ]
        drafts.append((problem, tangent, np.array(common, np.int64)))
    parts = []
    for problem, tangent, columns in drafts:
        own = columns < 0
        columns[own] = len(shared) + np.arange(own.sum())
        parts.append(Part(problem, tangent, columns, len(shared), len(shared) + int(own.sum())))
    return parts


def pool_information(roots: Sequence[Floats], n_shared: int) -> list[Floats]:
    """Add to each part the information that the other parts have on the shared directions.

    A root R stands for the information matrix R'R. The information that is added is the Schur
    complement, which is what remains once every part's own parameters have been eliminated.
    """
    if not n_shared:
        return list(roots)
    explained, residuals = [], []
    for root in roots:
        own = root[:, n_shared:]
        lengths = np.linalg.norm(own, axis=0)
        basis, sizes, _ = np.linalg.svd(
            own / np.maximum(lengths, 1e-7 * lengths.max(initial=1e-300)), full_matrices=False
        )
        basis = basis[:, sizes > 1e-9]
        explained.append(basis.T @ root)
        residuals.append(root[:, :n_shared] - basis @ explained[-1][:, :n_shared])
    common = np.linalg.qr(np.vstack(residuals), mode="r")
    return [
        np.vstack([rows, np.pad(common, [(0, 0), (0, rows.shape[1] - n_shared)])])
        for rows in explained
    ]


def _separable(estimation: Estimation) -> bool:
    """Whether nothing but shared parameters ties one participant to another."""
    binding = estimation.binding
    named_levels = any(
        node.op is Op.PARAMETER and node.payload.level for node in binding.model.graph.nodes
    )
    return (
        len(np.unique(binding.owners[binding.owners >= 0])) > 1
        and estimation.method.criterion.is_likelihood
        and (binding.design.unit == "session" or binding.process.clock != "participant")
        and not named_levels
        and not binding.penalties.equalities.any()
    )
