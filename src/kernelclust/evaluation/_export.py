"""A result's tables as text, CSV, Markdown and LaTeX. Users' text stays text in each."""

import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import pandas as pd

from kernelclust._utils import terminal
from kernelclust._utils.files import replacing
from kernelclust._utils.text_table import TextTable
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
        "\N{EN DASH}": "--",
    }
)


class Exportable:
    """Exports for a result with a `table` of figures. They show the tables of its report."""

    table: pd.DataFrame

    def _layout(self) -> tuple[list[TextTable], list[str]]:
        """The tables to show, and the sentences that follow them."""
        raise NotImplementedError

    def display(self) -> pd.DataFrame:
        """The shown tables as cells of text, indexed by their titles."""
        return pd.concat(
            {
                table.title: pd.DataFrame(_cells(table), columns=table.headers)
                for table in self._layout()[0]
            }
        ).fillna("")

    def __repr__(self) -> str:
        tables, notes = self._layout()
        return terminal.as_text([*map(terminal.table, tables), "", terminal.bullets(notes)])

    def to_csv(self, path: Destination = None) -> str:
        """`table` in full as CSV, also written to `path` if given. No cell is a formula."""
        with TemporaryDirectory() as folder:
            file = Path(path or Path(folder, "table.csv"))
            write_csv(self.table, file)
            return file.read_text(encoding="utf-8")

    def to_markdown(self, path: Destination = None) -> str:
        """The shown tables and their notes as Markdown, also written to `path` if given."""
        return self._document(_markdown_table, _markdown, path)

    def to_latex(self, path: Destination = None) -> str:
        """The shown tables, each a LaTeX `tabular`, also written to `path` if given."""
        return self._document(_latex_table, _latex, path)

    def _document(
        self, lay_out: Callable[[TextTable], str], escape: Callable[[str], str], path: Destination
    ) -> str:
        tables, notes = self._layout()
        paragraphs = []
        for table in tables:
            paragraphs += [escape(table.title), lay_out(table), *map(escape, table.notes)]
        text = "\n\n".join([*paragraphs, *map(escape, notes)]) + "\n"
        if path is not None:
            with replacing(Path(path)) as temporary:
                temporary.write_text(text, encoding="utf-8")
        return text


def _cells(table: TextTable) -> list[list[str]]:
    return [cells for cells, _ in table.rows()]


def _markdown_table(table: TextTable) -> str:
    rows = [table.headers, *_cells(table)]
    header, *body = (f"| {' | '.join(map(_markdown, row))} |" for row in rows)
    rule = "".join("|--:" if column.is_figure else "|---" for column in table.columns) + "|"
    return "\n".join([header, rule, *body])


def _latex_table(table: TextTable) -> str:
    rows = [table.headers, *_cells(table)]
    header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
    sides = "".join("r" if column.is_figure else "l" for column in table.columns)
    start, end = rf"\begin{{tabular}}{{{sides}}}", r"\end{tabular}"
    return "\n".join([start, r"\hline", header, r"\hline", *body, r"\hline", end])


def _markdown(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_SIGNS)
