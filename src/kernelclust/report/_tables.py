"""The tables of the reports, as text cells that both the terminal and the page lay out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from kernelclust.report._summary import Summary
from kernelclust.report._wording import MISSING, cell, listed, percent, printable, score, shortened

Record: TypeAlias = Mapping[str, Any]
_MOST_LISTED = 30  # in a wider table, columns with one treatment share a line


class Column(NamedTuple):
    header: str
    text: Callable[[Record], object]
    is_figure: bool = False
    needs_room: bool = False  # a narrow terminal leaves it out


@dataclass(frozen=True)
class Grid:
    title: str
    caption: str
    columns: Sequence[Column]
    records: Sequence[Record]
    stands_out: Callable[[Record], object] = lambda record: False

    def rows(self) -> Iterable[tuple[list[str], bool]]:
        for record in self.records:
            cells = [_lines(column.text(record)) for column in self.columns]
            yield cells, bool(self.stands_out(record))


def field(header: str, key: str, show: Callable[[Any], object] = cell) -> Column:
    return Column(header, lambda record: show(record[key]))


def figure(header: str, key: str, show: Callable[[Any], object] = cell) -> Column:
    return field(header, key, show)._replace(is_figure=True)


_CLUSTER = figure("Cluster", "cluster", lambda cluster: "noise" if cluster < 0 else cluster)
_SIZES = (_CLUSTER, figure("Rows", "size", "{:,}".format), figure("Share", "share", percent))
_STATUSES = [figure(name.title(), name, "{:,}".format) for name in ("core", "border", "outlying")]


def clusters(summary: Summary) -> Grid:
    columns = [
        *_SIZES,
        figure("Stability", "stability", score),
        Column("What sets it apart from the other rows", _traits),
    ]
    return Grid("Clusters", "", columns, summary["clusters"])


def assigned(summary: Summary) -> Grid:
    return Grid("Clusters", "", [*_SIZES, *_STATUSES], summary["clusters"])


def treatments(data: Record) -> Grid:
    """What was done to each column."""
    alike: dict[tuple[str, str], list[Record]] = {}
    for column in data["columns"]:
        alike.setdefault((column["role"], column["action"]), []).append(column)
    records = []
    for column in data["columns"]:
        group = alike[column["role"], column["action"]]
        if len(data["columns"]) <= _MOST_LISTED:
            records.append({**column, "name": shortened(column["name"])})
        elif column is group[0]:
            names = listed([shortened(member["name"]) for member in group], 3)
            n_missing = sum(member["n_missing"] for member in group)
            records.append({**column, "name": names, "n_missing": n_missing})
    columns = [
        field("Column", "name"),
        field("Read as", "role"),
        figure("Missing", "n_missing", lambda count: f"{count:,}" if count else ""),
        field("What was done", "action"),
    ]
    return Grid("What was done to each column", "", columns, records, lambda row: row["used"])


def statuses(summary: Summary) -> Grid:
    described = [card for card in summary["clusters"] if card["description"]]
    return Grid("", "", [_CLUSTER, *_STATUSES], described)


def doubtful_rows(summary: Summary) -> Grid:
    examples = summary["rows"]["examples"]
    columns = [
        *_identity(examples),
        _CLUSTER,
        figure("Confidence", "confidence", score),
        field("Status", "status"),
    ]
    return Grid("The most doubtful rows", "", columns, examples)


def typical_rows(card: Record) -> Grid:
    rows = card["typical_rows"]
    columns = _identity(rows)[:2] + _entries(rows, "values", is_figure=True)
    return Grid("Typical rows", "", columns, rows)


def candidates(summary: Summary) -> Grid:
    ranked = summary["candidates"]
    columns = [field("Method", "method"), figure("Clusters", "n_clusters")] + [
        figure(name.capitalize(), name, score)
        for name in ranked[0]
        if name not in ("method", "n_clusters")
    ]
    caption = (
        "A candidate with deep valleys and tight clusters has more evidence, and so more votes. "
        "The score is its agreement with all the votes."
    )
    return Grid("The leading candidates", caption, columns, ranked, lambda row: row is ranked[0])


def methods(records: Sequence[Record]) -> Grid:
    def about(method: Record) -> str:
        limit = method["max_rows"]
        return f"{method['summary']}{f'. Samples past {limit:,} rows' if limit else ''}"

    columns = [field("Method", "name"), field("Family", "family"), Column("What it does", about)]
    return Grid("", "", columns, records)


def _identity(rows: Sequence[Record]) -> list[Column]:
    return [figure("Row", "row", "{:,}".format), *_entries(rows, "ids", is_figure=False)]


def _entries(rows: Sequence[Record], key: str, *, is_figure: bool) -> list[Column]:
    def column(name: str) -> Column:
        return Column(shortened(name), lambda row: shortened(cell(row[key][name])), is_figure)

    return [column(name) for name in rows[0][key]] if rows else []


def _traits(card: Record) -> list[str]:
    lines = ["{phrase}: {value} vs {others_value}".format(**trait) for trait in card["traits"][:3]]
    return lines or [card["description"] or MISSING]


def _lines(content: object) -> str:
    return "\n".join(map(printable, content if isinstance(content, list) else [content]))
