"""Array types, and small operations on them that every algorithm needs."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[Any]  # float32 or float64
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # a 2-D NumPy array or a SciPy sparse matrix


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def with_int32_indices(matrix: Matrix) -> Matrix:
    """The same matrix, as scikit-learn's Manhattan distance needs it if it is sparse."""
    if not sparse.issparse(matrix):
        return matrix
    rows = matrix.tocsr()
    return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), shape=rows.shape)


def weighted_median(values: Floats, weights: Floats | None = None) -> float:
    """The least value with half of the weight at or below it."""
    if weights is None or weights.min() == weights.max():
        middle = (len(values) - 1) // 2
        return float(np.partition(values, middle)[middle])
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
