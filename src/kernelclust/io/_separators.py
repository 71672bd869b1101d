"""Which character separates the cells of a text file."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelclust._utils.parameters import parameter
from kernelclust.io._formats import Bytes
from kernelclust.io._layout import common_width
from kernelclust.io._numerals import looks_like_number
from kernelclust.io._spelling import quoted

# In order of precedence: a comma is the likeliest to be part of a cell.
NAMES = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma"}
# Columns are aligned by any run of spaces or, where cells hold spaces, by two or more.
ALIGNED = (" ", "  ")

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_QUOTED = re.compile(rb'(?<![^\s;|,])"[^"]*(?:""[^"]*)*"')
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d+(?:[eE][-+]?\d+)?")
_HEAD_LINES = 200
_HEAD_BYTES = 2**18


@dataclass(frozen=True)
class Head:
    """The first rows of a text, and the offsets at which they start and the last one ends."""

    rows: list[list[str]]
    offsets: list[int]


def lines(data: Bytes, start: int = 0) -> Iterator[bytes]:
    return (match[0] for match in _LINE.finditer(data, start))


def csv_reader(text: Iterable[str], **options: Any) -> Any:
    csv.field_size_limit(2**31 - 1)  # the module has no other way to allow cells past 128 KiB
    return csv.reader(text, **options)


def read_head(data: Bytes, separator: str) -> Head:
    first = _first_lines(data)
    ends = np.cumsum([0, *map(len, first)])
    text = (line.decode(errors="replace") for line in first)
    reader = csv_reader(text, delimiter=separator, skipinitialspace=True)
    head = Head([], [0])
    for row in reader:
        head.rows.append([cell.strip() for cell in row])
        head.offsets.append(int(ends[reader.line_num]))
    return head


def named_separator(name: str) -> str:
    words = {word: character for character, word in NAMES.items()} | {"space": " ", "\\t": "\t"}
    separator = words.get(name.lower(), name)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise ValueError(
            f"{parameter('sep')} must be one character, 'tab' or 'space'; got {quoted(name)}."
        )
    return separator


def find_separator(data: Bytes) -> str:
    """The separator that gives most of the first rows the same number of cells."""
    sample = b"".join(_first_lines(data))
    sample = _QUOTED.sub(lambda cell: re.sub(rb"[\t;|,]", b".", cell[0]), sample)
    present = [each for each in NAMES if each.encode() in sample]
    agreeing = {each: _n_agreeing(read_head(sample, each).rows) for each in present}
    best = max(agreeing, key=agreeing.__getitem__, default=",")
    n_best = agreeing.get(best, 0)
    if b" " not in sample or (n_best > 1 and best != ","):
        return best
    splits = [read_head(with_tabs(sample, spaces), "\t").rows for spaces in ALIGNED]
    spaces, rows = max(zip(ALIGNED, splits, strict=True), key=lambda pair: _n_agreeing(pair[1]))
    aligned = _n_agreeing(rows) >= max(1, n_best) and _is_aligned_table(rows, bool(n_best))
    return spaces if aligned else best


def with_tabs(data: Bytes, spaces: str) -> bytes:
    """Aligned text as tab-separated text."""
    codes = np.frombuffer(data, np.uint8).copy()
    blank = (codes == ord(" ")) | (codes == ord("\t"))
    if data.find(b'"') >= 0:
        blank &= ~np.logical_xor.accumulate(codes == ord('"'))
    if len(spaces) > 1:
        blank &= np.roll(blank, 1) | np.roll(blank, -1)
    codes[blank] = ord("\t")
    blank[1:] &= blank[:-1].copy()
    tabbed: bytes = codes[~blank].tobytes().strip(b"\t")
    for end in (b"\n", b"\r"):
        tabbed = tabbed.replace(end + b"\t", end).replace(b"\t" + end, end)
    return tabbed


def _first_lines(data: Bytes) -> list[bytes]:
    first: list[bytes] = []
    size = 0
    for line in lines(data):
        first.append(line)
        size += len(line)
        if len(first) == _HEAD_LINES or (size > _HEAD_BYTES and len(first) >= 10):
            break
    return first


def _n_agreeing(rows: list[list[str]]) -> int:
    width = common_width(rows)
    return sum(len(row) == width for row in rows) if width > 1 else 0


def _is_aligned_table(rows: list[list[str]], commas_fit: bool) -> bool:
    """Whether spaces separate cells, and are not just part of the cells of another layout."""
    cells = [cell for row in rows[len(rows) // 2 :] for cell in row]
    if commas_fit and any("," in cell and not _DECIMAL_COMMA.fullmatch(cell) for cell in cells):
        return False
    return any(map(looks_like_number, cells)) or _n_agreeing(rows) == sum(map(any, rows)) > 2
