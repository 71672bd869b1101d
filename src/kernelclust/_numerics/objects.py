"""Things that are not rows of numbers, which only a callable kernel can compare.

They travel as one column of references, so that they are sliced and sampled as rows are.
"""

from collections.abc import Collection, Mapping, Set
from typing import Any

import numpy as np

from kernelclust._utils.arrays import Floats, Matrix


def is_table(X: Any) -> bool:
    """Whether `X` is two-dimensional, or a list of equally long lists of numbers."""
    if hasattr(X, "ndim"):
        return bool(X.ndim == 2)
    if not isinstance(X, list | tuple) or not all(
        isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1 for row in X
    ):
        return not isinstance(X, Collection) or hasattr(X, "columns")
    try:
        table = np.asarray(X)
    except ValueError:
        return False
    return table.ndim == 2 and table.dtype.kind in "biuf"


def object_column(items: Any) -> Matrix:
    if isinstance(items, str | bytes | Mapping | Set) or not len(items):
        raise ValueError(f"X must be a list of one or more objects; got {items!r:.60}.")
    return np.fromiter(items, object, len(items))[:, None]


def are_objects(X: Matrix) -> bool:
    return bool(X.dtype == object)


def as_given(X: Matrix) -> Any:
    """What a user's kernel is called with: rows, or a list of the objects."""
    return X[:, 0].tolist() if are_objects(X) else X


def identities(X: Matrix) -> Floats:
    """Rows that differ wherever those of `X` may."""
    return np.arange(float(len(X)))[:, None] if are_objects(X) else X


def float_type(X: Matrix) -> np.dtype[Any]:
    return np.dtype(np.float64) if are_objects(X) else np.result_type(X.dtype, np.float32)
