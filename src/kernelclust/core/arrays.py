"""Array types, and small operations on them that every algorithm needs."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[Any]  # float32 or float64
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # a 2-D NumPy array or a SciPy sparse matrix
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None

NOISE = -1


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def generator(seed: Seed) -> np.random.Generator:
    """A random generator that never touches NumPy's global one."""
    if isinstance(seed, np.random.RandomState):
        return np.random.default_rng(seed.randint(2**31 - 1))
    return np.random.default_rng(seed)


def draw_seed(rng: np.random.Generator) -> int:
    """A seed that any library takes."""
    return int(rng.integers(2**31))


def sample_indices(n_rows: int, size: int, rng: np.random.Generator) -> Ints:
    """At most `size` distinct row numbers, in order."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(rng.choice(n_rows, size, replace=False, shuffle=False))


def renumber(labels: Ints) -> Ints:
    """Number clusters from 0 in order of first appearance. Noise stays noise."""
    lowest = min(int(labels.min(initial=0)), NOISE)
    if int(labels.max(initial=0)) - lowest > 2 * len(labels):  # too far apart for a table
        labels = np.where(labels == NOISE, NOISE, np.unique(labels, return_inverse=True)[1])
        lowest = NOISE
    places = labels.astype(np.intp) - lowest
    first = np.full(places.max(initial=-lowest) + 1, len(labels))
    np.minimum.at(first, places, np.arange(len(labels)))
    first[NOISE - lowest] = len(labels)
    number = np.argsort(np.argsort(first))
    number[NOISE - lowest] = NOISE
    return number[places]


def weighted_median(values: Floats, weights: Floats | None = None) -> float:
    """The least value with half of the weight at or below it."""
    if weights is None or weights.min() == weights.max():
        middle = (len(values) - 1) // 2
        return float(np.partition(values, middle)[middle])
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
