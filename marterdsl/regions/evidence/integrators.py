"""Picking, from what a component's rules mean, the way to integrate over it."""

from functools import lru_cache

from marterdsl.regions.evidence.exact import Leanings, Orders, Stretches
from marterdsl.regions.evidence.integral import Integrator
from marterdsl.regions.evidence.sampling import Sampler
from marterdsl.regions.geometry import orders
from marterdsl.regions.geometry.components import Component, no_volume


@lru_cache(maxsize=64)
def measure_of(component: Component) -> Integrator:
    size, sampler = len(component.variables), Sampler(component)
    empty = no_volume(component.feasible, "its rules leave only boundaries, or nothing")
    if size == 1 and component.linear:
        if intervals := component.intervals():
            return Stretches([(float(low), float(high)) for low, high in intervals])
        raise empty
    tables = orders.tables_of(component)
    leanings = None if tables is None else orders.leanings_of(tables, size)
    if tables is None or leanings is None:
        return sampler
    if not len(leanings):
        raise empty
    if orders.ignores_strength(tables):
        return Leanings(leanings)
    paths = orders.paths_of(tables, size)
    if paths is not None and not len(paths.ends):
        raise empty
    return sampler if paths is None else Orders(paths, sampler)
