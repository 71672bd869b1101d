"""One fit to a perturbed problem, with every row labelled, and many such fits side by side."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import joblib
import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from kernelclust._base import Clusterer
from kernelclust._numerics.predictors import NeighbourVote, Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.checks import check_number
from kernelclust._utils.labels import renumber
from kernelclust._utils.sampling import draw_seed, sample_indices
from kernelclust._utils.threads import one_thread, parallel_map, row_slices, thread_count
from kernelclust._warnings import CollapseWarning
from kernelclust.methods._any_estimator import fit_labels, fit_predictor
from kernelclust.methods._method import Method, seeded
from kernelclust.metrics._rows import checked_rows

Result = TypeVar("Result")


@dataclass(frozen=True)
class Solution:
    """Every row's cluster and memberships, and the plain-data rule that gave them, if any."""

    labels: Ints
    memberships: Floats | None = None
    predictor: Predictor | None = None


@dataclass(frozen=True)
class Trial:
    """An estimator, all the rows, and the numbers of those on which it is fitted."""

    estimator: Any
    X: Matrix
    rows: Ints

    @classmethod
    def of(cls, estimator: Any, X: Matrix) -> Self:
        """The unperturbed trial. A pipeline's earlier steps are fitted once, on all rows."""
        Method(type(estimator).__name__, estimator).check()
        while isinstance(estimator, Pipeline):
            X = clone(estimator[:-1]).fit_transform(X) if len(estimator) > 1 else X
            estimator = estimator[-1]
        X = checked_rows(X)
        return cls(estimator, X, np.arange(X.shape[0]))

    def sampled(self, size: int, rng: np.random.Generator) -> Self:
        return replace(self, rows=self.rows[sample_indices(len(self.rows), size, rng)])

    def solve(self, rng: np.random.Generator, *, soft: bool) -> Solution:
        """Fit with a new seed and assign the other rows. Memberships come only if `soft`."""
        estimator = seeded(self.estimator, draw_seed(rng))
        if takes_pairs(estimator):
            return Solution(self._labels_from_pairs(estimator))
        fitted = self.X if len(self.rows) == self.X.shape[0] else self.X[self.rows]
        known, predictor = fit_predictor(estimator, fitted)
        is_stand_in = isinstance(predictor, NeighbourVote) and not isinstance(estimator, Clusterer)
        if is_stand_in and hasattr(estimator, "predict"):
            labels = np.asarray(estimator.predict(self.X))
            # A rule that contradicts the fit, as by knowing no noise, is not the method's own.
            if np.array_equal(renumber(labels[self.rows]), known):
                is_soft = soft and hasattr(estimator, "predict_proba")
                return Solution(labels, estimator.predict_proba(self.X) if is_soft else None)
        labels = self._completed(known, lambda rest: predictor.labels(self.X[rest]))
        return Solution(labels, predictor.memberships(self.X) if soft else None, predictor)

    def _labels_from_pairs(self, estimator: Any) -> Ints:
        """A row that is left out of a precomputed matrix joins the nearest row in it."""
        known = fit_labels(estimator, self.X[np.ix_(self.rows, self.rows)])

        def nearest(rest: Ints) -> Ints:
            if sparse.issparse(self.X):
                raise ValueError("Rows cannot be left out of a sparse precomputed matrix.")
            cells = self.X[np.ix_(rest, self.rows)]
            are_distances = getattr(estimator, "metric", None) == "precomputed"
            gaps = cells if are_distances else self.X.diagonal()[self.rows] - 2 * cells
            return np.asarray(known[gaps.argmin(axis=1)])

        return self._completed(known, nearest)

    def _completed(self, known: Ints, assign: Callable[[Ints], Ints]) -> Ints:
        labels = np.empty(self.X.shape[0], dtype=np.intp)
        labels[self.rows] = known
        rest = np.delete(np.arange(len(labels)), self.rows)
        if len(rest):
            labels[rest] = assign(rest)
        return labels


def takes_pairs(estimator: Any) -> bool:
    """Whether the estimator is fitted on a precomputed matrix of rows against rows."""
    choices = (getattr(estimator, name, None) for name in ("metric", "kernel", "affinity"))
    return any(isinstance(choice, str) and choice == "precomputed" for choice in choices)


def repeated(
    work: Callable[[int, np.random.Generator], Result],
    times: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Iterator[Result | Exception]:
    """The result of each repeat, or what it raised, in order.

    Each repeat has its own generator and a single thread, so `n_jobs` changes no result.
    """
    check_number("n_jobs", n_jobs, at_least=-1, whole=True, also=[None])
    n_threads = None if n_jobs is None else joblib.effective_n_jobs(n_jobs)
    generators = rng.spawn(times)

    def attempt(number: int) -> Result | Exception:
        try:
            with one_thread():
                return work(number, generators[number])
        except Exception as error:
            return error.with_traceback(None)  # the frames hold a copy of the data

    for batch in row_slices(times, 5 * (n_threads or thread_count())):
        limit = threadpool_limits(n_threads, "blas") if n_threads else nullcontext()
        with limit, warnings.catch_warnings():
            # A poor fit to a perturbed problem is a finding, and shows in the scores.
            warnings.simplefilter("ignore", CollapseWarning)
            warnings.simplefilter("ignore", ConvergenceWarning)
            results = parallel_map(attempt, range(batch.start, batch.stop))
        yield from results


def reasons(errors: list[Exception], times: int) -> tuple[str, ...]:
    """The errors in words. Where every repeat failed, there is nothing to report on."""
    texts = tuple(f"{type(error).__name__}: {error}" for error in errors)
    if len(errors) == times:
        raise ValueError(f"All {times} fits failed. The first: {texts[0]}") from errors[0]
    return texts
