"""How well clusters are parted: dips in density along the graph or between centres, and leaks."""

import numpy as np
from scipy.spatial.distance import cdist

from kernelclust._criterion.knn_graph import KnnGraph
from kernelclust._numerics.graphs import cluster_cuts
from kernelclust._utils.arrays import Bools, Floats, Ints
from kernelclust._utils.jit import jit
from kernelclust._utils.labels import indicators

_WINDOW = 0.15  # half its width, as a share of the distance between two centres
_LEAST_LINE_ROWS = 3
_MOST_LINE_CELLS = 2**23  # rows times clusters


def leaks(graph: KnnGraph, labels: Ints) -> Floats:
    """For each cluster, the weight of the edges that leave it, over what a random split cuts."""
    cuts, volumes = cluster_cuts(graph.affinity, labels)
    random_cuts = volumes * (1 - volumes / volumes.sum())
    return np.asarray(np.minimum(cuts / np.maximum(random_cuts, 1e-300), 1))


def graph_dips(graph: KnnGraph, labels: Ints, smoothing: int) -> Floats:
    """For each cluster, the share of its mass that stands above the densest pass out of it.

    Density is measured by `smoothing` neighbours, and the 2 / sqrt(rows) that chance gives is
    taken off. This sees clusters of any shape, but loses its edge as columns grow in number.
    """
    sizes, radii = np.bincount(labels), np.ascontiguousarray(graph.radii(smoothing))
    passes = np.full(len(sizes), np.inf)
    _densest_passes(graph.indices, graph.distances, radii, labels, passes)
    level = passes[labels]
    ratios = np.divide(radii, level, out=np.ones(len(radii)), where=radii < level)
    return np.maximum(np.bincount(labels, 1 - ratios**2) / sizes - 2 / np.sqrt(sizes), 0)


@jit
def _densest_passes(
    indices: Ints, distances: Floats, radii: Floats, labels: Ints, passes: Floats
) -> None:
    """Each cluster's least mutual reachability distance to another."""
    for row in range(len(labels)):
        for place in range(indices.shape[1]):
            other = indices[row, place]
            if labels[other] != labels[row]:
                length = max(distances[row, place], radii[row], radii[other])
                passes[labels[row]] = min(passes[labels[row]], length)
                passes[labels[other]] = min(passes[labels[other]], length)


def line_counts(rows: Floats, labels: Ints) -> tuple[Bools, Floats, Floats]:
    """Count the rows of each two clusters in equal windows on the line between their centres.

    This sees only convex clusters, but in any number of columns.

    Returns
    -------
    large : array of shape (n_clusters,)
        Which clusters have enough rows to be counted.
    peaks : array of shape (n_large, n_large)
        `peaks[a, b]` is counted at the centre of `a`, on the line to `b`.
    middles : array of shape (n_large, n_large)
        Counted half way; symmetric, and 0 on the diagonal.
    """
    large = np.bincount(labels) >= _LEAST_LINE_ROWS
    if large.sum() < 2:
        return np.zeros_like(large), np.empty((0, 0)), np.empty((0, 0))
    kept = large[labels]
    rows, labels = rows[kept], (np.cumsum(large) - 1)[labels[kept]]
    member, sizes = indicators(labels), np.bincount(labels)
    centres = member @ rows / sizes[:, None]
    offsets = rows - centres[labels]
    products = offsets @ centres.T
    along = products - products[np.arange(len(rows)), labels][:, None]
    lengths = cdist(centres, centres, "sqeuclidean")[labels]
    # Leave each row out of its own centre, or with many columns any split would show a dip.
    pull = 1 / np.maximum(sizes - 1, 1)[labels, None]
    own = pull * np.einsum("ij,ij->i", offsets, offsets)[:, None]
    lengths += pull * (2 * along + own)
    places = (1 + pull) * (along + own) / np.maximum(lengths, 1e-300)
    # The noise in the centres then shifts a whole cluster along the line, and its peak with it.
    middle = member @ places / sizes[:, None]
    peaks = member @ (abs(places - middle[labels]) < _WINDOW)
    strays = member @ (places >= 0.5 - _WINDOW)
    np.fill_diagonal(strays, 0)
    return large, peaks, strays + strays.T


def line_dips(rows: Floats, labels: Ints) -> Floats:
    """For each cluster, the least share by which the count falls on the way to another one."""
    if len(rows) * (labels.max() + 1) > _MOST_LINE_CELLS:
        return np.zeros(labels.max() + 1)
    large, peaks, middles = line_counts(rows, labels)
    ratios = (middles + 1 + 2 * np.sqrt(middles + 1)) / (peaks + 1)  # two standard errors up
    np.fill_diagonal(ratios, 0)
    depths = np.zeros(len(large))
    depths[large] = np.maximum(1 - ratios.max(axis=1, initial=0), 0)
    return depths
