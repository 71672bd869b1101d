"""What sets a cluster apart from the other rows, in the table's own units.

Numbers and categories are ranked by one measure: the share of the cluster's rows that have a
trait (a range of values, or a category) less the share of the other rows that have it. It
describes; a p-value would mean nothing on the data that made the clusters.
"""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Floats
from kernelclust._utils.sampling import some_rows
from kernelclust._utils.wording import Style, percent, printable
from kernelclust.io._numerals import is_whole
from kernelclust.pipeline._columns import FEWEST_ROWS

MOST_TRAITS = 5
_MOST_CANDIDATES = 20
_WEAK, _WEAKEST = 0.15, 0.05  # a weak trait is given only for want of another
_LEANING = 0.4  # share of the other rows below the median, less the share above it
_SAME_FACT = 0.95  # the rank correlation from which a trait only repeats another
_COMPARED_ROWS = 1000
_QUANTILES = {"low": 0.05, "median": 0.5, "high": 0.95}

# Each has `kind`, `column`, `contrast`, `phrase`, the columns that say the same as `likewise`,
# and as text `value` and `others_value`: medians, or for a category or a range, shares.
Trait: TypeAlias = dict[str, Any]
_Found: TypeAlias = Iterator[tuple[Trait, Floats]]  # with its value in each row


def traits(
    members: pd.DataFrame, others: pd.DataFrame, styles: Mapping[str, Style] | None = None
) -> list[Trait]:
    """The columns on which `members` differ most from `others`, strongest first."""
    if others.empty:
        return []
    numeric = members.select_dtypes("number").columns
    found = list(_number_traits(members[numeric], others[numeric], styles or {}))
    for column in members.columns.difference(numeric, sort=False):
        found += _category_traits(members[column], others[column])
    found.sort(key=lambda pair: -pair[0]["contrast"])
    sides = np.split(np.arange(len(members) + len(others)), [len(members)])
    compared = np.concatenate([some_rows(side, _COMPARED_ROWS) for side in sides])
    chosen: list[tuple[Trait, Floats]] = []
    for trait, values in found[:_MOST_CANDIDATES]:
        if trait["contrast"] < (_WEAK if chosen else _WEAKEST):
            break
        ranks = pd.Series(values[compared]).rank().to_numpy()
        centred = np.nan_to_num(ranks - np.nanmean(ranks))
        unit = centred / (np.linalg.norm(centred) or 1)
        if twin := next((each for each, its in chosen if abs(its @ unit) >= _SAME_FACT), None):
            twin["likewise"].append(trait["column"])
        else:
            chosen.append((trait | {"likewise": []}, unit))
    return [trait for trait, _ in chosen[:MOST_TRAITS]]


def _number_traits(
    members: pd.DataFrame, others: pd.DataFrame, styles: Mapping[str, Style]
) -> _Found:
    inside, outside = members.to_numpy(float), others.to_numpy(float)
    ours, theirs = _quantiles(inside), _quantiles(outside)
    # The cluster's own range, and either side of the others' median, which suits counts of 0.
    below, above = np.nextafter(theirs[1], -np.inf), np.nextafter(theirs[1], np.inf)
    ranges = [(ours[0], ours[2]), (-np.inf, below), (above, np.inf)]
    shares = np.array([[_share(rows, *each) for rows in (inside, outside)] for each in ranges])
    gains = shares[:, 0] - shares[:, 1]
    contrast = np.maximum(gains[0], np.abs(gains[1:]).max(axis=0))
    balance = _share(outside, -np.inf, ours[1]) - _share(outside, ours[1], np.inf)
    for at in np.argsort(-contrast, kind="stable")[:_MOST_CANDIDATES]:
        if np.isnan(contrast[at]):
            break
        column = str(members.columns[at])
        name, style = printable(column), styles.get(column, Style())
        (low, median, high), others_median = ours[:, at].tolist(), float(theirs[1, at])
        spread = max(high - low, abs(median - others_median))
        value, others_value = style.text(median, spread), style.text(others_median, spread)
        values = np.r_[inside[:, at], outside[:, at]]
        between = abs(balance[at]) < _LEANING and theirs[0, at] < low and high < theirs[2, at]
        ends = np.round([low, high]) if is_whole(inside[:, at]) else np.array([low, high])
        share, others_share = (float(_share(rows[:, at], *ends)) for rows in (inside, outside))
        # A range that holds nearly as many of the other rows is not what sets the cluster apart.
        is_range = between and share - others_share >= _WEAK
        if value == others_value and not is_range:
            side = 0 if low == high else 1 + int(np.abs(gains[1:, at]).argmax())
            share, others_share = shares[side, :, at].tolist()
            category = f"{style.words[side + 1]} {value}" if side else value
            yield _share_trait(column, category, share, others_share), values
            continue
        trait = {
            "kind": "number",
            "column": column,
            "contrast": float(contrast[at]),
            "phrase": f"{style.words[median > others_median]} {name}",
            "is_range": False,
            "value": value,
            "others_value": others_value,
        }
        if is_range:
            texts = dict.fromkeys(style.text(end, spread) for end in ends.tolist())
            trait |= {
                "contrast": share - others_share,
                "phrase": f"{name} of {' to '.join(texts)}",
                "is_range": True,
                "value": percent(share),
                "others_value": percent(others_share),
            }
        elif between and np.abs(gains[1:, at]).max() < contrast[at]:
            continue
        for key, own, other in zip(_QUANTILES, ours[:, at], theirs[:, at], strict=True):
            trait |= {key: float(own), f"others_{key}": float(other)}
        yield trait, values


def _category_traits(members: pd.Series, others: pd.Series) -> _Found:
    """Shares are of all rows, so a missing value counts as a category."""
    names, inside, outside = members.cat.categories, members.cat.codes, others.cat.codes
    ours, theirs = (
        np.bincount(codes.to_numpy(np.intp) + 1, minlength=len(names) + 1) / len(codes)
        for codes in (inside, outside)
    )
    gains = ours - theirs
    # What a cluster lacks is said only where that tells far more than what it has.
    best = int(gains.argmin() if -gains.min() > 2 * gains.max() else gains.argmax())
    if max(ours[best] * len(inside), theirs[best] * len(outside)) >= FEWEST_ROWS:
        category = printable(names[best - 1]) if best else "missing"
        trait = _share_trait(str(members.name), category, float(ours[best]), float(theirs[best]))
        yield trait, (np.r_[inside, outside] == best - 1).astype(float)


def _share_trait(column: str, category: str, ours: float, theirs: float) -> Trait:
    amount = "always" if ours == 1 else "mostly" if ours > 0.5 else "more often"
    if ours < theirs:
        amount = "less often" if ours else "never"
    return {
        "kind": "category",
        "column": column,
        "contrast": abs(ours - theirs),
        "phrase": f"{printable(column)} {amount} {category}",
        "value": percent(ours),
        "others_value": percent(theirs),
        "category": category,
        "share": ours,
        "others_share": theirs,
    }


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
    known = np.count_nonzero(~np.isnan(values), axis=0) * ~(np.isnan(low) | np.isnan(high))
    return np.asarray(within / np.where(known, known, np.nan))
