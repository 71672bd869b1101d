"""Tables of numbers, drawn as colour."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from kernelclust._utils.arrays import Floats
from kernelclust._utils.labels import NOISE
from kernelclust._utils.wording import cell, number, shortened
from kernelclust.report._agreement import agreement
from kernelclust.report.plots._style import INK, cluster_colours, cluster_numbers, name_axes, styled

_SHADES = LinearSegmentedColormap.from_list(
    "kernelclust", ["#f4f8fb", "#b9d6ea", "#4a90cc", "#123f73"]
).with_extremes(bad="white")
_MOST_WRITTEN = 14  # columns of figures that stay legible


def score_heatmap(
    settings: pd.DataFrame,
    score: str = "ari",
    *,
    x: str = "param_sigma",
    y: str | None = "fuzziness",
    limits: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a method's score over its grid, with the best cell outlined.

    Parameters
    ----------
    settings : pandas.DataFrame
        A row per grid point, such as one method's rows of `compare(...).settings`. Where rows
        share a cell, as for several k, the highest score is shown.
    score : str, default="ari"
        The column that gives the colour. Higher must be better.
    x, y : str
        The columns that span the grid. With `y=None` the map is one strip.
    limits : (float, float), optional
        The scores of the palest and darkest colours, to put several maps on one scale.
    ax : matplotlib.axes.Axes, optional
    """
    if y is None:
        grid = settings.groupby(x)[score].max().to_frame().T
    else:
        grid = settings.groupby([y, x])[score].max().unstack().iloc[::-1]
    values = grid.to_numpy(float)
    if np.isnan(values).all():
        raise ValueError(f"No row of settings has a value for {score!r} and for both axes.")
    ax = _draw_cells(values, limits or (np.nanmin(values), np.nanmax(values)), styled(ax))
    row, column = np.argwhere(values == np.nanmax(values))[-1]  # of equals, the crisp and wide
    ax.fill(
        column + np.array([-0.5, 0.5, 0.5, -0.5]), row + np.array([-0.5, -0.5, 0.5, 0.5]),
        fill=False, edgecolor="#e07b00", linewidth=2, clip_on=False,
    )  # fmt: skip
    ax.set_xticks(range(grid.shape[1]), _tick_labels(list(grid.columns)), parse_math=False)
    ax.set_yticks(range(len(grid)), _tick_labels(list(grid.index)) if y else [""], parse_math=False)
    name_axes(ax, x.removeprefix("param_"), (y or "").removeprefix("param_"))
    return ax


def agreement_matrix(
    partitions: Mapping[str, ArrayLike] | pd.DataFrame, *, ax: Axes | None = None
) -> Axes:
    """Draw the adjusted Rand index between each pair of partitions, with like ones together.

    Parameters
    ----------
    partitions : mapping or data frame
        Labels of shape (n_rows,) under each method's name, such as `compare(...).partitions`.
    ax : matplotlib.axes.Axes, optional
    """
    matrix = agreement(pd.DataFrame(partitions))
    ax = _draw_cells(matrix.to_numpy(), (0, 1), styled(ax))
    places, names = range(len(matrix)), [shortened(name, 22) for name in matrix.index]
    ax.set_xticks(places, names, rotation=40, ha="right", rotation_mode="anchor", parse_math=False)
    ax.set_yticks(places, names, parse_math=False)
    return ax


def consensus_matrix(matrix: ArrayLike, labels: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw how often each pair of rows shared a cluster, with the rows sorted by cluster.

    Parameters
    ----------
    matrix : array of shape (n_rows, n_rows)
        From 0 to 1, such as `ConsensusClustering.consensus_matrix()`.
    labels : array of shape (n_rows,)
    ax : matplotlib.axes.Axes, optional
    """
    together, codes = np.asarray(matrix, dtype=float), cluster_numbers(labels)
    if together.shape != (len(codes), len(codes)):
        raise ValueError(
            f"{len(codes)} labels need a square matrix of that size, not {together.shape}."
        )
    firmness = np.nansum(together * (codes[:, None] == codes), axis=1)
    order = np.lexsort((-firmness, codes))
    ax = styled(ax)
    image = ax.imshow(together[np.ix_(order, order)], cmap=_SHADES, vmin=0, vmax=1)
    clusters, starts, sizes = np.unique(codes[order], return_index=True, return_counts=True)
    colours = np.array(cluster_colours(codes.max() + 1))[clusters]
    width = 0.025 * len(codes)
    ax.barh(starts - 0.5, width, sizes, left=-0.5 - 1.4 * width, color=colours, align="edge")
    names = ["noise" if cluster == NOISE else str(cluster) for cluster in clusters]
    ax.set_yticks(starts + sizes / 2 - 0.5, names)
    ax.set(xticks=[], xlim=(-0.5 - 1.4 * width, len(codes) - 0.5), ylim=(len(codes) - 0.5, -0.5))
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label="Share of partitions together")
    name_axes(ax, "Rows", "Cluster")
    return ax


def _draw_cells(values: Floats, limits: tuple[float, float], ax: Axes) -> Axes:
    low, high = limits
    across, down = (np.arange(size + 1) - 0.5 for size in values.shape[::-1])
    depth = (values - low) / (high - low or 1)
    ax.pcolormesh(across, down, depth, cmap=_SHADES, vmin=0, vmax=1, ec="white", lw=1)
    ax.set(xlim=(across[0], across[-1]), ylim=(down[-1], down[0]))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if values.shape[1] <= _MOST_WRITTEN:
        for row, column in np.argwhere(~np.isnan(values)):
            colour = "white" if depth[row, column] > 0.6 else INK
            ax.text(
                column, row, f"{values[row, column]:.2f}", color=colour, size=8, ha="center",
                va="center_baseline", in_layout=False,
            )  # fmt: skip
    return ax


def _tick_labels(values: Sequence[object]) -> list[str]:
    return [number(value) if isinstance(value, float) else cell(value) for value in values]
