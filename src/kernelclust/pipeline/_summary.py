"""The summary and the pictures of one clustering."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kernelclust import metrics
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import stratified_sample
from kernelclust.pipeline._cards import MOST_DESCRIBED, cluster_cards, most_rows, named_rows
from kernelclust.pipeline._checks import Evidence
from kernelclust.pipeline._clustering import Clustering
from kernelclust.pipeline._standing import standings
from kernelclust.pipeline._verdict import methods_paragraph, verdict
from kernelclust.report._projection import project_bulk
from kernelclust.report._summary import Summary, summary_of
from kernelclust.selection._auto_cluster import AutoCluster

_MOST_EXAMPLES = 5
_MOST_CANDIDATES = 8


def summarise_clustering(
    clustering: Clustering,
    evidence: Evidence,
    counts: pd.DataFrame,
    cautions: Sequence[str],
) -> Summary:
    """`counts` is the `tally` of all rows, of which `clustering` may hold a sample."""
    cards = cluster_cards(clustering, counts, evidence.jaccard)
    candidates = getattr(clustering.fit.estimator, "candidates_", pd.DataFrame())
    n_rows, clustered = clustering.source.n_rows, int(counts.to_numpy().sum())
    summary = summary_of(
        "cluster",
        verdict=None,
        n_clusters=len(cards),
        data=clustering.source.describe(),
        method={**_method(clustering), "n_candidates": len(candidates)},
        structure={
            "has_clusters": evidence.structure.has_clusters,
            "p_value": evidence.structure.p_value,
        },
        checks={
            "n_rows": len(evidence.sample),
            "n_repeats": evidence.n_repeats,
            "silhouette": evidence.silhouette,
        },
        label=_against_label(clustering),
        clusters=cards,
        other_k=evidence.other_k,
        candidates=candidates.head(_MOST_CANDIDATES),
        rows={
            "total": n_rows,
            "clustered": clustered,
            "empty": n_rows - clustered,
            "noise": counts.loc[NOISE].sum() if NOISE in counts.index else 0,
            **counts.sum().to_dict(),
            "examples": _doubtful_rows(clustering),
        },
        model_holds_rows=clustering.model.holds_rows,
        notes=_notes(clustering, len(cards), n_rows - clustered),
        warnings=cautions,
        rerun=clustering.request.rerun,
    )
    return summary | {"verdict": verdict(summary), "methods": methods_paragraph(summary)}


def draw_clustering(clustering: Clustering, evidence: Evidence) -> dict[str, Any]:
    from kernelclust.report import plots  # Matplotlib is slow to load, and only pages need it
    from kernelclust.report._pictures import Picture
    from kernelclust.report.plots._maps import MOST_POINTS
    from kernelclust.report.plots._style import cluster_colours

    rows, labels = clustering.rows, clustering.fit.labels
    shown = stratified_sample(labels, MOST_POINTS)
    points, names = rows.X[shown], list(clustering.source.preparer.get_feature_names_out())
    if len(names) <= 2 and rows.numeric.all():  # then the axes can have the table's own units
        points = rows.values.iloc[shown].fillna(rows.values.median()).to_numpy()
    view = project_bulk(points, names)
    confidence = standings(clustering.table.iloc[np.flatnonzero(rows.kept)[shown]])["confidence"]
    rows_map = Picture("Map of the rows", view.caption)
    with rows_map.drawing((6.4, 4.1), (0.85, 0.55)) as ax:
        plots.cluster_map(view.points, labels[shown], confidence=confidence, names=view.axes, ax=ax)
    pictures: dict[str, Any] = {
        "map": rows_map,
        "n_drawn": len(shown),
        "colours": cluster_colours(labels.max() + 1),
        "silhouette": None,
    }
    if evidence.silhouette is not None:
        pictures["silhouette"] = Picture("Silhouette of each row")
        with pictures["silhouette"].drawing((4.4, 3.0), (0.55, 0.55)) as ax:
            plots.silhouette(rows.X[evidence.sample], labels[evidence.sample], ax=ax)
    return pictures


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
    rows = standings(clustering.table).reset_index(drop=True)
    doubtful = pd.concat(
        rows[rows["standing"] == standing].nsmallest(_MOST_EXAMPLES, "confidence")
        for standing in ("border", "outlying")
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
