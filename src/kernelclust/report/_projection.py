"""Two coordinates for each row, to draw it by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA

from kernelclust._numerics.neighbour_embedding import neighbour_map
from kernelclust._numerics.neighbours import other_neighbours
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.sampling import generator
from kernelclust._utils.wording import percent, shortened

_FAR = 4  # times the distance from the middle that holds nearly all rows
_TWO_COLUMNS = "The axes are the two columns."
_NEIGHBOURS = 5
_FEWEST_EMBEDDED = 50  # rows
_HIDDEN = 0.1  # the share of neighbours, in their own cluster, that a flat view may lose


@dataclass(frozen=True)
class Projection:
    points: Floats  # rows x 2
    axes: tuple[str, str]
    caption: str
    aspect: float | None = None  # the height of a unit over its width, where that matters


def project(X: Matrix, names: Sequence[object] | None = None) -> Projection:
    """The columns themselves if there are at most two, else two principal components.

    The clusters have no say in the view: one chosen to part them would part any cut of noise.
    """
    n_rows, n_columns = X.shape
    # The sparse solver needs a third direction, and rows that differ.
    stays_sparse = sparse.issparse(X) and min(X.shape) > 2 and (X[1:] != X[:-1]).nnz > 0
    rows = X if stays_sparse else np.asarray(dense(X), dtype=float)
    named = [shortened(name) for name in names or ("First column", "Second column")]
    if n_columns == 1:
        points = np.column_stack([rows, generator(0).random(n_rows)])
        return Projection(points, (named[0], ""), "Heights are random, to keep the rows apart.")
    if n_columns == 2:
        return Projection(rows, (named[0], named[1]), _TWO_COLUMNS)
    analysis = PCA(2, random_state=0).set_output(transform="default")
    with np.errstate(invalid="ignore"):  # equal rows have no variance to share out
        points = analysis.fit_transform(rows if stays_sparse else rows - rows.mean(axis=0))
    first, second = np.nan_to_num(analysis.explained_variance_ratio_)
    return Projection(
        points,
        (f"Principal component 1 ({percent(first)})", f"Component 2 ({percent(second)})"),
        f"This flat view keeps {percent(first + second)} of the variation; clusters that "
        "overlap here may be apart in the rest.",
    )


def project_bulk(X: Matrix, names: Sequence[object] | None = None) -> Projection:
    """As `project`, but a few far rows are drawn nearer, lest they shrink the rest to a dot."""
    rows = np.asarray(dense(X), dtype=float)
    middle = np.median(rows, axis=0)
    # Two columns get an axis each, so their units do not matter.
    spreads = np.quantile(np.abs(rows - middle), 0.98, axis=0, method="lower")
    units = np.where(spreads > 0, spreads, 1) if rows.shape[1] <= 2 else 1
    distances = np.linalg.norm((rows - middle) / units, axis=1)
    usual = np.quantile(distances, 0.98, method="lower")
    if not usual or not (far := distances > _FAR * usual).any():
        return project(rows, names)
    shrinkage = 2 * usual / np.where(far, distances, 2 * usual)
    view = project(middle + (rows - middle) * shrinkage[:, None], names)
    moved = f"Far rows that are drawn nearer than they are: {far.sum():,}."
    return replace(view, caption=f"{view.caption} {moved}")


def revealing(
    X: Floats, names: Sequence[object], labels: Ints, represent: Callable[[Floats], Floats]
) -> Projection:
    """Principal components, or a neighbour embedding where those would mix the clusters up.

    The labels only choose between two views, and shape neither.
    """

    def purity(points: Floats) -> float:
        return float(np.mean(labels[other_neighbours(points, _NEIGHBOURS)[1]] == labels[:, None]))

    flat = project_bulk(X, names)
    if X.shape[1] <= 2 or len(X) < _FEWEST_EMBEDDED or purity(flat.points) > 1 - _HIDDEN:
        return flat
    points = neighbour_map(represent(X))
    if purity(points) < purity(flat.points) + _HIDDEN:
        return flat
    caption = (
        "Rows that are alike are drawn close together (a neighbour embedding), since a flat view "
        "would hide the clusters. Sizes and long distances mean little here."
    )
    points -= np.median(points, axis=0)
    radii = np.linalg.norm(points, axis=1, keepdims=True)
    # An island with no edge to the rest drifts far, and would shrink the rest to a corner.
    return Projection(points / (1 + radii / (2 * np.quantile(radii, 0.9))), ("", ""), caption)


def places(degrees: Floats, names: Sequence[object]) -> Projection:
    """Longitudes and latitudes, with a mile as long across as up at the middle latitude."""
    view = project_bulk(degrees, names)
    aspect = 1 / max(np.cos(np.radians(np.median(degrees[:, 1]))), 0.1)
    caption = view.caption.replace(_TWO_COLUMNS, "Each lies at its place, with north at the top.")
    return replace(view, caption=caption, aspect=aspect)
