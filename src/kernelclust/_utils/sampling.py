"""Random streams, and every way to draw rows that does not look at their values.

`_numerics.coreset` draws by the values, so that small far groups are not missed.
"""

from functools import lru_cache
from typing import TypeAlias

import numpy as np

from kernelclust._utils.arrays import Floats, Ints, Matrix

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None

_STREAM_KEY = 0x6B636C75
_LEAST_PER_CLUSTER = 30


def generator(seed: Seed) -> np.random.Generator:
    """The one source of random numbers. It never touches NumPy's global state.

    Its stream differs from that of `default_rng(seed)`. A user's data may come from that stream,
    and a sample drawn in step with it would hold one class alone.
    """
    if isinstance(seed, np.random.RandomState):
        seed = int(seed.randint(2**31 - 1))
    elif isinstance(seed, np.random.Generator):
        seed = draw_seed(seed)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAM_KEY,)))


def draw_seed(rng: np.random.Generator) -> int:
    """A seed that any library takes."""
    return int(rng.integers(2**31))


def sample_indices(n_rows: int, size: int, rng: np.random.Generator) -> Ints:
    """At most `size` distinct row numbers, in order."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(rng.choice(n_rows, size, replace=False, shuffle=False))


def some_rows(X: Matrix, size: int) -> Matrix:
    """At most `size` rows, the same on every call. A stride could fall in step with a pattern."""
    return X if X.shape[0] <= size else X[_fixed_indices(X.shape[0], size)]


@lru_cache(maxsize=16)
def _fixed_indices(n_rows: int, size: int) -> Ints:
    return sample_indices(n_rows, size, generator(0))


def weighted_sample(weights: Floats, size: int, rng: np.random.Generator) -> Ints:
    """At most `size` distinct row numbers, in order, drawn in proportion to positive weights."""
    if len(weights) <= size:
        return np.arange(len(weights))
    arrival = rng.exponential(size=len(weights)) / weights
    return np.sort(np.argpartition(arrival, size)[:size])


def stratified_sample(labels: Ints, size: int, preference: Ints | None = None) -> Ints:
    """About `size` row numbers, in order: each cluster its share, and a rare one more than that.

    `preference` lists the rows that may be drawn, in random order. Labellings that share it get
    samples that overlap.
    """
    if len(labels) <= size:
        return np.arange(len(labels))
    rows = generator(0).permutation(len(labels)) if preference is None else preference
    codes = labels[rows] - labels.min()
    sizes = np.bincount(codes)
    least = np.clip(size // np.count_nonzero(sizes), 2, _LEAST_PER_CLUSTER)
    quotas = np.maximum(np.ceil(sizes * size / len(rows)), least)
    narrow = codes.astype(np.min_scalar_type(len(sizes)))  # NumPy then sorts by radix
    rank = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.sort(rows[np.argsort(narrow, kind="stable")][rank < np.repeat(quotas, sizes)])


def draw_seeds(random_state: Seed, count: int) -> tuple[int, ...]:
    """A seed for each repeat. All settings share them, so that they meet the same luck."""
    return tuple(generator(random_state).integers(2**31 - 1, size=count).tolist())
