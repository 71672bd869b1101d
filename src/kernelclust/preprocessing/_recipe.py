"""A fitted preparation as plain data, and its application to rows."""

import functools
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelclust.io._frames import INDEX_COLUMNS, as_frame
from kernelclust.io._spelling import counted, listed, match_names, numbered_names
from kernelclust.preprocessing._codings import CategoryCoding, Column, NumberCoding
from kernelclust.preprocessing._imputation import Imputer
from kernelclust.preprocessing._values import Levels, Values

# A used column's content: numbers in their own units, or categories.
Content: TypeAlias = NDArray[np.float64] | Levels

_BLOCK_CELLS = 200_000


@dataclass(frozen=True)
class Prepared:
    """Rows made ready for clustering.

    Attributes
    ----------
    kept : ndarray of bool, shape (n_rows,)
        False for a row with no value in any used column. It gets no cluster.
    X : ndarray of shape (n_kept, n_features)
        The features.
    values : pandas.DataFrame of n_kept rows
        The used columns in their own units, with their missing values.
    ids : pandas.DataFrame of n_rows rows
        The id columns.
    label : pandas.Categorical of length n_kept, or None
        The label column.
    numeric : ndarray of bool, shape (n_features,)
        Which features come from numbers, and not from categories.
    """

    kept: NDArray[np.bool_]
    X: NDArray[np.float64]
    values: pd.DataFrame
    ids: pd.DataFrame
    label: "pd.Categorical[Any] | None"
    numeric: NDArray[np.bool_]


@dataclass(frozen=True)
class Recipe:
    """All that is needed to turn rows into the same features again."""

    columns: tuple[Column, ...]
    na: tuple[str, ...]
    filler: Imputer
    n_rows: int

    @property
    def used(self) -> list[Column]:
        return [column for column in self.columns if column.used]

    def match(self, table: Any) -> tuple[pd.DataFrame, dict[str, Values]]:
        """A table as a frame, and those of the known columns that it has, by their known names."""
        frame = as_frame(table)
        names = [column.name for column in self.columns]
        found = list(frame.columns)
        if numbered_names(len(found)) == found or numbered_names(len(names)) == names:
            found = self._names_by_position(len(found))
        columns = dict(zip(found, (column for _, column in frame.items()), strict=True))
        matched = match_names(names, found)
        return frame, {
            name: Values(name, columns[matched[name]], self.na) for name in names if name in matched
        }

    def transform(self, table: Any) -> NDArray[np.float64]:
        frame, found = self.match(table)
        contents = self.contents(found, allow_absent=False)
        return self.filler.filled(encode(self.used, contents, np.arange(len(frame))))

    def contents(self, found: dict[str, Values], *, allow_absent: bool) -> dict[str, Content]:
        """The used columns that are there. At least half of them must be."""
        used = self.used
        absent = [column.name for column in used if column.name not in found]
        if len(absent) > allow_absent * len(used) / 2:
            raise ValueError(
                f"The table lacks {len(absent)} of the {counted(len(used), 'column')} that the "
                f"clusters were made from: {listed(absent)}."
            )
        return {each.name: content(each, found[each.name]) for each in used if each.name in found}

    def prepare(self, table: Any) -> Prepared:
        frame, found = self.match(table)
        return self.assemble(frame, found, self.contents(found, allow_absent=False))

    def assemble(
        self, frame: pd.DataFrame, found: dict[str, Values], contents: dict[str, Content]
    ) -> Prepared:
        kept = has_values(contents.values())
        rows = slice(None) if kept.all() else kept
        X = self.filler.filled(encode(self.used, contents, np.flatnonzero(kept)))
        values = {
            name: (each.categorical() if isinstance(each, Levels) else each)[rows]
            for name, each in contents.items()
        }
        there = [(each.role, found[each.name]) for each in self.columns if each.name in found]
        known = {each.column.name for each in found.values()}
        index = [name for name in frame.attrs.get(INDEX_COLUMNS, ()) if name in frame]
        ids = {name: frame[name].array for name in index if name not in known}
        ids |= {each.name: each.column.array for role, each in there if role == "id"}
        labels = [each.levels.categorical()[rows] for role, each in there if role == "label"]
        numeric = [isinstance(each.coding, NumberCoding) for each in self.used]
        return Prepared(
            kept,
            X,
            pd.DataFrame(values, copy=False),
            pd.DataFrame(ids, index=frame.index),
            labels[0] if labels else None,
            np.repeat(numeric, [each.n_features for each in self.used]),
        )

    def typical_row(self) -> pd.DataFrame:
        """The median or the commonest category of each used column."""
        row: dict[str, list[object]] = {}
        for column in self.used:
            if isinstance(column.coding, CategoryCoding):
                row[column.name] = [column.coding.levels[0]]
            elif isinstance(column.coding, NumberCoding):
                median = column.coding.median
                row[column.name] = [
                    pd.Timestamp(median, unit="D") if column.role == "date" else median
                ]
        return pd.DataFrame(row)

    def _names_by_position(self, n_found: int) -> list[str]:
        """Where either table has no header, the columns are taken in order."""
        unlabelled = [column for column in self.columns if column.role != "label"]
        for columns in (self.columns, unlabelled, self.used):
            if len(columns) == n_found:
                return [column.name for column in columns]
        raise ValueError(
            f"X has {n_found} features, but TablePreparer is expecting {len(self.columns)} "
            "features as input. Without a header, columns can only be matched by their order."
        )


