"""Sorting a model's quantities: settled by the spec, beyond the data, or estimated with limits."""

from dataclasses import dataclass

import numpy as np

from marterdsl import progress
from marterdsl.fitting.estimation import Estimation
from marterdsl.inference.identification.rank import Identification
from marterdsl.inference.identification.tangent import TangentBasis
from marterdsl.inference.intervals.curvature import curvatures
from marterdsl.inference.intervals.design_effects import Dependence
from marterdsl.inference.intervals.limits import Limits
from marterdsl.inference.intervals.targets import Target, targets_of
from marterdsl.results.fit import Estimate
from marterdsl.support.arrays import Bools


@dataclass(frozen=True)
class Intervals:
    estimates: dict[str, Estimate]
    method: str

    @property
    def unidentified(self) -> list[str]:
        """A stay is left out: it has no value also where it is known never to end."""
        estimates = self.estimates.items()
        return [
            name for name, found in estimates if found.estimate is None and found.kind != "stay"
        ]


def intervals_of(
    estimation: Estimation, identification: Identification, unused: Bools
) -> Intervals:
    whole = targets_of(estimation.binding, estimation.theta, unused)
    estimates = {name: target.bare() for name, target in whole.items()}
    if not identification.examined:
        return Intervals(estimates, "none, as the model has too many parameters")
    parts, waiting = identification.parts, {name for name in whole if whole[name].estimable}
    dependence = Dependence(estimation, parts)
    methods: list[str] = []
    each = zip(
        parts, identification.generic, identification.at_estimate(), curvatures(parts), strict=True
    )
    with progress.task("Finding intervals", len(parts) if len(parts) > 1 else None) as advance:
        for part, generic, unidentified, curvature in each:
            tangent = part.tangent
            known = whole if len(parts) == 1 else targets_of(tangent.binding, tangent.theta, unused)
            named = [target for target in known.values() if target.name in waiting]
            waiting -= known.keys()
            # Quantities that are one and the same number are worked out once.
            targets = list({target.slot: target for target in named}.values())
            gradients = tangent.slopes([target.slot for target in targets])
            units = np.array([target.unit or 1.0 for target in targets])
            settled = _settled(targets, tangent, generic.tangent)
            hidden = unidentified.hides(part.lift(gradients / units[:, None])) & ~settled
            open_ = np.flatnonzero(~settled & ~hidden)
            limits = Limits(estimation, part, curvature, dependence)
            found = limits.around([targets[at] for at in open_], part.lift(gradients[open_]))
            found |= {targets[at].slot: Estimate(estimate=None) for at in np.flatnonzero(hidden)}
            estimates |= {target.name: target.present(found.get(target.slot)) for target in named}
            methods += limits.methods
            advance(1)
    return Intervals(estimates, "; ".join(dict.fromkeys(methods)) or "none")


def _settled(targets: list[Target], *tangents: TangentBasis) -> Bools:
    """[quantity]: whether the spec alone settles it, as an equality or a chain's symmetry can.

    It is then flat, and the same, at the estimate and at an unrelated point.
    """
    settled = np.array([not target.stepwise for target in targets], np.bool_)
    values = np.array([target.value for target in targets])
    for tangent in tangents:
        left = np.flatnonzero(settled)
        free, ties = tangent.slopes([targets[at].slot for at in left]), tangent.equalities()
        here = tangent.binding.values(tangent.theta)[[targets[at].slot for at in left]]
        sizes = np.max([abs(here), abs(values[left]), np.linalg.norm(free, axis=1)], axis=0)
        if len(ties):
            free = free - free @ np.linalg.pinv(ties) @ ties
        change = np.maximum(np.linalg.norm(free, axis=1), abs(here - values[left]))
        settled[left] = change <= 1e-5 * sizes + 1e-15
    return np.asarray(settled | np.array([target.fixed for target in targets], np.bool_))
