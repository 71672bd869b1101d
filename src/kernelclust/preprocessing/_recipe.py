"""A fitted preparation as plain data, and its application to rows."""

import functools
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelclust._utils.threads import parallel_map, row_slices
from kernelclust.io._frames import INDEX_COLUMNS, as_frame
from kernelclust.io._spelling import counted, listed, match_names, numbered_names
from kernelclust.preprocessing._codings import CategoryCoding, Column, NumberCoding
from kernelclust.preprocessing._imputation import Imputer
from kernelclust.preprocessing._points import VectorCoding
from kernelclust.preprocessing._text import TextCoding
from kernelclust.preprocessing._values import Levels, Values

# A used column's content: numbers or vectors in their own units, or categories or texts.
Content: TypeAlias = NDArray[np.float64] | Levels

_BLOCK_CELLS = 200_000
_KEYED_ROWS = 32_768  # at a time, which stay in the cache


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
        The used columns in their own units, with their missing values, but no text or vectors.
    ids : pandas.DataFrame of n_rows rows
        The id columns.
    label : pandas.Categorical of length n_kept, or None
        The label column.
    missing : ndarray of bool, shape (n_kept, n_features)
        Which features were filled in.
    known_share : ndarray of shape (n_kept,)
        The share of the used columns in which each row has a value.
    """

    kept: NDArray[np.bool_]
    X: NDArray[np.float64]
    values: pd.DataFrame
    ids: pd.DataFrame
    label: "pd.Categorical[Any] | None"
    missing: NDArray[np.bool_] | None = None  # these are None for rows that were not a table
    known_share: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class Recipe:
    """All that is needed to turn rows into the same features again."""

    columns: tuple[Column, ...]
    na: tuple[str, ...]
    filler: Imputer
    n_rows: int
    scale: str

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
            each.name: Values(each.name, columns[matched[each.name]], self.na).without(
                each.missing_codes
            )
            for each in self.columns
            if each.name in matched
        }

    def transform(self, table: Any) -> NDArray[np.float64]:
        frame, found = self.match(table)
        contents = self.contents(found, allow_absent=False)
        return self.filler.filled(self._encode(contents, np.arange(len(frame))))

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
        X = self._encode(contents, np.flatnonzero(kept))
        missing = np.isnan(X)
        sizes = [each.n_features for each in self.used if each.coding]
        known_share = np.ones(len(X))
        incomplete = missing.any(axis=1)
        firsts = np.cumsum([0, *sizes[:-1]])
        known_share[incomplete] = 1 - missing[incomplete][:, firsts].mean(axis=1)
        plain = {each.name for each in self.used if each.role not in ("text", "vector")}
        values = {
            name: (each.categorical() if isinstance(each, Levels) else each)[rows]
            for name, each in contents.items()
            if name in plain
        }
        there = [(each.role, found[each.name]) for each in self.columns if each.name in found]
        known = {each.column.name for each in found.values()}
        index = [name for name in frame.attrs.get(INDEX_COLUMNS, ()) if name in frame]
        ids = {name: frame[name].array for name in index if name not in known}
        ids |= {each.name: each.column.array for role, each in there if role == "id"}
        labels = [each.levels.categorical()[rows] for role, each in there if role == "label"]
        return Prepared(
            kept,
            self.filler.filled(X),
            pd.DataFrame(values, index=pd.RangeIndex(len(X)), copy=False),
            pd.DataFrame(ids, index=frame.index),
            labels[0] if labels else None,
            missing,
            known_share,
        )

    def typical_row(self) -> pd.DataFrame:
        """A row that the recipe can prepare, with medians and the commonest categories."""
        return pd.DataFrame({column.name: [_typical(column)] for column in self.used})

    def _encode(self, contents: dict[str, Content], rows: NDArray[np.intp]) -> NDArray[np.float64]:
        return encode(self.used, contents, rows, by_row=self.scale == "rows")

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


def _typical(column: Column) -> object:
    match column.coding:
        case CategoryCoding(levels=levels) | TextCoding(terms=levels):
            return levels[0]
        case NumberCoding(median=median):
            return pd.Timestamp(median, unit="D") if column.role == "date" else median
        case VectorCoding(centre=centre):
            return centre
    return 0.0


def content(column: Column, values: Values) -> Content:
    match column.role:
        case "category" | "text":
            return values.levels
        case "date":
            return values.days(column.date_format)
        case "vector":
            return values.vectors(column.n_features)
        case "cycle":
            return values.hours()
    return values.checked_numbers()


def missing_in(content: Content) -> NDArray[np.bool_]:
    if isinstance(content, Levels):
        return content.codes < 0
    return np.isnan(content if content.ndim == 1 else content[:, 0])


def has_values(contents: Iterable[Content]) -> NDArray[np.bool_]:
    return ~np.asarray(functools.reduce(np.logical_and, map(missing_in, contents)))


def in_own_order(
    used: list[Column], contents: dict[str, Content], rows: NDArray[np.intp]
) -> NDArray[np.intp]:
    """The rows sorted by their values, so that a sample does not depend on the table's order."""
    keys = np.zeros(len(rows))
    encoders = [(each, encoder(each, contents)) for each in sorted(used, key=attrgetter("name"))]

    def add_keys(part: slice) -> None:
        for column, features in encoders:
            each, factor = contents[column.name], 1 + zlib.crc32(column.name.encode()) / 2**32
            if column.n_features == 1:  # so that neither units nor spellings matter
                x = features(rows[part])[0]
            elif isinstance(each, Levels):
                x = each.codes[rows[part]]
            else:
                x = each[rows[part]] if each.ndim == 1 else each[rows[part], 0]
            keys[part] += np.where(np.isnan(x), np.pi, x) * factor

    parallel_map(add_keys, row_slices(len(rows), _KEYED_ROWS))
    return rows[np.argsort(keys)]


