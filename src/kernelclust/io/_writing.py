"""Writing tables, in which text stays text."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kernelclust._utils.files import replacing
from kernelclust.io._frames import as_text, is_numeric, with_index_as_columns
from kernelclust.io._spelling import TEXT, Cells

# A spreadsheet runs a cell that starts with one of these. A plain signed number is harmless.
_SIGNS = "[-+=@＝＋－＠]"  # noqa: RUF001
_FORMULA = rf"^(?:\s*{_SIGNS}|[\t\r])"
_SIGNED_NUMBER = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$"
# One that expects another separator ignores our quotes, and starts a new cell inside the text.
_INNER_FORMULA = rf'([;\t\r\n])([ "]*{_SIGNS})'
_OTHER_FORMATS = {
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".xml", ".html"),
    *(".feather", ".arrow", ".orc", ".avro", ".npy", ".npz", ".h5", ".hdf5", ".pkl", ".pickle"),
    *(".sav", ".dta", ".rds", ".mat", ".db", ".sqlite", ".gz", ".bz2", ".xz", ".zst", ".zip"),
}
_BLOCK_ROWS = 100_000


def writer_for(path: Path) -> Callable[[pd.DataFrame, Path], None]:
    """The function that writes the format that a file's name promises. By default it is CSV."""
    suffix = path.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise ValueError(f"Cannot write {suffix} files. Name a .csv, .tsv or .parquet file.")
    if suffix in (".parquet", ".pq"):
        return _write_parquet
    return partial(write_csv, sep="\t" if suffix in (".tsv", ".tab") else ",")


def write_csv(
    frames: pd.DataFrame | Iterable[pd.DataFrame], path: str | os.PathLike[str], sep: str = ","
) -> None:
    """Write a frame, or its parts in turn, as UTF-8 CSV. An index of ids comes first.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. The file
    appears only when it is complete.
    """
    parts = [frames] if isinstance(frames, pd.DataFrame) else frames
    with replacing(path) as temporary, temporary.open("wb") as file:
        for number, frame in enumerate(map(with_index_as_columns, parts)):
            if number == 0:
                names = _inert(pa.array(map(str, frame.columns), TEXT), sep)
                file.write(sep.join(names.to_pylist()).encode() + b"\n")
            for start in range(0, len(frame), _BLOCK_ROWS):
                file.write(_lines(frame.iloc[start : start + _BLOCK_ROWS], sep))


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    with replacing(path) as temporary:
        pq.write_table(pa.Table.from_pandas(frame, preserve_index=False), temporary)


def _lines(frame: pd.DataFrame, sep: str) -> bytes:
    """Arrow's own writer quotes all text or none, and pandas's is many times slower."""
    cells = [_cells(column, sep) for _, column in frame.items()]
    if len(cells) == 1:  # a blank line would not count as a row
        cells = [cells[0].fill_null('""')]
    rows = pc.binary_join_element_wise(*cells, pa.scalar(sep, TEXT), null_handling="replace")
    return "\n".join([*rows.to_pylist(), ""]).encode()


def _cells(column: "pd.Series[Any]", sep: str) -> Cells:
    text = as_text(column)
    return text if is_numeric(column) or column.dtype.kind == "b" else _inert(text, sep)


def _inert(text: Cells, sep: str) -> Cells:
    runs = pc.and_not(
        *(pc.match_substring_regex(text, each) for each in (_FORMULA, _SIGNED_NUMBER))
    )
    if pc.any(runs).as_py():
        text = pc.if_else(runs, pc.utf8_replace_slice(text, 0, 0, "'"), text)
    # Some spreadsheets split at semicolons or tabs, so those are quoted too.
    needs_quotes = pc.match_substring_regex(text, '[,;"\t\r\n]')
    if pc.any(needs_quotes).as_py():
        inner = _INNER_FORMULA if sep == "," else _INNER_FORMULA.replace(";", ",;")
        text = pc.replace_substring_regex(text, inner, r"\1'\2")
        doubled = pc.replace_substring(text, '"', '""')
        text = pc.if_else(
            needs_quotes, pc.replace_substring_regex(doubled, "(?s)^(.+)", r'"\1"'), text
        )
    return text
