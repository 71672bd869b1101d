"""One thread pool for the whole package, used at one level only.

The pool has as many threads as BLAS is allowed, so `threadpoolctl.threadpool_limits`,
`OMP_NUM_THREADS` and joblib's workers govern it. While it works BLAS is held to one thread:
the two then never compete, and no result depends on the thread count.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import joblib
import sklearn  # noqa: F401  (loads BLAS and OpenMP before the libraries are listed)
from threadpoolctl import ThreadpoolController

from kernelclust._warnings import kept_filters

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _libraries(api: str) -> Any:
    return ThreadpoolController().select(user_api=api)


class _Threads:
    """The pool, and the count of callers that hold BLAS to one thread."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="kernelclust")
        self.local = threading.local()
        self.cores: int = joblib.cpu_count()
        self.holders = 0
        self.allowed: list[int] = []

    def hold_blas(self) -> None:
        with self.lock:
            if not self.holders:
                self.allowed = [
                    library.num_threads for library in _libraries("blas").lib_controllers
                ]
                for library in _libraries("blas").lib_controllers:
                    library.set_num_threads(1)
            self.holders += 1

    def release_blas(self) -> None:
        with self.lock:
            self.holders -= 1
            if not self.holders:
                for library, count in zip(
                    _libraries("blas").lib_controllers, self.allowed, strict=True
                ):
                    library.set_num_threads(count)

    def renew_after_fork(self) -> None:
        self.lock = threading.Lock()
        self.pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="kernelclust")


_threads = _Threads()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_threads.renew_after_fork)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. Also a decorator; safe to nest and to enter from many threads."""
    _threads.hold_blas()
    try:
        yield
    finally:
        _threads.release_blas()


@contextmanager
def _inside_task() -> Iterator[None]:
    was_busy, _threads.local.busy = getattr(_threads.local, "busy", False), True
    try:
        yield
    finally:
        _threads.local.busy = was_busy


@contextmanager
def one_thread() -> Iterator[None]:
    """For a task that runs beside others: it starts no threads, of ours, BLAS's or OpenMP's."""
    with serial_blas(), _inside_task(), _libraries("openmp").limit(limits=1):
        yield


def thread_count() -> int:
    """How many threads `parallel_map` may use from here."""
    if getattr(_threads.local, "busy", False):
        return 1
    with serial_blas():
        return min([_threads.cores, *_threads.allowed])


def row_slices(n_rows: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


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
                with _inside_task():
                    for index in queue:
                        results[index] = function(work[index])
            finally:
                for _ in queue:  # after an error or Ctrl-C, leave nothing for the other threads
                    pass

        with kept_filters:
            helpers = [
                _threads.pool.submit(copy_context().run, drain) for _ in range(n_threads - 1)
            ]
            drain()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        return results
