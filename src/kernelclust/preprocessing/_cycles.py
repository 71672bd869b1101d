"""Times of day, months and compass directions, whose ends meet."""

from dataclasses import dataclass

import numpy as np

from kernelclust._utils.arrays import Floats
from kernelclust.io._ids import words_of
from kernelclust.io._numerals import is_whole
from kernelclust.preprocessing._points import PointCoding
from kernelclust.preprocessing._values import Values

HOURS = 24
# By the end of a column's name.
_PERIODS = {
    **dict.fromkeys(["hour", "hr", "hour of day", "time of day"], HOURS),
    **dict.fromkeys(["weekday", "day of week", "dayofweek", "dow"], 7),
    **dict.fromkeys(["month", "mnth", "month of year"], 12),
    **dict.fromkeys(["day of year", "dayofyear", "doy"], 366),
    **dict.fromkeys(["direction", "dir", "bearing", "heading", "azimuth"], 360),
}
# As in "visits per month" or "lap time".
_AMOUNT_WORDS = {"per", "a", "an", "last", "this", "next", "total", "avg", "mean", "age", "tenure"}
_AMOUNT_WORDS |= {"duration", "elapsed", "length", "lap", "pace", "wait"}
_UNIT_WORDS = {"the", "deg", "degree", "degrees", "utc", "local"}


@dataclass(frozen=True)
class CycleCoding(PointCoding):
    """A point on a circle, so that 23:00 is as near to 01:00 as 11:00 is to 13:00."""

    period: float

    @classmethod
    def fit(cls, numbers: Floats, period: float) -> "CycleCoding":
        return cls(np.zeros(2), 1.0, period).standardised(numbers)

    def points(self, content: Floats) -> Floats:
        angles = 2 * np.pi / self.period * content
        return np.column_stack([np.sin(angles), np.cos(angles)])

    def feature_names(self, name: str) -> list[str]:
        return [f"{name} (sine)", f"{name} (cosine)"]


def period_of(values: Values) -> float | None:
    """The period of clock times, or of numbers that are named as a cycle and go most of its way."""
    words = [word for word in words_of(values.name) if word not in _UNIT_WORDS]
    if _AMOUNT_WORDS.intersection(words):
        return None
    if values.holds_times:
        return HOURS if len(values.levels.names) > 2 else None
    period = _PERIODS.get(" ".join(words[-3:])) or _PERIODS.get("".join(words[-1:]))
    if not period or values.numbers is None or len(np.unique(numbers := values.ordered)) < 3:
        return None
    fits = numbers[0] >= 0 and numbers[-1] <= period < 2 * (numbers[-1] - numbers[0])
    return period if fits and (period >= HOURS or is_whole(numbers)) else None
