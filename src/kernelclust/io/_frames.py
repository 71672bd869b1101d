"""Any table in memory as a pandas frame, and its columns as text."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from kernelclust.io._limits import check_shape
from kernelclust.io._numerals import is_whole
from kernelclust.io._spelling import TEXT, Cells, numbered_names, unique_names


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas, polars or Arrow table, or an array, as a frame with distinct text for names."""
    if sparse.issparse(table):
        raise TypeError("A sparse matrix needs no preparing: give it to the estimator as it is.")
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if not isinstance(table, pd.DataFrame):
        rows = np.asarray(table, dtype=object if isinstance(table, list | tuple) else None)
        if rows.ndim != (1 if rows.dtype.names else 2):
            raise ValueError(
                f"A table has rows and columns, but this has shape {rows.shape}. "
                "Reshape your data with reshape(-1, 1) if it is one column."
            )
        check_shape(len(rows), len(rows.dtype.names) if rows.dtype.names else rows.shape[1])
        table = pd.DataFrame(rows, copy=False)
    frame: pd.DataFrame = table.copy(deep=False)
    check_shape(*frame.shape)
    if any(dtype.kind == "c" for dtype in set(frame.dtypes)):
        raise ValueError("Complex data not supported: split it into real and imaginary columns.")
    names: list[object] = list(frame.columns)
    unnamed = names == list(range(len(names)))
    frame.columns = pd.Index(numbered_names(len(names)) if unnamed else unique_names(names))
    return frame


def is_numeric(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "iuf"


def is_dated(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind == "M"


def as_text(column: "pd.Series[Any]") -> Cells:
    """The cells as Arrow text, null for gaps. The whole number 12.0 is "12"."""
    if column.dtype.kind == "f":
        values = column.to_numpy(np.float64, na_value=np.nan)
        if is_whole(values) and not (np.abs(values) >= 2**63).any():
            return pa.array(values, from_pandas=True).cast(pa.int64()).cast(TEXT)
    try:
        if column.dtype.kind not in "Mm":
            return pa.array(column, from_pandas=True).cast(TEXT)
    except (pa.ArrowException, OverflowError):  # mixed or nested cells
        pass
    text = column.astype(str) if column.dtype.kind in "Mm" else column.astype(object).map(str)
    return pa.array(text.to_numpy(object), TEXT, mask=column.isna().to_numpy())


def text_array(cells: Cells) -> Any:
    """Arrow text as the values of a pandas column."""
    return pd.StringDtype("pyarrow").__from_arrow__(cells)  # type: ignore[attr-defined]
