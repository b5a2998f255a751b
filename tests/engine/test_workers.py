"""Where work runs must never show in its results."""

import multiprocessing
import os

import numpy as np
import pytest
from engine_tools import spec_file

import marterdsl
from marterdsl.parallel import workers
from marterdsl.parallel.workers import HERE, Workers
from marterdsl.stats.bootstrap import bootstrap_p
from marterdsl.stats.robust_variance import Blocks

STUDY = {"fit": "transitive4", "sessions": 20, "studies": 6, "bootstrap": 19}


def test_cores_give_the_same_result(monkeypatch):
    alone = marterdsl.power("intrans2", jobs=1, **STUDY)
    monkeypatch.setattr(workers, "WORTH_WORKERS_SECONDS", 0.0)
    assert marterdsl.power("intrans2", jobs=2, **STUDY) == alone


@pytest.mark.parametrize("spec", ["free_chain", "multiday"])
def test_threads_give_the_same_fit(spec):
    data = marterdsl.run("intrans2", sessions=5000, seed=1)
    alone, shared = (marterdsl.fit(spec, data, bootstrap=0, jobs=jobs) for jobs in (1, 3))
    assert shared == alone


def test_a_killed_worker_is_an_error_with_a_cause(monkeypatch):
    monkeypatch.setattr(workers, "WORTH_WORKERS_SECONDS", 0.0)
    parent = os.getpid()
    with pytest.raises(marterdsl.MarterError, match="worker process was stopped"):
        list(Workers(jobs=2).map(lambda _: os.getpid() == parent or os._exit(1), range(9), "test"))


def test_stopping_early_leaves_no_workers(monkeypatch):
    monkeypatch.setattr(workers, "WORTH_WORKERS_SECONDS", 0.0)
    outcomes = Workers(jobs=2).map(lambda _: os.getpid(), range(10**6), "test")
    assert next(pid for pid in outcomes if pid != os.getpid())
    outcomes.close()
    assert multiprocessing.active_children() == []


def test_early_stopping_keeps_the_error_rate():
    observed = (np.arange(2000) + 0.5) / 2000
    rates = []
    for seed in range(6):
        tallies = bootstrap_p(lambda rng: [rng.random()] * 50, observed[1850::3], None, seed, HERE)
        assert all(tally.p > 0 for tally in tallies)
        rates.append(3 * sum(tally.p <= 0.05 for tally in tallies) / 2000)
    assert np.mean(rates) == pytest.approx(0.05, abs=0.012)


def test_a_failed_resample_is_counted_and_left_out():
    (tally,) = bootstrap_p(lambda rng: None if rng.random() < 0.3 else [0.0], [1.0], 100, 1, HERE)
    assert tally.failed + tally.resamples == 100
    assert 15 < tally.failed < 45
    assert tally.p == 1 / (tally.resamples + 1)


@pytest.mark.parametrize(
    "blocks",
    [Blocks("sessions", np.arange(61), 4), Blocks("participants", np.array([0, 5, 20, 60]), 2)],
)
def test_robust_variances_are_unbiased_for_independent_terms(blocks):
    terms = np.random.default_rng(0).normal(size=(60, 20_000))
    assert blocks.variance(np.add.reduceat(terms, blocks.bounds[:-1])).mean() == pytest.approx(
        60, rel=0.03
    )


def test_a_failed_study_is_counted_and_the_rest_go_on(tmp_path):
    # With rare errors, only some studies hold a response that this model forbids.
    strict = spec_file(tmp_path, "states { 111, 221, 222 }\nerrors { all: 0 }")
    options = {"set": {"e": 0.01}, "sessions": 10, "studies": 20, "bootstrap": 0}
    found, other = marterdsl.power("intrans2", fit=[strict, "te"], **options).results[0].models
    assert 0 < found.failed < 20
    assert "impossible" in found.failure
    assert (other.failed, other.gof_rejects.studies) == (0, 20)
