"""The rows that an index works on: checked, centred and, when asked, sampled."""

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from kernelclust._numerics.distances import distant_origin, moved
from kernelclust._utils.arrays import Ints, Matrix
from kernelclust._utils.checks import check_number, check_values
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import Seed, generator, stratified_sample


def checked_rows(X: Matrix) -> Matrix:
    X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False)
    check_values(X)
    return sparse.csr_array(X) if sparse.isspmatrix(X) else X


def centred(X: Matrix) -> Matrix:
    """The rows in float64 without a large offset, whose digits sums and products would lose."""
    return moved(X, distant_origin(X), np.float64)


def sampled_codes(labellings: list[Ints], size: int | None, seed: Seed) -> Ints:
    """The labellings, stacked, with all but about `size` rows of each marked as noise.

    Every cluster keeps its share, and a rare one more than that. All labellings prefer the
    same rows, so that their samples overlap and one pass over the distances serves them all.
    """
    check_number("sample_size", size, at_least=2, whole=True, also=[None])
    stacked = np.array(labellings)
    n_rows = stacked.shape[1]
    if size is None or size >= n_rows:
        return stacked
    preference = generator(seed).permutation(n_rows)
    for codes in stacked:
        kept = stratified_sample(codes, size, preference[codes[preference] != NOISE])
        codes[np.delete(np.arange(n_rows), kept)] = NOISE
    return stacked
