"""What sets each cluster apart from the other rows, in the table's own units.

Numbers and categories are ranked by one measure: the share of the cluster's rows that have a
trait (a range of values, or a category) less the share of the other rows that have it. It
describes; a p-value would mean nothing on the data that made the clusters.
"""

from collections.abc import Container
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Floats
from kernelclust._utils.wording import date, number, percent, shortened

MOST_TRAITS = 5
_WEAKEST_TRAIT = 0.15
_LEANING = 0.4  # share of the other rows below the median, less the share above it
_QUANTILES = {"low": 0.05, "median": 0.5, "high": 0.95}

# Each has `kind`, `column`, `contrast` and `phrase`, and as text `value` and `others_value`.
Trait: TypeAlias = dict[str, Any]


def traits(members: pd.DataFrame, others: pd.DataFrame, dates: Container[str] = ()) -> list[Trait]:
    """The columns on which `members` differ most from `others`, strongest first.

    The columns named in `dates` hold days since 1970.
    """
    if others.empty:
        return []
    numeric = members.select_dtypes("number").columns
    found = _number_traits(members[numeric], others[numeric], dates)
    for column in members.columns.difference(numeric, sort=False):
        found += _category_trait(members[column], others[column])
    found.sort(key=lambda trait: -trait["contrast"])
    return [trait for trait in found[:MOST_TRAITS] if trait["contrast"] >= _WEAKEST_TRAIT]


def _number_traits(
    members: pd.DataFrame, others: pd.DataFrame, dates: Container[str]
) -> list[Trait]:
    inside, outside = members.to_numpy(float), others.to_numpy(float)
    ours, theirs = _quantiles(inside), _quantiles(outside)
    contrast = _share(inside, ours[0], ours[2]) - _share(outside, ours[0], ours[2])
    balance = _share(outside, -np.inf, ours[1]) - _share(outside, ours[1], np.inf)
    found = []
    for index in np.argsort(-contrast, kind="stable")[:MOST_TRAITS]:
        if np.isnan(contrast[index]):
            break
        (low, median, high), others_median = ours[:, index].tolist(), float(theirs[1, index])
        digits = _digits_that_differ(median, max(high - low, abs(median - others_median)))
        column = str(members.columns[index])
        levels = ("early", "middling", "late") if column in dates else ("low", "middling", "high")
        level = levels[np.digitize(balance[index], [-_LEANING, _LEANING])]
        in_words = date if column in dates else partial(number, digits=digits)
        trait = {
            "kind": "number",
            "column": column,
            "contrast": float(contrast[index]),
            "phrase": f"{level} {shortened(column)}",
            "value": in_words(median),
            "others_value": in_words(others_median),
        }
        for name, own, other in zip(_QUANTILES, ours[:, index], theirs[:, index], strict=True):
            trait |= {name: float(own), f"others_{name}": float(other)}
        found.append(trait)
    return found


def _category_trait(members: pd.Series, others: pd.Series) -> list[Trait]:
    if not members.count() or not others.count():
        return []
    ours, theirs = members.value_counts(normalize=True).align(
        others.value_counts(normalize=True), fill_value=0
    )
    best = int((ours - theirs).argmax())
    category, share = ours.index[best], float(ours.iloc[best])
    others_share = float(theirs.iloc[best])
    amount = "always" if share == 1 else "mostly" if share > 0.5 else "often"
    trait = {
        "kind": "category",
        "column": str(members.name),
        "contrast": share - others_share,
        "phrase": f"{shortened(members.name)} {amount} {shortened(category)}",
        "value": percent(share),
        "others_value": percent(others_share),
    }
    return [trait | {"category": str(category), "share": share, "others_share": others_share}]


def _quantiles(values: Floats) -> Floats:
    """3 x columns, without missing values. NumPy's `nanquantile` loops over columns in Python."""
    last = np.maximum(np.count_nonzero(~np.isnan(values), axis=0) - 1, 0)
    ordered, places = np.sort(values, axis=0), np.outer(list(_QUANTILES.values()), last)
    below = np.take_along_axis(ordered, np.floor(places).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(places).astype(int), axis=0)
    return np.asarray(below + (above - below) * (places % 1))


def _share(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """Of each column's values, the share from `low` to `high`; NaN where either is unknown."""
    within = np.count_nonzero((values >= low) & (values <= high), axis=0)
    known = np.count_nonzero(~np.isnan(values + low), axis=0)
    return np.asarray(within / np.where(known, known, np.nan))


def _digits_that_differ(value: float, spread: float) -> int:
    """Enough figures to tell a latitude of 51.503 from one of 51.507."""
    return 3 + int(np.log10(max(abs(value) / spread, 1))) if spread else 3
