"""Spreadsheets, cut into columns."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from kernelclust.io._dialect import Dialect, Grid
from kernelclust.io._formats import ZIP_FAULTS, first_line
from kernelclust.io._layout import find_layout
from kernelclust.io._limits import MAX_BYTES, SMALL_BYTES, check_size
from kernelclust.io._spelling import TEXT, blank_out, gap_spellings, key, listed, quoted

_HEAD_ROWS = 200
_BYTES_PER_CELL = 40


def read_workbook(data: bytes, dialect: Dialect, usual_sheet: str | None) -> Grid:
    """Cut a sheet into columns: the one named, else the usual one, else the first table."""
    try:
        if data.startswith(b"PK"):
            _check_unpacked_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _chosen_sheet(book, dialect.sheet, usual_sheet)
        rows = [list(map(_text, row)) for row in sheet.to_python()]
    except (CalamineError, ValueError, *ZIP_FAULTS) as error:
        raise ValueError(f"The workbook cannot be read: {first_line(error)}") from None
    while rows and not any(rows[-1]):
        rows.pop()

    gaps = gap_spellings(dialect.na)
    layout = find_layout(rows[:_HEAD_ROWS], dialect)
    body = rows[layout.start :]
    columns = [
        blank_out(pa.array([row[at] for row in body], TEXT), gaps) for at in range(layout.width)
    ]
    notes = layout.notes
    others = [name for name in book.sheet_names if name != sheet.name]
    if others and dialect.sheet is None:
        notes = (*notes, f"Other sheets were not read: {listed(others)}. Choose one with --sheet.")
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
            return book.get_sheet_by_name(name, load_merged_cells=False)
    if given:
        raise ValueError(f"--sheet {quoted(given)} is not among {listed(book.sheet_names, 20)}.")
    filled = []
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > 3 and sheet.width > 1:  # and so no mere cover sheet
            return sheet
        filled += [sheet] * bool(sheet.height)
    if not filled:
        raise ValueError("The workbook is empty.")
    return max(filled, key=lambda sheet: sheet.height * sheet.width)


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell).strip()
    text = repr(cell).removesuffix(".0")
    # A stored number is never in doubt, so 1.125 must not look like grouped thousands.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
