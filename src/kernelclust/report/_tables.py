"""The tables in the reports of `cluster`, `assign` and `methods`."""

from collections.abc import Sequence

from kernelclust._utils.text_table import Column, Record, TextTable, field, figure
from kernelclust._utils.wording import MISSING, cell, listed, percent, score, shortened
from kernelclust.report._summary import Summary

_MOST_LISTED = 30  # in a wider table, columns with one treatment share a line
_CLUSTER = figure("Cluster", "cluster", lambda cluster: "noise" if cluster < 0 else cluster)
_SIZES = (_CLUSTER, figure("Rows", "size", "{:,}".format), figure("Share", "share", percent))
_STATUSES = [figure(name.title(), name, "{:,}".format) for name in ("core", "border", "outlying")]


def clusters(summary: Summary) -> TextTable:
    columns = [
        *_SIZES,
        figure("Stability", "stability", score),
        Column("What sets it apart from the other rows", _traits),
    ]
    return TextTable("Clusters", "", columns, summary["clusters"])


def assigned(summary: Summary) -> TextTable:
    return TextTable("Clusters", "", [*_SIZES, *_STATUSES], summary["clusters"])


def treatments(data: Record) -> TextTable:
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
    return TextTable("What was done to each column", "", columns, records, lambda row: row["used"])


def statuses(summary: Summary) -> TextTable:
    described = [card for card in summary["clusters"] if card["description"]]
    return TextTable("", "", [_CLUSTER, *_STATUSES], described)


def doubtful_rows(summary: Summary) -> TextTable:
    examples = summary["rows"]["examples"]
    columns = [
        *_identity(examples),
        _CLUSTER,
        figure("Confidence", "confidence", score),
        field("Status", "status"),
    ]
    return TextTable("The most doubtful rows", "", columns, examples)


def typical_rows(card: Record) -> TextTable:
    rows = card["typical_rows"]
    columns = _identity(rows)[:2] + _entries(rows, "values", is_figure=True)
    return TextTable("Typical rows", "", columns, rows)


def candidates(summary: Summary) -> TextTable:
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
    return TextTable(
        "The leading candidates", caption, columns, ranked, lambda row: row is ranked[0]
    )


def methods(records: Sequence[Record]) -> TextTable:
    def about(method: Record) -> str:
        limit = method["max_rows"]
        return f"{method['summary']}{f'. Samples past {limit:,} rows' if limit else ''}"

    columns = [field("Method", "name"), field("Family", "family"), Column("What it does", about)]
    return TextTable("", "", columns, records)


def _identity(rows: Sequence[Record]) -> list[Column]:
    return [figure("Row", "row", "{:,}".format), *_entries(rows, "ids", is_figure=False)]


def _entries(rows: Sequence[Record], key: str, *, is_figure: bool) -> list[Column]:
    def column(name: str) -> Column:
        return Column(shortened(name), lambda row: shortened(cell(row[key][name])), is_figure)

    return [column(name) for name in rows[0][key]] if rows else []


def _traits(card: Record) -> list[str]:
    lines = ["{phrase}: {value} vs {others_value}".format(**trait) for trait in card["traits"][:3]]
    return lines or [card["description"] or MISSING]
