"""The rows of data in a text file, parsed by Arrow."""

import csv
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kernelclust._utils.parameters import parameter
from kernelclust.io import _separators as separators
from kernelclust.io._formats import Bytes, first_line
from kernelclust.io._ids import is_named_as_id
from kernelclust.io._spelling import TEXT, Cells, counted, numbered_names, quoted

_BLOCK_BYTES = 2**20
_PIECE_BYTES = 2**22
_SCANNED_BYTES = 2**19


@dataclass(frozen=True)
class Body:
    """The rows of data: UTF-8 text from `start` on."""

    data: Bytes
    start: int
    delimiter: str
    names: list[str]
    na_values: list[str]

    @cached_property
    def has_quotes(self) -> bool:
        return self.data.find(b'"', self.start) >= 0

    def columns(self, mark: str, numeric: dict[int, Any]) -> list[Cells]:
        """Columns of text, but of the types in `numeric` if Arrow can read all of those."""
        if numeric:
            with suppress(pa.ArrowInvalid):
                return self._parse(mark, numeric)
        # An amount that is mostly 0 looks like a count in the first rows.
        counts = [at for at in numeric if numeric[at] == pa.int64()]
        amounts = [at for at in counts if not is_named_as_id(self.names[at])]
        if amounts and len(counts) < len(numeric):
            with suppress(pa.ArrowInvalid):
                columns = self._parse(mark, numeric | dict.fromkeys(amounts, pa.float64()))
                if all((pc.max(pc.abs(columns[at])).as_py() or 0) < 2**53 for at in amounts):
                    return columns
        with suppress(pa.ArrowInvalid):
            return self._parse(mark, {})
        self._check_rows()
        try:  # the rows are sound, so one is longer than a block, or a cut fell inside it
            return self._parse(mark, {}, min(len(self.data) + 1, 2**31 - 1))
        except pa.ArrowInvalid as error:
            raise ValueError(f"The text cannot be read as a table: {first_line(error)}") from None

    def may_hold_codes(self) -> bool:
        """Whether any cell starts like 007, 0x1f or +49, which Arrow would read as integers."""
        codes = np.frombuffer(self.data, np.uint8)

        def holds_code(start: int) -> bool:
            block = codes[max(0, start - 1) : start + _SCANNED_BYTES + 1]
            before, first = block[:-2], block[1:-1]
            opens = (before == ord(self.delimiter)) | (before <= ord('"'))  # or space, line end
            second = block[2:][opens & ((first == ord("0")) | (first == ord("+")))]
            return bool(((second - ord("0") < 10) | (second | 0x20 == ord("x"))).any())

        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return any(pool.map(holds_code, range(self.start, len(codes), _SCANNED_BYTES)))

    def n_lines(self) -> int:
        end = b"\n" if self.data.find(b"\n", self.start) >= 0 else b"\r"
        codes = np.frombuffer(self.data, np.uint8)[self.start :]
        blocks = np.array_split(codes, 1 + 2 * len(codes) // _BLOCK_BYTES)
        n_ends = sum(np.count_nonzero(block == ord(end)) for block in blocks)
        return int(n_ends) + (self.data[-1:] != end)

    def n_blank_lines(self, n_lines: int, columns: list[Cells]) -> int:
        """The lines that gave no row, having checked that no open quote swallowed them."""
        n_spare = n_lines - len(columns[0])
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

    def _parse(self, mark: str, numeric: dict[int, Any], block_size: int = 0) -> list[Cells]:
        stop = self._stop()
        if stop <= self.start:
            return [pa.chunked_array([], TEXT)] * len(self.names)

        def skip_if_blank(row: Any) -> str:
            return "error" if row.text.replace(self.delimiter, "").strip() else "skip"

        names = numbered_names(len(self.names))
        types = {name: numeric.get(at, TEXT) for at, name in enumerate(names)}
        # Small blocks suit the cache, but each column of each block has a cost, text most of all.
        n_text = len(names) - len(numeric)
        block_size = block_size or _BLOCK_BYTES * min(
            256, 1 + min(3, n_text // 3) + len(names) // 50
        )
        options = (
            # Arrow's own threads can wait for ever after a row that is longer than a block.
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char=self.has_quotes and '"',
                newlines_in_values=self.has_quotes,
                invalid_row_handler=skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                decimal_point=mark,
                null_values=self.na_values,
                strings_can_be_null=True,
            ),
        )

        def parse_piece(start: int, stop: int) -> Any:
            piece = pa.py_buffer(self.data)[start:stop]
            return pyarrow.csv.read_csv(pa.BufferReader(piece), *options)

        cuts = self._cuts(stop, max(block_size, _PIECE_BYTES))
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            pieces = list(pool.map(parse_piece, cuts, cuts[1:]))
        # A piece that stops inside a quoted cell lacks cells, or its last cell has the line end.
        if any(len(each) and str(each[-1][-1].as_py()).endswith("\n") for each in pieces[:-1]):
            pieces = [parse_piece(self.start, stop)]
        return list(pa.concat_tables(pieces).columns)

    def _cuts(self, stop: int, size: int) -> list[int]:
        """Where to divide the text among threads: at line ends with an even count of quotes before.

        Such a line end is outside every cell, unless an unquoted cell holds a quote, as 5" does.
        """
        found = (self.data.find(b"\n", at, stop) + 1 for at in range(self.start + size, stop, size))
        cuts, codes = sorted({self.start, *filter(None, found)}), np.frombuffer(self.data, np.uint8)
        if self.has_quotes:
            counts = [np.count_nonzero(codes[a:b] == ord('"')) for a, b in pairwise(cuts)]
            cuts = list(compress(cuts, np.cumsum([0, *counts]) % 2 == 0))
        return sorted({*cuts, stop})

    def _check_rows(self) -> None:
        """Name the first row that has a stray quote or byte, or too many or too few cells."""
        lines_above = len(self.data[: self.start].splitlines())
        text = map(bytes.decode, separators.lines(self.data, self.start))
        reader = separators.csv_reader(text, delimiter=self.delimiter, strict=True)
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
            raise ValueError(
                f"Row {row} (line {line}) is not UTF-8. Check {parameter('encoding')}."
            ) from None

    def _raggedness(self, cells: list[str]) -> str:
        width = len(self.names)
        fault = (
            f"it ends before column {quoted(self.names[len(cells)])}"
            if len(cells) < width
            else f"{quoted(cells[width])} follows the last column, {quoted(self.names[-1])}"
        )
        return (
            f"has {counted(len(cells), 'cell')}, not {width}: {fault}. "
            f"Mend that line, or name the separator with {parameter('sep')}."
        )
