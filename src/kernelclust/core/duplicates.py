"""Equal rows as one row with their summed weight."""

import numpy as np

from kernelclust.core.arrays import Floats, Ints, Matrix
from kernelclust.core.checks import distinct_rows
from kernelclust.core.neighbours import nearest_neighbours


def merge_duplicates(X: Matrix, weights: Floats | None) -> tuple[Ints, Floats]:
    """The numbers of the distinct rows of positive weight, and the total weight of each."""
    if weights is None:
        kept, weights = np.arange(X.shape[0]), np.ones(X.shape[0])
    else:
        kept = np.flatnonzero(weights)
        X, weights = X[kept], weights[kept]
    distinct = np.array(distinct_rows(X, len(kept)))
    totals = weights[distinct]
    if len(distinct) < len(kept):
        copies = np.delete(np.arange(len(kept)), distinct)
        originals = nearest_neighbours(X[distinct], X[copies], 1)[1][:, 0]
        totals += np.bincount(originals, weights[copies], len(distinct))
    return kept[distinct], totals
