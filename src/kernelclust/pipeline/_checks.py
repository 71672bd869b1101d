"""The checks behind a verdict: the structure test, stability, and other numbers of clusters."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from kernelclust import metrics
from kernelclust._criterion.criterion import Criterion
from kernelclust._criterion.knn_graph import graph_as_given
from kernelclust._utils.arrays import Bools, Floats, Ints
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import stratified_sample
from kernelclust._warnings import ignored_warnings
from kernelclust.evaluation._stability import stability
from kernelclust.methods._registry import find_method
from kernelclust.pipeline._request import Announce, Request
from kernelclust.selection._auto_cluster import AutoCluster
from kernelclust.selection._fit_method import Fit
from kernelclust.selection._structure_test import StructureTest, structure_test

_CHECKED_ROWS = 2_000
_REPEATS = 10
_NEARBY = 2  # other numbers of clusters to try on each side
_MOST_ALTERNATIVES = 6


@dataclass(frozen=True)
class Checks:
    structure: StructureTest
    sample: Ints  # the rows on which the rest was measured
    jaccard: dict[int, float] = field(default_factory=dict)
    n_repeats: int = 0
    silhouette: float | None = None
    other_k: pd.DataFrame = field(default_factory=pd.DataFrame)


def run_checks(
    request: Request, rows: Floats, fit: Fit, announce: Announce, missing: Bools | None = None
) -> Checks:
    """`missing` marks the values in `rows` that were filled in."""
    announce("Testing for clusters")
    structure = getattr(fit.estimator, "structure_", None)
    if missing is not None and missing.any():
        structure = structure_test(np.where(missing, np.nan, rows), random_state=request.seed)
    elif not isinstance(structure, StructureTest):
        structure = structure_test(rows, random_state=request.seed)
    sample = stratified_sample(fit.labels, _CHECKED_ROWS)
    X, labels = rows[sample], fit.labels[sample]
    k = _count(labels)
    if not 1 < k < len(sample):
        return Checks(structure, sample)

    estimator, other_k = fit.estimator, None
    if isinstance(estimator, AutoCluster):
        if len(estimator.alternatives_) > 1:
            other_k = estimator.alternatives_.head(_MOST_ALTERNATIVES).rename(
                columns={"dip": "valley"}
            )
        estimator = estimator.winner_
        request = replace(request, method=estimator, parameters={})
    jaccard: dict[int, float] = {}
    n_repeats = 0
    # Warnings would speak of the trial fits, not of the result.
    with ignored_warnings():
        announce("Checking stability")
        with suppress(ValueError):  # no subsample could be fitted, so the clusters stay untested
            if fit.n_fitted > len(sample):  # a method's defaults may depend on the row count
                estimator = request.fit(X, k).estimator
            jaccard, n_repeats = _stability(estimator, X, labels, request.seed)
        if other_k is None:
            announce("Trying other numbers of clusters")
            other_k = _nearby_counts(request, X, labels)
    other_k = other_k[["n_clusters", "valley"]].assign(chosen=other_k["n_clusters"] == k)
    silhouette = metrics.silhouette(X, labels)
    return Checks(
        structure, sample, jaccard, n_repeats, silhouette, other_k.sort_values("n_clusters")
    )


def _stability(estimator: Any, X: Floats, labels: Ints, seed: int) -> tuple[dict[int, float], int]:
    """Each cluster's Jaccard score, and the number of refits behind it."""
    result = stability(
        estimator, X, "subsample", n_repeats=_REPEATS, labels=labels, random_state=seed
    )
    scores = zip(result.clusters.tolist(), result.per_cluster.tolist(), strict=True)
    return dict(scores), len(result.per_repeat)


def _nearby_counts(request: Request, X: Floats, labels: Ints) -> pd.DataFrame:
    k = _count(labels)
    partitions = {k: labels}
    if find_method(request.method).k_parameter is not None:
        for other in sorted({*range(max(2, k - _NEARBY), k + _NEARBY + 1)} - {k}):
            with suppress(ValueError):  # such as too few distinct rows for that many clusters
                found = request.fit(X, other).labels
                partitions.setdefault(_count(found), found)
    examined = map(Criterion([graph_as_given(X)], np.ones(len(X))).examine, partitions.values())
    valleys = [each.shares @ each.dips for each in examined]
    return pd.DataFrame({"n_clusters": list(partitions), "valley": valleys})


def _count(labels: Ints) -> int:
    return len(np.setdiff1d(labels, NOISE))
