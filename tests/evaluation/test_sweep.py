import signal
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_array_equal

from kernelclust import ConsensusClustering, KernelKMeans, compare, datasets, stability
from tests import oracles

IRIS, SPECIES = datasets.load("iris")
OPTIONS = {"methods": ["FCM-I-fs", "FCM-II", "K-means", "DBSCAN"], "repeats": 3}


@pytest.fixture(scope="module")
def expected():
    return compare(IRIS, SPECIES, n_jobs=1, **OPTIONS)


def assert_identical(result, expected):
    for name in ("table", "runs", "partitions", "free_partitions"):
        ours, theirs = (
            getattr(r, name).drop(columns="seconds", errors="ignore") for r in (result, expected)
        )
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def resume(folder, X=IRIS, **changes):
    """The result, and how many settings were found in the folder."""
    calls = []
    options = {**OPTIONS, **changes, "folder": folder, "progress": lambda *a: calls.append(a)}
    result = compare(X, SPECIES, **options)
    assert calls[-1] == (len(result.settings),) * 2
    return result, calls[0][0]


def test_the_number_of_workers_changes_nothing(expected):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert_identical(compare(IRIS, SPECIES, n_jobs=3, **OPTIONS), expected)
    assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def resampled():
    consensus = ConsensusClustering(3, n_partitions=4, random_state=0).fit(IRIS)
    return stability(KernelKMeans(3), IRIS, n_repeats=4).per_row, consensus.partitions_


def test_a_dask_cluster_gives_the_same_result(expected):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        with joblib.parallel_config(backend="dask"), get_task_stream(client) as stream:
            result = compare(IRIS, SPECIES, **OPTIONS)
        assert len({task["worker"] for task in stream.data}) == 2
        # scikit-learn must not send its own small tasks too.
        assert [task["key"] for task in stream.data if "run_fit" not in task["key"]] == []
        with joblib.parallel_config(backend="dask"), get_task_stream(client) as stream:
            stable, agreed = resampled()
        assert len(stream.data) >= 2
    assert_array_equal(stable, resampled()[0])
    assert_array_equal(agreed, resampled()[1])
    assert_identical(result, expected)


def test_each_kernel_is_computed_once_for_all_methods_counts_and_repeats(monkeypatch):
    # After the sweep, these repeat one setting of each fuzzy method.
    monkeypatch.setattr("kernelclust.evaluation._tuning.fuzzy_indexes", lambda *_: {})
    rows_computed = []

    def kernel(A, B):
        rows_computed.append(len(A) * (len(B) == len(IRIS)))
        return oracles.gaussian(A, B, 1.0)

    axes = {"kernel": [kernel]}
    grids = {"FCM-I-fs": {**axes, "m": [1.2, 1.5]}, "FCM-II-fs": {**axes, "lam": [0.05]}}
    compare(IRIS, SPECIES, methods=list(grids), grids=grids, n_clusters=[2, 3], n_jobs=2)
    assert len(IRIS) <= sum(rows_computed) < 2 * len(IRIS)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
def test_a_killed_comparison_resumes(tmp_path, expected):
    script = f"""
import os, signal
from kernelclust import compare
def die(done, total):
    if done == 10:
        os.kill(os.getpid(), signal.SIGKILL)
compare("iris", folder={str(tmp_path)!r}, progress=die, **{OPTIONS!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    result, n_found = resume(tmp_path)
    assert n_found == 10
    assert_identical(result, expected)


def test_an_interrupted_comparison_resumes_past_a_damaged_file(tmp_path, expected):
    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare(IRIS, SPECIES, folder=tmp_path, progress=interrupt, n_jobs=2, **OPTIONS)
    damaged = next(tmp_path.glob("*.npz"))
    damaged.write_bytes(damaged.read_bytes()[:100])
    result, n_found = resume(tmp_path)
    assert n_found == 4
    assert_identical(result, expected)


def test_other_data_or_settings_never_reuse_saved_results(tmp_path):
    resume(tmp_path, methods="k-means")
    assert resume(tmp_path, methods="k-means")[1] == 2  # single starts, and the default fit
    edited = IRIS.copy()
    edited[77, 2] += 0.1
    for change in (
        {"X": edited},
        {"repeats": 4},
        {"random_state": 1},
        {"n_clusters": 4},
        {"max_rows": 100},
        {"grids": {"k-means": {"max_iter": [1]}}},
    ):
        assert resume(tmp_path, methods="k-means", **change)[1] == ("repeats" in change)


def test_a_kernel_with_no_lasting_identity_is_never_reused(tmp_path):
    for power in (1, 2):
        method = KernelKMeans(kernel=lambda A, B, power=power: (A @ B.T) ** power)
        result, n_found = resume(tmp_path, methods=[method])
        assert (n_found, result.table.loc[0, "error"]) == (0, "")
