"""Dates and clock times that are written as text."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kernelclust._utils.arrays import Floats
from kernelclust.io._spelling import Cells

ISO_DATES = "ISO8601"
CLOCK = (
    r"(?i)^(?P<h>[01]?\d|2[0-4]):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d)(?:\.\d+)?)?\s?(?P<half>[ap]m)?$"
)
_DAYS = [mark.join([*start, "%Y"]) for mark in "/.-" for start in (["%d", "%m"], ["%m", "%d"])]
_DAYS += ["%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y"]
_FORMATS = [
    day.replace("%Y", year) + time
    for day in _DAYS
    for year in ("%Y", "%y")
    for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
]
_SAMPLE = 5000


def find_format(text: Cells) -> str | None:
    """The format that fits every date; None if there is none, or day and month are in doubt."""
    cells = pd.Series(text.drop_null().unique()[:_SAMPLE].to_pylist())
    readings = {}
    for each in (ISO_DATES, *_FORMATS):
        if parsed(cells[:1], each).notna().all() and (dates := parsed(cells, each)).notna().all():
            if each == ISO_DATES:
                return each
            readings[each] = dates
    first = next(iter(readings), None)
    return first if first and all(map(readings[first].equals, readings.values())) else None


def parsed(cells: "pd.Series[Any]", date_format: str) -> "pd.Series[Any]":
    return pd.to_datetime(cells, format=date_format, errors="coerce", utc=True)


def clock_hours(text: Cells) -> Floats:
    """Hours since midnight, NaN for a cell that is no time."""
    parts = pc.extract_regex(pc.utf8_lower(text), CLOCK)
    h, m, s = (
        np.asarray(pc.utf8_lpad(pc.struct_field(parts, name), 1, "0").cast(pa.float64()))
        for name in "hms"
    )
    half = np.asarray(pc.struct_field(parts, "half").fill_null(""))
    return np.asarray(np.where(half == "", h, h % 12 + 12 * (half == "pm")) + m / 60 + s / 3600)
