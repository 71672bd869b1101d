"""Two ways to see a valley between clusters: along the graph, and on the line between centres."""

import numpy as np
from scipy.spatial.distance import cdist

from kernelclust._criterion.knn_graph import KnnGraph
from kernelclust._utils.arrays import Bools, Floats, Ints
from kernelclust._utils.labels import indicators

_PASS_NEIGHBOURS = 15
_WINDOW = 0.15  # half its width, as a share of the distance between two centres
_LEAST_LINE_ROWS = 3


def graph_depths(terrain: KnnGraph, labels: Ints, smoothing: int) -> Floats:
    """For each cluster, the share of its mass that stands above the densest pass out of it.

    Density is measured by `smoothing` neighbours. This sees clusters of any shape, but loses its
    edge as columns grow in number.
    """
    sizes, radii = np.bincount(labels), terrain.radii(smoothing)
    rows, places = np.nonzero(labels[terrain.indices[:, :_PASS_NEIGHBOURS]] != labels[:, None])
    others = terrain.indices[rows, places]
    lengths = np.maximum(terrain.distances[rows, places], np.maximum(radii[rows], radii[others]))
    passes = np.full(len(sizes), np.inf)
    np.minimum.at(passes, labels[rows], lengths)
    np.minimum.at(passes, labels[others], lengths)
    level = passes[labels]
    ratios = np.divide(radii, level, out=np.ones(len(radii)), where=radii < level)
    return np.asarray(np.bincount(labels, 1 - ratios**2) / sizes)


def lie_apart(rows: Floats, labels: Ints) -> bool:
    """Whether each cluster is more than a stray pair and fits in a ball that meets no other."""
    sizes = np.bincount(labels)
    if sizes.min() < _LEAST_LINE_ROWS:
        return False
    centres = indicators(labels) @ rows / sizes[:, None]
    radii = np.zeros(len(sizes))
    np.maximum.at(radii, labels, np.linalg.norm(rows - centres[labels], axis=1))
    clear = cdist(centres, centres) > radii + radii[:, None]
    return bool((clear | np.eye(len(sizes), dtype=bool)).all())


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
    # Leave each row out of its own centre, or with many columns any split would show a valley.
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


def line_depths(rows: Floats, labels: Ints) -> Floats:
    """For each cluster, the least share by which the count falls on the way to another one."""
    large, peaks, middles = line_counts(rows, labels)
    ratios = (middles + 1 + 2 * np.sqrt(middles + 1)) / (peaks + 1)  # two standard errors up
    np.fill_diagonal(ratios, 0)
    depths = np.zeros(len(large))
    depths[large] = np.maximum(1 - ratios.max(axis=1, initial=0), 0)
    return depths
