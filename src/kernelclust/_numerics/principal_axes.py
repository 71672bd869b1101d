"""Principal axes of dense or sparse rows."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.sampling import draw_seed, generator

_EXACT_COLUMNS = 800
_SPARSE_SHARE = 0.05  # of the cells; products with fewer values are quicker in sparse form


def principal_axes(X: Matrix, rank: int) -> tuple[Floats, Floats, Floats]:
    """The mean, the largest variances, and their axes as columns."""
    if not sparse.issparse(X) and X.shape[1] > _EXACT_COLUMNS and np.mean(X != 0) < _SPARSE_SHARE:
        X = sparse.csr_array(X)
    if sparse.issparse(X) and X.shape[1] <= _EXACT_COLUMNS:
        X = X.toarray()
    mean, basis = np.asarray(X.mean(axis=0, dtype=np.float64)).ravel(), None
    rows = X.astype(np.float64) if sparse.issparse(X) else X - mean
    if X.shape[1] > _EXACT_COLUMNS:  # one more axis, since sparse rows keep their mean
        size = min(rank + 1, *X.shape)
        basis = randomized_svd(rows, size, n_iter=3, random_state=draw_seed(generator(0)))[2].T
        rows = rows @ basis
        rows -= rows.mean(axis=0)
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    variances, axes = np.maximum(variances[::-1][:rank], 0), axes[:, ::-1][:, :rank]
    return mean, variances, axes if basis is None else basis @ axes


def projected(X: Matrix, centre: Floats, axes: Floats) -> Floats:
    """`(X - centre) @ axes`, without making sparse rows dense."""
    return np.asarray(X @ axes - centre @ axes if sparse.issparse(X) else (X - centre) @ axes)


def principal_components(X: Matrix, rank: int | None = None) -> Floats:
    """The rows on their principal axes, the longest first; by default on all of them."""
    mean, _, axes = principal_axes(X, rank or X.shape[1])
    return projected(X, mean, axes)
