"""Indexes of memberships: arrays of shape (n_rows, n_clusters) whose rows sum to 1."""

import math
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from scipy.special import entr
from sklearn.utils import check_array

from kernelclust._numerics.distances import squared_distances
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.checks import check_number
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import Seed
from kernelclust._utils.threads import parallel_map, row_slices, serial_blas
from kernelclust.metrics._labels import cluster_codes, cluster_sizes
from kernelclust.metrics._rows import centred, checked_rows, sampled_codes
from kernelclust.metrics._silhouette import silhouette_rows
from kernelclust.metrics._spaces import Space

_SUM_TOLERANCE = 0.011  # memberships that were saved with few decimals still pass


def partition_coefficient(memberships: ArrayLike) -> float:
    """Bezdek's mean sum of squared memberships, from 1/k (flat) to 1 (crisp). Higher is better.

    Parameters
    ----------
    memberships : array-like of shape (n_rows, n_clusters)
    """
    shares = _checked_memberships(memberships)
    return float(np.einsum("ij,ij->", shares, shares)) / len(shares)


def partition_entropy(memberships: ArrayLike) -> float:
    """The mean entropy of a row's memberships, from 0 (crisp) to log k (flat). Lower is better.

    Parameters
    ----------
    memberships : array-like of shape (n_rows, n_clusters)
    """
    shares = _checked_memberships(memberships)
    blocks = row_slices(len(shares), 4096)
    return float(sum(parallel_map(lambda rows: entr(shares[rows]).sum(), blocks))) / len(shares)


@serial_blas()
def xie_beni(
    X: Matrix, memberships: ArrayLike, centres: ArrayLike | None = None, *, m: float = 2.0
) -> float:
    """The fuzzy scatter per row over the least squared distance between centres. Lower is better.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_rows, n_columns)
    memberships : array-like of shape (n_rows, n_clusters)
    centres : array-like of shape (n_clusters, n_columns), optional
        By default, the means of the rows weighted by ``memberships ** m``.
    m : float, default=2
        The power to which memberships are raised.

    Returns
    -------
    float
        Infinite where two centres coincide or a cluster is empty.
    """
    check_number("m", m, at_least=1)
    X = checked_rows(X)
    weights = _checked_memberships(memberships, X.shape[0]) ** m
    totals = weights.sum(axis=0)
    if not totals.all():
        return math.inf
    if centres is None:
        X = centred(X)
        points = weights.T @ X / totals[:, None]
    else:
        points = check_array(centres, dtype=np.float64, input_name="centres")
        if points.shape != (shape := (len(totals), X.shape[1])):
            raise ValueError(f"centres must have shape {shape}; got {points.shape}.")
    scatter = np.einsum("ij,ij->", weights, squared_distances(X, points))
    separation = pdist(points, "sqeuclidean").min()
    return float(scatter / (len(weights) * separation)) if separation else math.inf


def fuzzy_silhouette(
    X: Matrix,
    memberships: ArrayLike,
    *,
    alpha: float = 1.0,
    sample_size: int | None = None,
    random_state: Seed = 0,
    **space: Unpack[Space],
) -> float:
    """The mean silhouette, with rows weighted by how clearly they belong. Higher is better.

    A row's weight is the lead of its largest membership over its second (Campello and
    Hruschka, 2006). Memberships that divide nothing, such as flat ones, get 0.

    Parameters
    ----------
    X, sample_size, random_state, **space
        As in `silhouette`.
    memberships : array-like of shape (n_rows, n_clusters)
    alpha : float, default=1
        The power to which the weights are raised.
    """
    check_number("alpha", alpha, at_least=0)
    X = checked_rows(X)
    shares = _checked_memberships(memberships, X.shape[0])
    second, first = np.partition(shares, -2, axis=1)[:, -2:].T
    codes = cluster_codes(shares.argmax(axis=1))
    [sampled] = sampled_codes([codes], sample_size, random_state)
    stands_for = cluster_sizes(codes) / cluster_sizes(sampled)
    weights = (first - second) ** alpha * stands_for[codes] * (sampled != NOISE)
    if not (codes.any() and weights.any()):
        return 0.0
    return float(np.average(silhouette_rows(X, sampled, **space), weights=weights))


def _checked_memberships(memberships: ArrayLike, n_rows: int | None = None) -> Floats:
    """With `n_rows`, for an index that compares clusters in the data."""
    shares: Floats = check_array(
        memberships, dtype=np.float64, ensure_non_negative=True, input_name="memberships"
    )
    if np.abs(np.einsum("ij->i", shares) - 1).max() > _SUM_TOLERANCE:
        raise ValueError(
            "Each row of memberships must sum to 1, in an array of shape (n_rows, n_clusters); "
            f"got shape {shares.shape} with other sums."
        )
    if n_rows is not None and (len(shares) != n_rows or shares.shape[1] < 2):
        raise ValueError(
            f"memberships must have {n_rows} rows and at least 2 clusters; got {shares.shape}."
        )
    return shares
