"""How well clusters are parted: dips in density along the graph or between centres, and leaks."""

import numpy as np
from scipy.spatial.distance import cdist

from kernelclust._criterion.knn_graph import KnnGraph
from kernelclust._numerics.distances import squared_norms
from kernelclust._numerics.graphs import cluster_cuts
from kernelclust._utils.arrays import Bools, Floats, Ints
from kernelclust._utils.jit import jit
from kernelclust.metrics._labels import cluster_means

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
    centres = cluster_means(rows, labels)
    offsets = rows - centres[labels]
    peaks, strays, _ = counts = np.zeros((3, len(centres), len(centres)))
    lengths, sizes = cdist(centres, centres, "sqeuclidean"), np.bincount(labels)
    _count(offsets @ centres.T, squared_norms(offsets), lengths, labels, sizes, *counts)
    np.fill_diagonal(strays, 0)
    return large, peaks, strays + strays.T


@jit
def _count(
    places: Floats,
    norms: Floats,
    lengths: Floats,
    labels: Ints,
    sizes: Ints,
    peaks: Floats,
    strays: Floats,
    middles: Floats,
) -> None:
    """`places` comes as each row's offset times each centre, and becomes its place on each line."""
    for row, own in enumerate(labels):
        # Leave each row out of its own centre, or with many columns any split would show a dip.
        pull, start = 1 / (sizes[own] - 1), places[row, own]
        for other in range(len(sizes)):
            along = places[row, other] - start
            length = lengths[own, other] + pull * (2 * along + pull * norms[row])
            places[row, other] = (1 + pull) * (along + pull * norms[row]) / max(length, 1e-300)
            middles[own, other] += places[row, other] / sizes[own]
    # The noise in the centres then shifts a whole cluster along the line, and its peak with it.
    for row, own in enumerate(labels):
        for other in range(len(sizes)):
            peaks[own, other] += abs(places[row, other] - middles[own, other]) < _WINDOW
            strays[own, other] += places[row, other] >= 0.5 - _WINDOW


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
