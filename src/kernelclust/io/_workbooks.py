"""Spreadsheets, cut into columns."""

import io
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from kernelclust._utils.parameters import parameter
from kernelclust.io._dialect import Dialect, Grid
from kernelclust.io._formats import ZIP_FAULTS, first_line
from kernelclust.io._ids import is_named_as_id
from kernelclust.io._layout import find_layout
from kernelclust.io._limits import MAX_BYTES, SMALL_BYTES, check_size
from kernelclust.io._numerals import read_numerals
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
)

_HEAD_ROWS = 200
_BYTES_PER_CELL = 40


def read_workbook(data: bytes, dialect: Dialect, usual_sheet: str | None) -> Grid:
    """Cut a sheet into columns: the one named, else the usual one, else the first table."""
    try:
        if data.startswith(b"PK"):
            _check_unpacked_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _chosen_sheet(book, dialect.sheet, usual_sheet)
        cells = sheet.to_python()
    except (CalamineError, ValueError, *ZIP_FAULTS) as error:
        raise ValueError(f"The workbook cannot be read: {first_line(error)}") from None
    while cells and not any(map(_text, cells[-1])):
        cells.pop()

    layout = find_layout([list(map(_text, row)) for row in cells[:_HEAD_ROWS]], dialect)
    _fill_merged_cells(sheet, cells, layout.start)
    body = cells[layout.start :]
    names = layout.names or numbered_names(layout.width)
    as_written = set(match_names(dialect.text_columns, names).values())
    na_values = missing_spellings(dialect.na)
    columns = [
        _column(
            [row[at] for row in body],
            na_values,
            as_written=name in as_written or is_named_as_id(name),
        )
        for at, name in enumerate(names)
    ]
    notes = layout.notes
    others = [name for name in book.sheet_names if name != sheet.name]
    if others and dialect.sheet is None:
        notes = (
            *notes,
            f"Other sheets were not read: {listed(others)}. Choose one with {parameter('sheet')}.",
        )
    form = f"workbook, sheet {quoted(sheet.name)}"
    return Grid(columns, layout.names, replace(dialect, sheet=sheet.name), form, notes)


def _check_unpacked_size(data: bytes) -> None:
    """A sheet is held as a full rectangle, so one far-off cell can ask for any amount of memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), len(data))
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            cells = archive.read(name)
            spanned = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', cells[:2000])
            if spanned and _n_bytes([spanned.groups()]) < SMALL_BYTES:
                continue
            # The stated span also counts cells that are only formatted.
            n_bytes = _n_bytes(re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', cells))
            if n_bytes > MAX_BYTES:
                raise ValueError(
                    f"A sheet spans more than the limit of {MAX_BYTES // _BYTES_PER_CELL:,} "
                    "cells. Delete any stray cell far from the table, or save the table as CSV."
                )


def _n_bytes(addresses: Sequence[tuple[bytes, ...]]) -> int:
    """The memory for a rectangle that reaches cells such as (b"AB", b"12")."""
    n_rows = max((int(row) for _, row in addresses), default=0)
    n_columns = 0
    for letter in max({column for column, _ in addresses}, key=lambda c: (len(c), c), default=b""):
        n_columns = 26 * n_columns + letter - ord("A") + 1
    return n_rows * n_columns * _BYTES_PER_CELL


def _chosen_sheet(book: CalamineWorkbook, given: str | None, usual: str | None) -> CalamineSheet:
    for name in book.sheet_names:
        if key(name) == key(given or usual or ""):
            return _sheet(book, name)
    if given:
        raise ValueError(
            f"{parameter('sheet', given)} is not among {listed(book.sheet_names, 20)}."
        )
    filled = []
    for each in book.sheets_metadata:
        if each.visible != SheetVisibleEnum.Visible:
            continue
        sheet = _sheet(book, each.name)
        if sheet.height > 3 and sheet.width > 1:  # and so no mere cover sheet
            return sheet
        filled += [sheet] * bool(sheet.height)
    if not filled:
        raise ValueError("Its visible sheets are empty.")
    return max(filled, key=lambda sheet: sheet.height * sheet.width)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _fill_merged_cells(sheet: CalamineSheet, cells: list[list[Any]], start: int) -> None:
    """From row `start` on, a cell that is merged downwards gives its value to each of its rows."""
    first_row, first_column = sheet.start or (0, 0)
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            at = left - first_column
            if top - first_row >= start and 0 <= at < sheet.width:
                rows = cells[top - first_row : bottom - first_row + 1]
                for row in rows:
                    row[at] = rows[0][at]


def _column(cells: list[Any], na_values: list[str], *, as_written: bool) -> Cells:
    texts = list(map(_text, cells))
    # A stored number is never in doubt, so among numbers 1.125 must not look like thousands.
    padded = [
        text + "0" if text[-4:-3] == "." and isinstance(cell, float | timedelta) else text
        for cell, text in zip(cells, texts, strict=True)
    ]
    if not as_written and padded != texts:
        numerals = read_numerals(blank_out(pa.array(padded, TEXT), na_values), na_values)
        texts = padded if numerals and not len(numerals.bad_rows) else texts
    return blank_out(pa.array(texts, TEXT), na_values)


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
