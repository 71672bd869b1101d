"""Results go to standard output; progress, warnings and errors to standard error."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from kernelclust._utils.wording import printable
from kernelclust.cli._options import Running
from kernelclust.report._folder import own_files

_LOG_SECONDS = 10  # between lines of progress, where no bar can be drawn


def complain(kind: str, message: object) -> None:
    print(f"{kind}: {' '.join(printable(message).split())}", file=sys.stderr)


class Steps:
    """Says what the program is doing: as a bar on a terminal, else as a line now and then."""

    def __init__(self, bar: Progress, quiet: bool) -> None:
        self._bar, self._task = bar, bar.add_task("Starting", total=None)
        self._logs = bar.disable and not quiet
        self._logged = time.monotonic()

    def announce(self, step: str) -> None:
        self._bar.update(self._task, description=step)
        self._log(step)

    def count(self, done: int, total: int) -> None:
        self._bar.update(self._task, description="Fitting", completed=done, total=total)
        self._log(f"Fitted {done:,} of {total:,} settings")

    def _log(self, line: str) -> None:
        if self._logs and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            print(line, file=sys.stderr)


@contextmanager
def steps(running: Running) -> Iterator[Steps]:
    errors = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=errors,
        transient=True,
        refresh_per_second=5,
        disable=running.quiet or not errors.is_terminal,
    ) as bar:
        yield Steps(bar, running.quiet)


def present(summary: dict[str, Any], running: Running, written: Path | None) -> None:
    from kernelclust.report import _terminal as terminal

    if running.as_json:
        print(json.dumps(summary, indent=2))
    elif not running.quiet or written is None:
        terminal.show(summary, Console())
    if written is not None and not running.quiet:
        names = own_files(written)
        print(
            f"\nWrote {printable(written)}{': ' * bool(names)}{', '.join(names)}", file=sys.stderr
        )
