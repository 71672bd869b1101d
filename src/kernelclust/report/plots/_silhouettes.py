"""How well each row sits in its cluster."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from kernelclust import metrics
from kernelclust._utils.arrays import Matrix
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import stratified_sample
from kernelclust.report.plots._style import INK, cluster_colours, name_axes, rows_and_labels, styled

_MOST_ROWS = 5_000


def silhouette(
    X: Matrix, labels: ArrayLike, *, metric: str = "euclidean", ax: Axes | None = None
) -> Axes:
    """Draw each row's silhouette, sorted within its cluster. The dashed line is the mean.

    A large table is shown by a sample of about 5,000 rows that leaves out no cluster.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n_rows, n_columns)
    labels : array of shape (n_rows,)
        Cluster numbers. Noise (-1) is not drawn.
    metric : str, default="euclidean"
        As for `metrics.silhouette`.
    ax : matplotlib.axes.Axes, optional
    """
    X, codes = rows_and_labels(X, labels)
    shown = stratified_sample(codes, _MOST_ROWS)
    X, codes = X[np.ix_(shown, shown)] if metric == "precomputed" else X[shown], codes[shown]
    values = metrics.silhouette_rows(X, codes, metric=metric)

    ax = styled(ax)
    clusters, colours = np.setdiff1d(codes, NOISE), cluster_colours(codes.max() + 1)
    top, middles = 0.0, []
    for cluster in clusters:
        ranked = np.sort(values[codes == cluster])[::-1]
        edges = top + np.arange(len(ranked) + 1)
        ax.stairs(ranked, edges, orientation="horizontal", fill=True, color=colours[cluster])
        middles.append(edges.mean())
        top = edges[-1] + 0.1 * len(codes) / len(clusters)
    ax.axvline(values.mean(), color=INK, linestyle="--", linewidth=0.9)
    named: list[int] = []  # those with room for their number
    for at, middle in enumerate(middles):
        if (
            not named
            or middle - middles[named[-1]] > top * 10 * ax.figure.dpi / 72 / ax.bbox.height
        ):
            named.append(at)
    ax.set_yticks(np.array(middles)[named], [str(cluster) for cluster in clusters[named]])
    ax.set(xlim=(min(values.min(), 0) - 0.05, 1), ylim=(top, -0.02 * top))
    name_axes(ax, f"Silhouette (mean {values.mean():.2f})", "Cluster")
    return ax
