"""Deciding what to do with each column, from its content and the user's wishes."""

import difflib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelclust._utils.sampling import some_rows
from kernelclust.io._spelling import counted, key, listed, quoted
from kernelclust.preprocessing._category_weights import weighed
from kernelclust.preprocessing._codings import (
    MOST_LEVELS,
    NO_CAPS,
    SCALES,
    CategoryCoding,
    Column,
    NumberCoding,
)
from kernelclust.preprocessing._imputation import Imputer
from kernelclust.preprocessing._recipe import Content, Recipe, content, encode, gaps_in, has_values
from kernelclust.preprocessing._roles import TWO_VALUES, Role, holds_dates, holds_numbers, recognise
from kernelclust.preprocessing._values import Levels, Values

_COMMON_GAP_CODES = (-9999, -999, -99, 999, 9999, 99999)
_SAMPLE_CELLS = 1_000_000


@dataclass(frozen=True)
class Options:
    """The user's choices. `named` holds the column names that each flag was given."""

    named: dict[str, tuple[str, ...]]
    scale: str
    na: tuple[str, ...]


def fit_recipe(frame: pd.DataFrame, wishes: Options) -> Recipe:
    if wishes.scale not in SCALES:
        raise ValueError(f"--scale must be one of {listed(list(SCALES))}; got {wishes.scale!r}.")
    flags = _flags_by_column(wishes.named, list(frame.columns))
    found = {str(name): Values(str(name), column, wishes.na) for name, column in frame.items()}
    all_gaps = np.ones(len(frame), bool)
    for name, values in found.items():
        if all_gaps.any() and not flags[name] & {"--drop", "--label"}:
            all_gaps &= values.gaps
    n_rows = len(frame) - int(all_gaps.sum())

    columns = [_chosen(found[name], flags[name], wishes, n_rows) for name in found]
    contents = {each.name: content(each, found[each.name]) for each in columns if not each.action}
    if not contents:
        roles = ", ".join(f"{quoted(each.name)} ({each.role})" for each in columns[:6])
        raise ValueError(f"No column is left to cluster: {roles}. Choose some with --columns.")
    columns = [
        _coded(each, contents[each.name], wishes.scale, flags[each.name])
        if each.name in contents
        else each
        for each in columns
    ]
    rows = np.flatnonzero(has_values(contents.values()))
    columns = weighed(columns, contents, rows)
    used = [column for column in columns if column.used]
    size = max(200, _SAMPLE_CELLS // max(50, sum(column.n_features for column in used)))
    filler = Imputer.fit(encode(used, contents, some_rows(rows, size)))
    return Recipe(tuple(columns), wishes.na, filler, len(rows))


def _flags_by_column(named: dict[str, tuple[str, ...]], names: list[str]) -> dict[str, set[str]]:
    known = {key(name): name for name in names}
    flags: dict[str, set[str]] = {name: set() for name in names}
    for flag, words in named.items():
        # Names may be joined by commas, unless a column's own name holds them.
        for word in (
            w for each in words for w in ([each] if key(each) in known else each.split(","))
        ):
            if key(word) not in known:
                close = [known[each] for each in difflib.get_close_matches(key(word), known, 1)]
                hint = (
                    f"Did you mean {listed(close)}?" if close else f"There are {listed(names, 20)}."
                )
                raise ValueError(f"{flag} {quoted(word)}: there is no such column. {hint}")
            flags[known[key(word)]].add(flag)
    for name, given in flags.items():
        if len(given) > 1 and given != {"--columns", "--categorical"}:
            raise ValueError(f"Column {quoted(name)} is named by {' and '.join(sorted(given))}.")
    return flags


def _chosen(values: Values, flags: set[str], wishes: Options, n_rows: int) -> Column:
    """The column with its role. Its action is still empty if it is to be used."""

    def column(role: Role, action: str = "") -> Column:
        return Column(values.name, role, action, int(values.gaps.sum()))

    if "--label" in flags:
        return column("label", "held out, to compare the clusters with")
    if "--id" in flags:
        return column("id", "copied to the output, not clustered")
    if "--drop" in flags:
        return column("dropped", "left out, as asked")
    if flags and not values.gaps.all():
        if "--categorical" in flags:
            return column("category")
        if holds_dates(values):
            return column("date")
        return column("number" if holds_numbers(values, codes_too=True) else "category")
    role, reason = recognise(values, n_rows)
    if role == "id":
        return column(role, f"{reason}: copied to the output, not clustered (--columns uses it)")
    if wishes.named["--columns"] and not flags:
        return column("dropped", "left out: not among --columns")
    if reason == TWO_VALUES and wishes.scale == "none":
        return column("number")
    if role in ("number", "category"):
        return column(role)
    usable = role != "constant" and not values.gaps.all()
    return column(role, f"{reason}: left out{' (--columns uses it)' * usable}")


def _coded(column: Column, content: Content, scale: str, flags: set[str]) -> Column:
    coding: NumberCoding | CategoryCoding
    n_missing = int(gaps_in(content).sum())
    if isinstance(content, Levels):
        coding = CategoryCoding.fit(content, may_be_rating="--categorical" not in flags)
        n_levels = len(coding.levels)
        steps = [f"{n_levels:,} categories" if n_levels > 1 else "1 category"]
        if coding.ratings:
            steps = ["a rating, kept in its order (--categorical ignores that)"]
        if n_levels > MOST_LEVELS:
            steps.append(f"the rarest {n_levels - MOST_LEVELS:,} pooled")
        if content.n_respelt:
            steps.append(f"{counted(content.n_respelt, 'cell')} respelt")
    else:
        numbers = content[~np.isnan(content)] if n_missing else content
        coding = NumberCoding.fit(numbers, scale)
        steps = ["as days"] * (column.role == "date") + [SCALES[scale]]
        if coding.caps != NO_CAPS:
            n_capped = int(np.count_nonzero(numbers != numbers.clip(*coding.caps)))
            steps.append(f"{counted(n_capped, 'wild value')} capped (--scale robust does not)")
        if (code := _likely_gap_code(numbers, coding)) is not None:
            steps.append(f"{code} taken as a value (--na {code} makes it a gap)")
    if n_missing:
        steps.append("gaps filled")
    return replace(column, action=", ".join(steps), n_missing=n_missing, coding=coding)


def _likely_gap_code(numbers: NDArray[np.float64], coding: NumberCoding) -> int | None:
    """A value such as -999 that lies far from all the others."""
    for code in _COMMON_GAP_CODES:
        if code in (coding.deciles[0], coding.deciles[-1]):
            others = numbers[numbers != code]
            if len(others) and np.abs(others - code).min() > np.ptp(others):
                return code
    return None
