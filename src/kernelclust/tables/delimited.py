"""Text files, cut into columns."""

import codecs
import csv
import re
from dataclasses import replace
from typing import Any

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kernelclust.tables import separators
from kernelclust.tables.dialect import Dialect, Grid
from kernelclust.tables.layout import Layout, common_width, find_layout
from kernelclust.tables.limits import check_shape
from kernelclust.tables.spelling import Cells, counted, gap_spellings, numbered_names, quoted

_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?(?:\r\n?|\n)')
_BLOCK_BYTES = 2**24


def read_delimited(data: bytes, dialect: Dialect, usual_encoding: str | None) -> Grid:
    """Cut text into columns. `usual_encoding` is that of a file like this one."""
    data, encoding = _as_utf8(data, dialect.encoding, usual_encoding)
    stated = _SEPARATOR_LINE.match(data)
    if stated:
        data = data[stated.end() - 1 :]  # the line end stays, so that lines keep their numbers
    if dialect.sep:
        separator = separators.named_separator(dialect.sep)
    else:
        separator = stated[1].decode() if stated else separators.find_separator(data)
    delimiter = "\t" if separator in separators.ALIGNED else separator
    if delimiter != separator:
        data = separators.with_tabs(data, separator)

    head = separators.read_head(data, delimiter)
    if dialect.sep is None and dialect.header is None and _may_be_one_column(head.rows):
        if dialect.decimal is None:
            raise ValueError(
                "This may be one column with decimal commas, or two columns below a title. "
                "Say which with --decimal ',' or --sep ','."
            )
        if dialect.decimal == ",":
            separator = delimiter = ";"
            head = separators.read_head(data, delimiter)
    gaps = gap_spellings(dialect.na)
    layout = find_layout(head.rows, dialect.header, gaps, dialect.names)
    check_shape(0, layout.width)
    start = head.offsets[layout.start]
    if re.search(_padded_quote(delimiter), data[: head.offsets[-1]]):
        data = data[:start] + re.sub(
            rb'("[^"]*")|' + _padded_quote(delimiter), rb"\1", data[start:]
        )
    columns = _columns(data, start, delimiter, layout, gaps)

    notes = list(layout.notes)
    n_spare_lines = _n_lines(data, start) - len(columns[0])
    if n_spare_lines and b'"' in data and (n_breaks := _n_line_breaks(columns)):
        _check_rows(data, start, delimiter, layout)  # an unclosed quote swallows the rows below it
        n_spare_lines -= n_breaks
    if n_spare_lines > 0:
        notes.append(f"Skipped {counted(n_spare_lines, 'blank line')}.")
    kind = f"{separators.NAMES.get(separator, repr(separator))}-separated"
    form = f"{'space-aligned' if delimiter != separator else kind} text, {encoding}"
    found = replace(dialect, encoding=encoding, sep=separator)
    return Grid(columns, layout.names, found, form, tuple(notes))


def _as_utf8(data: bytes, given: str | None, usual: str | None) -> tuple[bytes, str]:
    encoding = given
    if encoding is None:
        legacy = usual if usual and not usual.startswith("utf") else "cp1252"
        found = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", legacy]).best()
        if found is None:
            raise ValueError(
                f"The file is not text in UTF-8, UTF-16 or {legacy}, nor a workbook, Parquet or "
                ".npy file. If it is text, name its encoding with --encoding."
            )
        encoding = found.encoding
    try:
        encoding = codecs.lookup(encoding).name
        if given or encoding != "utf-8":
            data = data.decode(encoding).encode()
    except LookupError:
        raise ValueError(f"--encoding {quoted(encoding)} is not a known encoding.") from None
    except UnicodeError as error:
        raise ValueError(f"The file is not {encoding} text ({error}). Check --encoding.") from None
    if data[:400].count(0) > len(data[:400]) // 3:
        raise ValueError("The file is full of zero bytes. If it is text, try --encoding utf-16-le.")
    return data.removeprefix(codecs.BOM_UTF8), encoding


def _may_be_one_column(rows: list[list[str]]) -> bool:
    """Whether a single name stands right above cells such as 1,5."""
    return (
        len(rows) > 1
        and len(rows[0]) == 1
        and bool(rows[1])
        and common_width(rows[1:]) == 2
        and all(re.fullmatch(r"-?\d+(,\d+)?|", ",".join(row)) for row in rows[1:])
    )


def _padded_quote(delimiter: str) -> bytes:
    """Spaces before an opening quote, which Arrow would then take for part of the cell."""
    return rb"(?<![^\r\n" + re.escape(delimiter.encode()) + rb']) +(?=")'


def _columns(
    data: bytes, start: int, delimiter: str, layout: Layout, gaps: list[str]
) -> list[Cells]:
    stop = _end_of_data(data, delimiter)
    if start >= stop:
        return [pa.chunked_array([], pa.string())] * layout.width

    def skip_if_blank(row: Any) -> str:
        return "error" if row.text.replace(delimiter, "").strip(" \t\x1a") else "skip"

    names = numbered_names(layout.width)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:stop]),
            # Each column of each block has a cost, so a wide table takes larger blocks.
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=_BLOCK_BYTES * (1 + len(names) // 2000)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=b'"' in data,
                invalid_row_handler=skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                strings_can_be_null=True,
                null_values=gaps,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        _check_rows(data, start, delimiter, layout)
        raise ValueError(f"The text cannot be read as a table: {quoted(str(error))}.") from None
    return list(table.columns)


def _n_line_breaks(columns: list[Cells]) -> int:
    return sum(pc.sum(pc.count_substring_regex(each, r"\r\n?|\n")).as_py() or 0 for each in columns)


def _n_lines(data: bytes, start: int) -> int:
    n_ends = data.count(b"\n", start)
    if b"\r" in data:
        n_ends += data.count(b"\r", start) - data.count(b"\r\n", start)
    return n_ends + (not data.endswith((b"\r", b"\n")))


def _end_of_data(data: bytes, delimiter: str) -> int:
    """Where the last line with a value ends. Spreadsheets leave bare separators below it."""
    tail_start = max(0, len(data) - _BLOCK_BYTES)
    tail = data[tail_start:].rstrip(b"\r\n \t\x1a" + delimiter.encode())
    last_value = tail_start + len(tail)
    return last_value + len(next(separators.lines(data, last_value), b"").rstrip(b"\x1a"))


def _check_rows(data: bytes, start: int, delimiter: str, layout: Layout) -> None:
    """Name the first row that has a stray quote, or too many or too few cells."""
    names = layout.names or numbered_names(layout.width)
    lines_above = len(data[:start].splitlines())
    text = map(bytes.decode, separators.lines(data, start))
    reader = csv.reader(text, delimiter=delimiter, strict=True)
    row, line = 1, lines_above + 1
    try:
        for cells in reader:
            if len(cells) != len(names) and any(map(str.strip, cells)):
                fault = (
                    f"it ends before column {quoted(names[len(cells)])}"
                    if len(cells) < len(names)
                    else f"{quoted(cells[len(names)])} follows the last column, {quoted(names[-1])}"
                )
                raise ValueError(
                    f"Row {row} (line {line}) has {counted(len(cells), 'cell')}, not "
                    f"{len(names)}: {fault}. Mend that line, or name the separator with --sep."
                )
            row, line = row + (len(cells) == len(names)), lines_above + reader.line_num + 1
    except csv.Error:
        raise ValueError(f"Row {row} (line {line}) has a quote that is not closed.") from None
