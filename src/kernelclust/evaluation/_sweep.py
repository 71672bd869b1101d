"""Running many cells on every core or on a cluster, saving each as it finishes."""

import warnings
from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any, TypeAlias

import joblib

from kernelclust._utils.cache import Cache
from kernelclust._utils.checks import check_number
from kernelclust._utils.threads import serial_blas, thread_count
from kernelclust.evaluation._cells import Cell, Outcome, run_cell
from kernelclust.evaluation._store import Store

Folder: TypeAlias = str | PathLike[str] | None
Progress: TypeAlias = Callable[[int, int], object] | None

_THREADED_ROWS = 300  # with fewer, threads lose more in waiting for the GIL than they gain


def sweep(
    cells: list[Cell], *, folder: Folder = None, progress: Progress = None, n_jobs: int | None
) -> dict[Cell, Outcome]:
    """The outcome of each cell. It depends on neither the workers nor the order of the work."""
    store = None if folder is None else Store(folder, cells)
    outcomes = {cell: saved for cell in cells if store and (saved := store.load(cell))}
    waiting = [cell for cell in cells if cell not in outcomes]
    report = progress or (lambda done, total: None)
    report(len(outcomes), len(cells))

    # Threads share the kernels and start at once. A joblib context can swap in Dask.
    parallel = joblib.Parallel(
        n_jobs or _default_workers(cells), prefer="threads", return_as="generator_unordered"
    )
    with serial_blas(), warnings.catch_warnings(action="ignore"):
        for number, outcome in parallel(_tasks(waiting)):
            outcomes[waiting[number]] = outcome
            if store:
                store.save(waiting[number], outcome)
            report(len(outcomes), len(cells))
    return outcomes


def check_workers(n_jobs: int | None) -> None:
    if n_jobs != -1:
        check_number("n_jobs", n_jobs, at_least=1, whole=True, also=[None])


def _default_workers(cells: list[Cell]) -> int:
    worth_threads = any(cell.X.shape[0] >= _THREADED_ROWS for cell in cells)
    asked_in_context: int = joblib.effective_n_jobs(None)
    return max(asked_in_context, thread_count() if worth_threads else 1)


def _tasks(cells: list[Cell]) -> Iterator[Any]:
    """Cells of one kernel run in a row and share a cache, which is freed when they are done."""
    kernels: dict[tuple[int, str], list[int]] = {}
    for number, cell in enumerate(cells):
        width = str(getattr(cell.estimator, "sigma", None))
        kernels.setdefault((id(cell.X), width), []).append(number)
    for numbers in kernels.values():
        cache: Cache = {}
        for number in numbers:
            yield joblib.delayed(_numbered_outcome)(number, cells[number], cache)


def _numbered_outcome(number: int, cell: Cell, cache: Cache) -> tuple[int, Outcome]:
    return number, run_cell(cell, cache)
