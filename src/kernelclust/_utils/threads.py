"""One thread pool for the whole package, used at one level only.

The pool has as many threads as BLAS is allowed, so `threadpoolctl.threadpool_limits`,
`OMP_NUM_THREADS` and joblib's workers govern it. While it works BLAS is held to one thread:
the two then never compete, and no result depends on the thread count.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np
import sklearn  # noqa: F401  (loads BLAS and OpenMP before the libraries are listed)
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from kernelclust._warnings import kept_filters

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES: int = joblib.cpu_count()
_limit = ContextVar("limit", default=_CORES)


@cache
def _libraries(api: str) -> Any:
    return ThreadpoolController().select(user_api=api)


def _thread_counts(api: str) -> list[int]:
    return [library.num_threads for library in _libraries(api).lib_controllers]


def _set_blas_threads(counts: list[int]) -> None:
    for library, count in zip(_libraries("blas").lib_controllers, counts, strict=True):
        library.set_num_threads(count)
    # threadpoolctl now heeds this thread alone, until the thread ends a block of limits.
    with _libraries("blas").limit(limits=1):
        pass


class _Threads:
    """The pool, and the count of callers that hold BLAS to one thread."""

    def __init__(self) -> None:
        self.holders = 0
        self.allowed: list[int] = []
        self.renew()

    def renew(self) -> None:
        self.lock = threading.Lock()
        self.pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="kernelclust")


_threads = _Threads()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_threads.renew)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. Also a decorator; safe to nest and to enter from many threads."""
    with _threads.lock:
        if not _threads.holders:
            _threads.allowed = _thread_counts("blas")
            _set_blas_threads([1] * len(_threads.allowed))
        _threads.holders += 1
    try:
        yield
    finally:
        with _threads.lock:
            _threads.holders -= 1
            if not _threads.holders:
                _set_blas_threads(_threads.allowed)


@contextmanager
def pool_limit(n_threads: int) -> Iterator[None]:
    """Let this thread's calls use at most so many threads of the pool."""
    token = _limit.set(min(n_threads, _limit.get()))
    try:
        yield
    finally:
        _limit.reset(token)


@contextmanager
def one_thread() -> Iterator[None]:
    """For a task that runs beside others: it starts no threads, of ours, BLAS's or OpenMP's."""
    with serial_blas(), pool_limit(1), _libraries("openmp").limit(limits=1):
        yield


def thread_count() -> int:
    """How many threads `parallel_map` may use from here."""
    with _threads.lock:
        allowed = _threads.allowed if _threads.holders else _thread_counts("blas")
    # Apple's BLAS is hidden from threadpoolctl; the same settings govern OpenMP.
    return min([_limit.get(), *(allowed or _thread_counts("openmp"))])


def row_slices(n_rows: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def stacked_blocks(function: Callable[[slice], Any], n_rows: int, size: int) -> NDArray[Any]:
    """`function` of each block of `size` rows, in parallel, joined in order."""
    return np.concatenate(parallel_map(function, row_slices(n_rows, size)))


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order. A call from inside another one runs serially."""
    work = list(items)
    with serial_blas():
        n_threads = min(len(work), thread_count())
        if n_threads <= 1:
            return [function(item) for item in work]

        results: list[Any] = [None] * len(work)
        queue = iter(range(len(work)))

        def drain() -> None:
            try:
                for index in queue:
                    results[index] = function(work[index])
            finally:
                for _ in queue:  # after an error or Ctrl-C, leave nothing for the other threads
                    pass

        with kept_filters, pool_limit(1):
            helpers = [
                _threads.pool.submit(copy_context().run, drain) for _ in range(n_threads - 1)
            ]
            try:
                drain()
            finally:  # a task that outlived the call would reset BLAS under the caller's next work
                started = [helper for helper in helpers if not helper.cancel()]
                wait(started)
            for helper in started:
                helper.result()
        return results
