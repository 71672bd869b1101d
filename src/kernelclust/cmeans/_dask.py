"""Dask arrays at the door of an estimator: checked and answered without computing them."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils.validation import validate_data

from kernelclust._numerics.row_sources import is_dask
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.checks import check_values


def checked_dask_rows(estimator: Any, X: Matrix, *, reset: bool) -> Matrix:
    """`X` as floats, in chunks of whole rows. Each chunk is checked for NaN as it is read."""
    if X.ndim != 2:
        raise ValueError(
            f"Expected a 2-D Dask array, got {X.ndim}-D. For one column, use X.reshape(-1, 1)."
        )
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return X.astype(np.float32 if X.dtype == np.float32 else np.float64).rechunk({1: -1})


def per_chunk(
    function: Callable[[Matrix], Any], X: Matrix, dtype: DTypeLike, n_columns: int | None = None
) -> Floats:
    """`function(X)`, with a value or `n_columns` values per row; lazy if `X` is."""
    if not is_dask(X):
        result = function(X)
    elif n_columns is None:
        result = X.map_blocks(partial(_on_finite, function), drop_axis=1, meta=np.empty(0, dtype))
    else:
        chunks, meta = (X.chunks[0], (n_columns,)), np.empty((0, 0), dtype)
        result = X.map_blocks(partial(_on_finite, function), chunks=chunks, meta=meta)
    return cast(Floats, result)


def _on_finite(function: Callable[[Matrix], Any], chunk: Floats) -> Any:
    check_values(chunk)
    return function(chunk)
