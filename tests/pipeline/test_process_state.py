"""`cluster` works whatever the process has set, and leaves those settings alone."""

import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.cluster import KMeans

import kernelclust
from kernelclust.report.plots._pictures import Picture
from tests.inputs import groups, normal

ROWS = normal(90, 4) + 8 * groups(3, 30)[:, None]


@pytest.mark.parametrize(
    ("backend", "in_force"),
    [("module://matplotlib_inline.backend_inline", None), ("no-such", None), ("pdf", "pdf")],
)
def test_a_page_is_drawn_whatever_backend_the_environment_names(backend, in_force):
    program = (
        "import os; from kernelclust.report import _galleries as g; import matplotlib, numpy\n"
        "drawn = g.silhouette_picture(numpy.eye(4), numpy.arange(4) % 2)\n"
        "print(drawn.url[:10], os.environ['MPLBACKEND'], matplotlib.get_backend())"
    )
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"MPLBACKEND": backend},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    image, exported, chosen = done.stdout.split()
    assert (image, exported, chosen) == ("data:image", backend, in_force or chosen)


def test_two_calls_in_threads_keep_their_own_warnings_and_leave_the_filters():
    both_fitting = threading.Barrier(2, timeout=60)

    class Warns(KMeans):
        def fit(self, X, y=None, sample_weight=None):
            if not both_fitting.broken:  # the first fit of each call
                with suppress(threading.BrokenBarrierError):
                    both_fitting.wait()
                both_fitting.abort()
            warnings.warn(f"max_iter is {self.max_iter}", stacklevel=1)
            return super().fit(X)

    def run(max_iter):
        result = kernelclust.cluster(ROWS, 3, method=Warns(max_iter=max_iter))
        assert "<img" in result.html
        return result.summary["warnings"]

    with pytest.warns(UserWarning, match="max_iter"):
        filters, settings = list(warnings.filters), matplotlib.rcParams.copy()
        with ThreadPoolExecutor(2) as pool:
            recorded = list(pool.map(run, [50, 60]))
        assert warnings.filters == filters
    assert recorded == [["max_iter is 50"], ["max_iter is 60"]]
    assert matplotlib.rcParams.copy() == settings


def test_a_drawing_that_starts_during_another_leaves_matplotlibs_settings():
    second_started, first_ended = threading.Event(), threading.Event()

    def draw_second():
        with Picture("second").drawing((2, 2), (0.5, 0.5)):
            second_started.set()
            first_ended.wait(60)

    with matplotlib.rc_context({"font.size": 31}), ThreadPoolExecutor(1) as pool:
        with Picture("first").drawing((2, 2), (0.5, 0.5)):
            second = pool.submit(draw_second)
            second_started.wait(0.2)
        first_ended.set()
        second.result()
        assert matplotlib.rcParams["font.size"] == 31


@pytest.mark.parametrize("method", ["auto", "K-means", "FCM-I-fs"])
@pytest.mark.parametrize("n_columns", [4, 80])
def test_scikit_learns_pandas_output_changes_nothing(method, n_columns):
    rows = np.c_[ROWS, normal(90, 80, seed=1) + 4 * groups(3, 30)[:, None]][:, :n_columns]
    usual = kernelclust.cluster(rows, 3, method=method)
    with config_context(transform_output="pandas"):
        result = kernelclust.cluster(rows, 3, method=method)
        page = result.html
    pd.testing.assert_frame_equal(result.labels, usual.labels)
    assert page == usual.html
