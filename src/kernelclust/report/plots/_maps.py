"""Rows as points in a plane."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike

from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import stratified_sample
from kernelclust.report._projection import project
from kernelclust.report.plots._style import INK, cluster_colours, name_axes, rows_and_labels, styled

if TYPE_CHECKING:
    from kernelclust.svc._svc import SupportVectorClustering

MOST_POINTS = 5_000
_MOST_BADGES = 40


def cluster_map(
    X: Matrix,
    labels: ArrayLike,
    *,
    confidence: ArrayLike | None = None,
    names: Sequence[object] | None = None,
    numbered: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows, coloured by cluster.

    More than two columns are shown by their first two principal components. A large table is
    shown by a sample of about 5,000 rows that leaves out no cluster.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n_rows, n_columns)
    labels : array of shape (n_rows,)
        Cluster numbers, with -1 for noise, or class names.
    confidence : array of shape (n_rows,), optional
        From 0 to 1, such as each row's largest membership. Doubtful rows are paler.
    names : sequence of length n_columns, optional
        Names for the axes. A data frame gives its own.
    numbered : bool, default=True
        Put each cluster's number on it.
    ax : matplotlib.axes.Axes, optional
    """
    names = list(getattr(X, "columns", ())) if names is None else list(names)
    X, codes = rows_and_labels(X, labels)
    shown = stratified_sample(codes, MOST_POINTS)
    view, codes = project(X[shown], names), codes[shown]
    palette = cluster_colours(codes.max() + 1)
    colours = to_rgba_array(palette)[codes]
    colours[:, 3] = 0.85
    if confidence is not None:
        colours[:, 3] = 0.15 + 0.7 * np.clip(np.asarray(confidence, float)[shown], 0, 1) ** 2

    ax = styled(ax)
    square_points = ax.bbox.width * ax.bbox.height * (72 / ax.figure.dpi) ** 2
    size = np.clip(0.09 * square_points / len(codes), 4, square_points**0.5 / 8)
    x, y = view.points.T
    ax.scatter(x, y, s=size, c=colours, linewidths=0, rasterized=True)
    name_axes(ax, *view.axes)
    if numbered:
        _add_badges(ax, view.points, codes, palette)
    return ax


def _add_badges(ax: Axes, points: Floats, labels: Ints, palette: Sequence[str]) -> None:
    clusters = np.setdiff1d(labels, NOISE)
    if not 1 < len(clusters) <= _MOST_BADGES:
        return
    spans, taken = np.maximum(np.ptp(points, 0), 1e-300), np.empty((0, 2))
    size = 10 if len(clusters) <= 10 else 7.5
    room = spans * 2.1 * size * ax.figure.dpi / 72 / ax.bbox.size  # what one badge covers
    for cluster in clusters:
        members = points[labels == cluster]
        # On a member, since the middle of a ring lies in another cluster.
        offsets = (((members - np.median(members, axis=0)) / spans) ** 2).sum(axis=1)
        beside = members[np.argmin(offsets)] + room * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
        places = np.r_[members[np.argsort(offsets)], beside]
        free = (np.abs(places[:, None] - taken) >= 0.99 * room).any(axis=2).all(axis=1)
        x, y = places[free.argmax()]
        taken = np.r_[taken, [[x, y]]]
        badge = {"boxstyle": "circle,pad=0.3", "fc": palette[cluster], "ec": "white", "lw": 1.5}
        ax.text(
            x, y, str(cluster), color="white", size=size, weight="bold", ha="center",
            va="center_baseline", bbox=badge,
        )  # fmt: skip


def svc_contours(model: "SupportVectorClustering", X: Matrix, *, ax: Axes | None = None) -> Axes:
    """Draw the contours that enclose the clusters of Support Vector Clustering.

    Parameters
    ----------
    model : SupportVectorClustering
        Fitted on `X`. Its support vectors are ringed.
    X : array or data frame of shape (n_rows, 2)
    ax : matplotlib.axes.Axes, optional
    """
    if np.shape(X)[1:] != (2,):
        raise ValueError(f"Contours need rows of two columns, but X has shape {np.shape(X)}.")
    ax = cluster_map(X, model.labels_, numbered=False, ax=ax)
    points = np.asarray(X, dtype=float)
    margin = 0.12 * np.ptp(points, axis=0).max()
    sides = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, 200)
    across, up = np.meshgrid(*sides.T)
    grid = np.column_stack([across.ravel(), up.ravel()])
    depth = model.decision_function(grid).reshape(across.shape)
    ax.contourf(across, up, depth, levels=[0, np.inf], colors=["#eef2f6"], zorder=0)
    ax.contour(across, up, depth, levels=[0], colors=INK, linewidths=0.9)
    x, y = model.support_vectors_.T
    ax.scatter(x, y, s=40, facecolors="none", edgecolors=INK, linewidths=0.6)
    return ax
