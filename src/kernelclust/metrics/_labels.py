"""Labels of any type as whole numbers, and the one policy on noise.

A row labelled -1 is noise. It is never left out of a score, or a method could win by
rejecting every hard row. Against known classes the noise is one more group; in an index of
the data alone it earns nothing.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.labels import NOISE, indicators


def label_array(labels: ArrayLike, name: str) -> NDArray[Any]:
    values = np.asarray(labels)
    if values.dtype.kind in "US":  # NumPy would turn the NaN or -1 in a list of words into a word
        values = np.asarray(labels, dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 or not len(values):
        raise ValueError(f"{name} must hold one label per row; got shape {values.shape}.")
    return values


def encode(labels: ArrayLike, name: str = "labels") -> tuple[Ints, NDArray[Any]]:
    """The position of each label among the distinct labels, and those labels in order."""
    values = label_array(labels, name)
    if values.dtype.kind == "i" and int(values.max()) - (least := int(values.min())) < len(values):
        # A sweep encodes thousands of short labellings, and a table is far quicker than a hash.
        places = np.subtract(values, least, dtype=np.intp)
        is_used = np.bincount(places) > 0
        return (is_used.cumsum() - 1)[places], is_used.nonzero()[0] + least
    codes, names = pd.factorize(values, sort=True)
    if codes.min() < 0:
        missing = np.flatnonzero(codes < 0)
        raise ValueError(
            f"{name} has {len(missing)} missing value(s), the first at position {missing[0]}."
        )
    return codes, names


def cluster_codes(labels: ArrayLike, n_rows: int | None = None) -> Ints:
    """The clusters numbered from 0 in the order of their labels. Noise stays -1."""
    codes, names = encode(labels)
    if n_rows is not None and len(codes) != n_rows:
        raise ValueError(f"There are {len(codes)} labels for {n_rows} rows.")
    is_cluster = names != NOISE
    numbers: Ints = np.where(is_cluster, np.cumsum(is_cluster) - 1, NOISE)
    return numbers[codes] if not is_cluster.all() else codes


def cluster_sizes(codes: Ints) -> Ints:
    """The number of rows in each cluster of `cluster_codes`."""
    return np.bincount(codes - NOISE)[1:]


def cluster_means(X: Matrix, codes: Ints) -> Floats:
    """The mean row of each cluster of `cluster_codes`."""
    return np.asarray(dense(indicators(codes - NOISE) @ X)[1:] / cluster_sizes(codes)[:, None])


def scorable_codes(labels: ArrayLike, n_rows: int) -> Ints:
    """`cluster_codes` for an index that compares clusters with each other."""
    codes = cluster_codes(labels, n_rows)
    if codes.max() < 1:
        raise ValueError(
            f"This index needs at least 2 clusters besides noise; there are {codes.max() + 1}."
        )
    return codes


def coverage(labels: ArrayLike) -> float:
    """The share of rows that are in a cluster, and not noise (-1).

    Parameters
    ----------
    labels : array-like of shape (n_rows,)
    """
    return float(np.mean(cluster_codes(labels) != NOISE))
