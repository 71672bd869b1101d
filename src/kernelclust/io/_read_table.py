"""Reading a table from a file, as people really save it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from kernelclust._utils.parameters import parameter
from kernelclust.io import _formats as sources
from kernelclust.io._anndata import read_h5ad
from kernelclust.io._cells import typed_table
from kernelclust.io._delimited import read_delimited
from kernelclust.io._dialect import Dialect, Grid, Table
from kernelclust.io._frames import INDEX_COLUMNS, as_text, is_numeric, with_index_as_columns
from kernelclust.io._ids import why_ids, words_of
from kernelclust.io._limits import check_shape
from kernelclust.io._numerals import are_exact, declared_numbers, is_whole
from kernelclust.io._spelling import as_words, numbered_names, unique_names
from kernelclust.io._workbooks import read_workbook


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    na: Iterable[object] = (),
    text: Iterable[str] = (),
    transpose: bool = False,
    use_rep: str | None = None,
    like: Dialect | None = None,
) -> Table:
    """Read delimited or aligned text, a workbook, Parquet or .npy, gzipped or not; or .h5ad.

    The format and whatever is left as None are found from the content.

    Parameters
    ----------
    path : str or path
        A file, a folder of Parquet files, or "-" for standard input.
    encoding : str, optional
        Needed for text that is not UTF-8, UTF-16 or cp1252.
    sep : str, optional
        One character, "tab", or "space" for aligned columns.
    decimal : {".", ","}, optional
        The decimal mark of cells that allow either, such as 1,250.
    header : bool, optional
        Whether a row holds the names of the columns.
    sheet : str, optional
        The sheet of a workbook. By default, the first that holds a table.
    na : iterable, default=()
        Values that mean a missing value, besides blanks, NA, ? and the like.
    text : iterable of str, default=()
        Columns to keep exactly as they are written, such as ids like 1.10.
    transpose : bool, default=False
        Whether the file's columns are the things to cluster.
    use_rep : str, optional
        For .h5ad: "X", or a key of `obsm` or `obsp`. By default "X_pca" if it is there, else "X".
    like : Dialect, optional
        The `dialect` of an earlier table. It settles what this file leaves open.

    Returns
    -------
    Table
        Its `frame` holds the rows; its `summary` and `notes` say how they were read.

    Raises
    ------
    ValueError
        If the file is damaged, ambiguous or past a limit. The message names the cause.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"{parameter('decimal')} must be '.' or ','; got {decimal!r}.")
    like = like or Dialect()
    dialect = Dialect(
        encoding=encoding,
        sep=sep,
        decimal=decimal,
        header=False if header is None and like.header is False else header,
        sheet=sheet,
        na=(*like.na, *as_words(na)),
        transpose=transpose or like.transpose,
        names=like.names,
        text_columns=(*like.text_columns, *as_words(text)),
    )
    content = _read_content(None if path == "-" else Path(path), dialect, like, use_rep)
    table = typed_table(content, like) if isinstance(content, Grid) else content
    del content
    pa.default_memory_pool().release_unused()
    check_shape(*table.frame.shape)
    if table.frame.empty:
        raise ValueError("The table has no rows of data.")
    for number in declared_numbers(dialect.na):
        table = replace(table, frame=_without(number, table.frame))
    return _transposed(table) if dialect.transpose else table


def _without(number: float, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with `number` missing. Long integers take a type that keeps their digits."""
    for name, column in frame.select_dtypes([np.int64, np.uint64]).items():
        if not are_exact(column.dropna().to_numpy()):
            frame[name] = column.convert_dtypes()
    return frame.replace(number, np.nan)


def _read_content(
    path: Path | None, dialect: Dialect, like: Dialect, use_rep: str | None
) -> Grid | Table:
    typed = Dialect(na=dialect.na, transpose=dialect.transpose)
    if path and path.suffix.lower() == ".h5ad" and path.is_file():
        return Table(with_index_as_columns(read_h5ad(path, use_rep)), "AnnData", (), typed)
    if use_rep is not None:
        raise ValueError(f"{parameter('use_rep')} applies only to AnnData.")
    if path and path.is_dir():
        return Table(sources.read_parquet(path), "Parquet folder", (), typed)
    data = sources.read_bytes(path)
    signature = data[:8]
    if signature.startswith(b"PAR1\x15"):
        return Table(sources.read_parquet(data), "Parquet", (), typed)
    if signature.startswith(b"\x93NUMPY"):
        return Table(sources.read_npy(data), "NumPy array", (), typed)
    if signature.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data[:], dialect, like.sheet)
    return read_delimited(data, dialect, like.encoding)


def _transposed(table: Table) -> Table:
    """Swap rows and columns. The header becomes ids, and a first column of ids the header."""
    frame = table.frame
    check_shape(*frame.shape[::-1])
    has_header = list(frame.columns) != numbered_names(frame.shape[1])
    names = numbered_names(len(frame))
    if _names_rows(frame):
        names = [name or "" for name in as_text(frame.iloc[:, 0]).to_pylist()]
        frame = frame.iloc[:, 1:]
    turned = pd.DataFrame(frame.to_numpy().T)
    if has_header:
        turned.insert(0, "id", frame.columns)
    turned.columns = pd.Index(unique_names(["id"] * has_header + names))
    return replace(table, frame=turned, form=f"{table.form}, transposed")


def _names_rows(frame: pd.DataFrame) -> bool:
    """Whether the first column holds ids."""
    name, column = next(frame.items())
    if not is_numeric(column) or name in frame.attrs.get(INDEX_COLUMNS, ()):
        return True
    numbers = column.dropna().to_numpy(np.float64)
    return bool(len(numbers) and is_whole(numbers) and why_ids(numbers, words_of(str(name))))
