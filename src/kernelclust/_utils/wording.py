"""Numbers, lists and users' text, as a reader wants to see them."""

import datetime
import math
import unicodedata
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import NamedTuple

MISSING = "\N{EN DASH}"


def printable(text: object) -> str:
    """`text` on one line, without the control characters that would drive a terminal."""
    return "".join(
        " " if unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") else character
        for character in str(text)
    )


def shortened(text: object, width: int = 40) -> str:
    """Cut in the middle, since a unit or the subject of a question stands at the end."""
    line, n_first = printable(text), width // 3
    if len(line) <= width:
        return line
    return f"{line[:n_first]}\N{HORIZONTAL ELLIPSIS}{line[n_first + 1 - width :]}"


def number(value: float, digits: int = 3) -> str:
    """`value` to `digits` significant figures, but with every figure before the point."""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:z,.{digits}g}"


def date(days_since_1970: float) -> str:
    if math.isnan(days_since_1970):
        return MISSING
    return (datetime.date(1970, 1, 1) + datetime.timedelta(days_since_1970)).isoformat()


class Style(NamedTuple):
    """How the numbers of a column are written."""

    kind: str = "number"  # or "year", "latitude", "longitude", "date" (days) or "rating" (ranks)
    unit: str = ""
    levels: tuple[str, ...] = ()  # of a rating, from rank 1

    @property
    def words(self) -> tuple[str, str, str, str]:
        if self.kind in ("date", "year"):
            return "early", "late", "before", "after"
        return "low", "high", "below", "above"

    def text(self, value: float, spread: float = 0) -> str:
        """With figures enough to show a difference of `spread`, as of 51.503 from 51.507."""
        if self.kind == "date" or math.isnan(value):
            return date(value)
        if self.levels:
            return f"“{printable(self.levels[round(value) - 1])}”"
        digits = 3 + int(math.log10(max(abs(value) / spread, 1))) if spread else 3
        if abs(value) < min(spread, 1):  # beside 1.45, a mean of 0.000371 is 0
            value = round(value, max(0, 2 - math.floor(math.log10(min(spread, 1e3)))))
        figures = f"{value:.0f}" if self.kind == "year" else number(value, min(digits, 15))
        if self.unit.endswith(tuple("$€£¥₹")):
            return f"{'-' * figures.startswith('-')}{self.unit}{figures.lstrip('-')}"
        return f"{figures}{' ' * self.unit[:1].isalpha()}{self.unit}"


def cell(value: object) -> str:
    """Any value of a table."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return MISSING
    if isinstance(value, Real) and not isinstance(value, Integral):
        return number(float(value), 4)
    return printable(value)


def score(value: float | None) -> str:
    return MISSING if value is None or math.isnan(value) else f"{value:.2f}"


def percent(share: float) -> str:
    """A share that is neither none nor all is never rounded to either."""
    if math.isnan(share):
        return MISSING
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def listed(items: Sequence[object], most: int = 6) -> str:
    """ "a, b and c", with a count in place of the items past `most`."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def settings(parameters: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={cell(value)}" for name, value in parameters.items())
