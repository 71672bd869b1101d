"""One way in for rows, whether they are in memory, memory-mapped or on a Dask cluster."""

import sys
from typing import Any

from kernelclust._numerics.rows import STORE_BYTES, Embedding, Reducible, Rows
from kernelclust._utils.arrays import Floats, Matrix


def is_dask(X: object) -> bool:
    dask_array = sys.modules.get("dask.array")  # nobody has a Dask array without importing it
    return dask_array is not None and isinstance(X, dask_array.Array)


def gathered(X: Any) -> Any:
    return X.compute() if is_dask(X) else X


def embed(
    X: Matrix, embedding: Embedding, weights: Floats | None, budget: float = STORE_BYTES
) -> Reducible:
    """The embedded rows, stored if they fit in `budget` bytes. Give 0 for a single pass."""
    if is_dask(X):
        from kernelclust._numerics.dask_rows import DaskRows

        return DaskRows(X, embedding, weights, budget)
    rows = Rows(X, embedding, weights)
    return rows.stored(budget) if budget else rows
