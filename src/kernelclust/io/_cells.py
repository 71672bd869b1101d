"""From a file's columns of cells to a frame."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kernelclust.io._dialect import Dialect, Grid, Table
from kernelclust.io._frames import UNITS, text_array
from kernelclust.io._ids import is_named_as_id
from kernelclust.io._numerals import (
    Numerals,
    are_exact,
    as_numbers,
    has_commas,
    is_code,
    is_whole,
    read_numerals,
)
from kernelclust.io._spelling import (
    TEXT,
    Cells,
    blank_out,
    key,
    listed,
    match_names,
    missing_spellings,
    numbered_names,
    quoted,
    unique_names,
)

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"}
_ROWS_WORTH_THREADS = 20_000


def typed_table(grid: Grid, like: Dialect) -> Table:
    """Read as numbers each column that holds nothing else. The rest stay text."""
    na_values = missing_spellings(grid.dialect.na)
    named = _named_columns(grid)
    notes = list(grid.notes)
    if word := _totals_word(list(named.values())):
        named = {name: cells[:-1] for name, cells in named.items()}
        notes.append(f"Skipped the last row, which holds totals: {quoted(word)}.")
    text_before = set(match_names(grid.dialect.text_columns, named).values())

    def numerals_in(name: str) -> Numerals | None:
        if named[name].type != TEXT:
            mark = grid.mark if named[name].type == pa.float64() else ""
            return Numerals({mark: as_numbers(named[name])})
        spelt_id = (
            is_named_as_id(name)
            and pc.any(pc.match_substring_regex(named[name], r"\d[.eE]\d")).as_py()
        )
        return None if name in text_before or spelt_id else read_numerals(named[name], na_values)

    def column(name: str) -> Any:
        cells = named[name]
        if name in numbers:
            values = numbers[name].values(mark, name, cells)
            if cells.type == pa.int64() and np.fmax.reduce(np.abs(values), initial=0) >= 2**53:
                return text_array(cells.cast(TEXT))
            if cells.type != TEXT or not is_code(cells, values):
                exact = is_whole(values) and are_exact(values)
                return values.astype(np.int64 if exact else np.float64, copy=False)
        trimmed = pc.utf8_trim_whitespace(cells)  # only padding can still hide a missing value
        return text_array(cells if trimmed.equals(cells) else blank_out(trimmed, na_values))

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        each_of = pool.map if len(grid.columns[0]) >= _ROWS_WORTH_THREADS else map
        numerals = dict(zip(named, each_of(numerals_in, named), strict=True))
        numbers = {name: each for name, each in numerals.items() if each and _is_settled(each)}
        proven = {each.proven_mark for each in numerals.values() if each} - {""}
        doubtful = [named[name] for name, each in numbers.items() if len(each.readings) > 1]
        mark = _decimal_mark(proven, doubtful, grid.dialect, like)
        columns = dict(zip(named, each_of(column, named), strict=True))

    if units := [f"{name} ({each.unit})" for name, each in numbers.items() if each.unit]:
        notes.append(f"Read as numbers, without the unit in their cells: {listed(units)}.")
    marks = sorted(proven | ({mark} if mark and doubtful else set()), reverse=True)
    form = [grid.form, *(f"decimal {'point' if each == '.' else 'comma'}" for each in marks)]
    form += ["no header"] * (grid.names is None)
    dialect = replace(
        grid.dialect,
        decimal=marks[0] if len(marks) == 1 else grid.dialect.decimal,
        header=grid.names is not None,
        names=() if grid.names is None else tuple(columns),
        text_columns=tuple(name for name in named if numerals[name] is None),
    )
    frame = pd.DataFrame(columns, copy=False)
    if units:
        frame.attrs[UNITS] = {name: each.unit for name, each in numbers.items() if each.unit}
    return Table(frame, ", ".join(form), tuple(notes), dialect)


def _is_settled(numerals: Numerals) -> bool:
    """Whether the numbers can replace the text. The letter in 101A may belong to an id."""
    first, *others = numerals.readings.values()
    may_be_id = numerals.unit.isalpha() and not others and is_whole(first)
    return not len(numerals.bad_rows) and not may_be_id


def _named_columns(grid: Grid) -> dict[str, Cells]:
    """The columns by name, less those that a separator at the edge of each row makes."""
    if grid.names is None:
        columns = list(grid.columns)
        while len(columns) > 1 and _is_blank(columns[-1]):
            columns.pop()
        return dict(zip(numbered_names(len(columns)), columns, strict=True))
    pairs = zip(grid.names, grid.columns, strict=True)
    kept = [(name, cells) for name, cells in pairs if name or not _is_blank(cells)]
    names = unique_names(name for name, _ in kept)
    return {name: cells for name, (_, cells) in zip(names, kept, strict=True)}


def _is_blank(cells: Cells) -> bool:
    return bool(cells.type == TEXT and blank_out(cells, [""]).null_count == len(cells))


def _totals_word(columns: list[Cells]) -> str | None:
    """The word that opens a last row of totals, unless rows above use it too."""
    if not columns or len(columns[0]) < 3:
        return None
    for cells in columns[:3]:
        word = cells[-1].as_py()
        if isinstance(word, str) and key(word).rstrip(":") in _TOTALS:
            return None if word in cells[:-1].unique().to_pylist() else word
    return None


def _decimal_mark(
    proven: set[str], doubtful: list[Cells], dialect: Dialect, like: Dialect
) -> str | None:
    """The mark for columns that allow either, or None where nothing settles it."""
    if dialect.decimal:
        return dialect.decimal
    if len(proven) == 1:
        return next(iter(proven))
    if like.decimal and dialect.sep == like.sep and not proven:
        return like.decimal
    # Semicolons are chosen where the comma is the decimal mark, so there 1.250 is in doubt too.
    in_doubt = dialect.sep == ";" or any(has_commas(cells) for cells in doubtful)
    return None if in_doubt else "."
