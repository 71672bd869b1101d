"""A result's table as CSV, Markdown and LaTeX. Users' text stays text in each."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pandas as pd

from kernelclust._utils.files import replacing
from kernelclust.io._writing import write_csv

Destination: TypeAlias = str | PathLike[str] | None

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&~$!@#]|:(?=/)")
_LATEX_SIGNS = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "&%$#_{}"},
        **{sign: "{" + sign + "}" for sign in "[]*"},  # after \\ they would be its options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "≈": r"$\approx$",
    }
)


class Exportable:
    """Exports for a result with a `table` of figures and a `display` of it as text."""

    table: pd.DataFrame
    notes: tuple[str, ...]

    def display(self) -> pd.DataFrame:
        """The table as short cells of text."""
        raise NotImplementedError

    def footnotes(self) -> list[str]:
        """The sentences that belong under the displayed table."""
        return list(self.notes)

    def __repr__(self) -> str:
        return "\n".join([self.display().to_string(index=False), *self.footnotes()])

    def to_csv(self, path: Destination = None) -> str:
        """`table` in full as CSV, also written to `path` if given. No cell is a formula."""
        with TemporaryDirectory() as folder:
            file = Path(path or Path(folder, "table.csv"))
            write_csv(self.table, file)
            return file.read_text(encoding="utf-8")

    def to_markdown(self, path: Destination = None) -> str:
        """The displayed table and its notes as Markdown, also written to `path` if given."""
        header, *body = (
            f"| {' | '.join(map(_markdown, row))} |" for row in _text_rows(self.display())
        )
        rule = "|" + "---|" * self.display().shape[1]
        return _written(
            [header, rule, *body, *(f"\n{_markdown(n)}" for n in self.footnotes())], path
        )

    def to_latex(self, path: Destination = None) -> str:
        """The displayed table as a LaTeX `tabular`, also written to `path` if given."""
        rows = _text_rows(self.display())
        header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
        start = rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}"
        lines = [start, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]
        return _written([*lines, *(f"\n{_latex(note)}" for note in self.footnotes())], path)


def figure(value: Any, digits: int = 3) -> str:
    return "" if pd.isna(value) else f"{value:z.{digits}f}"


def with_spread(table: pd.DataFrame, column: str, digits: int = 3) -> list[str]:
    """Each mean of a column with its standard deviation."""
    return [
        "" if pd.isna(mean) else f"{figure(mean, digits)} ± {figure(deviation, digits)}"
        for mean, deviation in zip(table[column], table[f"{column}_sd"], strict=True)
    ]


def _text_rows(frame: pd.DataFrame) -> list[list[str]]:
    return [list(frame.columns), *frame.to_numpy().tolist()]


def _markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_SIGNS)


def _written(lines: Iterable[str], path: Destination) -> str:
    text = "\n".join(lines) + "\n"
    if path is not None:
        with replacing(Path(path)) as temporary:
            temporary.write_text(text, encoding="utf-8")
    return text
