"""A Parquet folder as a Dask frame, prepared without gathering its rows."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from kernelclust.io._formats import arrow_frame, first_line, parquet_dataset
from kernelclust.io._frames import ROW_NUMBERS
from kernelclust.preprocessing._recipe import Recipe, has_values

SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 10_000_000
_RUN = 50  # rows are sampled in runs, so that a counter still counts
_PARTITION_ROWS = 250_000


def is_partitioned(table: Any) -> bool:
    return hasattr(table, "map_partitions")


def read_partitions(path: str | os.PathLike[str]) -> Any:
    """A Parquet folder or file as a Dask frame. Every worker must see it at the same path."""
    import dask.dataframe as dd

    location = Path(path).resolve(strict=True)
    try:
        dataset = parquet_dataset(location)
        parts = [part for file in dataset.get_fragments() for part in _row_group_runs(file)]
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"A Dask cluster needs Parquet data: {first_line(error)}") from None
    if not parts:
        raise ValueError("The table has no rows of data.")
    meta = arrow_frame(dataset.schema.empty_table(), parts[:1])
    firsts = np.cumsum([1, *(sum(group.num_rows for group in part.row_groups) for part in parts)])
    return dd.from_map(
        _read_part, parts, firsts[:-1], args=[dataset.schema], meta=meta, enforce_metadata=False
    )


def _row_group_runs(file: Any) -> list[Any]:
    """A file in pieces that a worker can hold."""
    runs: dict[int, list[int]] = {}
    n_rows = 0
    for group in file.row_groups:
        if group.num_rows:
            runs.setdefault(n_rows // _PARTITION_ROWS, []).append(group.id)
            n_rows += group.num_rows
    return [file.subset(row_group_ids=run) for run in runs.values()]


def _read_part(part: Any, first: int, schema: Any) -> pd.DataFrame:
    frame = arrow_frame(part.to_table(schema=schema), [part])
    return frame.set_axis(pd.RangeIndex(first, first + len(frame), name=ROW_NUMBERS))


def sample_rows(frame: Any) -> pd.DataFrame:
    """Up to about 100,000 rows, spread evenly over a Dask frame: all of them if it has no more."""
    lengths = _each_partition(len, frame)
    size = max(1000, min(SAMPLE_ROWS, _SAMPLE_CELLS // max(1, len(frame.columns))))
    step = max(1, -(-sum(lengths) // size))

    def sampled(part: pd.DataFrame, start: int) -> pd.DataFrame:
        return part.iloc[np.flatnonzero((start + np.arange(len(part))) // _RUN % step == 0)]

    starts = np.cumsum([0, *lengths[:-1]]).tolist()
    sample: pd.DataFrame = pd.concat(_each_partition(sampled, frame, starts))
    return sample


def with_full_counts(recipe: Recipe, frame: Any) -> Recipe:
    """A recipe fitted on a sample, with the missing values of all rows counted."""

    def count(part: pd.DataFrame) -> list[int]:
        return [int(values.missing.sum()) for values in recipe.match(part)[1].values()]

    totals = np.sum(_each_partition(count, frame), axis=0).tolist()
    pairs = zip(recipe.columns, totals, strict=True)
    columns = tuple(replace(column, n_missing=total) for column, total in pairs)
    return replace(recipe, columns=columns, n_rows=sum(_each_partition(len, frame)))


def prepare_partitions(recipe: Recipe, frame: Any) -> Any:
    """The features of the rows that have values, as a Dask array with known chunks."""

    def n_kept(part: pd.DataFrame) -> int:
        contents = recipe.contents(recipe.match(part)[1], allow_absent=False)
        return int(has_values(contents.values()).sum())

    return map_features(lambda part: recipe.prepare(part).X, recipe, frame, n_kept)


def map_features(
    features: Callable[[pd.DataFrame], NDArray[np.float64]],
    recipe: Recipe,
    frame: Any,
    n_rows: Callable[[pd.DataFrame], int] = len,
) -> Any:
    import dask
    import dask.array as da

    n_features = len(recipe.filler.mean)
    pairs = zip(frame.to_delayed(), _each_partition(n_rows, frame), strict=True)
    blocks = [
        da.from_delayed(dask.delayed(features)(part), (length, n_features), np.float64)
        for part, length in pairs
        if length
    ]
    return da.concatenate(blocks)


def _each_partition(function: Callable[..., Any], frame: Any, *more: list[Any]) -> list[Any]:
    import dask

    return list(dask.compute(*map(dask.delayed(function), frame.to_delayed(), *more)))
