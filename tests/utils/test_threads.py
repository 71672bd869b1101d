"""BLAS gets its threads back, and the pool keeps to its limits."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from kernelclust._utils import threads
from kernelclust._utils.threads import parallel_map, serial_blas, thread_count
from kernelclust.cli._resources import workers
from kernelclust.evaluation._runner import run_fits

pytestmark = pytest.mark.skipif(thread_count() < 2, reason="needs two cores")


def blas_threads():
    return {info["num_threads"] for info in ThreadpoolController().select(user_api="blas").info()}


def test_blas_is_restored_by_another_thread_than_held_it():
    before, meeting = blas_threads(), threading.Barrier(2, timeout=60)

    @serial_blas()
    def last_out():
        meeting.wait()
        meeting.wait()
        return blas_threads()

    with ThreadPoolExecutor(1) as pool:
        with serial_blas():
            during = pool.submit(last_out)
            meeting.wait()
        meeting.wait()
        assert during.result() <= {1}
        assert blas_threads() == before
        with threadpool_limits(1):  # no thread that lives on has kept control
            assert thread_count() == 1


def test_no_task_outlives_a_call_that_fails():
    caller, meeting, ended = threading.get_ident(), threading.Barrier(2, timeout=60), []

    def task(_):
        meeting.wait()
        if threading.get_ident() == caller:
            raise ValueError
        time.sleep(0.2)
        ended.append(True)

    with pytest.raises(ValueError):
        parallel_map(task, range(2))
    assert ended


def test_no_fit_outlives_a_run_that_fails():
    begun, ended = [], []

    def fit(number):
        begun.append(number)
        time.sleep(0.2 * bool(number))
        ended.append(number)

    with pytest.raises(ZeroDivisionError):
        run_fits(fit, zip(range(99)), lambda *_: 1 / 0, n_rows=1, n_jobs=2)
    assert sorted(begun) == sorted(ended)
    assert 1 < len(begun) < 20


@pytest.mark.parametrize(
    ("hidden", "limit"), [(["blas", "openmp"], workers), (["blas"], threadpool_limits)]
)
def test_the_pool_is_limited_where_no_blas_is_seen(monkeypatch, hidden, limit):
    libraries, nothing = threads._libraries, ThreadpoolController().select(user_api=[])
    monkeypatch.setattr(
        threads, "_libraries", lambda api: nothing if api in hidden else libraries(api)
    )
    assert thread_count() > 1
    with limit(1):
        assert thread_count() == 1
        assert set(parallel_map(lambda _: threading.get_ident(), range(99))) == {
            threading.get_ident()
        }
