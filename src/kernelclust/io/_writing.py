"""Writing CSV in which text stays text."""

import os
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kernelclust._utils.files import replacing
from kernelclust.io._frames import as_text, is_numeric
from kernelclust.io._spelling import TEXT, Cells

# A spreadsheet runs a cell that starts with one of these. A plain signed number is harmless.
_FORMULA = r"^(?:\s*[-+=@＝＋－＠]|[\t\r])"  # noqa: RUF001
_SIGNED_NUMBER = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$"
_BLOCK_ROWS = 100_000


def write_csv(frames: pd.DataFrame | Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write a frame, or its parts in turn, as UTF-8 CSV without the index.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. The file
    appears only when it is complete.
    """
    parts = [frames] if isinstance(frames, pd.DataFrame) else frames
    with replacing(path) as temporary, temporary.open("wb") as file:
        for number, frame in enumerate(parts):
            if number == 0:
                names = _inert(pa.array(map(str, frame.columns), TEXT))
                file.write(",".join(names.to_pylist()).encode() + b"\n")
            for start in range(0, len(frame), _BLOCK_ROWS):
                file.write(_lines(frame.iloc[start : start + _BLOCK_ROWS]))


def _lines(frame: pd.DataFrame) -> bytes:
    """Arrow's own writer quotes all text or none, and pandas's is many times slower."""
    cells = [_cells(column) for _, column in frame.items()]
    if len(cells) == 1:  # a blank line would not count as a row
        cells = [cells[0].fill_null('""')]
    comma = pa.scalar(",", TEXT)
    rows = pc.binary_join_element_wise(*cells, comma, null_handling="replace")
    return "\n".join([*rows.to_pylist(), ""]).encode()


def _cells(column: "pd.Series[Any]") -> Cells:
    text = as_text(column)
    return text if is_numeric(column) or column.dtype.kind == "b" else _inert(text)


def _inert(text: Cells) -> Cells:
    runs = pc.and_not(
        *(pc.match_substring_regex(text, each) for each in (_FORMULA, _SIGNED_NUMBER))
    )
    if pc.any(runs).as_py():
        text = pc.if_else(runs, pc.utf8_replace_slice(text, 0, 0, "'"), text)
    # Some spreadsheets split at semicolons or tabs, so those are quoted too.
    needs_quotes = pc.match_substring_regex(text, '[,;"\t\r\n]')
    if pc.any(needs_quotes).as_py():
        doubled = pc.replace_substring(text, '"', '""')
        text = pc.if_else(
            needs_quotes, pc.replace_substring_regex(doubled, "(?s)^(.+)", r'"\1"'), text
        )
    return text
