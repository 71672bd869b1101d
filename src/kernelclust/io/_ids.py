"""Whether whole numbers name their rows, or measure something."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FEW_VALUES = 12
_ID_WORDS = {"id", "ids", "uuid", "guid"}
_LAST_ID_WORDS = {"code", "key", "zip", "zipcode", "postcode", "phone", "telephone"}
# These also name counts and scores, so the values must look like ids as well.
_WEAK_ID_WORDS = {"no", "nr", "num", "number", "index", "idx", "row", "#"}
# Long numbers of one length are as likely to be sums of money, so the name must name an owner.
_OWNER_WORDS = {"account", "customer", "client", "member", "user", "patient", "order", "invoice"}
_OWNER_WORDS |= {"card", "mobile", "tel", "ssn", "isbn", "ean", "upc", "barcode", "serial", "ref"}
_MEASURE_WORDS = {"year", "yr", "age"}  # which may rise by one from row to row
_SAMPLE = 500


def words_of(name: str) -> list[str]:
    """The words of a name such as "customerID" or "Sample number"."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_named_as_id(name: str) -> bool:
    """Whether the name leaves no doubt, even about cells such as 1.10 or 12e3."""
    return words_of(name)[-1:] == ["id"]


def is_named_as_code(words: list[str]) -> bool:
    """As "store_id" and "phone number" are, but not "phone minutes" or "lines of code"."""
    last = [word for word in words if word not in _WEAK_ID_WORDS and not word.isdigit()][-1:]
    by_last_word = _LAST_ID_WORDS.intersection(last) and not {"of", "per", "by"} & set(words[-2:-1])
    return bool(_ID_WORDS.intersection(words) or by_last_word)


def is_counter(numbers: NDArray[Any]) -> bool:
    steps = np.diff(numbers)
    return len(steps) > 1 and max(np.sum(steps == 1), np.sum(steps == -1)) >= 0.75 * len(steps)


def why_ids(numbers: NDArray[Any], words: list[str]) -> str:
    """The reason to take whole numbers for ids, given the words of their name, or ""."""
    n_rows, low, high = len(numbers), numbers.min(), numbers.max()
    named = is_named_as_code(words)
    if not named and _MEASURE_WORDS.intersection(words):
        return ""
    if is_counter(numbers):
        return "a counter"
    weakly_named = bool(_WEAK_ID_WORDS.intersection(words[-1:])) or words == ["unnamed", "1"]
    if not (named or weakly_named) and len(pd.unique(numbers[:_SAMPLE])) < min(n_rows, _SAMPLE):
        return ""
    counts = np.unique(numbers, return_counts=True)[1]
    if named:
        return "named as an id" if seldom_repeat(len(counts), n_rows) or len(counts) > 50 else ""
    if weakly_named and len(counts) > n_rows / 4 and counts.max() <= 4 and n_rows > FEW_VALUES:
        return "named as an id"
    if len(counts) < n_rows:
        return ""
    # Measurements drawn from such a range would have repeated about this often.
    expected_repeats = n_rows * (n_rows - 1) / 2 / (high - low + 1)
    same_long_length = low >= 1e8 and int(np.log10(low)) == int(np.log10(high))
    owned = weakly_named or _OWNER_WORDS.intersection(words[-1:]) or words[:1] == ["column"]
    if expected_repeats > 8 or (same_long_length and owned and n_rows > FEW_VALUES):
        return "whole numbers that never repeat"
    return ""


def seldom_repeat(n_distinct: int, n_rows: int) -> bool:
    """Whether values repeat too seldom to make groups."""
    if n_distinct == n_rows:
        return n_rows > 2
    return n_distinct > 1000 or n_distinct > max(FEW_VALUES, n_rows / 4)
