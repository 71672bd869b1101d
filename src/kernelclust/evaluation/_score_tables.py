"""The tables of `compare` and `reproduce`, for the results' own exports and for the reports."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from kernelclust._utils.text_table import Column, Record, TextTable, field, figure
from kernelclust._utils.wording import MISSING, listed, percent, score
from kernelclust.evaluation._ranks import Friedman

SCORE_TITLES = {
    "errors": "Errors",
    "accuracy": "Accuracy",
    "nmi": "NMI",
    "conditional_entropy": "Entropy",
    "ari": "ARI",
    "criterion": "Criterion",
}
_SILHOUETTE = "Silhouette: how much nearer rows are to their own cluster than to the next, up to 1."
VERDICT_KEY = (
    "Exact: the median run has the paper's errors, NMI and entropy.",
    "Degenerate: not exact, and the paper's parameters give flat or tied memberships.",
    "Close: otherwise, the mean errors differ by at most two rows, or by at most twice the smaller "
    "of the two standard deviations, ours and the paper's.",
    "Differs: none of these.",
)


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """The rows of a table, with None for a missing value, as a summary holds them."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def by_dataset(table: pd.DataFrame, *remark_columns: str) -> list[dict[str, Any]]:
    """Each data set's `name`, its rows as `methods`, and the `remarks` on them."""
    return [
        {
            "name": name,
            "methods": records(rows.drop(columns="dataset")),
            "remarks": _remarks(rows, remark_columns),
        }
        for name, rows in table.groupby("dataset", sort=False)
    ]


def rankings(dataset: Record, ranked_by: str) -> list[TextTable]:
    """With labels, the methods tuned without them and then on them; else only the former."""
    rows, silhouette = dataset["methods"], figure("Silhouette", "silhouette", score)
    if ranked_by == "criterion":
        caption = "Ranked by the label-free criterion; higher is better."
        table = _ranking(rows, "", [_mean(ranked_by), silhouette], "without labels", caption)
        return [replace(table, notes=dataset["remarks"])]
    main = dict.fromkeys([ranked_by, "errors", "nmi", "conditional_entropy"])
    further = [_mean(name) for name in ("ari", "accuracy") if name not in main]
    scores = [*map(_mean, main), *(column._replace(needs_room=True) for column in further)]
    caption = "The best that each method can do on this grid."
    tuned = _ranking(rows, "", scores, "on the labels, as in the paper", caption)
    scores = [*(_mean(name, "free_") for name in dict.fromkeys([ranked_by, "errors"])), silhouette]
    free = _ranking(rows, "free_", scores, "without the labels", "What you would get in practice.")
    return [free, replace(tuned, notes=dataset["remarks"])]


def legend(ranked_by: str) -> str:
    text = "Mean ± standard deviation over the runs. ≈ marks a rank within noise of the best."
    if ranked_by == "criterion":
        return (
            f"{text} Criterion: agreement with the partitions that best follow dips in density, "
            f"up to 1. {_SILHOUETTE}"
        )
    return (
        f"{text} Errors: rows outside their cluster's main class. Entropy: of the classes given "
        "the clusters; lower is better. NMI and ARI: 1 is a perfect match, and an ARI of 0 is "
        f"chance. {_SILHOUETTE}"
    )


def mean_ranks(ranks: Sequence[Record], friedman: Record | None) -> TextTable:
    columns = [field("Method", "method"), figure("Mean rank", "rank", score)]
    if "free_rank" in ranks[0]:
        columns.append(figure("Tuned without labels", "free_rank", score))
    notes = [str(Friedman(**friedman))] if friedman else []
    return TextTable("Over all data sets", "", columns, ranks, notes=notes)


def reproduced(dataset: Record) -> TextTable:
    columns = [
        field("Method", "method"),
        Column("Verdict", lambda row: row["verdict"] + "*" * bool(row["flags"])),
        _mean("errors"),
        _mean("errors", "paper_")._replace(header="Paper"),
        figure("NMI", "nmi", _three_places),
        figure("Paper", "paper_nmi", _three_places),
        figure("Entropy", "conditional_entropy", _three_places)._replace(needs_room=True),
        figure("Paper", "paper_conditional_entropy", _three_places)._replace(needs_room=True),
        Column("Parameters", lambda row: f"k={row['k']} {row['parameters']}".replace(",", "")),
    ]
    return TextTable(
        dataset["name"].title(),
        "",
        columns,
        dataset["methods"],
        lambda row: row["verdict"] in ("exact", "close"),
        dataset["remarks"],
    )


def _remarks(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """Each distinct remark in `columns` once, after the methods that it concerns."""
    return [
        f"{'Every method' if len(rows) == len(table) > 1 else listed(list(rows['method']))}: {text}"
        for column in columns
        for text, rows in table[table[column] != ""].groupby(column, sort=False)
    ]


def _ranking(
    rows: list[Record], prefix: str, scores: list[Column], tuning: str, caption: str
) -> TextTable:
    def rank(row: Record) -> str:
        place = row[f"{prefix}rank"]
        return f"{place or MISSING}{'≈' * bool(row[f'{prefix}within_noise'] and place > 1)}"

    def setting(row: Record) -> str:
        if row["error"]:
            return "failed"
        noise = 1 - row[f"{prefix}coverage"]
        words = [
            f"k={row[f'{prefix}n_clusters']}" * (len(counts) > 1),
            row[f"{prefix}parameters"].replace(",", ""),
            f"({percent(noise)} noise)" * (noise > 0),
        ]
        return " ".join(filter(None, words))

    counts = {row[f"{prefix}n_clusters"] for row in rows} - {None}
    title = f"Tuned {tuning} (k={min(counts)})" if len(counts) == 1 else f"Tuned {tuning}"
    columns = [Column("#", rank), field("Method", "method"), *scores, Column("Parameters", setting)]
    ranked = sorted(rows, key=lambda row: row[f"{prefix}rank"] or len(rows) + 1)
    return TextTable(title, caption, columns, ranked, lambda row: row[f"{prefix}within_noise"])


def _mean(index: str, prefix: str = "") -> Column:
    def text(row: Record) -> str:
        mean, deviation = row[prefix + index], row[f"{prefix}{index}_sd"] or 0
        if mean is None:
            return MISSING
        if index == "errors":
            return f"{mean:.1f}±{deviation:.1f}"
        return f"{mean:z.3f}±{deviation:.2f}".replace("±0", "±")

    return Column(SCORE_TITLES[index], text, is_figure=True)


def _three_places(value: float | None) -> str:
    return MISSING if value is None else f"{value:z.3f}"
