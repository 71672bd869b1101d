"""The one runner of repeated fits: on threads, or wherever a joblib context sends them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Self, TypeAlias, TypeVar

import joblib

from kernelclust._utils.checks import check_number
from kernelclust._utils.threads import one_thread, serial_blas, thread_count
from kernelclust._warnings import ignored_warnings

Progress: TypeAlias = Callable[[int, int], object] | None
Result = TypeVar("Result")

_THREADED_ROWS = 300  # with fewer, threads lose more in waiting for the GIL than they gain


@dataclass(frozen=True)
class Failure:
    """What a fit raised, in words: the exception would hold on to the data."""

    reason: str

    @classmethod
    def of(cls, error: Exception) -> Self:
        return cls(" ".join(f"{type(error).__name__}: {error}".split()))


def run_fits(
    fit: Callable[..., Result],
    arguments: Iterable[tuple[Any, ...]],
    receive: Callable[[int, Result | Failure], object],
    *,
    n_rows: int,
    n_jobs: int | None,
    in_order: bool = True,
) -> None:
    """Call `fit` with each tuple of arguments, and `receive` here with its number and result.

    Each call has a single thread, so the workers change no result.
    """
    threads = thread_count() if n_rows >= _THREADED_ROWS else 1
    parallel = joblib.Parallel(
        n_jobs or max(joblib.effective_n_jobs(None), threads),
        prefer="threads",  # they share the rows and kernels, and start at once
        return_as="generator" if in_order else "generator_unordered",
    )
    stopped = False
    wanted = takewhile(lambda _: not stopped, enumerate(arguments))
    with serial_blas():
        results = parallel(joblib.delayed(_run_fit)(n, fit, *each) for n, each in wanted)
        try:
            for number, result in results:
                receive(number, result)
        finally:  # a fit that outlived the call would reset BLAS under later work
            stopped = True
            for _ in results:
                pass


def _run_fit(number: int, fit: Callable[..., Result], *arguments: Any) -> tuple[int, Any]:
    try:
        # A poor fit is a finding, and shows in the scores. On Dask, scikit-learn would send each
        # of its own small joblib tasks to the cluster too.
        with one_thread(), ignored_warnings(), joblib.parallel_config(backend="sequential"):
            return number, fit(*arguments)
    except Exception as error:  # a user's estimator may raise anything
        return number, Failure.of(error)


def check_workers(n_jobs: int | None) -> None:
    if n_jobs != -1:
        check_number("n_jobs", n_jobs, at_least=1, whole=True, also=[None])


def check_some_ran(failures: Sequence[str], n_fits: int) -> None:
    if len(failures) == n_fits:
        raise ValueError(f"All {n_fits} fits failed. The first: {failures[0]}")
