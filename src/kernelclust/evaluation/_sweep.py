"""The runs of many settings, each saved as it finishes."""

import time
from collections.abc import Iterator, Sequence
from numbers import Real
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from kernelclust._utils.arrays import Ints
from kernelclust._utils.cache import Cache
from kernelclust._utils.labels import renumber
from kernelclust.evaluation._ensemble import narrowed
from kernelclust.evaluation._runner import Failure, Progress, run_fits
from kernelclust.evaluation._settings import DIAGNOSTICS, Outcome, Setting
from kernelclust.evaluation._store import Store

Folder: TypeAlias = str | PathLike[str] | None
_Runs: TypeAlias = list[tuple[Ints, list[float]]]  # each run's labels and diagnostics


def sweep(
    plans: Sequence[Sequence[Setting]],
    *,
    folder: Folder = None,
    progress: Progress = None,
    n_jobs: int | None = None,
) -> list[list[Outcome]]:
    """The outcome of each setting. It depends on neither the workers nor the order of the work."""
    settings = [setting for plan in plans for setting in plan]
    outcomes = {setting: Outcome(error=setting.error) for setting in settings if setting.error}
    runnable = [setting for setting in settings if not setting.error]
    store = None if folder is None else Store(folder, runnable)
    outcomes |= {setting: saved for setting in runnable if store and (saved := store.load(setting))}
    report = progress or (lambda done, total: None)
    report(len(outcomes), len(settings))

    by_kernel: dict[tuple[int, str], list[Setting]] = {}
    for setting in runnable:
        if setting not in outcomes:
            width = str(getattr(setting.estimator, "sigma", None))
            by_kernel.setdefault((id(setting.X), width), []).append(setting)
    waiting = [setting for group in by_kernel.values() for setting in group]

    def arguments() -> Iterator[tuple[Setting, Cache]]:
        """Settings of one kernel run in a row and share a cache, which is then freed."""
        for group in by_kernel.values():
            cache: Cache = {}
            yield from ((setting, cache) for setting in group)

    def receive(number: int, result: Outcome | Failure) -> None:
        setting = waiting[number]
        outcomes[setting] = Outcome(error=result.reason) if isinstance(result, Failure) else result
        if store and isinstance(result, Outcome):  # the cause of a failure may pass
            store.save(setting, result)
        report(len(outcomes), len(settings))

    n_rows = max((setting.X.shape[0] for setting in waiting), default=0)
    run_fits(_run_setting, arguments(), receive, n_rows=n_rows, n_jobs=n_jobs, in_order=False)
    return [[outcomes[setting] for setting in plan] for plan in plans]


def _run_setting(setting: Setting, cache: Cache) -> Outcome:
    start = time.perf_counter()
    runs = _stacked_runs(setting, cache) if setting.stacks else _separate_runs(setting)
    seconds = (time.perf_counter() - start) / len(runs)
    # Numbered alike, runs that found the same partition are equal and are scored only once.
    labels = np.array([renumber(labels) for labels, _ in runs])
    diagnostics = np.array([values for _, values in runs], np.float64)
    return Outcome(narrowed(labels), diagnostics, seconds)


def _stacked_runs(setting: Setting, cache: Cache) -> _Runs:
    return [
        (
            np.asarray(run.memberships).argmax(1) if setting.first_of_ties else run.labels,
            [getattr(run, name) for name in DIAGNOSTICS],
        )
        for run in setting.stacked_runs(cache)
    ]


def _separate_runs(setting: Setting) -> _Runs:
    solutions = map(setting.solve, setting.seeds)
    return [(solution.labels, _diagnostics(solution.estimator)) for solution in solutions]


def _diagnostics(estimator: Any) -> list[float]:
    found = {name: getattr(estimator, f"{name}_", np.nan) for name in DIAGNOSTICS}
    if hasattr(estimator, "inertia_"):
        found["objective"] = estimator.inertia_
    elif hasattr(estimator, "lower_bound_"):  # of a mixture's log likelihood
        found["objective"] = -estimator.lower_bound_
    return [float(value) if isinstance(value, Real) else np.nan for value in found.values()]
