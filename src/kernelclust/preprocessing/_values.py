"""A column's cells as numbers or as categories, whatever type they came in."""

import re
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
from kernelclust.preprocessing._dates import CLOCK, ISO_DATES, clock_hours, find_format, parsed

_VECTOR = re.compile(r"[\[({]\s*[-+.\d][-+.\deE]*(?:[,\s]+[-+.\d][-+.\deE]*)+\s*[\])}]")
_LIMIT = r"^[<>≤≥]=?\s*"
_UNDETECTED = r"(?i)^(?:n\.?d\.?|bdl|bql|<\s*(?:l?lo[dq]|m?dl))$"
_SAMPLE = 200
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

    def __getitem__(self, rows: NDArray[np.intp]) -> "Levels":
        return Levels(self.names, self.codes[rows], self.n_respelt)

    def categorical(self) -> "pd.Categorical[Any]":
        return pd.Categorical.from_codes(self.codes, pd.Index(self.names, dtype=object))


class Values:
    """One column, read in whichever way is asked for. Each reading is done at most once."""

    def __init__(self, name: str, column: "pd.Series[Any]", na: Sequence[str] = ()) -> None:
        self.name = name
        self.column = column
        self.na = na

    def without(self, codes: Sequence[int]) -> "Values":
        """The column with these numbers as missing values."""
        return Values(self.name, self.column, (*self.na, *map(str, codes))) if codes else self

    @cached_property
    def text(self) -> Cells:
        return blank_out(as_text(self.column), missing_spellings(self.na))

    @cached_property
    def numerals(self) -> Numerals | None:
        """What a column of text holds as numbers."""
        if self.holds_vectors:
            return None
        if not self.n_limits:
            return read_numerals(self.text, [])
        bare = pc.replace_substring_regex(self.text, _UNDETECTED, "0")
        return read_numerals(pc.replace_substring_regex(bare, _LIMIT, ""), [])

    @cached_property
    def n_limits(self) -> int:
        """The cells that give a limit in place of a value, such as <0.5 or "ND"."""
        if is_numeric(self.column):
            return 0
        return int(self._matches(f"{_LIMIT}[-.,\\d]|{_UNDETECTED}").sum())

    @cached_property
    def holds_times(self) -> bool:
        if not re.match(CLOCK, str(self._first)):
            return False
        return bool(self._matches(CLOCK).sum() > 0.9 * (~self.missing).sum())

    @cached_property
    def holds_vectors(self) -> bool:
        """Whether nearly all cells are lists of numbers of one length."""
        first = self._first
        if not (_VECTOR.fullmatch(first) if isinstance(first, str) else np.ndim(first) == 1):
            return False
        try:
            lengths = np.asarray(pc.list_value_length(self._lists(_SAMPLE)).drop_null())
        except pa.ArrowException:
            return False
        return bool(np.median(lengths) > 1 and np.mean(lengths == np.median(lengths)) > 0.9)

    @property
    def own_order(self) -> tuple[str, ...]:
        """The categories of an ordered Categorical."""
        ordered = getattr(self.column.dtype, "ordered", False)
        return tuple(as_text(pd.Series(self.column.cat.categories)).to_pylist() if ordered else ())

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
            if self.n_limits:  # half the limit is the usual stand-in for what was not detected
                numbers = np.where(self._matches("^[<≤]") & (numbers > 0), numbers / 2, numbers)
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
        if self.holds_vectors and not isinstance(self._first, str):
            return self.column.isna().to_numpy()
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

    def vectors(self, length: int) -> NDArray[np.float64]:
        """A row for each cell, of NaN for a missing value. A `length` of 0 means the usual one."""
        try:
            lists = self._lists(len(self.column))
        except pa.ArrowException as error:
            raise ValueError(f"Column {quoted(self.name)} must hold vectors: {error}") from None
        lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
        length = length or int(np.median(lengths[lengths > 0]))
        self._refuse(np.flatnonzero(~np.isin(lengths, [0, length])), f"is not {length} numbers")
        vectors = np.full((len(lengths), length), np.nan)
        vectors[lengths > 0] = np.asarray(pc.list_flatten(lists)).reshape(-1, length)
        self._refuse(np.flatnonzero((np.abs(vectors) > _LARGEST).any(axis=1)), "is infinite")
        return vectors

    def hours(self) -> NDArray[np.float64]:
        """Clock times as hours since midnight. Numbers stay as they are."""
        if is_numeric(self.column) or not self._matches(CLOCK).any():
            return self.checked_numbers()
        hours = clock_hours(self.text)
        self._refuse(np.flatnonzero(np.isnan(hours) & ~self.missing), "is not a time such as 13:45")
        return hours

    @cached_property
    def date_format(self) -> str | None:
        is_text = not (is_dated(self.column) or is_numeric(self.column))
        return find_format(self.text) if is_text else ISO_DATES

    def days(self, date_format: str) -> NDArray[np.float64]:
        """Dates as days since 1970. Those that do not have the format may be in ISO 8601."""
        text = self.column if is_dated(self.column) else self.text.to_pandas()
        if isinstance(text.dtype, pd.PeriodDtype):
            text = text.dt.start_time
        dates = parsed(text, date_format)
        if date_format != ISO_DATES:
            dates = dates.fillna(parsed(text, ISO_DATES))
        unread = dates.isna().to_numpy() & text.notna().to_numpy()
        self._refuse(np.flatnonzero(unread), "is not a date written as 2024-01-31")
        return np.asarray((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), np.float64)

    @cached_property
    def _first(self) -> Any:
        """The first cell with a value, if the column holds text or objects."""
        if is_numeric(self.column) or self.column.empty:
            return None
        first = self.column.iloc[int(self.column.notna().to_numpy().argmax())]
        if not isinstance(first, str):
            return first
        return self.text[int(np.argmax(self.text.is_valid()))].as_py() or ""

    def _matches(self, pattern: str) -> NDArray[np.bool_]:
        return np.asarray(pc.match_substring_regex(self.text, pattern).fill_null(False))

    def _lists(self, n_rows: int) -> Any:
        """The first cells with a value, and the missing values among them, as lists of numbers."""
        stop = n_rows + int(self.column.notna().to_numpy().argmax())
        if isinstance(self._first, str):
            words = pc.replace_substring_regex(self.text[:stop], r"[\[\](){},\s]+", " ")
            lists = pc.utf8_split_whitespace(blank_out(words, [""]))
        else:
            lists = pa.array(self.column.iloc[:stop].astype(object), from_pandas=True)
        return lists.cast(pa.large_list(pa.float64()))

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
