"""The rows that an index works on: checked, centred and, when asked, sampled."""

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from kernelclust.core.arrays import NOISE, Ints, Matrix, Seed, generator
from kernelclust.core.checks import check_number, check_values
from kernelclust.core.distances import distant_origin, moved
from kernelclust.metrics.labels import cluster_sizes

_LEAST_PER_CLUSTER = 30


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
        sizes = cluster_sizes(codes)
        least = np.clip(size // len(sizes), 2, _LEAST_PER_CLUSTER)
        quotas = np.maximum(np.ceil(sizes * size / sizes.sum()), least)
        rows = preference[codes[preference] != NOISE]
        narrow = codes[rows].astype(np.min_scalar_type(len(sizes)))  # NumPy then sorts by radix
        rows = rows[np.argsort(narrow, kind="stable")]
        rank = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        codes[rows[rank >= np.repeat(quotas, sizes)]] = NOISE
    return stacked
