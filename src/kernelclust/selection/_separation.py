"""Whether a dip in density parts a cluster from every other: a test of the cut, not the table."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from kernelclust._criterion.criterion import without_noise
from kernelclust._criterion.dips import graph_dips
from kernelclust._criterion.knn_graph import KnnGraph
from kernelclust._numerics.principal_axes import principal_components
from kernelclust._numerics.representation import WIDE, Representation, Representations
from kernelclust._numerics.ties import untied
from kernelclust._utils.arrays import Bools, Floats, Ints, Matrix, dense
from kernelclust._utils.labels import NOISE, indicators
from kernelclust._utils.sampling import stratified_sample
from kernelclust._utils.threads import serial_blas
from kernelclust.metrics._labels import cluster_codes, cluster_means

_SAMPLE_ROWS = 4000
_ROWS_PER_CLUSTER = 30
_LEAST_AXES = 10
_ROWS_PER_AXIS = 10
_SMOOTHING = 15
_CLEAR_GRAPH_DIP = 0.25
_WINDOW = 0.3  # half its width, as a share of the way from a cluster's middle to its border
_TAPER = 1.2  # by this much a flat cluster may narrow towards its border
_CLEAR_DROP = 1.7  # between the square roots of two counts: 2.4 standard errors
_MOST_BORDER_CELLS = 2**23  # rows times clusters


@serial_blas()
def separated(
    X: Matrix, labels: Ints, representation: Representation | None = None
) -> dict[int, bool]:
    """For each cluster, in the representation in which it was found. Noise is left out."""
    size = max(_SAMPLE_ROWS, _ROWS_PER_CLUSTER * len(np.unique(labels)))
    sample = stratified_sample(labels, size)
    X, labels = X[sample], labels[sample]
    clusters = np.setdiff1d(labels, NOISE)
    if len(clusters) < 2:
        return dict.fromkeys(clusters.tolist(), False)
    rows = _continuous(X, representation, len(clusters))
    graph = KnnGraph.of(rows, _SMOOTHING)
    codes = without_noise(rows, cluster_codes(labels))
    has_dip = graph_dips(graph, codes, _SMOOTHING) > _CLEAR_GRAPH_DIP
    has_dip &= rows.shape[1] > 1  # on a line, any chance hole cuts the graph
    if not has_dip.all() and len(rows) * len(clusters) <= _MOST_BORDER_CELLS:
        has_dip |= _thins_at_border(rows, codes)
    # A cluster without a dip is the slope of the one to which it is tied most.
    ties = dense(indicators(codes) @ graph.affinity @ indicators(codes).T)
    np.fill_diagonal(ties, 0)
    has_dip[ties.argmax(axis=1)[~has_dip & ties.any(axis=1)]] = False
    return dict(zip(clusters.tolist(), has_dip.tolist(), strict=True))


def _continuous(X: Matrix, representation: Representation | None, n_clusters: int) -> Floats:
    """The rows without the dips that ties, a common length, or choosing among many axes make.

    A partition can find a dip by chance along some line, if there are few rows for each axis.
    """
    representation = representation or Representations(X).as_given
    columns = representation.columns(X)
    columns = columns if X.shape[1] > WIDE else untied(dense(columns))
    rows = replace(representation, unit_length=False).project(columns)
    rank = min(max(2 * n_clusters, _LEAST_AXES), max(2, len(rows) // _ROWS_PER_AXIS))
    return principal_components(rows / (abs(rows).max() or 1.0), rank)


def _thins_at_border(rows: Floats, labels: Ints) -> Bools:
    """Whether far fewer rows lie about a cluster's whole border than at its usual depth inside.

    Borders lie half way between centres, after whitening. This sees only convex clusters, but in
    many columns. Two clusters alone would show a false dip, where a third takes the rows between.
    """
    centres = cluster_means(rows, labels)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov((rows - centres[labels]).T)))
    axes = axes / np.sqrt(variances + 0.01 * variances.mean() + 1e-12)
    squares = cdist(rows @ axes, centres @ axes, "sqeuclidean")
    lengths = 2 * cdist(centres @ axes, centres @ axes) + 1e-12
    nearest, every = squares.argmin(axis=1), np.arange(len(rows))
    # A row's depth in the cell of its nearest centre, from the border with each other one.
    depths = (squares - squares[every, nearest, None]) / lengths[nearest]
    depths[every, nearest] = np.inf
    depth, across = depths.min(axis=1), depths.argmin(axis=1)
    drops = np.zeros(len(centres))
    for cluster in np.unique(labels[nearest == labels]):
        own = depth[(labels == cluster) & (nearest == cluster)]
        window = _WINDOW * (middle := np.median(own))
        peak = np.count_nonzero(abs(own - middle) < window)
        border = np.count_nonzero(((nearest == cluster) | (across == cluster)) & (depth < window))
        drops[cluster] = np.sqrt(peak + 3 / 8) - np.sqrt(_TAPER * border + 3 / 8)
    return drops > _CLEAR_DROP
