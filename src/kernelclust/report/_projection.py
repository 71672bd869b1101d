"""Two coordinates for each row, to draw it by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA

from kernelclust._utils.arrays import Floats, Matrix, dense
from kernelclust._utils.sampling import generator
from kernelclust._utils.wording import percent, shortened

_FAR = 4  # times the distance from the middle that holds nearly all rows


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
        return Projection(rows, (named[0], named[1]), "The axes are the two columns.")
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
