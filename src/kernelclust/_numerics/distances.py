"""Euclidean distances at the speed of a matrix product, without its loss of digits."""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from kernelclust._utils.arrays import Floats, Ints, Matrix, dense, weighted_median
from kernelclust._utils.jit import jit
from kernelclust._utils.sampling import some_rows


def squared_norms(X: Matrix) -> Floats:
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", X, X))


def inner_products(A: Matrix, B: Matrix) -> Floats:
    """`A @ B.T` as a C-ordered array, whichever of the two is sparse."""
    return np.ascontiguousarray(dense(A @ B.T))


def distant_origin(X: Matrix) -> Floats | None:
    """A point amid the rows if they lie far from zero for their spread, else None.

    It is a median, because one far outlier would drag a mean away from all other rows.
    """
    probe = some_rows(X, 64)
    middle, columns = probe.shape[0] // 2, np.arange(X.shape[1])
    if sparse.issparse(X):  # any other column has a median of 0
        columns = np.flatnonzero(np.bincount(probe.nonzero()[1]) > middle)
    origin = np.zeros(X.shape[1])
    origin[columns] = np.partition(dense(probe[:, columns]), middle, axis=0)[middle]
    spread = np.partition(squared_norms(moved(probe, origin, np.float64)), middle)[middle]
    return origin if origin @ origin > 4 * spread else None


def moved(X: Matrix, origin: Floats | None, dtype: DTypeLike) -> Matrix:
    """`X - origin` in `dtype`: `X` itself where that changes nothing."""
    if origin is None:
        return X.astype(dtype, copy=False)
    if sparse.issparse(X):
        origins = sparse.csr_array(origin[None])[np.zeros(X.shape[0], int)]
        return sparse.csr_array(X - origins, dtype=dtype)
    return np.subtract(X, origin, out=np.empty(X.shape, dtype), casting="same_kind")


@jit
def _finish(products: Floats, a_norms: Floats, b_norms: Floats, least_share: float) -> Ints:
    """Turn products into distances in place, and mark with -1 those that lost their digits."""
    n_lost = np.empty(len(a_norms), np.int64)
    for i in range(len(a_norms)):
        row, lost = products[i], 0
        for j in range(len(b_norms)):
            total = a_norms[i] + b_norms[j]
            distance = total - row[j] - row[j]
            cancelled = distance < least_share * total
            row[j] = -1 if cancelled else distance
            lost += cancelled
        n_lost[i] = lost
    return n_lost


@jit
def _redo_marked(distances: Floats, n_lost: Ints, A: Floats, B: Floats) -> None:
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


def to_distances(
    products: Floats,
    a_norms: Floats,
    b_norms: Floats,
    coordinates: tuple[Matrix, Matrix] | None = None,
) -> Floats:
    """Turn inner products (len(A), len(B)) into squared distances, in place.

    Given the `coordinates` A and B, the few pairs that `|a|^2 + |b|^2 - 2 a.b` cannot resolve are
    computed directly, so equal rows are exactly 0 apart wherever they lie. Without them rounding
    can leave a distance just below 0, which is kept, since it still ranks the pairs.
    """
    if coordinates is None:
        _finish(products, a_norms, b_norms, -np.inf)
        return products
    n_lost = _finish(products, a_norms, b_norms, 1e-3 if products.dtype == np.float32 else 1e-6)
    if np.count_nonzero(n_lost):
        A, B = coordinates
        if sparse.issparse(A) or sparse.issparse(B):
            rows, columns = np.nonzero(products < 0)
            products[rows, columns] = squared_norms(sparse.csr_array(A[rows] - B[columns]))
        else:
            _redo_marked(products, n_lost, np.ascontiguousarray(A), np.ascontiguousarray(B))
    return products


class DistancesTo:
    """Squared distances from any rows to fixed ones, which are prepared once."""

    def __init__(self, targets: Matrix, dtype: DTypeLike | None = None) -> None:
        self.dtype = np.dtype(dtype or np.result_type(targets.dtype, np.float32))
        self.origin = distant_origin(targets)
        self.targets = moved(targets, self.origin, self.dtype)
        if not sparse.issparse(targets):
            self.targets = np.ascontiguousarray(self.targets)
        self.norms = squared_norms(self.targets)

    def __call__(self, X: Matrix) -> Floats:
        X = moved(X, self.origin, self.dtype)
        products = inner_products(X, self.targets)
        return to_distances(products, squared_norms(X), self.norms, (X, self.targets))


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
