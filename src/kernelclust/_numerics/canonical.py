"""An order of rows that does not depend on the order in which they came."""

import numpy as np
from scipy import sparse

from kernelclust._numerics.distances import squared_norms
from kernelclust._utils.arrays import Bools, Floats, Ints, Matrix
from kernelclust._utils.jit import jit
from kernelclust._utils.sampling import generator
from kernelclust._utils.threads import row_slices, stacked_blocks

_TIE_BREAK = 1e-9
_BLOCK_CELLS = 2**20


def distinct_in_order(X: Matrix, weights: Floats | None = None) -> tuple[Ints, Floats]:
    """The number of one copy of each distinct row, and the total weight of its copies."""
    order, is_new = rows_in_order(X)
    totals = np.bincount(np.cumsum(is_new) - 1, None if weights is None else weights[order])
    return order[is_new], totals.astype(np.float64)


def rows_in_order(X: Matrix) -> tuple[Ints, Bools]:
    """The numbers of all rows, and whether each differs from the one before it.

    They are sorted by distance from the mean. Unlike a hash, that order survives rounding error
    and a change of units, origin or column order.
    """
    size = max(1, _BLOCK_CELLS // X.shape[1])
    centre = np.asarray(X.mean(axis=0, dtype=np.float64)).ravel()
    above, below = 1 + _TIE_BREAK * generator(0).random((2, X.shape[1]))
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64)
        keys = X.multiply(X) @ above - 2 * (X @ (below * centre))
    else:
        keys = stacked_blocks(
            lambda rows: _keys(np.ascontiguousarray(X[rows]), centre, above, below), len(X), size
        )
    order = np.argsort(keys, kind="stable")
    is_new = np.r_[True, np.diff(keys[order]) > 0]
    tied = np.flatnonzero(~is_new)
    for block in row_slices(len(tied), size):
        places = tied[block]
        is_new[places] = squared_norms(X[order[places]] - X[order[places - 1]]) > 0
    return order, is_new


@jit
def _keys(X: Floats, centre: Floats, above: Floats, below: Floats) -> Floats:
    """Squared distances from the centre. Each side of each column weighs a trifle differently."""
    keys = np.zeros(len(X))
    for row in range(len(X)):
        total = 0.0
        for column in range(len(centre)):
            offset = X[row, column] - centre[column]
            up, down = above[column], below[column]  # both are read, so that the loop vectorises
            total += offset * offset * (up if offset > 0 else down)
        keys[row] = total
    return keys
