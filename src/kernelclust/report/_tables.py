"""The tables in the reports of `cluster`, `assign` and `methods`."""

import math
from collections.abc import Sequence
from typing import Any

from kernelclust._utils.text_table import Column, Record, TextTable, field, figure
from kernelclust._utils.wording import MISSING, cell, listed, percent, printable, score, shortened
from kernelclust.report._summary import Summary

_MOST_LISTED = 30  # in a wider table, columns with one treatment share a line
_MOST_NAMED = 60
_PROFILE_LETTERS = 84  # across a page, beside the names
_CLUSTER = figure("Cluster", "cluster", lambda cluster: "noise" if cluster < 0 else cluster)
_SIZES = (_CLUSTER, figure("Rows", "size", "{:,}".format), figure("Share", "share", percent))
_STATUSES = [figure(name.title(), name, "{:,}".format) for name in ("core", "border", "outlying")]
STABLE, DOUBTFUL = 0.75, 0.6  # the usual reading of the mean Jaccard score (Hennig 2007)
_REPRESENTATIONS = {
    "as given": "on the prepared columns",
    "standardised": "after giving each column the same spread, with logs of skewed ones",
    "ranges": "after giving each column the same range",
    "informative columns": "without the columns that look like noise",
    "directions": "between the rows' directions, whatever their length",
    "whitened": "after evening out the principal components",
    "locality preserving": "along the axes on which neighbouring rows agree",
}


def measured(summary: Summary) -> str:
    """The metric and the representation, as a sentence that follows another; or nothing."""
    metric, name = summary["method"]["metric"], summary["method"]["representation"]
    how = [f"by the metric “{metric}”"] if metric else []
    if name and not (metric and name == "as given"):
        how.append(f"{_REPRESENTATIONS.get(name, 'otherwise')} (“{name}”)")
    return f" Distances were measured {', '.join(how)}." * bool(how)


def _stability(value: float | None) -> str:
    """An unstable cluster's score is never rounded up to that of a stable one."""
    return score(value if value is None or value >= STABLE else min(value, STABLE - 0.01))


def clusters(summary: Summary) -> TextTable:
    columns = [
        *_SIZES,
        *[field("Name", "name")] * any(card["name"] for card in summary["clusters"]),
        figure("Stability", "stability", _stability),
        figure("Separated", "separated", lambda separated: "yes" if separated else "no"),
        Column("What sets it apart from the other rows", _traits),
    ]
    notes = [
        "“a vs b”: the cluster's median against that of the other rows, or for a category or a "
        "range, the share of each that falls in it.",
        cluster_key(summary),
    ]
    return TextTable("Clusters", "", columns, summary["clusters"], notes=notes)


def parted(summary: Summary) -> str:
    """What it means for a cluster to be separated, up to the words "every other"."""
    by_classes = summary["structure"]["evidence"] == "classes"
    return "few rows lie between it and" if by_classes else "a dip in density parts it from"


def cluster_key(summary: Summary) -> str:
    return (
        "Stability: a cluster's overlap with its match in refits, from 0 to 1; "
        f"stable from {STABLE}. Separated: {parted(summary)} every other cluster."
    )


def runners_up(summary: Summary) -> str:
    others = [row for row in summary["other_k"] if row["valley"] is None and not row["chosen"]]
    counts = listed([row["n_clusters"] for row in others])
    return f"Numbers of clusters that came next in the choice: {counts}." * bool(others)


def by_number(summary: Summary) -> dict[int, Record]:
    return {card["cluster"]: card for card in summary["clusters"]}


def width_of_profile(summary: Summary) -> int:
    """The clusters in each part of the heat map: about as many in each, and few enough for A4."""
    profile = summary["profile"]
    longest = max(len(text) for line in profile["lines"] for text in line["texts"])
    count, most = len(profile["clusters"]), max(2, _PROFILE_LETTERS // max(longest + 2, 7) - 1)
    return math.ceil(count / math.ceil(count / most))


def shade(deviation: float) -> str:
    """The colour of a mean that lies this many standard deviations from that of all rows."""
    depth = 0.7 * math.tanh(abs(deviation))
    return f"rgb({'240 138 36' if deviation > 0 else '74 144 204'} / {depth:.2f})"


def assigned(summary: Summary) -> TextTable:
    return TextTable("Clusters", "", [*_SIZES, *_STATUSES], summary["clusters"])


def moves(changes: Record) -> TextTable:
    """For each earlier cluster, where its rows are now."""

    def name(cluster: int) -> str:
        return str(cluster) if cluster >= 0 else "none"

    records: dict[int, dict[str, Any]] = {}
    for move in sorted(changes["moves"], key=lambda move: (move["before"], -move["rows"])):
        before, now, count = move["before"], move["now"], move["rows"]
        record = records.setdefault(before, {"before": name(before), "all": 0, "kept": 0, "to": []})
        record["all"] += count
        if now == before:
            record["kept"] = count
        else:
            record["to"].append(
                f"{count:,} to cluster {now}" if now >= 0 else f"{count:,} to noise"
            )
    columns = [
        figure("Earlier cluster", "before"),
        figure("Rows", "all", "{:,}".format),
        Column("Stayed", lambda row: percent(row["kept"] / row["all"]), is_figure=True),
        field("Moved", "to", listed),
    ]
    return TextTable("Who moved", "", columns, list(records.values()))


def treatments(data: Record) -> TextTable:
    """What was done to each column."""
    alike: dict[tuple[str, str], list[Record]] = {}
    for column in data["columns"]:
        alike.setdefault((column["role"], column["action"]), []).append(column)
    records = []
    for column in data["columns"]:
        group = alike[column["role"], column["action"]]
        if len(data["columns"]) <= _MOST_LISTED:
            records.append(column)
        elif column is group[0]:
            names = listed([member["name"] for member in group], _MOST_NAMED)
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
    columns = _identity(rows)[:2] + _entries(rows, "values")
    return TextTable("Typical rows", "", columns, rows)


def candidates(summary: Summary) -> TextTable:
    ranked = summary["candidates"]
    columns = [
        field(name.capitalize(), name)
        if isinstance(value, str)
        else figure(name.title(), name, score)
        for name, value in ranked[0].items()
        if name != "n_clusters"
    ]
    caption = "The partitions with as many clusters, best first by a criterion that sees no labels."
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
    return [figure("Row", "row", "{:,}".format), *_entries(rows, "ids")]


def _entries(rows: Sequence[Record], key: str) -> list[Column]:
    def column(name: str) -> Column:
        return Column(printable(name), lambda row: shortened(_as_written(row[key][name]), 80))

    return [column(name) for name in rows[0][key]] if rows else []


def _as_written(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else cell(value)


def _traits(card: Record) -> list[str]:
    lines = [f"words: {', '.join(card['words'])}"] * bool(card["words"])
    lines += ["{phrase}: {value} vs {others_value}".format(**each) for each in card["traits"][:3]]
    return lines or [card["description"] or MISSING]
