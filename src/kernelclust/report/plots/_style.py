"""The look and the input checks that every plot shares."""

from colorsys import hls_to_rgb

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_consistent_length

from kernelclust._utils.arrays import Ints, Matrix
from kernelclust._utils.labels import NOISE

INK = "#1f2933"
MUTED = "#616e7c"
RULE = "#cbd2d9"

# Neighbours in this order stay apart for colour-blind readers, and all carry white text.
_PALETTE = (
    "#2a6fbb", "#e07b00", "#159a78", "#c2408a", "#7656c4", "#1899c0",
    "#c7372f", "#7d9412", "#8c5a3c", "#44566c", "#b08d00", "#d9718a",
)  # fmt: skip


def cluster_colours(n_clusters: int) -> list[str]:
    """A colour for each cluster, then one for noise, so that a label is an index."""
    # Past the palette, hues step by the golden angle, at three depths.
    further = (
        to_hex(hls_to_rgb(at * 0.381966 % 1, (0.24, 0.5, 0.36)[at % 3], (0.8, 0.45)[at % 2]))
        for at in range(len(_PALETTE), n_clusters)
    )
    colours = [*_PALETTE[:n_clusters], *further, ""]
    colours[NOISE] = "#9aa5b1"
    return colours


def styled(ax: Axes | None) -> Axes:
    """`ax`, or the axes of a new figure, with quiet spines and ticks."""
    if ax is None:
        from matplotlib import pyplot  # picks a backend, which reports never need

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(RULE)
    ax.tick_params(color=RULE, labelcolor=MUTED, labelsize=9)
    return ax


def name_axes(ax: Axes, x: str, y: str) -> None:
    # Column names are the user's text: "$" must not start a formula.
    ax.set_xlabel(x, color=INK, parse_math=False)
    ax.set_ylabel(y, color=INK, parse_math=False)


def rows_and_labels(X: Matrix, labels: ArrayLike) -> tuple[Matrix, Ints]:
    """Rows that can be indexed by number, and a cluster number for each."""
    rows = check_array(X, accept_sparse="csr")
    check_consistent_length(rows, labels)
    return rows, cluster_numbers(labels)


def cluster_numbers(labels: ArrayLike) -> Ints:
    """Cluster numbers as they are; class names numbered in their sorted order."""
    given = np.asarray(labels)
    if given.dtype.kind in "iu" and given.min() >= NOISE and given.max() <= len(given):
        return given.astype(np.intp)
    return np.unique(given, return_inverse=True)[1]
