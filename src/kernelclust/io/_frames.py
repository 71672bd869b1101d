"""Any table in memory as a pandas frame, and its columns as text."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from kernelclust.io._anndata import anndata_frame, is_anndata
from kernelclust.io._limits import MAX_DENSE_CELLS, check_shape
from kernelclust.io._numerals import is_whole
from kernelclust.io._spelling import TEXT, Cells, numbered_names, unique_names

# The name of an index that places a part's rows in the whole table, counting from 1.
ROW_NUMBERS = "row of the table"
# The key in a frame's `attrs` for the columns that its file had saved as an index.
INDEX_COLUMNS = "index columns"
# The key for the units that the cells of each column were written with.
UNITS = "units"
_NO_NAME = (None, ROW_NUMBERS, "__null_dask_index__")
# Without these, one missing value would turn a column of long ids into rounded floats.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas, polars or Arrow table, or an array, as a frame with distinct text for names.

    Durations become seconds.
    """
    if sparse.issparse(table):
        if np.prod(table.shape, dtype=float) > MAX_DENSE_CELLS:
            raise ValueError(
                f"A sparse matrix of more than {MAX_DENSE_CELLS:,} cells is too large for a table. "
                "It needs no preparing: give it to AutoCluster or another estimator as it is."
            )
        table = table.toarray(order="F")
    if not isinstance(table, pd.DataFrame):
        table = _as_pandas(table)
    frame: pd.DataFrame = table.copy(deep=False)
    check_shape(*frame.shape)
    kinds = [dtype.kind for dtype in frame.dtypes]
    if "c" in kinds:
        raise ValueError("Complex data not supported: split it into real and imaginary columns.")
    names: list[object] = list(frame.columns)
    unnamed = names == list(range(len(names)))
    frame.columns = pd.Index(numbered_names(len(names)) if unnamed else unique_names(names))
    for name in frame.columns[[kind == "m" for kind in kinds]]:
        frame[name] = frame[name].dt.total_seconds()
    return frame


def _as_pandas(table: Any) -> Any:
    if is_anndata(table):
        return anndata_frame(table)
    if hasattr(table, "collect_schema"):  # polars, lazy or not
        table = table.lazy().collect().to_arrow()
    if isinstance(table, pa.Table | pa.RecordBatch):
        exact = _NULLABLE if any(column.null_count for column in table.columns) else {}
        return table.to_pandas(types_mapper=exact.get, date_as_object=False)
    if hasattr(table, "to_pandas"):
        return as_frame(table.to_pandas())
    rows = np.asanyarray(table, dtype=object if isinstance(table, list | tuple) else None)
    fields = rows.dtype.names
    if rows.ndim != (1 if fields else 2):
        raise ValueError(
            f"A table has rows and columns, but this has shape {rows.shape}. "
            "Reshape your data with reshape(-1, 1) if it is one column."
        )
    check_shape(len(rows), len(fields) if fields else rows.shape[1])
    return pd.DataFrame({name: rows[name] for name in fields} if fields else rows, copy=False)


def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its index in front, where that holds ids: it has a name, or is not numbers."""
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    ids = [each for each in levels if each.name not in _NO_NAME or each.dtype.kind not in "iuf"]
    if not ids:
        return frame
    flat = frame.reset_index(drop=True)
    added: list[str] = []
    for level in ids:
        name = "index" if level.name in _NO_NAME else str(level.name)
        if name not in flat or not level.equals(pd.Index(flat[name])):
            added.append(unique_names([*flat.columns, name])[-1])
            flat.insert(len(added) - 1, added[-1], level)
    flat.attrs = {**frame.attrs, INDEX_COLUMNS: added}
    return flat


def is_numeric(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind in "iuf"


def is_dated(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype)


def as_text(column: "pd.Series[Any]") -> Cells:
    """The cells as Arrow text, null for missing values. The whole number 12.0 is "12"."""
    if column.dtype.kind == "f":
        values = column.to_numpy(np.float64, na_value=np.nan)
        if is_whole(values) and not (np.abs(values) >= 2**63).any():
            return pa.array(values, from_pandas=True).cast(pa.int64()).cast(TEXT)
    is_time = is_dated(column) or column.dtype.kind == "m"
    try:
        if not is_time:
            return pa.array(column, from_pandas=True).cast(TEXT)
    except (pa.ArrowException, OverflowError):  # mixed or nested cells
        pass
    text = column.astype(str) if is_time else column.astype(object).map(str)
    return pa.array(text.to_numpy(object), TEXT, mask=column.isna().to_numpy())


def text_array(cells: Cells) -> Any:
    """Arrow text as the values of a pandas column."""
    return pd.StringDtype("pyarrow").__from_arrow__(cells)  # type: ignore[attr-defined]
