"""Choosing the method of integration for a subregion: an exact one if any applies."""

from functools import lru_cache

from marterdsl.regions.evidence.exact import Intervals, OrderCells, Orthants
from marterdsl.regions.evidence.integral import Integrator
from marterdsl.regions.evidence.sampling import Sampler
from marterdsl.regions.geometry import orders
from marterdsl.regions.geometry.subregions import Subregion, no_volume


@lru_cache(maxsize=64)
def integrator_for(subregion: Subregion) -> Integrator:
    size, sampler = len(subregion.variables), Sampler(subregion)
    empty = no_volume(subregion.feasible, "its rules leave only boundaries, or nothing")
    if size == 1 and subregion.linear:
        if intervals := subregion.intervals():
            return Intervals([(float(low), float(high)) for low, high in intervals])
        raise empty
    tables = orders.tables_of(subregion)
    orthants = None if tables is None else orders.orthants_of(tables, size)
    if tables is None or orthants is None:
        return sampler
    if not len(orthants):
        raise empty
    if orders.ignores_strength(tables):
        return Orthants(orthants)
    paths = orders.paths_of(tables, size)
    if paths is not None and not len(paths.ends):
        raise empty
    return sampler if paths is None else OrderCells(paths, sampler)