def content(column: Column, values: Values) -> Content:
    if column.role == "category":
        return values.levels
    return values.days() if column.role == "date" else values.checked_numbers()


def missing_in(content: Content) -> NDArray[np.bool_]:
    return content.codes < 0 if isinstance(content, Levels) else np.isnan(content)


def has_values(contents: Iterable[Content]) -> NDArray[np.bool_]:
    return ~np.asarray(functools.reduce(np.logical_and, map(missing_in, contents)))


def in_own_order(
    used: list[Column], contents: dict[str, Content], rows: NDArray[np.intp]
) -> NDArray[np.intp]:
    """The rows sorted by their values, so that a sample does not depend on the table's order."""
    keys = np.zeros(len(rows))
    for column in sorted(used, key=lambda each: each.name):
        each = contents[column.name]
        x = each.codes[rows] if isinstance(each, Levels) else _encoder(column, each)(rows)
        keys += np.where(np.isnan(x), np.pi, x) * (1 + zlib.crc32(column.name.encode()) / 2**32)
    return rows[np.argsort(keys)]


def encode(
    used: list[Column], contents: dict[str, Content], rows: NDArray[np.intp]
) -> NDArray[np.float64]:
    """The features of some rows, with NaN for missing values and for columns that are not there."""
    stops = np.cumsum([column.n_features for column in used])
    encoders = [_encoder(column, contents.get(column.name)) for column in used]
    X = np.empty((len(rows), stops[-1]))
    # Writing a column across the whole of a row-major matrix would miss the cache in every row.
    block = np.empty((stops[-1], min(len(rows), max(1000, _BLOCK_CELLS // stops[-1]))))
    for start in range(0, len(rows), max(1, block.shape[1])):
        some = rows[start : start + block.shape[1]]
        for column, encoder, stop in zip(used, encoders, stops, strict=True):
            block[stop - column.n_features : stop, : len(some)] = encoder(some)
        X[start : start + len(some)] = block[:, : len(some)].T
    return X


def _encoder(column: Column, content: Content | None) -> Callable[[NDArray[np.intp]], Any]:
    """The function from row numbers to the column's features. An unseen category is missing."""
    coding = column.coding
    if isinstance(coding, CategoryCoding) and isinstance(content, Levels):
        known = np.append(coding.known_codes(content), -1)
        return lambda rows: coding.features(known[content.codes[rows]])
    if isinstance(coding, NumberCoding) and isinstance(content, np.ndarray):
        return lambda rows: coding.feature(content[rows])
    return lambda rows: np.nan
