"""Making an `Estimate` from its limits and its variance, for models of every kind."""

import math
from dataclasses import replace

from marterdsl.inference.identification.tangent import AT_BOUND
from marterdsl.results.fit import Estimate

PROFILE = "profile likelihood"


def interval_estimate(
    value: float,
    limits: tuple[float, float],
    bounds: tuple[float, float],
    variance: float,
    methods: tuple[str, str],
    unit: float = 1.0,
) -> Estimate:
    """`variance` includes the design effect. `methods` are those of the limits and of that effect.

    An estimate on a bound is far from normally distributed, so it gets no standard error.
    """
    at_bound = min(value - bounds[0], bounds[1] - value) < AT_BOUND * unit
    return Estimate(
        estimate=value,
        se=None if at_bound else math.sqrt(variance) or None,
        lower=min(max(limits[0], bounds[0]), value),
        upper=max(min(limits[1], bounds[1]), value),
        method=", ".join(filter(None, methods)),
    )


def reported(found: Estimate, kind: str) -> Estimate:
    """A result holds no infinite numbers, so those are left out."""
    estimate, se, lower, upper = (
        float(number) if number is not None and math.isfinite(number) else None
        for number in (found.estimate, found.se, found.lower, found.upper)
    )
    return replace(found, estimate=estimate, se=se, lower=lower, upper=upper, kind=kind)
