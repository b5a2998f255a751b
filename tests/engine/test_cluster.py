"""A real Dask cluster on loopback."""

from functools import partial
from importlib import import_module

import pytest

import marterdsl
from marterdsl.parallel import executors, workers
from marterdsl.parallel.workers import Workers

STUDY = {"fit": "transitive4", "sessions": 20, "studies": 6, "bootstrap": 19}


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=1, threads_per_worker=2, dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


def test_a_dask_cluster_gives_the_same_result(scheduler):
    shared = marterdsl.power("intrans2", scheduler=scheduler, **STUDY)
    assert shared == marterdsl.power("intrans2", jobs=1, **STUDY)


def test_dask_does_not_take_a_task_for_a_call(scheduler):
    tasks = [(abs, -number) for number in range(5)]
    assert list(Workers(scheduler=scheduler).map(tuple, tasks, "test")) == tasks


def test_a_cluster_with_another_version_is_refused(scheduler, monkeypatch):
    monkeypatch.setattr(workers, "__version__", "0.0.1")
    with pytest.raises(marterdsl.UsageError, match=r"a worker has marterdsl .* this is 0\.0\.1"):
        list(Workers(scheduler=scheduler).map(abs, range(5), "test"))


def test_a_cluster_that_lacks_a_module_is_refused(scheduler):
    trial = partial(import_module, "absent_module")
    refusal = pytest.raises(marterdsl.UsageError, match=r"cannot run marterdsl.*absent_module")
    with refusal, executors.cluster(scheduler, trial):
        pass
