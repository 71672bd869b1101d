"""The report of `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kernelclust._numerics.coordinates import MetricSpace
from kernelclust._utils.wording import listed
from kernelclust.evaluation._comparison import Comparison
from kernelclust.evaluation._problems import named_data
from kernelclust.evaluation._ranks import friedman_test, shared_ranks
from kernelclust.evaluation._score_tables import SCORE_TITLES, by_dataset
from kernelclust.io._writing import write_csv
from kernelclust.metrics._rows import checked_rows
from kernelclust.pipeline._commands import cluster_commands
from kernelclust.pipeline._verdict import UNSURE_HEADLINES, table_sentence
from kernelclust.report._agreement import agreement
from kernelclust.report._folder import RESULTS_FILE
from kernelclust.report._report import Report
from kernelclust.report._summary import repeatable, summary_of
from kernelclust.selection._structure_test import structure_test

_NEAR_CHANCE = 0.2  # an adjusted Rand index


def comparison_report(
    result: Comparison,
    X: Any,
    y: Any = None,
    *,
    sources: Sequence[Mapping[str, object]] = (),
    rerun: str = "",
) -> Report:
    """The report that `kernelclust compare` gives, from the result of `compare`.

    Parameters
    ----------
    result : Comparison
    X, y
        As they were given to `compare`. The maps of the partitions are drawn from them.
    sources : sequence of dict, optional
        How each data set's file was read and prepared.
    rerun : str, optional
        The command that gives this result again.
    """
    data, described = named_data(X, y), {source["name"]: source for source in sources}
    for name, last_row in dict(result.partitions.index.tolist()).items():
        if name not in data or last_row >= np.shape(data[name][0])[0]:
            raise ValueError(f"X lacks the rows of {name!r}: pass what compare was given.")
    metric = result.metric
    if metric != "auto":  # the maps, and the test for clusters, are those of its coordinates
        data = {
            name: (MetricSpace.of(checked_rows(rows), metric).tested_rows, labels)
            for name, (rows, labels) in data.items()
        }
    datasets = by_dataset(result.table, "error", "note")
    for dataset in datasets:
        dataset["data"] = described.get(str(dataset["name"]))
        dataset["agreement"] = (
            agreement(result.partitions.loc[[dataset["name"]]]).round(4).to_dict()
        )
        dataset["commands"] = cluster_commands(dataset, metric)
    verdict, friedman = _verdict(result), result.friedman
    if result.table["rank"].notna().any():
        verdict = _qualified(verdict, result, data, "auto" if metric == "auto" else "euclidean")
    summary = summary_of(
        "compare",
        verdict=verdict,
        score=result.score,
        datasets=datasets,
        mean_ranks=result.mean_ranks.reset_index() if len(datasets) > 1 else [],
        friedman=friedman and asdict(friedman),
        notes=result.notes,
        rerun=repeatable(rerun),
    )
    return Report(summary, partial(_draw, result, data), exports(result))


def exports(result: Any) -> dict[str, Any]:
    """The files of tables that `compare` and `reproduce` write."""
    return {
        RESULTS_FILE: result.to_csv,
        "results.md": result.to_markdown,
        "results.tex": result.to_latex,
        "runs.csv": partial(write_csv, result.runs),
    }


def _draw(result: Comparison, data: Mapping[str, tuple[Any, Any]]) -> dict[str, Any]:
    from kernelclust.report._galleries import gallery  # Matplotlib is slow to load

    return {name: gallery(name, *data[name], result, result) for name in data}


def _qualified(
    verdict: dict[str, Any], result: Comparison, data: Mapping[str, tuple[Any, Any]], metric: str
) -> dict[str, Any]:
    """Some method leads even on pure noise, or where none comes near the classes."""
    reasons, headlines = [], []
    for name, rows in result.table.groupby("dataset", sort=False):
        prefix = f"{name}: " * (len(data) > 1)
        test = structure_test(data[str(name)][0], metric=metric)
        headline = UNSURE_HEADLINES.get(test.verdict)
        if headline:
            reasons.append(prefix + table_sentence(asdict(test) | {"verdict": test.verdict}))
        if result.has_labels:  # classes that a method finds are worth ranking by, even without dips
            best = rows["ari"].max()
            headline = "Every method is near chance" if best < _NEAR_CHANCE else None
            if headline:
                reasons.append(
                    f"{prefix}No method finds the classes, even when tuned on them: the best ARI "
                    f"is {best:z.2f}, where 0 is chance and 1 is a perfect match."
                )
        headlines.append(headline)
    if not all(headlines):
        return verdict | {"reasons": [*verdict["reasons"], *reasons]}
    if not result.has_labels:
        reasons.append("The ranking may therefore be one of ways to slice a single group.")
    headline = headlines[0] if len(set(headlines)) == 1 else "No clear evidence of clusters"
    level = "none" if str(headline).startswith(("No ", "Every")) else "mixed"
    return {"level": level, "headline": headline, "reasons": [*reasons, *verdict["reasons"]]}


def _verdict(result: Comparison) -> dict[str, Any]:
    table = result.table.dropna(subset="rank")
    if table.empty:
        reasons = ["The reason for each is under the table."]
        return {"level": "none", "headline": "Every method failed", "reasons": reasons}
    if table["dataset"].nunique() > 1:
        return _verdict_over_datasets(result)
    leaders, reason = _leaders(table, "free_" * result.has_labels, result.score)
    headline = f"{leaders[0]} does best"
    if len(leaders) > 1:
        who = listed(leaders) if len(leaders) <= 3 else f"{len(leaders)} of {len(table)} methods"
        headline = f"{who} share the lead"
    if result.has_labels:
        tuned = _leaders(table, "", result.score)[1]
        reasons = [f"Tuned without the labels, {reason}", f"Tuned on them, {tuned}"]
    else:
        reasons = [reason, "The methods were ranked without labels, by AutoCluster's criterion."]
    return {"level": "good", "headline": headline, "reasons": reasons}


def _leaders(table: pd.DataFrame, prefix: str, score: str) -> tuple[list[str], str]:
    """The methods within noise of the best, and a sentence about them."""
    ranked = table.sort_values(f"{prefix}rank", kind="stable")
    names = list(ranked.loc[ranked[f"{prefix}within_noise"], "method"])
    tied, best = int((ranked[f"{prefix}rank"] == 1).sum()), ranked[prefix + score].iloc[0]
    sentence = f"{listed(names[:tied])} {'leads' if tied == 1 else 'lead'}"
    sentence += f" ({SCORE_TITLES[score]} {best:.{1 if score == 'errors' else 3}f})"
    if others := names[tied:]:
        sentence += f"; {listed(others)} {'is' if len(others) == 1 else 'are'} within noise"
    return names, f"{sentence}."


def _verdict_over_datasets(result: Comparison) -> dict[str, Any]:
    column = "free_rank" if result.has_labels else "rank"
    ranks, test = result.mean_ranks[column], friedman_test(shared_ranks(result.table, column))
    if test is None:
        reasons = ["A test needs two methods that ran on every data set."]
        return {"level": "mixed", "headline": "No ranking over the data sets", "reasons": reasons}
    leaders = listed(list(ranks.index[ranks == ranks.min()]))
    differ = test.p_value < 0.05
    return {
        "level": "good" if differ else "mixed",
        "headline": f"Best on average: {leaders}" if differ else "No method wins overall",
        "reasons": [
            f"Tuned without labels, the best mean rank is {ranks.min():.1f} ({leaders}).",
            f"The ranks differ {'more' if differ else 'no more'} than chance would make them "
            f"(Friedman test, p = {test.p_value:.2g}).",
        ],
    }
