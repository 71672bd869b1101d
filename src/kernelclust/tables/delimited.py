"""Text files, cut into columns."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kernelclust.tables import separators
from kernelclust.tables.decoding import as_utf8
from kernelclust.tables.dialect import Dialect, Grid
from kernelclust.tables.layout import common_width, find_layout
from kernelclust.tables.limits import check_shape
from kernelclust.tables.numerals import evident_mark
from kernelclust.tables.sources import Bytes, blocks, first_line
from kernelclust.tables.spelling import (
    TEXT,
    Cells,
    counted,
    gap_spellings,
    key,
    numbered_names,
    quoted,
)

_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?(?:\r\n?|\n)')
_BLOCK_BYTES = 2**22
_GLANCE_ROWS = 8


def read_delimited(data: Bytes, dialect: Dialect, usual_encoding: str | None) -> Grid:
    """Cut text into columns. `usual_encoding` is that of a file like this one."""
    data, encoding = as_utf8(data, dialect.encoding, usual_encoding)
    stated = _SEPARATOR_LINE.match(data)
    if stated:
        data = b"\n" + data[stated.end() :]  # so that lines keep their numbers
    separator = _separator(data, dialect, stated[1].decode() if stated else None)
    delimiter = "\t" if separator in separators.ALIGNED else separator
    if delimiter != separator:
        data = separators.with_tabs(data, separator)

    head = separators.read_head(data, delimiter)
    gaps = gap_spellings(dialect.na)
    layout = find_layout(head.rows, dialect.header, gaps, dialect.names)
    check_shape(0, layout.width)
    start = head.offsets[layout.start]
    # Arrow would take a quote that follows spaces for part of the cell.
    padding = rb"(?<![^\r\n" + re.escape(delimiter.encode()) + rb']) +(?=")'
    if re.search(padding, data[: head.offsets[-1]]):
        data = data[:start] + re.sub(rb'("[^"]*")|' + padding, rb"\1", data[start:])

    body = _Body(data, start, delimiter, layout.names or numbered_names(layout.width), gaps)
    mark, fractions = _columns_of_fractions(head.rows[layout.start :], body, dialect)
    columns = body.columns(mark, fractions)
    notes = list(layout.notes)
    if dialect.encoding is None and not encoding.startswith("utf"):
        notes.append(f"Read as {encoding}. If letters look wrong, name another with --encoding.")
    if n_blank := body.n_blank_lines(columns):
        notes.append(f"Skipped {counted(n_blank, 'blank line')}.")
    kind = f"{separators.NAMES.get(separator, repr(separator))}-separated"
    form = f"{'space-aligned' if delimiter != separator else kind} text, {encoding}"
    found = replace(dialect, encoding=encoding, sep=separator)
    return Grid(columns, layout.names, found, form, tuple(notes), mark)


def _separator(data: Bytes, dialect: Dialect, stated: str | None) -> str:
    if dialect.sep:
        return separators.named_separator(dialect.sep)
    separator = stated or separators.find_separator(data)
    if separator == "," and _may_be_one_column(separators.read_head(data, ",").rows):
        if dialect.decimal is None:
            raise ValueError(
                "This may be one column with decimal commas, or two columns below a title. "
                "Say which with --decimal ',' or --sep ','."
            )
        return ";" if dialect.decimal == "," else ","
    return separator


def _may_be_one_column(rows: list[list[str]]) -> bool:
    """Whether a single name stands right above cells such as 1,5."""
    return (
        len(rows) > 1
        and len(rows[0]) == 1
        and bool(rows[1])
        and common_width(rows[1:]) == 2
        and all(re.fullmatch(r"-?\d+(,\d+)?|", ",".join(row)) for row in rows[1:])
    )


def _columns_of_fractions(
    rows: list[list[str]], body: "_Body", dialect: Dialect
) -> tuple[str, list[int]]:
    """The decimal mark that the first rows show, and the columns in which they show it."""
    rows = [row for row in rows[:_GLANCE_ROWS] if len(row) == len(body.names)]
    text_before, gaps = set(map(key, dialect.text_columns)), set(body.gaps)
    marks = [
        "" if key(name) in text_before else evident_mark([c for c in cells if c not in gaps])
        for name, cells in zip(body.names, zip(*rows, strict=True), strict=False)
    ]
    mark = max(".,", key=marks.count)
    return mark, [at for at, each in enumerate(marks) if each == mark]


@dataclass(frozen=True)
class _Body:
    """The rows of data: UTF-8 text from `start` on."""

    data: Bytes
    start: int
    delimiter: str
    names: list[str]
    gaps: list[str]

    @cached_property
    def has_quotes(self) -> bool:
        return self.data.find(b'"', self.start) >= 0

    def columns(self, mark: str, fractions: list[int]) -> list[Cells]:
        """Columns of text, but of floats for the `fractions` if Arrow can read all of those."""
        if fractions:
            with suppress(pa.ArrowInvalid):
                return self._parse(mark, fractions)
        try:
            return self._parse(mark, [])
        except pa.ArrowInvalid as error:
            self._check_rows()
            raise ValueError(f"The text cannot be read as a table: {first_line(error)}") from None

    def n_blank_lines(self, columns: list[Cells]) -> int:
        """The lines that gave no row, having checked that no open quote swallowed them."""
        end = b"\n" if self.data.find(b"\n", self.start) >= 0 else b"\r"
        n_ends = sum(np.count_nonzero(each == ord(end)) for each in blocks(self.data, self.start))
        n_spare = int(n_ends) + (self.data[-1:] != end) - len(columns[0])
        if n_spare and self.has_quotes:
            texts = (each for each in columns if each.type == TEXT)
            breaks = (pc.count_substring_regex(each, r"\r\n?|\n") for each in texts)
            if n_breaks := sum(pc.sum(each).as_py() or 0 for each in breaks):
                self._check_rows()
                n_spare -= n_breaks
        return max(0, n_spare)

    def _stop(self) -> int:
        """Where the last line with a value ends. Spreadsheets leave bare separators below it."""
        stop = len(self.data)
        while stop:
            tail = self.data[max(0, stop - 4096) : stop]
            kept = tail.rstrip(b"\r\n \t\x1a" + self.delimiter.encode())
            stop -= len(tail) - len(kept)
            if kept:
                break
        return stop + len(next(separators.lines(self.data, stop), b"").rstrip(b"\x1a"))

    def _parse(self, mark: str, fractions: list[int]) -> list[Cells]:
        stop = self._stop()
        if stop <= self.start:
            return [pa.chunked_array([], TEXT)] * len(self.names)

        def skip_if_blank(row: Any) -> str:
            return "error" if row.text.replace(self.delimiter, "").strip() else "skip"

        names = numbered_names(len(self.names))
        types = dict.fromkeys(names, TEXT) | {names[at]: pa.float64() for at in fractions}
        # Each column of each block has a cost, so a wide table takes larger blocks.
        block_size = _BLOCK_BYTES * min(64, 1 + len(names) // 200)
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(self.data)[self.start : stop]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char=self.has_quotes and '"',
                newlines_in_values=self.has_quotes,
                invalid_row_handler=skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                decimal_point=mark,
                null_values=self.gaps,
                strings_can_be_null=True,
            ),
        )
        return list(table.columns)

    def _check_rows(self) -> None:
        """Name the first row that has a stray quote or byte, or too many or too few cells."""
        lines_above = len(self.data[: self.start].splitlines())
        text = map(bytes.decode, separators.lines(self.data, self.start))
        reader = csv.reader(text, delimiter=self.delimiter, strict=True)
        row, line = 1, lines_above + 1
        try:
            for cells in reader:
                if len(cells) != len(self.names) and any(map(str.strip, cells)):
                    raise ValueError(f"Row {row} (line {line}) {self._raggedness(cells)}")
                row += len(cells) == len(self.names)
                line = lines_above + reader.line_num + 1
        except csv.Error:
            raise ValueError(f"Row {row} (line {line}) has a quote that is not closed.") from None
        except UnicodeError:
            raise ValueError(f"Row {row} (line {line}) is not UTF-8. Check --encoding.") from None

    def _raggedness(self, cells: list[str]) -> str:
        width = len(self.names)
        fault = (
            f"it ends before column {quoted(self.names[len(cells)])}"
            if len(cells) < width
            else f"{quoted(cells[width])} follows the last column, {quoted(self.names[-1])}"
        )
        return (
            f"has {counted(len(cells), 'cell')}, not {width}: {fault}. "
            "Mend that line, or name the separator with --sep."
        )
