"""A summary as text for a terminal. Users' text is never read as markup."""

import io
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from kernelclust.io._spelling import counted
from kernelclust.report import _score_tables as score_grids
from kernelclust.report import _tables as grids
from kernelclust.report._summary import Summary
from kernelclust.report._tables import Grid
from kernelclust.report._wording import printable, score, settings

_MOST_LINES = 40  # of one table; the rest are in summary.json
_ROOMY = 100  # columns of the terminal
_LEVEL_STYLES = {"good": "bold green", "mixed": "bold yellow", "none": "bold red"}
_UNDERLINED = box.Box("    \n    \n ─  \n    \n    \n    \n    \n    \n")

Parts = Iterator[RenderableType]


def show(summary: Summary, console: Console) -> None:
    render = {"cluster": _cluster, "compare": _compare, "reproduce": _reproduce, "assign": _assign}
    parts = render[summary["command"]](summary, console.width >= _ROOMY)
    write(Group(*parts), console)


def write(content: RenderableType, console: Console) -> None:
    """Print without the spaces that Rich pads lines with, which wrap in a narrower window."""
    with console.capture() as capture:
        console.print(content)
    print(*(line.rstrip() for line in capture.get().splitlines()), sep="\n", file=console.file)


def as_text(summary: Summary) -> str:
    text = io.StringIO()
    show(summary, Console(file=text, width=_ROOMY, force_jupyter=False))
    return text.getvalue().rstrip()


def table(grid: Grid, roomy: bool = True) -> Group:
    layout = Table(
        box=_UNDERLINED, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), border_style="dim"
    )
    kept = [index for index, column in enumerate(grid.columns) if roomy or not column.needs_room]
    for column in (grid.columns[index] for index in kept):
        layout.add_column(
            _text(column.header),
            justify="right" if column.is_figure else "left",
            no_wrap=column.is_figure,
            overflow="fold",
        )
    rows = list(grid.rows())
    for cells, stands_out in rows[:_MOST_LINES]:
        layout.add_row(*(Text(cells[index]) for index in kept), style="bold" * stands_out)
    more = [f"... and {len(rows) - _MOST_LINES:,} more"] * (len(rows) > _MOST_LINES)
    title: list[RenderableType] = ["", _text(grid.title, "bold cyan")] if grid.title else []
    return Group(*title, layout, *(_text(line, "dim") for line in more))


def _cluster(summary: Summary, roomy: bool) -> Parts:
    yield from _data(summary["data"])
    yield table(grids.treatments(summary["data"]))
    yield from _verdict(summary)
    if summary["n_clusters"] > 1:
        method = summary["method"]
        chooser = "(chosen by AutoCluster)" if summary["candidates"] else ""
        yield table(grids.clusters(summary))
        yield ""
        yield _text(f"Method: {method['name']} {chooser or settings(method['parameters'])}")
    if len(summary["other_k"]) > 1:
        depths = [f"k={row['n_clusters']} {score(row['valley'])}" for row in summary["other_k"]]
        yield _text(f"Depth of the gaps (0 to 1): {', '.join(depths)}")
    yield _bullets(summary["notes"])


def _compare(summary: Summary, roomy: bool) -> Parts:
    for dataset in summary["datasets"]:
        if data := dataset["data"]:
            yield from _data(data)
            if not data["bundled"]:
                yield table(grids.treatments(data))
        elif len(summary["datasets"]) > 1:
            yield _text(dataset["name"], "bold")
        yield from map(table, score_grids.rankings(summary, dataset))
        yield _bullets(dataset["remarks"])
        yield ""
    yield _bullets([score_grids.legend(summary), *summary["notes"]])
    if summary["mean_ranks"]:
        yield table(score_grids.mean_ranks(summary))
    yield from _verdict(summary)


def _reproduce(summary: Summary, roomy: bool) -> Parts:
    for dataset in summary["datasets"]:
        yield table(score_grids.reproduced(dataset), roomy)
        yield _bullets(dataset["remarks"])
    yield ""
    yield _bullets(score_grids.VERDICT_KEY)
    yield from _verdict(summary)


def _assign(summary: Summary, roomy: bool) -> Parts:
    rows = summary["rows"]
    yield _text(summary["reading"] or counted(rows["total"], "row"))
    yield _bullets(summary["notes"])
    yield table(grids.assigned(summary))
    yield ""
    if rows["empty"]:
        yield _text(f"Rows with no values, and so no cluster: {rows['empty']:,}.")
    yield _text(f"Rows unlike any cluster: {rows['outlying']:,} of {rows['total']:,}.")
    if not summary["flags"]:
        yield _text("No column has drifted from the training table.", "green")


def _data(data: Summary) -> Parts:
    yield Text.assemble(_text(data["name"], "bold"), ": ", _text(data["reading"]))
    yield _bullets(data["notes"])


def _verdict(summary: Summary) -> Parts:
    verdict = summary["verdict"]
    yield ""
    yield _text(verdict["headline"], _LEVEL_STYLES[verdict["level"]])
    yield _bullets(verdict["reasons"], style="")


def _bullets(lines: Iterable[str], style: str = "dim") -> RenderableType:
    layout = Table.grid(padding=(0, 1))
    layout.add_column()
    layout.add_column(overflow="fold")
    for line in lines:
        layout.add_row("-", _text(line), style=style)
    return layout if layout.row_count else Group()


def _text(words: object, style: str = "") -> Text:
    return Text(printable(words), style)
