"""What a column is: a measurement, a category, or something that says nothing about likeness."""

import re
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernelclust.io._frames import is_dated, is_numeric
from kernelclust.io._ids import (
    FEW_VALUES,
    is_named_as_code,
    is_named_as_id,
    seldom_repeat,
    why_ids,
    words_of,
)
from kernelclust.io._numerals import are_exact, is_code, is_whole, looks_like_number
from kernelclust.preprocessing._values import Values

Role: TypeAlias = Literal[
    "number",
    "category",
    "cycle",
    "latitude",
    "longitude",
    "vector",
    "text",
    "date",
    "id",
    "constant",
    "empty",
    "dropped",
    "label",
]

TWO_VALUES = "two values"

_MOST_MISSING = 2 / 3
_SAMPLE = 500

_DATE_WORDS = {"date", "datum", "timestamp", "dob", "born", "created", "updated", "joined"}
_KIND_WORDS = {"region", "zone", "district", "country", "channel", "type", "category", "status"}
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s?(?:[ap]m)?\s?(?:z|utc|[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{{4}}|\d\d)|(?:19|20)\d\d-[01]\d"
    rf"|(?:\d\d?[-. ]+)?{_MONTH}[- ](?:\d\d?,? )?(?:\d{{4}}|\d\d))(?:[t, ]+{_TIME})?|{_TIME}",
    re.IGNORECASE,
)


def recognise(values: Values, n_rows: int) -> tuple[Role, str]:
    """The role of a column among `n_rows` rows with values, and the reason if there is one."""
    n_filled = len(values.missing) - int(values.missing.sum())
    if not n_filled:
        return "empty", "no values"
    if is_dated(values.column):
        return "date", "dates"
    role: Role
    if values.holds_vectors:
        role, reason = "vector", ""
    elif holds_numbers(values):
        role, reason = _role_of_numbers(values)
    else:
        role, reason = _role_of_words(values)
    if role in ("number", "category", "vector", "text") and n_filled < (1 - _MOST_MISSING) * n_rows:
        return "empty", f"{1 - n_filled / n_rows:.0%} empty"
    return role, reason


def forced_role(values: Values, role: Role) -> Role:
    """The role of a column that is to be used, though it may have been recognised as another."""
    if values.holds_vectors:
        return "vector"
    if holds_dates(values):
        return "date"
    if holds_numbers(values, codes_too=True):
        return "number"
    mostly_distinct = len(values.levels.names) > max(FEW_VALUES, values.levels.counts.sum() / 2)
    return "text" if role == "text" or mostly_distinct else "category"


def holds_dates(values: Values) -> bool:
    if is_dated(values.column) or is_numeric(values.column):
        return is_dated(values.column)
    sample = _sample(values)
    return sum(bool(_DATE.fullmatch(cell)) for cell in sample) > 0.8 * len(sample)


def holds_numbers(values: Values, *, codes_too: bool = False) -> bool:
    """Whether the column is meant as numbers, so that a word in it is a mistake."""
    if is_numeric(values.column):  # integers that a float would round are codes
        is_integer = values.column.dtype.kind != "f"
        return codes_too or not is_integer or are_exact(values.column.dropna().to_numpy())
    if isinstance(values.column.dtype, pd.CategoricalDtype) or values.numbers is None:
        return False
    if values.n_limits and values.n_limits == np.isfinite(values.numbers).sum():
        return False  # bands, such as <50 and >=50
    if not len(values.bad_rows):
        return codes_too or not is_code(values.text, values.numbers)
    if is_named_as_code(words_of(values.name)):
        return False
    n_bad = len(values.bad_rows)
    share = n_bad / (n_bad + np.isfinite(values.numbers).sum())
    if len(pd.unique(values.numbers)) <= FEW_VALUES:  # such as 1, 2, 3 and "4+"
        return bool(n_bad == 1 or share < 0.02)
    words = values.text.take(values.bad_rows[:_SAMPLE]).unique().to_pylist()
    return bool(share < 0.1) or len(words) <= 3 or all(map(looks_like_number, words))


def _role_of_numbers(values: Values) -> tuple[Role, str]:
    assert values.numbers is not None
    numbers = values.numbers[np.isfinite(values.numbers)]
    if not len(numbers):
        return "number", ""
    low, high = numbers.min(), numbers.max()
    faultless = len(numbers) + values.missing.sum() == len(values.missing)
    if faultless and high <= low + 4 * np.spacing(abs(low)):
        return "constant", "only one value"
    if is_whole(numbers) and (found := _role_of_whole_numbers(numbers, words_of(values.name))):
        return found
    if is_named_as_id(values.name) and len(pd.unique(numbers)) == len(numbers) > FEW_VALUES:
        return "id", "named as an id"
    if faultless and len(numbers) > 2 and ((numbers == low) | (numbers == high)).all():
        return "category", TWO_VALUES
    return "number", ""


def _role_of_whole_numbers(numbers: NDArray[Any], words: list[str]) -> tuple[Role, str] | None:
    low, high = numbers.min(), numbers.max()
    serial = low > 10_000 and high < 70_000  # days as spreadsheets count them
    if _DATE_WORDS.intersection(words[-1:] + words[:1]) and (serial or low > 19_000_000):
        return "date", "dates as serial numbers"
    if reason := why_ids(numbers, words):
        return "id", reason
    is_kind = (
        _KIND_WORDS.intersection(words[-1:]) and "per" not in words and high - low < FEW_VALUES
    )
    return ("category", "named as a code") if is_kind or is_named_as_code(words) else None


def _role_of_words(values: Values) -> tuple[Role, str]:
    if holds_dates(values):
        return "date", "dates"
    n_filled = len(values.text) - values.text.null_count
    spellings = pc.value_counts(values.text.drop_null())
    counts = np.asarray(spellings.field("counts"))
    sample = spellings.field("values")[:_SAMPLE].to_pylist()
    wordy = np.mean([len(_WORD.findall(cell)) for cell in sample]) >= 4
    if wordy and len(counts) > 2 and np.mean(counts == 1) >= 1 / 3:
        return "text", "free text"
    # Uniting spellings is slow and changes nothing where there are very many.
    n_distinct = len(counts) if len(counts) > 10_000 else len(values.levels.names)
    if n_distinct == 1:
        return "constant", "only one value"
    if seldom_repeat(n_distinct, n_filled):
        return "id", f"{n_distinct:,} different values in {n_filled:,} rows"
    return "category", ""


def _sample(values: Values) -> list[str]:
    filled = values.text.drop_null()
    return list(filled[:: max(1, len(filled) // _SAMPLE)].to_pylist())
