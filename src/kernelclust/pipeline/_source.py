"""What users call DATA: a file, a bundled data set or a table in memory."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kernelclust import datasets
from kernelclust._numerics.coordinates import OF_PAIRS, MetricLike, check_not_pairs
from kernelclust._utils.parameters import parameter
from kernelclust._utils.threads import serial_blas
from kernelclust.io._anndata import PREPARING, anndata_frame, is_anndata
from kernelclust.io._dialect import Dialect
from kernelclust.io._frames import as_frame
from kernelclust.io._read_table import read_table
from kernelclust.io._spelling import as_words, shape
from kernelclust.preprocessing._recipe import Prepared
from kernelclust.preprocessing._table_preparer import TablePreparer

_CLASS_COLUMN = "class"


@dataclass(frozen=True)
class Source:
    """A table, how it was read, and the preparation fitted to it."""

    name: str
    frame: pd.DataFrame
    reading: str
    preparer: TablePreparer
    notes: tuple[str, ...] = ()
    dialect: Dialect | None = None
    bundled: bool = False
    path: str | None = None  # so that the result is never saved over it
    n_elsewhere: int = 0  # rows on a Dask cluster that are not in `frame`

    @property
    def n_rows(self) -> int:
        return len(self.frame) + self.n_elsewhere

    @serial_blas()  # so that not even rounding depends on the number of cores
    def prepare(self, metric: MetricLike) -> Prepared:
        rows = self.preparer.prepare(self.frame)
        if metric in OF_PAIRS and rows.missing is not None and rows.missing.any():
            raise ValueError("A matrix of distances or similarities cannot have missing values.")
        return rows

    def row_number(self, place: int) -> int:
        """The number in the whole table, from 1, of the row at `place` in `frame`."""
        return int(self.frame.index[place]) if self.n_elsewhere else place + 1

    def describe(self) -> dict[str, object]:
        return {
            "name": self.name,
            "path": self.path,
            "reading": self.reading,
            "bundled": self.bundled,
            "notes": self.notes,
            "columns": [
                {
                    "name": column.name,
                    "role": column.role,
                    "used": column.used,
                    "n_missing": column.n_missing,
                    "action": column.action,
                }
                for column in self.preparer.columns_
            ],
        }


def open_source(
    data: Any, reading: Mapping[str, Any], preparing: Mapping[str, Any], metric: MetricLike
) -> Source:
    """Read `data` with the options of `read_table`, and fit a `TablePreparer` with its own."""
    if isinstance(data, str | Path) and not is_bundled(data):
        ids = as_words(preparing.get("ids"))  # several names may be joined by commas
        text = [*as_words(reading.get("text")), *ids, *",".join(ids).split(",")]
        table = read_table(data, **{**reading, "text": text})
        name = "standard input" if data == "-" else Path(data).absolute().name
        preparer = _fit_preparer(table.frame, preparing, metric)
        return Source(
            name, table.frame, table.summary, preparer, table.notes, table.dialect, path=str(data)
        )
    if is_anndata(data):
        reading = dict(reading)
        data = anndata_frame(data, reading.pop("use_rep", None))
    if unused := reading.keys() - preparing.keys():
        raise ValueError(f"{parameter(min(unused))} applies only to a file.")
    if is_bundled(data):
        return _bundled(data.lower(), preparing)
    frame = as_frame(data)
    return Source("the table", frame, shape(*frame.shape), _fit_preparer(frame, preparing, metric))


def _fit_preparer(
    frame: pd.DataFrame, given: Mapping[str, Any], metric: MetricLike
) -> TablePreparer:
    """With the user's options, and for those left open what the source and the metric call for."""
    usual = dict(frame.attrs.get(PREPARING, {}))
    aside = {given.get("label"), *as_words(given.get("ids")), *as_words(given.get("drop"))}
    names = [name for name, kind in frame.dtypes.items() if kind.kind in "iuf"]
    names = [name for name in usual.get("columns", names) if name not in aside]
    pairs = names[len(names) == len(frame) + 1 :]  # a first column may number the rows
    if metric == "auto" and len(pairs) == len(frame) and "columns" not in given:
        check_not_pairs(frame[pairs].to_numpy(np.float64, na_value=np.nan))
    if metric in OF_PAIRS or "columns" in usual:
        usual["columns"] = pairs if metric in OF_PAIRS else names
    if metric not in ("auto", "euclidean", "manhattan"):  # centring would change what they measure
        usual["scale"] = "none"
    return TablePreparer(**{**usual, **given}).fit(frame)


def open_sources(
    names: Sequence[str],
    reading: Mapping[str, Any],
    preparing: Mapping[str, Any],
    metric: MetricLike,
) -> list[Source]:
    """Several sources. Files of one name in different folders go by their paths."""
    opened = {name: open_source(name, reading, preparing, metric) for name in dict.fromkeys(names)}
    uses = Counter(source.name for source in opened.values())
    return [
        source if uses[source.name] == 1 else replace(source, name=name)
        for name, source in opened.items()
    ]


def is_bundled(data: object) -> bool:
    return isinstance(data, str) and data.lower() in datasets.NAMES and not Path(data).is_file()


def bundled_frame(name: str) -> pd.DataFrame:
    X, classes = datasets.load(name)
    frame = pd.DataFrame(X, columns=list(datasets.feature_names(name)))
    return frame.assign(**{_CLASS_COLUMN: classes})


def _bundled(name: str, preparing: Mapping[str, Any]) -> Source:
    frame = bundled_frame(name)
    raw: dict[str, Any] = {"label": _CLASS_COLUMN, "scale": "none"}
    if not preparing.keys() - {"scale", "na"}:
        raw["columns"] = list(datasets.feature_names(name))
    preparer = TablePreparer(**{**raw, **preparing}).fit(frame)
    reading = f"{shape(*frame.shape)}; bundled"
    return Source(name, frame, reading, preparer, (datasets.credit(name),), bundled=True)
