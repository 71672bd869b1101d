"""Two coordinates for each row, to draw it by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from kernelclust.core.arrays import Floats, Matrix, dense, generator
from kernelclust.report.wording import percent, shortened


@dataclass(frozen=True)
class Projection:
    points: Floats  # rows x 2
    axes: tuple[str, str]
    caption: str


def project(X: Matrix, names: Sequence[object] | None = None) -> Projection:
    """The columns themselves if there are at most two, else two principal components.

    The clusters have no say in the view: one chosen to part them would part any cut of noise.
    """
    rows = np.asarray(dense(X), dtype=float)
    n_rows, n_columns = rows.shape
    named = [shortened(name) for name in names or ("First column", "Second column")]
    if n_columns == 1:
        points = np.column_stack([rows, generator(0).random(n_rows)])
        return Projection(points, (named[0], ""), "Heights are random, to keep the rows apart.")
    if n_columns == 2:
        return Projection(rows, (named[0], named[1]), "The axes are the two columns.")
    analysis = PCA(2, random_state=0)
    with np.errstate(invalid="ignore"):  # equal rows have no variance to share out
        points = analysis.fit_transform(rows - rows.mean(axis=0))
    first, second = np.nan_to_num(analysis.explained_variance_ratio_)
    return Projection(
        points,
        (f"Principal component 1 ({percent(first)})", f"Component 2 ({percent(second)})"),
        f"This flat view keeps {percent(first + second)} of the variation; clusters that "
        "overlap here may be apart in the rest.",
    )
