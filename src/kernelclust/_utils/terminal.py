"""Tables and lists for a terminal. Users' text is never read as markup."""

import io
from collections.abc import Iterable

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from kernelclust._utils.text_table import TextTable
from kernelclust._utils.wording import printable

ROOMY = 100  # columns of the terminal
_MOST_LINES = 40  # of one table; the rest are in summary.json
_UNDERLINED = box.Box("    \n    \n ─  \n    \n    \n    \n    \n    \n")


def write(content: RenderableType, console: Console) -> None:
    """Print without the spaces that Rich pads lines with, which wrap in a narrower window."""
    with console.capture() as capture:
        console.print(content)
    print(*(line.rstrip() for line in capture.get().splitlines()), sep="\n", file=console.file)


def as_text(parts: Iterable[RenderableType]) -> str:
    file = io.StringIO()
    write(Group(*parts), Console(file=file, width=ROOMY, force_jupyter=False))
    return file.getvalue().strip("\n")


def table(described: TextTable, roomy: bool = True) -> Group:
    layout = Table(
        box=_UNDERLINED, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), border_style="dim"
    )
    kept = {at: each for at, each in enumerate(described.columns) if roomy or not each.needs_room}
    for column in kept.values():
        layout.add_column(
            text(column.header),
            justify="right" if column.is_figure else "left",
            no_wrap=column.is_figure,
            overflow="fold",
        )
    rows = list(described.rows())
    for cells, stands_out in rows[:_MOST_LINES]:
        layout.add_row(*(Text(cells[at]) for at in kept), style="bold" * stands_out)
    more = [text(f"... and {len(rows) - _MOST_LINES:,} more", "dim")] * (len(rows) > _MOST_LINES)
    title = [Text(), text(described.title, "bold cyan")] if described.title else []
    return Group(*title, layout, *more, bullets(described.notes))


def bullets(lines: Iterable[str], style: str = "dim") -> RenderableType:
    layout = Table.grid(padding=(0, 1))
    layout.add_column()
    layout.add_column(overflow="fold")
    for line in lines:
        layout.add_row("-", text(line), style=style)
    return layout if layout.row_count else Group()


def text(words: object, style: str = "") -> Text:
    return Text(printable(words), style)
