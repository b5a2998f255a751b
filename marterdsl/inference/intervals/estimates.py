"""The estimate of each quantity: settled by the spec, not identified, or given with its limits."""

from dataclasses import replace
from itertools import compress

import numpy as np

from marterdsl import progress
from marterdsl.inference.findings import Intervals
from marterdsl.inference.fitted import Fitted
from marterdsl.inference.identification.tangent import TangentBasis
from marterdsl.inference.intervals.bounds import with_bound_tested
from marterdsl.inference.intervals.curvature import curvatures
from marterdsl.inference.intervals.design_effects import DesignEffects
from marterdsl.inference.intervals.limits import Limits
from marterdsl.inference.intervals.targets import Target, targets_of
from marterdsl.results.fit import Estimate
from marterdsl.stats.bootstrap import Resampling
from marterdsl.support.arrays import Bools


def intervals_of(
    fitted: Fitted, tested: Fitted, unused: Bools, method: str, resampling: Resampling
) -> Intervals:
    """`method` is that of the plan, and `tested` is the fit that tests of this model use."""
    estimation, identification = fitted.estimation, fitted.identification
    whole = targets_of(estimation.binding, estimation.theta, unused)
    estimates = {name: target.bare() for name, target in whole.items()}
    if not identification.examined:
        return Intervals(estimates, "none, as the model has too many parameters")
    parts, waiting = identification.parts, {name for name in whole if whole[name].estimable}
    effects = DesignEffects(fitted)
    each = zip(
        parts, identification.generic, identification.at_estimate(), curvatures(parts), strict=True
    )
    with progress.task("Finding intervals", len(parts) if len(parts) > 1 else None) as advance:
        for part, generic, null_space, curvature in each:
            tangent = part.tangent
            known = whole if len(parts) == 1 else targets_of(tangent.binding, tangent.theta, unused)
            named = [target for target in known.values() if target.name in waiting]
            waiting -= known.keys()
            # Quantities that are one and the same number are worked out once, as weights if any is.
            in_order = sorted(named, key=lambda target: target.kind == "prob")
            targets = list({target.slot: target for target in in_order}.values())
            gradients = tangent.slopes([target.slot for target in targets])
            units = np.array([target.unit or 1.0 for target in targets])
            settled = _settled(targets, tangent, generic.tangent)
            hidden = null_space.hides(part.embed(gradients / units[:, None])) & ~settled
            found = {
                target.slot: Estimate(estimate=None if flat else target.value)
                for target, flat in compress(zip(targets, hidden, strict=True), ~settled)
            }
            smooth = np.array([not target.stepwise for target in targets], np.bool_)
            wanted = smooth & ~settled & ~hidden & (method != "none")
            limits = Limits(estimation, whole, part, curvature, effects, method == "profile")
            targets = list(compress(targets, wanted))
            around = limits.around(targets, part.embed(gradients[wanted]))
            for target, one in zip(targets, around, strict=True):
                # A participant's own weights would each need the whole fit resampled.
                how = replace(resampling, requested=0) if target.own else resampling
                profiled = method == "profile"
                found[target.slot] = (
                    with_bound_tested(one, target, tested, how) if profiled else one
                )
            estimates |= {target.name: target.present(found.get(target.slot)) for target in named}
            advance(1)
    return Intervals.of(estimates)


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
