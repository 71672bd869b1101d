"""Numbers as people write them: either decimal mark, grouped thousands, a unit beside them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernelclust._utils.parameters import parameter
from kernelclust.io._spelling import MISSING_AMONG_NUMBERS, Cells, blank_out, quoted

Numbers: TypeAlias = NDArray[Any]  # floats, or integers where there is no missing value

_CURRENCY = r"(?:[€£¥₹]|(?:US|CA|AU|NZ|HK|[ACRS])?\$|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
_GROUP_MARK = "[,' \N{RIGHT SINGLE QUOTATION MARK}]"
_GROUPED = rf"[1-9]\d{{0,2}}(?:{_GROUP_MARK}\d\d)*(?:{_GROUP_MARK}\d{{3}})+"
_WITH_POINT = (
    rf"^[-+]?(?:(?:(?:\d+|{_GROUPED})(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))$"
)
# Loose on purpose: it tells data from words before the decimal mark is known.
_NUMBER_LIKE = re.compile(
    rf"[-+(\N{{MINUS SIGN}}]?(?P<before>{_CURRENCY})?\s?-?[.,]?\d(?:[\d.,'\u2019]|\s\d{{3}})*"
    rf"(?:[eE][-+]?\d+)?\s?(?P<after>{_CURRENCY}|%|°?[^\W\d_]{{1,6}}(?:/[^\W\d_]{{1,3}})?|°)?[-)]?"
)
_DECLARED = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?(?:e[-+]?\d+)?|inf)", re.ASCII | re.IGNORECASE)
_DURATION = re.compile(r"-?\d+ days?,? \+?\d+:\d\d:[\d.]+")  # as pandas writes it
_WHOLE = re.compile(r"[-+]?\d+")
_COUNT = re.compile(r"0|-?[1-9]\d{0,8}", re.ASCII)
# By decimal mark: a plain number, and one that cannot be read as grouped thousands.
_PLAIN = {
    mark: (
        re.compile(rf"-?\d+(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"),
        re.compile(rf"(?!-?[1-9]\d{{0,2}}.\d{{3}}$).*[{mark}].*"),
    )
    for mark in ".,"
}
_SAMPLE = 200


@dataclass(frozen=True)
class Numerals:
    """A column of text read as numbers, with NaN where a cell is missing or no number."""

    # By decimal mark. Two readings mean that the cells allow both, as 1,250 does. The mark
    # is "" where it makes no difference.
    readings: dict[str, Numbers]
    bad_rows: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    unit: str = ""

    @property
    def proven_mark(self) -> str:
        return next(iter(self.readings)) if len(self.readings) == 1 else ""

    def values(self, mark: str | None, name: str, cells: Cells) -> Numbers:
        """The one reading, or else the one with `mark`."""
        if len(self.readings) == 1:
            return self.readings[self.proven_mark]
        if mark is not None:
            return self.readings[mark]
        point, comma = self.readings["."], self.readings[","]
        row = int(np.flatnonzero(np.abs(point - comma) > 0)[0])
        raise ValueError(
            f"Row {row + 1}, column {quoted(name)}: {quoted(cells[row].as_py())} may mean "
            f"{point[row]:g} or {comma[row]:g}, and no other cell tells which. "
            f"Name the decimal mark: {parameter('decimal', '.')} or {parameter('decimal', ',')}."
        )


def looks_like_number(text: str) -> bool:
    return _NUMBER_LIKE.fullmatch(text) is not None


def evident_mark(cells: Sequence[str]) -> str:
    """The decimal mark that a few plain numbers show beyond doubt, or ""."""
    for mark, (plain, telling) in _PLAIN.items():
        if all(map(plain.fullmatch, cells)) and any(map(telling.fullmatch, cells)):
            return mark
    return ""


def are_plain_counts(cells: Sequence[str]) -> bool:
    return bool(cells) and all(map(_COUNT.fullmatch, cells))


def read_numerals(cells: Cells, na_values: Sequence[str]) -> Numerals | None:
    """The numbers in a column of text, or None where it is mostly words."""
    if (whole := _cast(cells, pa.int64())) is not None and not _has_hexadecimals(cells):
        return Numerals({"": whole})
    na_values = [*na_values, *MISSING_AMONG_NUMBERS]
    sample = blank_out(_spread_sample(cells), na_values).drop_null()
    if len(sample) < _SAMPLE / 10 < len(cells):
        sample = _spread_sample(blank_out(cells, na_values).drop_null())
    if len(sample) and all(map(_DURATION.fullmatch, sample.to_pylist())):
        cells = blank_out(cells, na_values)
        seconds = np.array(pd.to_timedelta(cells.to_pylist(), errors="coerce").total_seconds())
        return Numerals({"": seconds}, np.flatnonzero(np.isnan(seconds) & cells.is_valid()))
    matches = list(filter(None, map(_NUMBER_LIKE.fullmatch, sample.to_pylist())))
    if 2 * len(matches) < len(sample):
        return None
    cells = blank_out(cells, na_values)
    units = Counter(match["before"] or match["after"] or "" for match in matches)
    unit = units.most_common(1)[0][0] if units else ""
    filled = np.asarray(cells.is_valid())
    if unit:
        cells, sample = _without(unit, cells), _without(unit, sample)

    marks = _fullest({mark: _parse(sample, mark) for mark in ".,"})
    readings = _fullest({mark: _parse(cells, mark) for mark in marks})
    first, *others = readings.values()
    if others and np.array_equal(first, others[0], equal_nan=True):
        readings = {"": first}
    elif others and not np.array_equal(np.isnan(first), np.isnan(others[0])):
        readings = {".": first}  # the column mixes the marks, so some cells are bad either way
    bad_rows = np.flatnonzero(filled & np.isnan(first))
    return Numerals(readings, bad_rows, unit) if 2 * len(bad_rows) <= filled.sum() else None


def declared_numbers(words: Iterable[str]) -> list[float]:
    """The numbers among the words for a missing value, so that -999 also stands for -999.0."""
    return [float(word.replace(",", ".")) for word in words if _DECLARED.fullmatch(word)]


def as_numbers(column: Any) -> Numbers:
    """Arrow's numbers in one writable array, with NaN for nulls."""
    chunks = getattr(column, "chunks", None) or [column]
    return np.concatenate([np.asarray(chunk) for chunk in chunks])


