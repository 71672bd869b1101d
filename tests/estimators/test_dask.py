"""Dask arrays, on a real cluster of two worker processes."""

import os
import signal

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

from kernelclust import FuzzyCMeans, KernelKMeans
from kernelclust._numerics.dask_rows import DaskRows
from tests.estimators.methods import every_method
from tests.inputs import groups, normal

pytestmark = pytest.mark.xdist_group("dask")
X = normal(24_000, 5) + 2 * normal(3, 5, seed=1)[groups(3, 8000)]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def lazy(rows=X):
    return da.from_array(rows, chunks=(7000, 3))


@every_method
def test_result_matches_the_one_in_memory(client, method):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X))
    local = method(3, random_state=0).fit(X, sample_weight=weights)
    spread = method(3, random_state=0).fit(lazy(), sample_weight=da.from_array(weights))
    assert isinstance(spread.labels_, da.Array)
    assert spread.objective_ == pytest.approx(local.objective_, rel=1e-6)
    assert_array_equal(spread.labels_.compute(), local.labels_)
    assert_array_equal(local.predict(lazy()).compute(), local.labels_)
    assert_allclose(spread.transform(lazy()).compute(), local.transform(X), atol=1e-4)
    if hasattr(local, "memberships_"):
        assert_allclose(spread.memberships_.compute(), local.memberships_, atol=1e-4)


def test_rows_are_not_gathered(client, monkeypatch):
    sizes, compute = [], da.Array.compute
    monkeypatch.setattr(da.Array, "compute", lambda self: sizes.append(len(self)) or compute(self))
    KernelKMeans(3, random_state=0).fit(lazy())
    assert 0 < max(sizes) < len(X) / 5


def test_bad_input_is_refused(client):
    rows = X.copy()
    rows[12_345, 2] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        FuzzyCMeans(3).fit(lazy(rows))
    with pytest.raises(ValueError, match="rank='auto'"):
        KernelKMeans(3, rank=None).fit(lazy())
    with pytest.raises(ValueError, match="1 distinct row"):
        FuzzyCMeans(3).fit(lazy(np.ones_like(X)))


def test_fit_survives_a_killed_worker(client, monkeypatch):
    options = {"m": 1.6, "init": X[::8000], "tol": 1e-9}
    victim = next(iter(client.run(os.getpid).values()))
    passes, reduce = [], DaskRows.reduce

    def reduce_and_kill(self, *arguments):
        passes.append(reduce(self, *arguments))
        if len(passes) == 3:
            os.kill(victim, signal.SIGKILL)
        return passes[-1]

    monkeypatch.setattr(DaskRows, "reduce", reduce_and_kill)
    model = FuzzyCMeans(3, **options).fit(lazy())
    assert len(passes) > 5
    assert victim not in client.run(os.getpid).values()
    assert_allclose(model.cluster_centers_, FuzzyCMeans(3, **options).fit(X).cluster_centers_)
