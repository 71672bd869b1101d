"""The silhouette: how much nearer a row is to its own cluster than to the next one."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.checks import check_choice
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import Seed
from kernelclust.metrics._distance_sums import distance_sums
from kernelclust.metrics._labels import cluster_sizes, scorable_codes
from kernelclust.metrics._rows import checked_rows, sampled_codes
from kernelclust.metrics._spaces import Space, distance_tiles

Average: TypeAlias = Literal["rows", "clusters"]


def silhouette(
    X: Matrix,
    labels: ArrayLike,
    *,
    average: Average = "rows",
    sample_size: int | None = None,
    random_state: Seed = 0,
    **space: Unpack[Space],
) -> float:
    """The mean silhouette, from -1 to 1. Higher is better; it favours round clusters.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_rows, n_columns)
        Or of shape (n_rows, n_rows), where the metric or the kernel is "precomputed".
    labels : array-like of shape (n_rows,)
        Noise (-1) is nobody's next cluster, and the mean is multiplied by the coverage.
    average : {"rows", "clusters"}, default="rows"
        Whether every row or every cluster has the same weight.
    sample_size : int, optional
        Estimate from about this many rows, drawn within clusters so that rare ones survive.
        By default the value is exact, in quadratic time and linear memory.
    random_state : int, Generator or None, default=0
        Seeds the sample.
    metric : str or callable, default="euclidean"
        Any metric of `sklearn.metrics.pairwise_distances`, or "precomputed".
    p : float, default=2
        The power of the "minkowski" metric.
    kernel : str or callable, optional
        Measure distances in the feature space of this kernel: "rbf", "laplacian",
        "polynomial", "linear", "cosine", "precomputed" or a function of two sets of rows.
    sigma : float, optional
        The kernel's width. By default, the median distance between rows.
    """
    scores = silhouettes(
        X, [labels], average=average, sample_size=sample_size, random_state=random_state, **space
    )
    return float(scores[0])


def silhouettes(
    X: Matrix,
    labellings: Iterable[ArrayLike],
    *,
    average: Average = "rows",
    sample_size: int | None = None,
    random_state: Seed = 0,
    **space: Unpack[Space],
) -> Floats:
    """The `silhouette` of each labelling of the same rows, from one pass over the distances.

    Parameters
    ----------
    X, average, sample_size, random_state, **space
        As in `silhouette`.
    labellings : iterable of array-like of shape (n_rows,)

    Returns
    -------
    ndarray of shape (n_labellings,)
    """
    check_choice("average", average, ["rows", "clusters"])
    X = checked_rows(X)
    complete = [scorable_codes(labels, X.shape[0]) for labels in labellings]
    if not complete:
        return np.empty(0)
    sampled = sampled_codes(complete, sample_size, random_state)
    scores = []
    for codes, chosen, values in zip(complete, sampled, _values(X, sampled, space), strict=True):
        means = np.bincount(chosen - NOISE, values)[1:] / cluster_sizes(chosen)
        sizes = cluster_sizes(codes)
        mean = np.average(means, weights=sizes if average == "rows" else None)
        scores.append(mean * sizes.sum() / len(codes))
    return np.array(scores)


def silhouette_rows(X: Matrix, labels: ArrayLike, **space: Unpack[Space]) -> Floats:
    """The exact silhouette of each row. Noise, and a row alone in its cluster, get 0.

    Parameters
    ----------
    X, labels, **space
        As in `silhouette`.

    Returns
    -------
    ndarray of shape (n_rows,)
    """
    X = checked_rows(X)
    return np.asarray(_values(X, scorable_codes(labels, X.shape[0])[None], space)[0])


def _values(X: Matrix, labellings: Ints, space: Space) -> Floats:
    """The silhouettes, of shape (n_labellings, n_rows)."""
    used = np.flatnonzero((labellings != NOISE).any(axis=0))
    order = used[np.lexsort(labellings[:, used])]
    codes = labellings[:, order]
    sizes = [cluster_sizes(labels) for labels in codes]
    # Each labelling has a slot for its noise, then one for each cluster.
    firsts = np.cumsum([1, *(len(counts) + 1 for counts in sizes[:-1])])
    slots = np.ascontiguousarray(codes.T + firsts)

    values = np.zeros(labellings.shape)
    for panel, sums in distance_sums(distance_tiles(X, order, **space), slots):
        for result, labels, first, counts in zip(values, codes, firsts, sizes, strict=True):
            result[order[panel]] = _ratios(sums[first : first + len(counts)], labels[panel], counts)
    return values


def _ratios(sums: Floats, codes: Ints, sizes: Ints) -> Floats:
    """Silhouettes from the summed distances to each cluster, which are overwritten."""
    own = codes, np.arange(len(codes))
    within = sums[own] / np.maximum(sizes[codes] - 1, 1)
    sums[own] = np.inf
    sums /= sizes[:, None]
    between = sums.min(axis=0)
    larger = np.maximum(within, between)
    defined = (codes != NOISE) & (sizes[codes] > 1) & (larger > 0)
    return np.asarray(np.divide(between - within, larger, out=np.zeros(len(codes)), where=defined))
