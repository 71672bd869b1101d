"""Fitting a recipe: a coding for each used column, with a plain account of it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Floats
from kernelclust._utils.parameters import parameter
from kernelclust._utils.sampling import some_rows
from kernelclust._utils.threads import parallel_map, serial_blas
from kernelclust.io._spelling import counted, key, listed, quoted
from kernelclust.preprocessing._category_weights import weighed
from kernelclust.preprocessing._choices import choose
from kernelclust.preprocessing._codings import (
    MOST_LEVELS,
    NO_CAPS,
    SCALES,
    CategoryCoding,
    Coding,
    Column,
    NumberCoding,
)
from kernelclust.preprocessing._cycles import CycleCoding, period_of
from kernelclust.preprocessing._imputation import Imputer
from kernelclust.preprocessing._options import Choices, Options
from kernelclust.preprocessing._places import PlaceCoding
from kernelclust.preprocessing._points import VectorCoding
from kernelclust.preprocessing._ratings import ranks_of
from kernelclust.preprocessing._recipe import (
    Content,
    Recipe,
    content,
    encode,
    has_values,
    in_own_order,
    missing_in,
)
from kernelclust.preprocessing._shared_scale import SharedScale
from kernelclust.preprocessing._text import TextCoding
from kernelclust.preprocessing._values import Levels, Values

_SAMPLE_CELLS = 1_000_000
_ROWS_WORTH_THREADS = 100_000


@serial_blas()  # its products are small, and not even rounding should depend on the cores
def fit_recipe(frame: pd.DataFrame, options: Options) -> Recipe:
    columns, found, shared = choose(frame, options)
    columns = [
        replace(each, date_format=found[each.name].date_format or each.date_format)
        if each.role == "date" and not each.action
        else each
        for each in columns
    ]
    contents = {each.name: content(each, found[each.name]) for each in columns if not each.action}

    def coded(each: Column) -> Column:
        return each if each.action else _coded(each, found[each.name], contents, options, shared)

    long = len(frame) >= _ROWS_WORTH_THREADS
    columns = parallel_map(coded, columns) if long else list(map(coded, columns))
    used = [column for column in columns if column.used]
    if not used:
        roles = ", ".join(f"{quoted(each.name)} ({each.role})" for each in columns[:6])
        raise ValueError(
            f"No column is left to cluster: {roles}. Add some with {parameter('use')}."
        )
    rows = np.flatnonzero(has_values(contents[each.name] for each in used))
    rows = in_own_order(used, contents, rows)
    weighted = {name for name, given in options.choices.items() if "weights" in given}
    columns = weighed(columns, contents, rows, weighted, by_row=options.scale == "rows")
    used = [column for column in columns if column.used]
    size = max(200, _SAMPLE_CELLS // max(50, sum(column.n_features for column in used)))
    sample = encode(used, contents, some_rows(rows, size), by_row=options.scale == "rows")
    return Recipe(tuple(columns), options.na, Imputer.fit(sample), len(rows), options.scale)


def _coded(
    column: Column,
    values: Values,
    contents: dict[str, Content],
    options: Options,
    shared: SharedScale,
) -> Column:
    coding: Coding | None
    name, cells, choices = column.name, contents[column.name], options.choices[column.name]
    # A category's unit is set with its weight.
    unit = 1.0 if name in shared.names or column.role == "category" else shared.unit
    if isinstance(cells, Levels) and column.role == "text":
        if (coding := TextCoding.fit(cells)) is None:
            return replace(column, action="free text with nothing in common: left out")
        steps = [f"text, as {coding.n_features} numbers from its runs of letters"]
    elif isinstance(cells, Levels):
        coding, steps = _category(values, choices)
    elif column.role == "vector":
        coding, steps = VectorCoding.fit(cells), [f"vectors of {cells.shape[1]:,} numbers"]
        unit *= np.sqrt(cells.shape[1])
    elif column.role == "cycle":
        period = choices.get("cycles") or period_of(values)
        assert period is not None
        coding = CycleCoding.fit(cells, period)
        steps = ["a time of day" if values.holds_times else f"a cycle of {period:g}"]
    elif column.partner:
        coding, steps = None, [f"a place on the globe, with {quoted(column.partner)}"]
        if column.role == "longitude":
            degrees = np.column_stack([np.asarray(contents[column.partner]), cells])
            coding = PlaceCoding.fit(degrees, column.partner)
        choices = options.choices[column.partner] | choices
    else:
        coding, steps = _number(column, cells, options.scale, shared)
    if "weights" in choices:
        steps.append(f"weight {choices['weights']:g}, as asked")
    if column.role == "number" and values.n_limits:
        limits = counted(values.n_limits, "value")
        steps.append(f"{limits} past a limit (such as <2, read as 1; >9, as 9; or ND, as 0)")
    if codes := " and ".join(map(str, column.missing_codes)):
        steps.append(f"{codes} taken for a missing value ({parameter('use', name)} keeps it)")
    if n_missing := int(missing_in(cells).sum()):
        steps.append("missing values filled")
    weight = float(unit * choices.get("weights", 1))
    return replace(
        column, action=", ".join(steps), n_missing=n_missing, coding=coding, weight=weight
    )


def _category(values: Values, choices: Choices) -> tuple[CategoryCoding, list[str]]:
    levels = values.levels
    declared = choices.get("order", () if "categorical" in choices else values.own_order)
    if declared:
        rank_of = {key(step): rank for rank, step in enumerate(declared)}
        if unranked := [name for name in levels.names if key(name) not in rank_of]:
            raise ValueError(
                f"{parameter('order')} for {quoted(values.name)} lacks {listed(unranked)}. List "
                f"every category, or declare it a missing value with {parameter('na')}."
            )
        ranks: Floats | None = np.array([rank_of[each] for each in levels.keys], np.float64)
    else:
        ranks = None if "categorical" in choices else ranks_of(levels.keys)
    coding = CategoryCoding.fit(levels, ranks)
    n_levels = len(coding.levels)
    steps = [f"{n_levels:,} categories" if n_levels > 1 else "1 category"]
    if coding.ratings:
        ends = [coding.levels[int(end(coding.ratings))] for end in (np.nanargmin, np.nanargmax)]
        steps = [f"in order, from {quoted(ends[0])} to {quoted(ends[1])}"]
    elif n_levels > MOST_LEVELS:
        steps.append(f"the rarest {n_levels - MOST_LEVELS:,} pooled")
    if levels.n_respelt:
        steps.append(f"{counted(levels.n_respelt, 'cell')} respelt")
    return coding, steps


def _number(
    column: Column, cells: Floats, scale: str, shared: SharedScale
) -> tuple[NumberCoding, list[str]]:
    numbers = np.sort(cells)
    numbers = numbers[: numbers.searchsorted(np.nan)]
    if column.name in shared.names:
        coding = NumberCoding.fit(numbers, "none", cap=np.ptp(numbers) > shared.wild_range)
        steps = [f"kept on the scale that {len(shared.names):,} columns share"]
    else:
        if column.role == "date" and scale in ("auto", "rows"):
            scale = "standard"
        coding = NumberCoding.fit(numbers, scale, cap=scale in ("auto", "standard"))
        steps = ["as days"] * (column.role == "date")
        steps += ["logged"] * (coding.log_offset is not None) + [SCALES[scale]]
    if coding.caps != NO_CAPS:
        wild = numbers[-1 if np.isfinite(coding.caps[1]) else 0]
        steps.append(f"wild values such as {wild:g} capped")
    return coding, steps
