"""Text files, cut into columns."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import pyarrow as pa

from kernelclust._utils.parameters import parameter
from kernelclust.io import _separators as separators
from kernelclust.io._body import Body
from kernelclust.io._decoding import as_utf8, find_encoding
from kernelclust.io._dialect import Dialect, Grid
from kernelclust.io._formats import Bytes
from kernelclust.io._ids import is_named_as_id
from kernelclust.io._layout import common_width, find_layout
from kernelclust.io._limits import check_shape
from kernelclust.io._numerals import are_plain_counts, evident_mark
from kernelclust.io._spelling import counted, key, missing_spellings, numbered_names

_SEPARATOR_LINE = re.compile(rb'"?sep=([ -~\t])"?(?:\r\n?|\n)')
_GLANCE_ROWS = 20


def read_delimited(data: Bytes, dialect: Dialect, usual_encoding: str | None) -> Grid:
    """Cut text into columns. `usual_encoding` was named for a file like this one."""
    encoding = dialect.encoding or find_encoding(data, usual_encoding or "cp1252")
    data = as_utf8(data, encoding)
    if data[:400].count(0) > len(data[:400]) // 3:
        raise ValueError(
            f"The file is full of zero bytes. If text, try {parameter('encoding', 'utf-16-le')}."
        )
    stated = _SEPARATOR_LINE.match(data)
    if stated:
        data = b"\n" + data[stated.end() :]  # so that lines keep their numbers
    separator = _separator(data, dialect, stated[1].decode() if stated else None)
    delimiter = "\t" if separator in separators.ALIGNED else separator
    if delimiter != separator:
        data = separators.with_tabs(data, separator)

    head = separators.read_head(data, delimiter)
    na_values = missing_spellings(dialect.na)
    layout = find_layout(head.rows, dialect)
    check_shape(0, layout.width)
    start = head.offsets[layout.start]
    # Arrow would take a quote that follows spaces for part of the cell.
    padding = rb"(?<![^\r\n" + re.escape(delimiter.encode()) + rb']) +(?=")'
    if re.search(padding, data[: head.offsets[-1]]):
        data = data[:start] + re.sub(rb'("[^"]*")|' + padding, rb"\1", data[start:])

    body = Body(data, start, delimiter, layout.names or numbered_names(layout.width), na_values)
    mark, numeric = _evident_numbers(head.rows[layout.start :], body, dialect)
    with ThreadPoolExecutor(1) as pool:
        n_lines = pool.submit(body.n_lines)
        columns = body.columns(mark, numeric)
    notes = list(layout.notes)
    if dialect.encoding is None and not encoding.startswith("utf"):
        notes.append(
            f"Read as {encoding}. If letters look wrong, name another with {parameter('encoding')}."
        )
    if n_blank := body.n_blank_lines(n_lines.result(), columns):
        notes.append(f"Skipped {counted(n_blank, 'blank line')}.")
    kind = f"{separators.NAMES.get(separator, repr(separator))}-separated"
    form = f"{'space-aligned' if delimiter != separator else kind} text, {encoding}"
    found = replace(dialect, sep=separator)
    return Grid(columns, layout.names, found, form, tuple(notes), mark)


def _separator(data: Bytes, dialect: Dialect, stated: str | None) -> str:
    if dialect.sep:
        return separators.named_separator(dialect.sep)
    separator = stated or separators.find_separator(data)
    if separator == "," and _may_be_one_column(separators.read_head(data, ",").rows):
        if dialect.decimal is None:
            raise ValueError(
                "This may be one column with decimal commas, or two columns below a title. "
                f"Say which with {parameter('decimal', ',')} or {parameter('sep', ',')}."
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


def _evident_numbers(
    rows: list[list[str]], body: Body, dialect: Dialect
) -> tuple[str, dict[int, Any]]:
    """The decimal mark that the first rows show, and the type of each column of plain numbers."""
    rows = [row for row in rows[:_GLANCE_ROWS] if len(row) == len(body.names)]
    text_before, na_values = set(map(key, dialect.text_columns)), set(body.na_values)
    columns = {
        at: [row[at] for row in rows if row[at] not in na_values]
        for at, name in enumerate(body.names)
        if key(name) not in text_before
    }
    marks = {at: evident_mark(cells) for at, cells in columns.items()}
    mark = max(".,", key=list(marks.values()).count)
    types = {
        at: pa.float64()
        for at in columns
        if marks[at] == mark and not is_named_as_id(body.names[at])
    }
    counts = {at: pa.int64() for at in columns if are_plain_counts(columns[at])}
    return mark, types | counts if counts and not body.may_hold_codes() else types
