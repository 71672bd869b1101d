"""A file's bytes, and the formats that store typed columns: Parquet and .npy."""

import gzip
import io
import mmap
import re
import sys
import zipfile
import zlib
from contextlib import nullcontext
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kernelclust.io._frames import as_frame
from kernelclust.io._limits import MAX_BYTES, check_shape, check_size
from kernelclust.io._spelling import tidy

Bytes: TypeAlias = bytes | mmap.mmap

# What the standard library raises for a damaged archive.
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)

_PIECE_BYTES = 2**24
_NOT_PARQUET = (".crc", ".csv", ".json", ".md", ".txt")


def read_bytes(path: Path | None) -> Bytes:
    """The content of a file or, for None, of standard input, unpacked if it is gzip."""
    data: Bytes
    with nullcontext(sys.stdin.buffer) if path is None else path.open("rb") as file:
        if path and (size := path.stat().st_size) > _PIECE_BYTES:
            check_size(size)
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        else:
            data = _read_within_limit(file)
    if data[:2] != b"\x1f\x8b":
        return data
    try:
        return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)), len(data))
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"The gzip file is damaged: {error}.") from None


def _read_within_limit(file: io.BufferedIOBase | BinaryIO, packed_bytes: int = MAX_BYTES) -> bytes:
    content = io.BytesIO()
    while piece := file.read(_PIECE_BYTES):
        content.write(piece)
        check_size(content.tell(), packed_bytes)
    return content.getvalue()


def read_parquet(source: Path | Bytes) -> pd.DataFrame:
    """A Parquet file's content, or the files of a folder in the natural order of their names."""
    try:
        if isinstance(source, Path):
            dataset = parquet_dataset(source)
            _check_parquet_size([part.metadata for part in dataset.get_fragments()])
            table = dataset.to_table()
        else:
            file = pq.ParquetFile(pa.BufferReader(source))
            _check_parquet_size([file.metadata])
            table = file.read()
        table.validate(full=True)
        return arrow_frame(table)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ValueError(f"The Parquet data cannot be read: {first_line(error)}") from None


def parquet_dataset(folder: Path) -> Any:
    """The Parquet files below a folder. Subfolders such as `year=2024` add a column."""
    import pyarrow.dataset as ds

    files = ds.dataset(folder, schema=pa.schema([])).files
    files = [file for file in files if Path(file).suffix.lower() not in _NOT_PARQUET]
    if not files:
        raise ValueError(f"The folder {folder} holds no Parquet files.")
    # part.10 follows part.9, so that rows keep the order in which they were written.
    files.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file))
    options = {"partitioning": "hive", "partition_base_dir": folder.as_posix()}
    found = ds.dataset(files, **options)
    schemas = [part.physical_schema for part in found.get_fragments()]
    schema = pa.unify_schemas([*schemas, found.schema], promote_options="permissive")
    return ds.dataset(files, schema=schema, **options)


def arrow_frame(table: Any) -> pd.DataFrame:
    """An Arrow table as a frame. An index that pandas saved with no name is left out."""
    kept = [at for at, name in enumerate(table.column_names) if name != "__index_level_0__"]
    table = table.select(kept).replace_schema_metadata()
    exact = {pa.int64(): pd.Int64Dtype()} if any(each.null_count for each in table.columns) else {}
    return as_frame(table.to_pandas(types_mapper=exact.get, date_as_object=False))


def _check_parquet_size(files: list[Any]) -> None:
    check_shape(sum(file.num_rows for file in files), max(file.num_columns for file in files))
    groups = [file.row_group(at) for file in files for at in range(file.num_row_groups)]
    check_size(
        sum(max(each.total_byte_size, 8 * each.num_rows * each.num_columns) for each in groups)
    )


def parse_npy(data: Bytes) -> NDArray[Any]:
    try:
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
        for field in [array[name] for name in array.dtype.names or ()] or [array]:
            if field.dtype.kind == "U":
                field.tobytes().decode("utf-32")  # NumPy does not check its characters
    except (ValueError, TypeError, SyntaxError, TokenError, MemoryError, OverflowError) as error:
        raise ValueError(f"The .npy file cannot be read: {first_line(error)}") from None
    return array


def read_npy(data: Bytes) -> pd.DataFrame:
    array = parse_npy(data)
    if array.ndim not in ((1,) if array.dtype.names else (1, 2)):
        raise ValueError(f"The .npy file has shape {array.shape}; a table has rows and columns.")
    return as_frame(array[:, None] if array.ndim == 1 and not array.dtype.names else array)


def first_line(error: BaseException) -> str:
    """A library's error, fit for a one-line message."""
    return tidy(str(error).partition("\n")[0])[:300].rstrip(".") + "."
