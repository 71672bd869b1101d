"""Hostile surroundings: other threads, a fork, a memory cap."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info

from kernelclust import AutoCluster, FuzzyCMeans, KernelKMeans, KMedoids, SupportVectorClustering
from tests.inputs import groups, normal

X = normal(6000, 2) + 12 * groups(3, 2000)[:, None]
ESTIMATORS = [FuzzyCMeans, KernelKMeans, KMedoids, SupportVectorClustering, AutoCluster]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")


def labels(estimator):
    return estimator(n_clusters=3, random_state=0).fit_predict(X)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.fixture(scope="module")
def expected():
    return [labels(estimator) for estimator in ESTIMATORS]


@pytest.mark.parametrize("n_threads", [2, 4])
def test_fits_from_several_threads_at_once(expected, n_threads):
    before = threadpool_info()
    with ThreadPoolExecutor(n_threads) as pool:
        assert_array_equal(list(pool.map(labels, ESTIMATORS * 2)), expected * 2)
        assert threadpool_info() == before


@on_linux
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fit_after_a_fork(expected):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.map_async(labels, ESTIMATORS).get(timeout=120), expected)


@on_linux
def test_exact_kernel_under_a_memory_cap_is_computed_in_tiles():
    result = python(
        "import re, resource, numpy as np, kernelclust\n"
        "X = np.random.default_rng(0).normal(size=(16_000, 2))\n"
        "X[::2] += 12\n"
        "model = kernelclust.KernelKMeans(2, sigma=5, rank=None, random_state=0).fit(X[:4000])\n"
        "used = 1024 * int(re.search(r'VmSize:\\s*(\\d+)', open('/proc/self/status').read())[1])\n"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 500_000_000,) * 2)\n"  # half of the matrix
        "print(np.bincount(model.fit_predict(X)))"
    )
    assert result.stdout == "[8000 8000]\n", result.stderr
