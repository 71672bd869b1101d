"""The unit of work in a sweep: the repeated runs of one method at one setting."""

import time
from copy import copy
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import joblib
import numpy as np

from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.cache import Cache
from kernelclust._utils.labels import renumber
from kernelclust._utils.sampling import generator, sample_indices
from kernelclust._utils.threads import one_thread
from kernelclust.cmeans._base import CentralClusterer
from kernelclust.methods._any_estimator import fit_labels, fit_predictor
from kernelclust.methods._method import seeded

# What the central methods tell of each run. Other methods leave these as NaN.
DIAGNOSTICS = ("objective", "n_iter", "n_distinct", "flat", "decided")


@dataclass(frozen=True, eq=False)
class Cell:
    """An estimator, the rows to fit it to and a seed for each run. It never holds labels."""

    estimator: Any
    X: Matrix
    seeds: tuple[int, ...]
    max_rows: int | None = None
    # Where memberships round to a tie, the paper takes the first cluster and we the nearest.
    first_of_ties: bool = False


@dataclass(frozen=True)
class Outcome:
    """The runs of a cell, or the reason why there are none."""

    labels: Ints = field(default_factory=lambda: np.empty((0, 0), int))  # runs x rows
    diagnostics: Floats = field(default_factory=lambda: np.empty((0, len(DIAGNOSTICS))))
    seconds: float = np.nan  # per run
    error: str = ""

    @property
    def best_run(self) -> int:
        """The run that restarts would keep: the one of lowest objective, or else the first."""
        objectives = self.diagnostics[:, DIAGNOSTICS.index("objective")]
        return int(np.nan_to_num(objectives, nan=np.inf).argmin())

    @property
    def best_labels(self) -> Ints:
        return np.asarray(self.labels[self.best_run], np.intp)

    @classmethod
    def failure(cls, error: Exception) -> "Outcome":
        return cls(error=" ".join(f"{type(error).__name__}: {error}".split()))


def run_cell(cell: Cell, cache: Cache) -> Outcome:
    """Do a cell's runs on one thread. `cache` holds the kernel that cells of one width share."""
    start = time.perf_counter()
    try:
        # On Dask, scikit-learn would send each of its own small joblib tasks to the cluster too.
        with one_thread(), joblib.parallel_config(backend="sequential"):
            runs = _stacked_runs(cell, cache) if _stacks(cell) else _separate_runs(cell)
    except Exception as error:  # a user's estimator may raise anything
        return Outcome.failure(error)
    labels, diagnostics = runs
    seconds = (time.perf_counter() - start) / len(cell.seeds)
    # Numbered alike, runs that found the same partition are equal and are scored only once.
    compact = np.array([renumber(run) for run in labels], np.min_scalar_type(-2 - labels.max()))
    return Outcome(compact, diagnostics, seconds)


def _stacks(cell: Cell) -> bool:
    """Whether the runs are single random starts on all rows, which can share each pass."""
    estimator = cell.estimator
    if not isinstance(estimator, CentralClusterer) or cell.max_rows is not None:
        return False
    return estimator.n_init == 1 and isinstance(estimator.init, str)


def _stacked_runs(cell: Cell, cache: Cache) -> tuple[Ints, Floats]:
    estimator = copy(cell.estimator)  # a clone takes as long as a small run
    estimator.random_state = cell.seeds[0]
    runs = estimator.fit_runs(cell.X, len(cell.seeds), cache=cache)
    diagnostics = [[getattr(run, name) for name in DIAGNOSTICS] for run in runs]
    labels = [run.memberships.argmax(1) if cell.first_of_ties else run.labels for run in runs]
    return np.array(labels), np.array(diagnostics, dtype=np.float64)


def _separate_runs(cell: Cell) -> tuple[Ints, Floats]:
    X, labels, diagnostics = cell.X, [], []
    for seed in cell.seeds:
        estimator = seeded(cell.estimator, seed)
        if cell.max_rows is None:
            labels.append(fit_labels(estimator, X))
        else:
            sample = X[sample_indices(X.shape[0], cell.max_rows, generator(seed))]
            labels.append(fit_predictor(estimator, sample)[1].labels(X))
        diagnostics.append(_diagnostics(estimator))
    return np.array(labels), np.array(diagnostics, dtype=np.float64)


def _diagnostics(estimator: Any) -> list[float]:
    found = {name: getattr(estimator, f"{name}_", np.nan) for name in DIAGNOSTICS}
    if hasattr(estimator, "inertia_"):
        found["objective"] = estimator.inertia_
    elif hasattr(estimator, "lower_bound_"):  # of a mixture's log likelihood
        found["objective"] = -estimator.lower_bound_
    return [float(value) if isinstance(value, Real) else np.nan for value in found.values()]
