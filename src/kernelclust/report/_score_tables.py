"""The tables of scores in the reports of `compare` and `reproduce`."""

from kernelclust.report._summary import Summary
from kernelclust.report._tables import Column, Grid, Record, field, figure
from kernelclust.report._wording import MISSING, percent, score

SCORE_TITLES = {
    "errors": "Errors",
    "accuracy": "Accuracy",
    "nmi": "NMI",
    "conditional_entropy": "Entropy",
    "ari": "ARI",
    "criterion": "Criterion",
}
VERDICT_KEY = (
    "Exact: the median run has the paper's errors, NMI and entropy.",
    "Close: the mean errors are within two of the paper's standard deviations, or two rows.",
    "Degenerate: the paper's parameters give no real partition.",
)


def rankings(summary: Summary, dataset: Record) -> list[Grid]:
    """With labels, the methods tuned on them and then without them; else only the latter."""
    rows, name = dataset["methods"], summary["score"]
    silhouette = figure("Silhouette", "silhouette", score)
    if name == "criterion":
        caption = "Ranked by the label-free criterion; higher is better."
        return [_ranking("Tuned without labels", caption, rows, "", [_mean(name), silhouette])]
    shown = dict.fromkeys([name, "errors", "nmi", "conditional_entropy"])
    return [
        _ranking(
            "Tuned on the labels, as in the paper",
            "The best that each method can do on this grid.",
            rows,
            "",
            [_mean(index) for index in shown],
        ),
        _ranking(
            "Tuned without the labels",
            "What you would get in practice.",
            rows,
            "free_",
            [*(_mean(index, "free_") for index in dict.fromkeys([name, "errors"])), silhouette],
        ),
    ]


def legend(summary: Summary) -> str:
    text = "Mean ± standard deviation over the runs. ≈ marks a rank within noise of the best."
    if summary["score"] == "criterion":
        return text
    return (
        f"{text} Errors: rows outside their cluster's main class. Entropy: of the classes given "
        "the clusters; lower is better. NMI and ARI: 1 is a perfect match."
    )


def mean_ranks(summary: Summary) -> Grid:
    ranks = summary["mean_ranks"]
    columns = [field("Method", "method"), figure("Mean rank", "rank", score)]
    if "free_rank" in ranks[0]:
        columns.append(figure("Tuned without labels", "free_rank", score))
    caption = ""
    if test := summary["friedman"]:
        caption = (
            f"Friedman test: p = {test['p_value']:.2g}. Mean ranks more than "
            f"{test['critical_difference']:.1f} apart differ at the 5% level."
        )
    return Grid("Over all data sets", caption, columns, ranks)


def reproduced(dataset: Record) -> Grid:
    columns = [
        field("Method", "method"),
        Column("Verdict", lambda row: row["verdict"] + "*" * bool(row["flags"])),
        _mean("errors"),
        _mean("errors", "paper_")._replace(header="Paper"),
        figure("NMI", "nmi", _three_places),
        figure("Paper", "paper_nmi", _three_places),
        figure("Entropy", "conditional_entropy", _three_places)._replace(needs_room=True),
        figure("Paper", "paper_conditional_entropy", _three_places)._replace(needs_room=True),
        Column("Parameters", lambda row: row["parameters"].replace(",", "")),
    ]
    title, rows = dataset["name"].title(), dataset["methods"]
    return Grid(title, "", columns, rows, lambda row: row["verdict"] in ("exact", "close"))


def _ranking(
    title: str, caption: str, rows: list[Record], prefix: str, scores: list[Column]
) -> Grid:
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
    if len(counts) == 1:
        title += f" (k={min(counts)})"
    columns = [Column("#", rank), field("Method", "method"), *scores, Column("Parameters", setting)]
    ranked = sorted(rows, key=lambda row: row[f"{prefix}rank"] or len(rows) + 1)
    return Grid(title, caption, columns, ranked, lambda row: row[f"{prefix}within_noise"])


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
