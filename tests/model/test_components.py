"""Models with two components, and with three responses, bound to data."""

from dataclasses import replace

import numpy as np
import pytest
from engine_tools import messy_data, model_of, simulate

from marterdsl.compiler.finishing.hashing import model_hash
from marterdsl.compiler.finishing.model import compacted
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.problem import Problem
from marterdsl.model.graph import GraphBuilder, Op
from marterdsl.model.matrices import error_matrix, values_of
from marterdsl.model.model import nodes_of
from marterdsl.model.scale import ResponseScale

EXACT = 1e-10
SAMPLING = 0.01
RING = """states { 111, 221, 222 }
parameters { p = 0.1, q = 0.3, e = 0.1 }
transitions { 111 -> 221: p, 221 -> 222: q, 222 -> 111: 0.2 }
errors { all: e }"""
PAIR = """states { 112, 211 }
parameters { r = 0.05, s = 0.4 by phase }
transitions { 112 -> 211: r, 211 -> 112: s }
errors { all: 0.2 }"""


def joined(first, second):
    """One model with the parameters, nodes and components of both."""
    builder, new = GraphBuilder(first.graph), []
    for op, arguments, payload in second.graph.nodes:
        if op is Op.PARAMETER:
            payload = payload._replace(parameter=payload.parameter + len(first.parameters))
        new.append(builder.add(op, *(new[at] for at in arguments), payload=payload))
    return replace(
        first,
        graph=builder.freeze(),
        parameters=first.parameters + second.parameters,
        components=first.components + second.map_nodes(new.__getitem__).components,
    )


def scored(binding):
    """The log-likelihood and its derivatives by name, at the spec's values."""
    copies = binding.expansion.copies
    value, gradient = Problem.of(binding).gradient(np.array([copy.value for copy in copies]))
    return {"": value} | {copy.name: slope for copy, slope in zip(copies, gradient, strict=True)}


@pytest.mark.parametrize("texts", [(RING, PAIR), (PAIR, RING)])
def test_two_chains_on_one_tape_keep_their_own_topologies(texts):
    models = [model_of(text) for text in texts]
    both, data = joined(*models), messy_data(models[0], np.random.default_rng(1))
    for model, component in zip(models, both.components, strict=True):
        binding = Binding(both, data, component)
        together = scored(binding)
        assert list(binding.tape.ops).count(Op.STATIONARY) == 3
        alone = dict.fromkeys(together, 0.0) | scored(Binding(model, data))
        assert together == pytest.approx(alone, abs=EXACT)


def test_finishing_and_hashing_reach_every_component():
    ring, pair = model_of(RING), model_of(PAIR)
    both = compacted(joined(ring, pair))
    assert nodes_of(both) >= nodes_of(both.components[1])
    assert values_of(both, both.components[1].process.start) == pytest.approx([8 / 9, 1 / 9])
    other = joined(ring, model_of(PAIR.replace("all: 0.2", "all: 0.3")))
    assert model_hash(both) == model_hash(joined(ring, pair)) != model_hash(other)


def test_a_scale_of_three_responses_is_drawn_and_scored_as_enumeration_says():
    model = model_of("states { 121 }\nparameters { e = 0.3 }\nmixture free\nerrors { all: e }")
    model = replace(model, scale=ResponseScale(opposites=(2, 1, 3)))
    chances = np.where(model.scale.patterns(3) == [1, 2, 1], 0.7, 0.15).prod(axis=1)
    assert error_matrix(model, *model.components)[0] == pytest.approx(chances, abs=EXACT)
    data = simulate(model, 50_000, replicates=1)
    counts = np.bincount(model.scale.pattern_indices(data.responses)[0], minlength=27)
    assert counts / counts.sum() == pytest.approx(chances, abs=SAMPLING)
    assert scored(Binding(model, data))[""] == pytest.approx(counts @ np.log(chances), rel=EXACT)
