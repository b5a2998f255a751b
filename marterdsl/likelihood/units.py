"""The natural size of each parameter, so that no result depends on the data's units.

A rate per millisecond, or a slope on income, is a tiny number that is nevertheless far from zero.
"""

import numpy as np

from marterdsl.kernels.optimize.tape import run_forward
from marterdsl.likelihood.expansion import Expansion
from marterdsl.model.components import Process
from marterdsl.model.graph import Op
from marterdsl.model.model import Model
from marterdsl.support.arrays import Floats


def rate_unit(intervals: Floats | None) -> float:
    """The rate of one transition in the median time interval, or 1 in discrete time."""
    if intervals is None or not intervals.any():
        return 1.0
    return 1 / float(np.median(intervals[intervals > 0]))


def parameter_units(model: Model, process: Process, expansion: Expansion) -> Floats:
    """[copy of a parameter]: 1, but for rates and for the slopes of covariates."""
    graph, contexts = model.graph, expansion.contexts
    units = np.ones(len(model.parameters))
    if contexts.intervals is not None:
        edges = [graph.nodes[edge.node] for edge in process.edges]
        factors = [graph.nodes[a] for e in edges if e.op is Op.MULTIPLY for a in e.arguments]
        rates = [node.payload.parameter for node in edges + factors if node.op is Op.PARAMETER]
        units[rates] = rate_unit(contexts.intervals)
    if contexts.covariates:
        unknown = graph.depending_on(range(len(model.parameters)))
        run_forward(expansion.tape, np.zeros(len(expansion.copies)))
        for op, arguments, _ in graph.nodes:
            for slope, data in (arguments, arguments[::-1]) if op is Op.MULTIPLY else ():
                node, (columns, _, slots) = graph.nodes[slope], expansion.copies_of(data)
                if node.op is Op.PARAMETER and columns and not unknown[data]:
                    size = np.abs(expansion.tape.values[slots]).max()
                    units[node.payload.parameter] = 1 / size if 0 < size < np.inf else 1.0
    return units.repeat(np.diff(expansion.first_copy))
