"""Euclidean distances at the speed of a matrix product, without its loss of digits."""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from kernelclust.core.arrays import Floats, Matrix, dense, sample_indices, weighted_median
from kernelclust.core.jit import jit

_PROBE_ROWS = 400


def squared_norms(X: Matrix) -> Floats:
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", X, X))


def inner_products(A: Matrix, B: Matrix) -> Floats:
    """`A @ B.T` as a C-ordered array, whichever of the two is sparse."""
    return np.ascontiguousarray(dense(A @ B.T))


def spaced_rows(X: Matrix, count: int) -> Matrix:
    return X[:: -(-X.shape[0] // count)]


def distant_origin(X: Matrix) -> Floats | None:
    """A point amid the rows if they lie far from zero for their spread, else None.

    It is a median, because one far outlier would drag a mean away from all other rows.
    """
    if sparse.issparse(X):
        return None
    probe = spaced_rows(X, 64)
    middle = len(probe) // 2
    origin = np.partition(probe, middle, axis=0)[middle].astype(np.float64)
    spread = np.partition(squared_norms(probe - origin), middle)[middle]
    return origin if origin @ origin > 4 * spread else None


def moved(X: Matrix, origin: Floats | None, dtype: DTypeLike) -> Matrix:
    """`X - origin` in `dtype`: `X` itself where that changes nothing."""
    if origin is None:
        return X.astype(dtype, copy=False)
    return np.subtract(dense(X), origin, out=np.empty(X.shape, dtype), casting="same_kind")


@jit
def _finish(products: Floats, a_norms: Floats, b_norms: Floats, floor: Floats) -> Floats:
    """Turn `-2 a.b` into distances in place, and mark with -1 those that lost their digits."""
    n_lost = np.zeros(len(a_norms), np.int64)
    for i in range(len(a_norms)):
        row, lost = products[i], np.int32(0)
        for j in range(len(b_norms)):
            total = a_norms[i] + b_norms[j]
            distance = row[j] + total
            cancelled = distance < floor[0] * total
            row[j] = floor[1] if cancelled else distance
            lost = np.int32(lost + np.int32(cancelled))
        n_lost[i] = lost
    return n_lost


@jit
def _redo_marked(distances: Floats, n_lost: Floats, A: Floats, B: Floats) -> None:
    for i in range(len(A)):
        row, left, j = distances[i], n_lost[i], 0
        while left:
            if row[j] < 0:
                total = 0.0
                for column in range(A.shape[1]):
                    total += (A[i, column] - B[j, column]) ** 2
                row[j] = total
                left -= 1
            j += 1


class DistancesTo:
    """Squared distances from any rows to fixed ones, which are prepared once.

    The few pairs that `|a|^2 + |b|^2 - 2 a.b` cannot resolve are computed directly, so equal
    dense rows are exactly 0 apart wherever they lie.
    """

    def __init__(self, targets: Matrix, dtype: DTypeLike | None = None) -> None:
        self.dtype = np.dtype(dtype or np.result_type(targets.dtype, np.float32))
        self.origin = distant_origin(targets)
        self.targets = self._prepared(targets)
        self.doubled = -2 * self.targets
        self.norms = squared_norms(self.targets)
        self.floor = np.array([1e-3 if self.dtype == np.float32 else 1e-6, -1], self.dtype)

    def _prepared(self, X: Matrix) -> Matrix:
        X = moved(X, self.origin, self.dtype)
        return X if sparse.issparse(X) else np.ascontiguousarray(X)

    def __call__(self, X: Matrix) -> Floats:
        X = self._prepared(X)
        distances = inner_products(X, self.doubled)
        n_lost = _finish(distances, squared_norms(X), self.norms, self.floor)
        if not n_lost.any():
            return distances
        if sparse.issparse(X) or sparse.issparse(self.targets):
            rows, columns = np.nonzero(distances < 0)
            distances[rows, columns] = squared_norms(X[rows] - self.targets[columns])
        else:
            _redo_marked(distances, n_lost, X, self.targets)
        return distances


def squared_distances(A: Matrix, B: Matrix) -> Floats:
    """Squared Euclidean distances, of shape (len(A), len(B))."""
    return DistancesTo(B, np.result_type(A.dtype, B.dtype, np.float32))(A)


def median_of_pairs(distances: Floats, weights: Floats | None = None) -> float:
    """The median of a square matrix of distances over pairs that differ, or 1 if none do."""
    apart = distances > 0
    if not apart.any():
        return 1.0
    pair_weights = None if weights is None else np.outer(weights, weights)[apart]
    return weighted_median(distances[apart], pair_weights)


def median_distance(X: Matrix, rng: np.random.Generator, weights: Floats | None = None) -> float:
    """The median distance between rows that differ, from a sample."""
    rows = sample_indices(X.shape[0], _PROBE_ROWS, rng)
    probe = X[rows].astype(np.float64)
    squared = squared_distances(probe, probe)
    return float(np.sqrt(median_of_pairs(squared, None if weights is None else weights[rows])))
