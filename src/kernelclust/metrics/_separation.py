"""An index on the neighbour graph, which is fair to clusters of any shape."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from kernelclust._numerics.graphs import neighbour_graph
from kernelclust._utils.arrays import Ints, Matrix
from kernelclust._utils.checks import check_number, unique_rows
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import Seed
from kernelclust.metrics._labels import coverage, scorable_codes
from kernelclust.metrics._rows import checked_rows, sampled_codes

_N_NEIGHBOURS = 10


def neighbour_separation(
    X: Matrix,
    labels: ArrayLike,
    *,
    n_neighbors: int = _N_NEIGHBOURS,
    sample_size: int | None = None,
    random_state: Seed = 0,
) -> float:
    """How well the clusters keep near neighbours together. Higher is better.

    For each cluster, the share of its edge weight in the locally scaled neighbour graph that
    stays inside it, rescaled so that random labels get 0 and a cluster that no edge leaves
    gets 1. The index is the mean over clusters. Copies of a row are joined to each other and
    share their neighbours, so that they do not crowd out all other rows.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
        Edges to noise (-1) are not counted, and the index is multiplied by the coverage.
    n_neighbors : int, default=10
    sample_size, random_state
        As in `silhouette`.
    """
    check_number("n_neighbors", n_neighbors, at_least=1, whole=True)
    X = checked_rows(X)
    codes = scorable_codes(labels, X.shape[0])
    return separations(X, [codes], sample_size, random_state, n_neighbors)[0]


def separations(
    X: Matrix,
    labellings: list[Ints],
    sample_size: int | None,
    seed: Seed,
    n_neighbors: int = _N_NEIGHBOURS,
) -> list[float]:
    """The index of each labelling, on one graph."""
    rows = np.arange(X.shape[0])
    if sample_size is not None:
        rows = rows[(sampled_codes(labellings, sample_size, seed) != NOISE).any(axis=0)]
    first, nodes = unique_rows(X[rows])
    _, affinity = neighbour_graph(X[rows[first]], n_neighbors)
    return [_kept_inside(affinity, nodes, codes[rows]) * coverage(codes) for codes in labellings]


def _kept_inside(affinity: Matrix, nodes: Ints, codes: Ints) -> float:
    """`nodes` gives the place of each row in the graph."""
    clustered = codes != NOISE
    counts = sparse.csr_array(
        (np.ones(clustered.sum()), (nodes[clustered], codes[clustered])),
        shape=(affinity.shape[0], codes.max() + 1),
    )
    between_clusters = counts.T @ (affinity @ counts + counts)
    totals = between_clusters.sum(axis=1)
    cuts = totals - between_clusters.diagonal()
    volumes = totals - counts.sum(axis=0)  # no row is joined to itself
    by_chance = volumes * (1 - volumes / (volumes.sum() or 1))
    shares = np.divide(cuts, by_chance, out=np.ones(len(cuts)), where=by_chance > 0)
    return float(1 - shares.mean())
