"""Conditions on raw columns: tested on rows, and written in words and in SQL."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Bools
from kernelclust._utils.wording import date, printable
from kernelclust.pipeline._columns import FEWEST_ROWS

_FEW = 2  # categories; more are cut down to those that occur
_MOST_NAMED = 8


@dataclass(frozen=True)
class Range:
    """`low <= value < high`, or a missing value if `missing` is set."""

    column: str
    kind: str  # "number", "date" (days) or "time" (hours, in whole minutes)
    missing: bool
    low: float = -np.inf
    high: float = np.inf

    def __and__(self, other: Self) -> Self:
        low, high = max(self.low, other.low), min(self.high, other.high)
        return replace(self, low=low, high=high, missing=self.missing and other.missing)

    def shortest(self, values: "pd.Series[Any]") -> Self:
        return self

    def holds(self, values: "pd.Series[Any]") -> Bools:
        within = values.between(self.low, self.high, inclusive="left")
        return np.asarray(within | (values.isna() & self.missing))

    def words(self) -> str:
        low, high = (self._text(bound) for bound in (self.low, self.high))
        limits = {(1, 0): f"{low} or more", (0, 1): f"under {high}", (0, 0): "not missing"}
        if self.kind != "number":
            limits |= {(1, 0): f"{low} or later", (0, 1): f"before {high}"}
            limits[1, 1] = f"from {low} to before {high}"
        text = limits.get((bool(low), bool(high)), f"from {low} to under {high}")
        text = f"{text}{' or missing' * self.missing}" if self.low < self.high else "missing"
        return f"{printable(self.column)} is {text}"

    def sql(self, name: str) -> str:
        quote = "'" * (self.kind != "number")
        bounds = {">=": self._text(self.low), "<": self._text(self.high)}
        tests = [f"{name} {sign} {quote}{text}{quote}" for sign, text in bounds.items() if text]
        test = " AND ".join(tests) or f"{name} IS NOT NULL"
        return _or_null(name, test if self.low < self.high else "", self.missing)

    def _text(self, bound: float) -> str:
        if not np.isfinite(bound):
            return ""
        if self.kind == "time":
            return "{:02}:{:02}".format(*divmod(math.ceil(round(60 * bound, 6)), 60))
        return date(bound) if self.kind == "date" else _figures(bound)


@dataclass(frozen=True)
class Among:
    """The value is one of `values`, or with `negated` none of them; or missing, if that is set."""

    column: str
    missing: bool
    values: frozenset[Any]
    negated: bool

    def __and__(self, other: Self) -> Self:
        first, second = (other, self) if self.negated else (self, other)
        if first.negated:
            values = first.values | second.values
        else:
            values = (frozenset.difference if second.negated else frozenset.intersection)(
                first.values, second.values
            )
        return replace(first, values=values, missing=self.missing and other.missing)

    def shortest(self, values: "pd.Series[Any]") -> Self:
        """The shortest form that says the same of `values`."""
        counts = values.value_counts()
        seen = frozenset(counts.index[counts > 0])
        if not self.negated:
            return replace(self, values=self.values & seen) if len(self.values) > _FEW else self
        rest, barred = seen - self.values, seen & self.values
        if len(rest) <= len(barred) and (counts.loc[counts.index.isin(rest)] >= FEWEST_ROWS).all():
            return replace(self, values=rest, negated=False)
        return replace(self, values=barred) if len(self.values) > _FEW else self

    def holds(self, values: "pd.Series[Any]") -> Bools:
        return np.where(values.isna(), self.missing, values.isin(self.values) != self.negated)

    def words(self) -> str:
        names = [f"“{printable(value)}”" for value in sorted(self.values, key=str)]
        if names[_MOST_NAMED:]:
            names[_MOST_NAMED - 1 :] = [f"any of {len(names) - _MOST_NAMED + 1} more in rules.sql"]
        if self.negated:
            text = f"{'neither' if names[1:] else 'not'} {' nor '.join(names) or 'missing'}"
            return f"{printable(self.column)} is {text}{' (or is missing)' * self.missing}"
        return f"{printable(self.column)} is {' or '.join(names + ['missing'] * self.missing)}"

    def sql(self, name: str) -> str:
        literals = sorted(map(_literal, self.values))
        test = f"{name} IS NOT NULL" * self.negated
        if literals[1:]:
            test = f"{name} {'NOT ' * self.negated}IN ({', '.join(literals)})"
        elif literals:
            test = f"{name} {'<>' if self.negated else '='} {literals[0]}"
        return _or_null(name, test, self.missing)


def _or_null(name: str, test: str, missing: bool) -> str:
    if not test:
        return f"{name} IS NULL"
    return f"({test} OR {name} IS NULL)" if missing else test


def in_sql(column: str, codes: Iterable[float]) -> str:
    """A column as SQL reads it, with NULL in place of the `codes` for a missing value."""
    name = '"' + column.replace('"', '""') + '"'
    for code in sorted(set(filter(math.isfinite, codes))):
        name = f"NULLIF({name}, {_figures(code)})"
    return name


def _figures(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _literal(value: Any) -> str:
    if isinstance(value, bool | int | float | np.number | np.bool_):
        return str(value).upper()
    return "'" + str(value).replace("'", "''") + "'"