def encode(
    used: list[Column], contents: dict[str, Content], rows: NDArray[np.intp], *, by_row: bool
) -> NDArray[np.float64]:
    """The features of some rows, with NaN for missing values and for columns that are not there."""
    sizes = [column.n_features for column in used]
    stops, encoders = np.cumsum(sizes), [encoder(column, contents) for column in used]
    weights = np.repeat([column.weight for column in used], sizes)
    numbers = np.repeat([column.role == "number" for column in used], sizes)
    X = np.empty((len(rows), stops[-1]))
    # Writing a column across the whole of a row-major matrix would miss the cache in every row.
    block = np.empty((stops[-1], min(len(rows), max(1000, _BLOCK_CELLS // stops[-1]))))
    for places in row_slices(len(rows), max(1, block.shape[1])):
        some = rows[places]
        part = block[:, : len(some)]
        for size, features, stop in zip(sizes, encoders, stops, strict=True):
            part[stop - size : stop] = features(some)
        if by_row:
            part[numbers] = _standardised(part[numbers])
        np.multiply(part.T, weights, out=X[places])
    return X


def encoder(column: Column, contents: dict[str, Content]) -> Callable[[NDArray[np.intp]], Any]:
    """The function from row numbers to the column's features. An unseen category is missing."""
    coding, cells = column.coding, contents.get(column.name)
    if coding is None or cells is None or (column.partner and column.partner not in contents):
        return lambda rows: np.nan
    source: Any = cells
    if isinstance(coding, CategoryCoding) and isinstance(cells, Levels):
        source = np.append(coding.known_codes(cells), -1)[cells.codes]
    elif column.partner:
        source = np.column_stack([np.asarray(contents[column.partner]), source])
    return lambda rows: coding.features(source[rows])


def _standardised(X: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each column of `X`, by its known values. One that is level becomes 0."""
    known = np.ma.masked_invalid(X)
    mean, deviation = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    return np.asarray((X - mean) / np.where(deviation > 1e-12 * np.abs(mean), deviation, np.inf))
