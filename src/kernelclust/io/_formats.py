"""A file's bytes, and the formats that store typed columns: Parquet and .npy."""

import gzip
import io
import json
import mmap
import re
import sys
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, TypeAlias
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from kernelclust.io._frames import as_frame, with_index_as_columns
from kernelclust.io._limits import MAX_BYTES, check_shape, check_size
from kernelclust.io._spelling import tidy

Bytes: TypeAlias = bytes | mmap.mmap

# What the standard library raises for a damaged archive.
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)

_PIECE_BYTES = 2**24
_NOT_PARQUET = (".crc", ".csv", ".json", ".md", ".txt")
# These keep deleted and replaced rows in their folder, and only a log says which files count.
_LOGGED_FORMATS = {
    "_delta_log": "Delta Lake",
    "metadata/*.metadata.json": "Apache Iceberg",
    ".hoodie": "Apache Hudi",
}
_PLAIN_KEY = re.compile(r"0|-?[1-9][0-9]{0,17}|__HIVE_DEFAULT_PARTITION__")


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
            parts = list(dataset.get_fragments())
            _check_parquet_size([part.metadata for part in parts])
            table = dataset.to_table()
        else:
            file = pq.ParquetFile(pa.BufferReader(source))
            _check_parquet_size([file.metadata])
            table, parts = file.read(), []
        table.validate(full=True)
        return arrow_frame(table, parts)
    except (pa.ArrowException, OSError, UnicodeError, LookupError, TypeError) as error:
        raise ValueError(f"The Parquet data cannot be read: {first_line(error)}") from None


def parquet_dataset(folder: Path) -> Any:
    """The Parquet files below a folder. Subfolders such as `year=2024` add a column."""
    import pyarrow.dataset as ds

    files = ds.dataset(folder, schema=pa.schema([])).files
    if folder.is_dir():
        _refuse_logged_formats({place for file in files for place in Path(file).resolve().parents})
    files = [file for file in files if Path(file).suffix.lower() not in _NOT_PARQUET]
    if not files:
        raise ValueError(f"The folder {folder} holds no Parquet files.")
    # part.10 follows part.9, so that rows keep the order in which they were written.
    files.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file))
    parts = ds.dataset(files, schema=pa.schema([])).get_fragments()
    schema = pa.unify_schemas(
        [part.physical_schema for part in parts], promote_options="permissive"
    )
    keys = [field for field in _partition_keys(folder, files) if field.name not in schema.names]
    metadata = schema.metadata
    if saved := schema.pandas_metadata:  # it also gives types to the keys, which paths do not keep
        saved["columns"] = [
            each for each in saved["columns"] if each.get("field_name") in schema.names
        ]
        metadata = {"pandas": json.dumps(saved)}
    return ds.dataset(
        files,
        schema=pa.schema([*schema, *keys], metadata),
        partitioning=ds.partitioning(pa.schema(keys), flavor="hive") if keys else None,
        partition_base_dir=folder.as_posix(),
    )


def _refuse_logged_formats(folders: set[Path]) -> None:
    for folder, (log, name) in product(sorted(folders), _LOGGED_FORMATS.items()):
        if any(folder.glob(log)):
            raise ValueError(
                f"{folder} is a table in the {name} format, whose files also hold deleted rows. "
                "Export its current rows as plain Parquet."
            )


def _partition_keys(folder: Path, files: list[str]) -> list[Any]:
    """A field for each `name=value` in the paths. Arrow's own guess would read 00501 as 501."""
    plain: dict[str, bool] = {}
    for step in (step for file in files for step in Path(file).relative_to(folder).parts[:-1]):
        name, equals, value = map(unquote, step.partition("="))
        if equals:
            plain[name] = plain.get(name, True) and bool(_PLAIN_KEY.fullmatch(value))
    return [pa.field(name, pa.int64() if plain[name] else pa.string()) for name in plain]


def arrow_frame(table: Any, parts: Sequence[Any] = ()) -> pd.DataFrame:
    """Parquet data, read from these parts of files, as a frame. A saved index becomes ids."""
    frame = as_frame(table)
    saved = table.schema.pandas_metadata or {}
    if levels := [name for name in table.column_names if name in saved.get("index_columns", ())]:
        # Arrow restores the types of columns, but would make an index of Periods integers.
        as_columns = {"pandas": json.dumps(saved | {"index_columns": [], "column_indexes": []})}
        ids = as_frame(table.select(levels).replace_schema_metadata(as_columns))
        frame.index = ids.set_index(list(ids.columns)).index.set_names(frame.index.names)
    if ranges := [each for each in map(_saved_range, parts) if each is not None]:
        index = ranges[0].append(ranges[1:])
        if len(index) == len(frame) or not len(frame):
            frame.index = index[: len(frame)]
    return with_index_as_columns(frame).reset_index(drop=True)


def _saved_range(part: Any) -> Any:
    """The part's share of a named RangeIndex, of which a file holds only the two ends."""
    match (part.physical_schema.pandas_metadata or {}).get("index_columns"):
        case [{"name": str(name), "start": start, "stop": stop, "step": step}] if part.row_groups:
            whole = pd.RangeIndex(start, stop, step, name=name)
            earlier = map(part.metadata.row_group, range(part.row_groups[0].id))
            first = sum(group.num_rows for group in earlier)
            if len(whole) == part.metadata.num_rows:  # else it is that of a partitioned table
                return whole[first : first + sum(group.num_rows for group in part.row_groups)]
    return None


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
