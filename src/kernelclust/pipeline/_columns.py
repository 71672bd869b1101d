"""The table's columns as a reader knows them, whether or not they were clustered."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from kernelclust._utils.wording import Style
from kernelclust.io._frames import UNITS, is_numeric
from kernelclust.io._ids import FEW_VALUES, words_of
from kernelclust.io._numerals import is_whole
from kernelclust.pipeline._source import Source
from kernelclust.preprocessing._dates import ISO_DATES
from kernelclust.preprocessing._recipe import Prepared
from kernelclust.preprocessing._roles import holds_dates, recognise
from kernelclust.preprocessing._values import Values

FEWEST_ROWS = 3  # a figure or a category of fewer rows would show single rows
_KINDS = ("date", "latitude", "longitude")
_ARCS = 6
_YEARS = (1800, 2100)
_CLASS_WORDS = {"label", "labels", "class", "category", "cluster", "group", "type", "code"}


@dataclass(frozen=True)
class Columns:
    """Numbers (dates as days) and categories, for the rows that have a cluster. Never ids."""

    values: pd.DataFrame
    styles: dict[str, Style]  # of the numbers
    used: list[str]
    label: str | None


def readable_columns(source: Source, rows: Prepared) -> Columns:
    found = source.preparer.recipe_.match(source.frame)[1]
    units = source.frame.attrs.get(UNITS, {})
    values: dict[str, Any] = {}
    styles, label = {}, None
    for column in source.preparer.columns_:
        name, cells, role = column.name, found[column.name], str(column.role)
        if role in ("id", "text", "vector", "constant"):
            continue
        if column.used:
            content: Any = rows.values.get(name)
        else:
            role = _role_of_label(cells) if role == "label" else recognise(cells, 0)[0]
            content = _content(cells, role)
            content = None if content is None else pd.Series(content[rows.kept])
        if content is None or not (is_numeric(content) or content.dtype == "category"):
            continue
        if role == "cycle":
            content = _arcs(content, column.coding)
        elif role == "longitude" and np.ptp(content.dropna() % 360) < np.ptp(content.dropna()) - 1:
            content = content % 360  # a region across 180 degrees stays in one piece
        if levels := _scale(column.coding):
            ranks = content.cat.set_categories(levels).cat.codes + 1.0
            content, styles[name] = ranks.where(ranks > 0), Style("rating", levels=levels)
        elif is_numeric(content):
            unit = "" if is_numeric(cells.column) or not cells.numerals else cells.numerals.unit
            kind = role if role in _KINDS else "year" if _are_years(content) else "number"
            styles[name] = Style(kind, units.get(name, unit))
        values[name], label = content.array, name if column.role == "label" else label
    used = [each.name for each in source.preparer.columns_ if each.used and each.name in values]
    table = pd.DataFrame(values, index=pd.RangeIndex(len(rows.X)), copy=False)
    return Columns(table, styles, used, label)


def _arcs(values: "pd.Series[Any]", coding: Any) -> "pd.Series[Any]":
    """A cycle as categories, since the mean of 23:00 and 01:00 is not noon."""
    if values.nunique() <= FEW_VALUES:
        return values.astype("category").cat.rename_categories("{:g}".format)
    ends = np.linspace(0, coding.period, _ARCS + 1)
    names = [f"from {low:g} to {high:g}" for low, high in pairwise(ends)]
    return pd.Series(pd.cut(values % coding.period, ends.tolist(), right=False, labels=names))


def _scale(coding: Any) -> tuple[str, ...]:
    """A rating's answers, lowest first, without those such as "don't know"."""
    ranked = zip(getattr(coding, "ratings", ()), getattr(coding, "levels", ()), strict=False)
    return tuple(level for _, level in sorted(pair for pair in ranked if not np.isnan(pair[0])))


def _role_of_label(cells: Values) -> str:
    """A label may be a quantity, such as the sum spent, in place of classes."""
    if holds_dates(cells):
        return "date"
    if cells.numbers is None or len(cells.bad_rows):
        return "category"
    named, count = _CLASS_WORDS.intersection(words_of(cells.name)), len(cells.levels.names)
    are_codes = is_whole(cells.numbers) and (named or count <= FEW_VALUES)
    return "category" if are_codes or count <= 2 else "number"


def _content(cells: Values, role: str) -> Any:
    if role == "category":
        return cells.levels.categorical()
    if role == "date":
        with suppress(ValueError):  # such as where day and month could be either way round
            return cells.days(cells.date_format or ISO_DATES)
    if role == "number" and cells.numbers is not None:
        return np.where(np.isfinite(cells.numbers), cells.numbers, np.nan)
    return None


def _are_years(numbers: "pd.Series[Any]") -> bool:
    return bool(_YEARS[0] <= numbers.min() <= numbers.max() <= _YEARS[1]) and is_whole(
        numbers.to_numpy(float)
    )
