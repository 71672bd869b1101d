"""Cluster numbers: putting them in order, matching them, and their indicator matrix."""

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from kernelclust._utils.arrays import Floats, Ints, Matrix

NOISE = -1
SMALL_TABLE = 250_000  # cells; a larger table of clusters against clusters stays sparse


def appearance_order(labels: Ints, n_clusters: int) -> Ints:
    """The clusters in the order of their first rows; those with no row come last."""
    first = np.full(n_clusters + 1, len(labels))  # noise takes the last place
    np.minimum.at(first, labels, np.arange(len(labels)))
    return np.argsort(first[:-1], kind="stable")


def renumber(labels: Ints) -> Ints:
    """Number clusters from 0 in order of first appearance. Noise stays noise."""
    if labels.min(initial=0) < NOISE or labels.max(initial=0) > 2 * len(labels):
        labels = np.where(labels == NOISE, NOISE, np.unique(labels, return_inverse=True)[1])
    labels = labels.astype(np.intp, copy=False)
    order = appearance_order(labels, int(labels.max(initial=NOISE)) + 1)
    return np.asarray(np.append(np.argsort(order), NOISE)[labels])


def indicators(labels: Ints) -> Matrix:
    """The sparse 0/1 matrix of clusters against rows, for labels without noise."""
    return sparse.csc_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))


def best_partners(rows: Ints, columns: Ints, overlaps: Floats, shape: tuple[int, int]) -> Ints:
    """Each row's column in the one-to-one matching of most overlap, or -1 if it has none.

    The table is given by its cells, which may repeat.
    """
    if shape[0] * shape[1] <= SMALL_TABLE:
        table = np.bincount(rows * shape[1] + columns, overlaps, shape[0] * shape[1])
        matched, found = linear_sum_assignment(table.reshape(shape), maximize=True)
    else:
        # The sparse solver matches every row, so each gets a spare column of its own.
        # All gains are raised by one, because the solver reads zero as "no edge".
        cells = sparse.csr_array((overlaps, (rows, columns)), shape, np.float64)
        cells.data += 1
        gains = sparse.hstack([cells, sparse.eye_array(shape[0])], format="csr")
        matched, found = min_weight_full_bipartite_matching(gains, maximize=True)
    partners = np.full(shape[0], -1)
    partners[matched] = np.where(found < shape[1], found, -1)
    return partners


def matching_numbers(
    reference: Ints, labels: Ints, weights: Floats | None = None, n_clusters: int = 0
) -> Ints:
    """For each cluster of `labels`, the number of its match in `reference`, or an unused one."""
    n_clusters = max(n_clusters, int(labels.max()) + 1)
    size = max(n_clusters, int(reference.max()) + 1)
    both = (reference != NOISE) & (labels != NOISE)
    overlaps = np.ones(both.sum()) if weights is None else weights[both]
    numbers = best_partners(labels[both], reference[both], overlaps, (n_clusters, size))
    unmatched = numbers < 0
    numbers[unmatched] = np.setdiff1d(np.arange(size), numbers)[: unmatched.sum()]
    return numbers


def numbered_like(reference: Ints, labels: Ints) -> Ints:
    """`labels`, with each cluster under the number of its match in `reference`."""
    return np.asarray(np.append(matching_numbers(reference, labels), NOISE)[labels])
