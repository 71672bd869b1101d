"""How a file is written, and what reading it gives."""

from dataclasses import dataclass

import pandas as pd

from kernelclust.io._spelling import Cells, shape


@dataclass(frozen=True)
class Dialect:
    """How a file is written. A field is None where it is not known, or does not apply."""

    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    header: bool | None = None
    sheet: str | None = None
    na: tuple[str, ...] = ()
    transpose: bool = False
    # These let a later file be read in the same way, even where it holds just one row.
    names: tuple[str, ...] = ()
    text_columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Grid:
    """A text file or a sheet as columns: text, or numbers read by `mark`. Null is missing."""

    columns: list[Cells]
    names: list[str] | None
    dialect: Dialect
    form: str
    notes: tuple[str, ...]
    mark: str = "."


@dataclass(frozen=True)
class Table:
    """A table, and how it was read.

    Attributes
    ----------
    frame : pandas.DataFrame
        A row per row of data, in order. Columns of numbers are numeric, with NaN where missing.
    form : str
        The format, in words.
    notes : tuple of str
        Whatever was skipped or interpreted, a sentence each.
    dialect : Dialect
        Pass it to `read_table` as `like`, to read another file in the same way.
    """

    frame: pd.DataFrame
    form: str
    notes: tuple[str, ...]
    dialect: Dialect

    @property
    def summary(self) -> str:
        """The size and the format, in one line."""
        return f"{shape(*self.frame.shape)}; {self.form}"
