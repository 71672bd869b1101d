"""The checks behind a verdict: gaps in the data, stability, and other numbers of clusters."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from kernelclust import metrics
from kernelclust.core.arrays import NOISE, Floats, Ints
from kernelclust.core.criterion import judge
from kernelclust.report.clustering import Announce, Clustering, Request
from kernelclust.report.sampling import balanced_sample
from kernelclust.workbench.auto import AutoCluster
from kernelclust.workbench.stability import stability
from kernelclust.workbench.structure import StructureTest, structure_test

_CHECKED_ROWS = 2_000
_REPEATS = 10
_NEARBY = 2  # other numbers of clusters to try on each side
_MOST_ALTERNATIVES = 6


@dataclass(frozen=True)
class Evidence:
    structure: StructureTest
    sample: Ints  # the rows on which the rest was measured
    jaccard: dict[int, float] = field(default_factory=dict)
    n_repeats: int = 0
    silhouette: float | None = None
    other_k: list[dict[str, Any]] = field(default_factory=list)


def gather_evidence(clustering: Clustering, announce: Announce) -> Evidence:
    announce("Testing for gaps")
    structure = _structure(clustering)
    sample = balanced_sample(clustering.fit.labels, _CHECKED_ROWS)
    X, labels = clustering.rows.X[sample], clustering.fit.labels[sample]
    k = len(np.setdiff1d(labels, NOISE))
    if not 1 < k < len(sample):
        return Evidence(structure, sample)

    request, estimator = clustering.request, clustering.fit.estimator
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they would speak of trial fits, not of the result
        if isinstance(estimator, AutoCluster):
            request = Request(estimator.winner_, k, request.seed, request.rerun)
        elif clustering.fit.n_fitted > len(sample):  # its defaults may depend on the row count
            estimator = request.fit(X, k).estimator
        announce("Checking stability")
        steady = stability(
            request.method if isinstance(estimator, AutoCluster) else estimator,
            X,
            perturbation="subsample",
            n_repeats=_REPEATS,
            labels=labels,
            random_state=request.seed,
        )
        announce("Trying other numbers of clusters")
        if isinstance(estimator, AutoCluster) and estimator.n_clusters is None:
            other_k = estimator.alternatives_.head(_MOST_ALTERNATIVES)
        else:
            other_k = _nearby_counts(request, X, labels, k)
    other_k = other_k[["n_clusters", "score"]].assign(chosen=other_k["n_clusters"] == k)
    return Evidence(
        structure,
        sample,
        dict(zip(steady.clusters.tolist(), steady.per_cluster.tolist(), strict=True)),
        _REPEATS - len(steady.failures),
        metrics.silhouette(X, labels),
        other_k.sort_values("n_clusters").to_dict("records"),
    )


def _structure(clustering: Clustering) -> StructureTest:
    """Coding categories makes gaps in any table, so only numbers count where there are some."""
    rows = clustering.rows
    if 0 < rows.numeric.sum() < len(rows.numeric):
        return structure_test(rows.X[:, rows.numeric], random_state=clustering.request.seed)
    tested: StructureTest | None = getattr(clustering.fit.estimator, "structure_", None)
    return tested or structure_test(rows.X, random_state=clustering.request.seed)


def _nearby_counts(request: Request, X: Floats, labels: Ints, k: int) -> pd.DataFrame:
    partitions = {k: labels}
    for other in range(max(2, k - _NEARBY), k + _NEARBY + 1):
        with suppress(ValueError):  # such as too few distinct rows for that many clusters
            if other not in partitions:
                found = request.fit(X, other).labels
                partitions.setdefault(len(np.setdiff1d(found, NOISE)), found)
    scores = judge(X, list(partitions.values())).scores
    return pd.DataFrame({"n_clusters": list(partitions), "score": scores})
