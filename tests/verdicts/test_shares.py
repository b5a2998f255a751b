"""The share of people who follow each model."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import marterdsl
from marterdsl.regions.evidence.shares import posterior_shares

SST = """extends "sst.marter"
stimuli { A, B, C, D }
design {
  choices all pairs
  participants 141
  sessions 10
}"""


def by_quadrature(logs, steps=600):
    """For three models, by the midpoint rule on the triangle."""
    a, b = (np.indices((steps, steps)).reshape(2, -1) + 1 / 3) / steps
    points = np.column_stack([a, b, 1 - a - b])[a + b < 1]
    density = sum(np.log(points @ np.exp(row)) for row in logs)
    weights = np.exp(density - density.max())
    weights /= weights.sum()
    rows = []
    for values in points.T:
        order = values.argsort()
        limits = np.interp([0.025, 0.975], weights[order].cumsum(), values[order])
        rows.append([weights @ values, *limits])
    return rows


@pytest.mark.parametrize("people", [1, 2, 20, 200])
@pytest.mark.parametrize("overlapping", [False, True])
def test_shares_match_quadrature(people, overlapping):
    logs = 2 * np.random.default_rng(people).normal(size=(people, 3)) + [0, 0, 1]
    if overlapping:  # The third model is the union of the others, so only the prior separates them.
        logs[:, 2] = np.logaddexp(logs[:, 0], logs[:, 1]) - np.log(2)
    found = posterior_shares(logs, np.ones(people), seed=1)
    assert_allclose(found, by_quadrature(logs), rtol=0, atol=0.015)


def test_decisive_data_give_the_dirichlet_posterior_among_many_models():
    members = np.array([0, 0, 90, 0, 40, 0, 0, 8, 0, 0])
    logs = np.where(np.eye(10), 0, -np.inf).repeat(members, axis=0)
    found = posterior_shares(logs, np.ones(138), seed=1)
    assert_allclose(found[:, 0], (members + 1) / 148, rtol=0, atol=0.003)


def test_people_who_all_obey_sst(spec):
    data = marterdsl.run(spec("people", SST), seed=1)
    result = marterdsl.bayes(["wst", "mst", "sst"], data, jobs=1)
    assert result.overall.population["sst"] < 0.6
    assert result.overall.shares["sst"].estimate > 0.85
    assert result.overall.shares["sst"].upper > 0.95
    assert result.results[0].shares == result.overall.shares
    assert marterdsl.bayes(["wst", "mst", "sst"], data, jobs=1) == result


def test_seeing_the_same_people_again_does_not_narrow_the_interval(counts):
    data = counts([[19, 19, 19]] * 10 + [[19, 1, 19]] * 10, 20)
    twice = pl.concat([data.with_columns(day=pl.lit(day)) for day in "ab"])
    once, again = marterdsl.bayes("wst", data), marterdsl.bayes("wst", twice, by="day")
    assert again.overall.shares == once.overall.shares
