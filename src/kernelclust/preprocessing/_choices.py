"""Deciding what to do with each column, from its content and the user's options."""

import difflib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelclust._utils.parameters import parameter
from kernelclust._utils.sampling import some_rows
from kernelclust.io._frames import INDEX_COLUMNS, is_numeric
from kernelclust.io._ids import is_counter, is_named_as_id
from kernelclust.io._spelling import counted, key, listed, quoted, tidy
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
from kernelclust.preprocessing._recipe import (
    Content,
    Recipe,
    content,
    encode,
    has_values,
    in_own_order,
    missing_in,
)
from kernelclust.preprocessing._roles import TWO_VALUES, Role, holds_dates, holds_numbers, recognise
from kernelclust.preprocessing._shared_scale import MANY_COLUMNS, SharedScale, shared_scale
from kernelclust.preprocessing._values import Levels, Values

_COMMON_MISSING_CODES = (-9999, -999, -99, 999, 9999, 99999)
_SAMPLE_CELLS = 1_000_000


@dataclass(frozen=True)
class Options:
    """The user's choices. `named` holds the column names that each parameter was given."""

    named: dict[str, tuple[str, ...]]
    scale: str
    na: tuple[str, ...]


def fit_recipe(frame: pd.DataFrame, options: Options) -> Recipe:
    if options.scale not in SCALES:
        raise ValueError(
            f"{parameter('scale')} must be one of {listed(list(SCALES))}; got {options.scale!r}."
        )
    choices = _choices_by_column(options.named, list(frame.columns))
    found = {str(name): Values(str(name), column, options.na) for name, column in frame.items()}
    all_missing = np.ones(len(frame), bool)
    for name, values in found.items():
        if all_missing.any() and not choices[name] & {"drop", "label"}:
            all_missing &= values.missing
    n_rows = len(frame) - int(all_missing.sum())

    for name in choices.keys() & frame.attrs.get(INDEX_COLUMNS, ()):
        choices[name] = choices[name] or {"ids"}
    # Among very many like columns, one that looks like an id or a category does so by chance.
    plain = [
        each
        for name, each in found.items()
        if choices[name] == ({"columns"} if options.named["columns"] else set())
        and is_numeric(each.column)
        and not is_named_as_id(name)
        and not is_counter(np.asarray(each.numbers)[:1000])
    ]
    shared = _shared(plain if len(plain) >= MANY_COLUMNS else [], options)
    columns = [
        Column(name, "number", "", 0)
        if name in shared.names
        else _chosen(found[name], choices[name], options, n_rows)
        for name in found
    ]
    contents = {each.name: content(each, found[each.name]) for each in columns if not each.action}
    if not contents:
        roles = ", ".join(f"{quoted(each.name)} ({each.role})" for each in columns[:6])
        raise ValueError(
            f"No column is left to cluster: {roles}. Choose some with {parameter('columns')}."
        )
    if not shared.names:
        numbers = (each for each in columns if each.role == "number")
        shared = _shared([found[each.name] for each in numbers], options)
    columns = [
        _coded(each, contents[each.name], options.scale, choices[each.name], shared)
        if each.name in contents
        else each
        for each in columns
    ]
    rows = np.flatnonzero(has_values(contents.values()))
    rows = in_own_order([column for column in columns if column.used], contents, rows)
    columns = weighed(columns, contents, rows)
    used = [column for column in columns if column.used]
    size = max(200, _SAMPLE_CELLS // max(50, sum(column.n_features for column in used)))
    filler = Imputer.fit(encode(used, contents, some_rows(rows, size)))
    return Recipe(tuple(columns), options.na, filler, len(rows))


def _shared(columns: list[Values], options: Options) -> SharedScale:
    return shared_scale({each.name: each.ordered for each in columns if options.scale == "auto"})


def _choices_by_column(named: dict[str, tuple[str, ...]], names: list[str]) -> dict[str, set[str]]:
    known = {key(name): name for name in reversed(names)}
    choices: dict[str, set[str]] = {name: set() for name in names}
    for choice, words in named.items():
        # Names may be joined by commas, unless a column's own name holds them.
        for word in (
            w for each in words for w in ([each] if key(each) in known else each.split(","))
        ):
            if key(word) not in known:
                close = [known[each] for each in difflib.get_close_matches(key(word), known, 1)]
                hint = (
                    f"Did you mean {listed(close)}?" if close else f"There are {listed(names, 20)}."
                )
                raise ValueError(f"{parameter(choice, word)}: there is no such column. {hint}")
            choices[tidy(word) if tidy(word) in choices else known[key(word)]].add(choice)
    for name, given in choices.items():
        if len(given) > 1 and given != {"columns", "categorical"}:
            both = " and ".join(map(parameter, sorted(given)))
            raise ValueError(f"Column {quoted(name)} is named by {both}.")
    return choices


def _chosen(values: Values, choices: set[str], options: Options, n_rows: int) -> Column:
    """The column with its role. Its action is still empty if it is to be used."""

    def column(role: Role, action: str = "") -> Column:
        return Column(values.name, role, action, int(values.missing.sum()))

    if "label" in choices:
        return column("label", "held out, to compare the clusters with")
    if "ids" in choices:
        return column("id", "copied to the output, not clustered")
    if "drop" in choices:
        return column("dropped", "left out, as asked")
    if choices and not values.missing.all():
        if "categorical" in choices:
            return column("category")
        if holds_dates(values):
            return column("date")
        return column("number" if holds_numbers(values, codes_too=True) else "category")
    role, reason = recognise(values, n_rows)
    way_back = f" ({parameter('columns')} uses it)"
    if role == "id":
        return column(role, f"{reason}: copied to the output, not clustered{way_back}")
    if options.named["columns"] and not choices:
        return column("dropped", f"left out: not among {parameter('columns')}")
    if reason == TWO_VALUES and options.scale == "none":
        return column("number")
    if role in ("number", "category"):
        return column(role)
    usable = role != "constant" and not values.missing.all()
    return column(role, f"{reason}: left out{way_back * usable}")


def _coded(
    column: Column, content: Content, scale: str, choices: set[str], shared: SharedScale
) -> Column:
    coding: NumberCoding | CategoryCoding
    n_missing = int(missing_in(content).sum())
    if isinstance(content, Levels):
        coding = CategoryCoding.fit(content, may_be_rating="categorical" not in choices)
        n_levels = len(coding.levels)
        steps = [f"{n_levels:,} categories" if n_levels > 1 else "1 category"]
        if coding.ratings:
            steps = [f"a rating, kept in its order ({parameter('categorical')} ignores that)"]
        if n_levels > MOST_LEVELS:
            steps.append(f"the rarest {n_levels - MOST_LEVELS:,} pooled")
        if content.n_respelt:
            steps.append(f"{counted(content.n_respelt, 'cell')} respelt")
    else:
        numbers = np.sort(content)[: len(content) - n_missing]
        if column.name in shared.names:
            coding = NumberCoding.fit(numbers, "none", cap=np.ptp(numbers) > shared.wild_range)
            steps = [f"kept on the scale that {len(shared.names):,} columns share"]
        else:
            coding = NumberCoding.fit(numbers, scale, cap=scale in ("auto", "standard"))
            coding = replace(coding, spread=coding.spread / shared.unit)
            steps = ["as days"] * (column.role == "date")
            steps += ["logged"] * (coding.log_offset is not None) + [SCALES[scale]]
        if coding.caps != NO_CAPS:
            wild = numbers[-1 if np.isfinite(coding.caps[1]) else 0]
            robust = parameter("scale", "robust")
            steps.append(f"wild values such as {wild:g} capped ({robust} does not)")
        if (code := _likely_missing_code(numbers, coding)) is not None:
            steps.append(f"{code} taken as a value ({parameter('na', code)} makes it missing)")
    if n_missing:
        steps.append("missing values filled")
    return replace(column, action=", ".join(steps), n_missing=n_missing, coding=coding)


def _likely_missing_code(numbers: NDArray[np.float64], coding: NumberCoding) -> int | None:
    """A value such as -999 that lies far from all the others."""
    for code in _COMMON_MISSING_CODES:
        if code in (coding.deciles[0], coding.deciles[-1]):
            others = numbers[numbers != code]
            if len(others) and np.abs(others - code).min() > np.ptp(others):
                return code
    return None
