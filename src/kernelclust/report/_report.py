"""A finished report: its summary, and the ways to show and keep it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from kernelclust._utils.terminal import as_text
from kernelclust.report import _terminal as terminal
from kernelclust.report._folder import SUMMARY_FILE, staged
from kernelclust.report._page import framed, render_page
from kernelclust.report._summary import Summary


@dataclass(repr=False, eq=False)
class Report:
    """A result for people to read. `print` gives its text; a notebook shows its page.

    Attributes
    ----------
    summary : dict
        Every figure and sentence of the report, as the plain data that summary.json holds.
    """

    summary: Summary
    _draw: Callable[[], Mapping[str, Any]]
    _files: Mapping[str, Callable[[Path], object]] = field(default_factory=dict)

    @cached_property
    def html(self) -> str:
        """The report as one page that needs no other file and no network."""
        return render_page(self.summary, self._draw())

    def save(self, folder: str | Path, *, force: bool = False) -> None:
        """Write the files of the command line's `--out` folder: all of them, or none.

        Raises `FileExistsError` if `folder` holds an earlier result, unless `force` is set.
        """
        with staged(Path(folder), force=force) as stage:
            for name, write in self._files.items():
                write(stage / name)
            (stage / SUMMARY_FILE).write_text(json.dumps(self.summary, indent=2) + "\n")
            (stage / "report.html").write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return as_text(terminal.parts(self.summary))

    def _repr_html_(self) -> str:
        return framed(self.html)
