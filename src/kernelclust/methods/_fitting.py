"""Fitting any clusterer on a sample of the rows, and labelling all of them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags

from kernelclust._base import Clusterer
from kernelclust._numerics.predictors import NeighbourVote, Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix, with_int32_indices
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import some_rows
from kernelclust._utils.threads import serial_blas
from kernelclust.methods._library_rules import fit_rule, keeping, places, reorder

_DENSE_VALUES = 50_000_000
_CHECKED_ROWS = 2000


@dataclass(frozen=True)
class Solution:
    """A fitted estimator, every row's cluster, and the plain-data rule for new rows."""

    estimator: Any
    labels: Ints
    predictor: Predictor
    clusters: Ints | None = None  # another library's number for each cluster
    by_predict: bool = False  # whether `predictor` only stands in for the estimator's `predict`

    def memberships(self, X: Matrix) -> Floats | None:
        if takes_pairs(self.estimator):
            return None
        if self.by_predict and hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(X))[:, self.clusters]
        return self.predictor.memberships(X)

    @serial_blas()
    def matching_estimator(self, X: Matrix) -> Any:
        """The estimator, changed or wrapped so that it numbers the rows of `X` as `labels` does."""
        estimator = self.estimator
        if self.clusters is None:
            return estimator
        reorder(estimator, self.clusters)
        if not _predicts_rows(estimator):
            return estimator
        predicted = estimator.predict(_readable(estimator, some_rows(X, _CHECKED_ROWS)))
        if np.array_equal(predicted, some_rows(self.labels, _CHECKED_ROWS)):
            return estimator
        return Renumbered(estimator).adopt(self)


class Renumbered(Clusterer):
    """Stands in for a fitted `estimator` whose own `predict` cannot be made to give the labels."""

    _accepts_sparse = True

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Matrix, y: Any = None) -> Self:
        X = self._training_rows(X)
        return self.adopt(fit_sample(clone(self.estimator), X, in_row_order=True))

    def adopt(self, solution: Solution) -> Self:
        self.estimator_ = solution.estimator
        self.labels_, self.predictor_ = solution.labels, solution.predictor
        return self


def fit_sample(
    estimator: Any, X: Matrix, rows: Ints | None = None, *, in_row_order: bool = False
) -> Solution:
    """Fit `estimator` on these rows of `X`, by default all, and label the others by its rule.

    Another library's clusters are numbered from 0, in its own order or in that of the rows.
    """
    sample, rest = X, np.arange(0)
    if rows is not None and len(rows) < X.shape[0]:
        sample = X[np.ix_(rows, rows)] if takes_pairs(estimator) else X[rows]
        rest = np.delete(np.arange(X.shape[0]), rows)
    sample, by_predict = _readable(estimator, sample), False
    if isinstance(estimator, Clusterer):
        known, predictor = estimator.fit_predict(sample), estimator.predictor_
    else:
        known, predictor = fit_rule(estimator, sample)
        if isinstance(predictor, NeighbourVote) and _predicts_rows(estimator):
            # A rule that contradicts the fit, as by knowing no noise, is not the method's own.
            by_predict = np.array_equal(estimator.predict(sample), known)

    labels = known
    if rows is not None and len(rest):
        labels = np.empty(X.shape[0], np.intp)
        labels[rows] = known
        if takes_pairs(estimator):
            labels[rest] = known[_nearest_in_pairs(estimator, X, rest, rows)]
        elif by_predict:
            labels[rest] = estimator.predict(_readable(estimator, X[rest]))
        else:
            labels[rest] = predictor.labels(X[rest])
    if isinstance(estimator, Clusterer):
        return Solution(estimator, labels, predictor)
    clusters = (pd.unique if in_row_order else np.unique)(labels[labels != NOISE])
    labels, predictor = places(labels, clusters), keeping(predictor, clusters)
    return Solution(estimator, labels, predictor, clusters, by_predict)


def takes_pairs(estimator: Any) -> bool:
    """Whether the estimator is fitted on a precomputed matrix of rows against rows."""
    choices = (getattr(estimator, name, None) for name in ("metric", "kernel", "affinity"))
    return any(isinstance(choice, str) and choice == "precomputed" for choice in choices)


def _predicts_rows(estimator: Any) -> bool:
    return hasattr(estimator, "predict") and not takes_pairs(estimator)


def _nearest_in_pairs(estimator: Any, X: Matrix, rest: Ints, rows: Ints) -> Ints:
    """For each of `rest`, the nearest of `rows` by a precomputed matrix of distances or kernels."""
    if sparse.issparse(X):
        raise ValueError("Rows cannot be left out of a sparse precomputed matrix.")
    block = X[np.ix_(rest, rows)]
    are_distances = getattr(estimator, "metric", None) == "precomputed"
    return np.asarray((block if are_distances else X.diagonal()[rows] - 2 * block).argmin(axis=1))


def _readable(estimator: Any, X: Matrix) -> Matrix:
    """Sparse rows in a form that the estimator takes."""
    if not sparse.issparse(X):
        return X
    if get_tags(estimator).input_tags.sparse:
        return with_int32_indices(X)
    if X.shape[0] * X.shape[1] > _DENSE_VALUES:
        raise ValueError(
            f"{type(estimator).__name__} needs dense rows, and {X.shape[0]:,} x {X.shape[1]:,} "
            "is too large for that. Reduce the columns first, as with TruncatedSVD."
        )
    return X.toarray()
