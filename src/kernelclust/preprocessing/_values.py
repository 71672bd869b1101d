"""A column's cells as numbers or as categories, whatever type they came in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernelclust._utils.parameters import parameter
from kernelclust.io._frames import ROW_NUMBERS, as_text, is_dated, is_numeric
from kernelclust.io._numerals import Numerals, declared_numbers, has_commas, read_numerals
from kernelclust.io._spelling import Cells, blank_out, key, missing_spellings, quoted, tidy

_LARGEST = 1e150  # beyond this, squared distances overflow


@dataclass(frozen=True)
class Levels:
    """The categories of a column in alphabetical order, each in its commonest spelling."""

    names: list[str]
    codes: NDArray[np.intp]  # per row; -1 is a missing value
    n_respelt: int

    @cached_property
    def keys(self) -> list[str]:
        return list(map(key, self.names))

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def categorical(self) -> "pd.Categorical[Any]":
        return pd.Categorical.from_codes(self.codes, pd.Index(self.names, dtype=object))


class Values:
    """One column, read in whichever way is asked for. Each reading is done at most once."""

    def __init__(self, name: str, column: "pd.Series[Any]", na: Sequence[str] = ()) -> None:
        self.name = name
        self.column = column
        self.na = na

    @cached_property
    def text(self) -> Cells:
        return blank_out(as_text(self.column), missing_spellings(self.na))

    @cached_property
    def numerals(self) -> Numerals | None:
        """What a column of text holds as numbers."""
        return read_numerals(self.text, [])

    @cached_property
    def numbers(self) -> NDArray[np.float64] | None:
        """The numbers, NaN for a missing value or a bad cell; None for a column of words."""
        if is_numeric(self.column):
            numbers = np.ascontiguousarray(self.column.to_numpy(np.float64, na_value=np.nan))
        elif self.numerals is None:
            return None
        else:
            in_doubt = len(self.numerals.readings) > 1 and has_commas(self.text)
            numbers = self.numerals.values(None if in_doubt else ".", self.name, self.text)
            numbers = numbers.astype(np.float64, copy=False)
        declared = declared_numbers(self.na)
        return np.where(np.isin(numbers, declared), np.nan, numbers) if declared else numbers

    @property
    def ordered(self) -> NDArray[np.float64]:
        """The finite numbers, sorted."""
        assert self.numbers is not None
        return np.sort(self.numbers[np.abs(self.numbers) <= _LARGEST])

    @cached_property
    def bad_rows(self) -> NDArray[np.intp]:
        """The rows that hold neither a number nor a missing value."""
        if is_numeric(self.column):
            return np.empty(0, np.intp)
        return self.numerals.bad_rows if self.numerals else np.flatnonzero(self.text.is_valid())

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        if self.numbers is None or len(self.bad_rows):
            return np.asarray(self.text.is_null())
        return np.isnan(self.numbers)

    @cached_property
    def levels(self) -> Levels:
        if is_numeric(self.column):
            codes, found = pd.factorize(self.column.mask(self.missing), sort=True)
            return Levels(as_text(pd.Series(found)).to_pylist(), codes, 0)
        text = self.text.combine_chunks() if isinstance(self.text, pa.ChunkedArray) else self.text
        coded = pc.dictionary_encode(text)
        spellings = coded.dictionary.to_pylist()
        rows = np.asarray(coded.indices.fill_null(-1))
        counts = np.bincount(rows + 1, minlength=len(spellings) + 1)[1:]
        keys = list(map(key, spellings))
        commonest: dict[str, int] = {}
        for at in np.argsort(-counts, kind="stable"):
            commonest.setdefault(keys[at], at)
        code_of = {each: code for code, each in enumerate(sorted(commonest))}
        codes = np.array([*map(code_of.__getitem__, keys), -1])[rows]
        n_respelt = counts.sum() - counts[list(commonest.values())].sum()
        return Levels([tidy(spellings[commonest[each]]) for each in code_of], codes, int(n_respelt))

    def checked_numbers(self) -> NDArray[np.float64]:
        """The numbers, or an error that names the first cell that is no usable number."""
        self._refuse(self.bad_rows, "is not a number")
        numbers = self.numbers
        assert numbers is not None
        self._refuse(np.flatnonzero(np.abs(numbers) > _LARGEST), "is infinite or too large")
        return numbers

    def days(self) -> NDArray[np.float64]:
        """Dates as days since 1970."""
        text = self.column if is_dated(self.column) else self.text.to_pandas()
        if isinstance(text.dtype, pd.PeriodDtype):
            text = text.dt.start_time
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        unread = dates.isna().to_numpy() & text.notna().to_numpy()
        self._refuse(np.flatnonzero(unread), "is not a date written as 2024-01-31")
        return np.asarray((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), np.float64)

    def _refuse(self, rows: NDArray[np.intp], fault: str) -> None:
        if len(rows):
            more = f" ({len(rows):,} such cells)" * (len(rows) > 1)
            index = self.column.index
            row = index[rows[0]] if index.name == ROW_NUMBERS else rows[0] + 1
            raise ValueError(
                f"Row {row}, column {quoted(self.name)}: "
                f"{quoted(self.text[int(rows[0])].as_py())} {fault}{more}. Mend the cell, "
                f"declare it a missing value with {parameter('na')}, or leave the column out "
                f"with {parameter('drop')}."
            )
