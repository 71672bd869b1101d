"""The summary and the pictures of one clustering."""

from typing import Any

import numpy as np
import pandas as pd

from kernelclust import metrics
from kernelclust._utils.sampling import stratified_sample
from kernelclust.pipeline._cards import MOST_DESCRIBED, cluster_cards, most_rows, named_rows
from kernelclust.pipeline._clustering import Clustering
from kernelclust.pipeline._status import row_totals, statuses
from kernelclust.pipeline._verdict import methods_paragraph, verdict
from kernelclust.report._summary import Summary, summary_of
from kernelclust.selection._auto_cluster import AutoCluster

_MOST_EXAMPLES = 5
_MOST_CANDIDATES = 8


def summarise(clustering: Clustering) -> Summary:
    checks, cards = clustering.checks, cluster_cards(clustering)
    candidates = getattr(clustering.fit.estimator, "candidates_", pd.DataFrame())
    rows = row_totals(clustering.counts, clustering.source.n_rows)
    summary = summary_of(
        "cluster",
        verdict=None,
        n_clusters=len(cards),
        data=clustering.source.describe(),
        method={**_method(clustering), "n_candidates": len(candidates)},
        structure={
            "has_clusters": checks.structure.has_clusters,
            "p_value": checks.structure.p_value,
        },
        checks={
            "n_rows": len(checks.sample),
            "n_repeats": checks.n_repeats,
            "silhouette": checks.silhouette,
        },
        label=_against_label(clustering),
        clusters=cards,
        other_k=checks.other_k,
        candidates=candidates.head(_MOST_CANDIDATES),
        rows=rows | {"examples": _doubtful_rows(clustering)},
        model_holds_rows=clustering.model.holds_rows,
        notes=_notes(clustering, len(cards), rows["empty"]),
        warnings=clustering.warnings,
        rerun=clustering.request.rerun,
    )
    return summary | {"verdict": verdict(summary), "methods": methods_paragraph(summary)}


def illustrate(clustering: Clustering) -> dict[str, Any]:
    """The page's pictures, from a sample of the rows."""
    from kernelclust.report._galleries import cluster_pictures  # Matplotlib is slow to load
    from kernelclust.report.plots._maps import MOST_POINTS

    rows, labels, checks = clustering.rows, clustering.fit.labels, clustering.checks
    shown = stratified_sample(labels, MOST_POINTS)
    points, names = rows.X[shown], list(clustering.source.preparer.get_feature_names_out())
    if len(names) <= 2 and rows.numeric.all():  # then the axes can have the table's own units
        points = rows.values.iloc[shown].fillna(rows.values.median()).to_numpy()
    confidence = statuses(clustering.table.iloc[np.flatnonzero(rows.kept)[shown]])["confidence"]
    checked = None if checks.silhouette is None else (rows.X[checks.sample], labels[checks.sample])
    return cluster_pictures(points, names, labels[shown], confidence, checked)


def _method(clustering: Clustering) -> dict[str, Any]:
    request, fit = clustering.request, clustering.fit
    return {
        "name": fit.estimator.method_ if isinstance(fit.estimator, AutoCluster) else fit.method,
        "parameters": fit.parameters,
        "k_given": request.k_given,
        "scale": clustering.source.preparer.scale,
        "seed": request.seed,
    }


def _against_label(clustering: Clustering) -> dict[str, Any] | None:
    label = clustering.rows.label
    if label is None or not (known := label.codes >= 0).any():
        return None
    names = ["adjusted_rand", "normalized_mutual_information", "accuracy"]
    return {
        "column": next(c.name for c in clustering.source.preparer.columns_ if c.role == "label"),
        "n_rows": known.sum(),
        **metrics.external_indexes(label.codes[known], clustering.fit.labels[known], names),
    }


def _doubtful_rows(clustering: Clustering) -> list[dict[Any, Any]]:
    rows = statuses(clustering.table).reset_index(drop=True)
    doubtful = pd.concat(
        rows[rows["status"] == status].nsmallest(_MOST_EXAMPLES, "confidence")
        for status in ("border", "outlying")
    )
    places = named_rows(clustering, doubtful.index.to_numpy())
    return [place | facts for place, facts in zip(places, doubtful.to_dict("records"), strict=True)]


def _notes(clustering: Clustering, n_clusters: int, n_empty: int) -> list[str]:
    notes = list(clustering.fit.notes)
    if n_empty:
        notes.append(f"Rows with no value in any used column, and so no cluster: {n_empty:,}.")
    if n_clusters > 1 and len(clustering.rows.X) > (most := most_rows(clustering)):
        notes.append(f"The medians and shares of traits come from samples of up to {most:,} rows.")
    if n_clusters > MOST_DESCRIBED:
        notes.append(f"Only the {MOST_DESCRIBED} largest clusters are described.")
    if clustering.model.holds_rows:
        notes.append("The saved model holds rows of this table; share it as you would the data.")
    return notes