def has_commas(cells: Cells) -> bool:
    return bool(pc.any(pc.match_substring(cells, ",")).as_py())


def is_whole(values: Numbers) -> bool:
    """Whether every value is a whole number or a missing value."""
    if values.dtype.kind == "i":
        return True
    return not any((part != np.rint(part))[part == part].any() for part in (values[:50], values))


def are_exact(values: Numbers) -> bool:
    """Whether there is no missing value, and floats hold these whole numbers to the last digit."""
    return not len(values) or bool(values.min() > -(2**53) and values.max() < 2**53)


def is_code(cells: Cells, values: Numbers) -> bool:
    """Whether digits would be lost in a number: leading zeros or +, or more than a float holds."""
    if not is_whole(values):
        return False
    suspect = np.zeros(len(values), bool) if are_exact(values) else np.abs(values) >= 2**53
    padded = pc.starts_with(cells, "0")
    if len(values) and np.fmax.reduce(values) >= 1e9:  # as long as a telephone number
        padded = pc.or_(padded, pc.starts_with(cells, "+"))
    if pc.any(padded).as_py():
        suspect |= np.asarray(padded.fill_null(False)) & (values > 0)
    return bool(suspect.any() and _WHOLE.fullmatch(cells[int(suspect.argmax())].as_py().strip()))


def _has_hexadecimals(cells: Cells) -> bool:
    """Arrow reads 0x1f as an integer, but in a table it is a code."""
    return any(pc.any(pc.starts_with(cells, start)).as_py() for start in ("0x", "0X"))


def _without(unit: str, cells: Cells) -> Cells:
    """The cells without their unit. Beside 5k or 5%, a bare number is on another scale: null."""
    bare = pc.utf8_trim_whitespace(pc.replace_substring(cells, unit, ""))
    if unit not in ("k", "K", "m", "M", "bn", "%"):
        return bare
    return pc.if_else(pc.match_substring_regex(cells, f"{unit}|^0$"), bare, None)


def _spread_sample(cells: Cells) -> Cells:
    if len(cells) <= _SAMPLE:
        return cells
    # Slices, because picking single cells would first join all of a column's chunks.
    starts = range(0, len(cells), 20 * len(cells) // _SAMPLE)
    return pa.array([cell for at in starts for cell in cells[at : at + 20].to_pylist()], cells.type)


def _fullest(readings: dict[str, Numbers]) -> dict[str, Numbers]:
    unread = {mark: np.isnan(values).sum() for mark, values in readings.items()}
    return {mark: readings[mark] for mark in readings if unread[mark] == min(unread.values())}


def _cast(cells: Cells, kind: Any) -> Numbers | None:
    try:
        if len(cells) > 10 * _SAMPLE:  # Arrow is slow to fail on every cell of a long column
            cells[:_SAMPLE].cast(kind)
        return as_numbers(cells.cast(kind))
    except pa.ArrowInvalid:
        return None


def _parse(cells: Cells, mark: str) -> Numbers:
    if mark == ",":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "'"), ",", ".")
    values = _cast(cells, pa.float64())
    if values is None:
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\N{MINUS SIGN}", "-")
        cells = pc.replace_substring_regex(cells, r"^\((.*)\)$|^(.*)-$", r"-\1\2")  # as in accounts
        cells = pc.if_else(pc.match_substring_regex(cells, _WITH_POINT), cells, None)
        values = as_numbers(pc.replace_substring_regex(cells, _GROUP_MARK, "").cast(pa.float64()))
    return values
