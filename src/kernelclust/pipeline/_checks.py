"""The checks behind a verdict: of the table, of each cluster, and of the choice as a whole."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from kernelclust import metrics
from kernelclust._criterion.criterion import Criterion
from kernelclust._criterion.knn_graph import graph_as_given
from kernelclust._numerics.coordinates import MetricSpace
from kernelclust._utils.arrays import Bools, Floats, Ints
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import draw_seeds, generator, stratified_sample
from kernelclust._warnings import ignored_warnings
from kernelclust.evaluation._stability import stability
from kernelclust.methods._registry import find_method
from kernelclust.metrics._contingency import Contingency
from kernelclust.pipeline._request import Announce, Request
from kernelclust.selection._auto_cluster import AutoCluster
from kernelclust.selection._fit_method import Fit
from kernelclust.selection._separation import separated
from kernelclust.selection._structure_test import StructureTest, structure_test

_CHECKED_ROWS = 2_000
_REPEATS = 10
_NEARBY = 2  # other numbers of clusters to try on each side
_MOST_ALTERNATIVES = 6
_FEW_MISSING = 0.1  # of a row's values
_CHOICE_ROWS = 800
_CHOICE_SHARE = 0.9
_CHOICE_REPEATS = 3  # and two more, if they differ on a small table
_CHOICE_ROWS_PER_CLUSTER = 40
_SAME_PARTITION = 0.7  # an adjusted Rand index


@dataclass(frozen=True)
class Choice:
    """What came of choosing afresh, on parts of the table, all that the user left open."""

    n_rows: int  # in each part
    n_clusters: list[int]  # that each repeat found
    n_same: int  # repeats that gave as many clusters, with much the same rows


@dataclass(frozen=True)
class Checks:
    structure: StructureTest
    sample: Ints  # the rows on which the rest was measured
    separated: dict[int, bool] = field(default_factory=dict)
    choice: Choice | None = None
    jaccard: dict[int, float] = field(default_factory=dict)
    n_repeats: int = 0
    silhouette: float | None = None
    other_k: pd.DataFrame = field(default_factory=pd.DataFrame)


def run_checks(
    request: Request, space: MetricSpace, fit: Fit, announce: Announce, missing: Bools | None = None
) -> Checks:
    """`missing` marks the values in `space.X` that were filled in."""
    announce("Testing for clusters")
    rows, structure = space.rows, _structure(request, space, fit, missing)
    sample = stratified_sample(fit.labels, _CHECKED_ROWS)
    X, labels = rows[sample], fit.labels[sample]
    k = count_clusters(labels)
    if not 1 < k < len(sample):
        return Checks(structure, sample)

    # Chance and codes make dips around some cluster, which the table's test allows for.
    is_one_group = structure.verdict == "no evidence of clusters"
    apart = {} if is_one_group else _separated(space, fit, missing)
    announce("Repeating the choice")
    with ignored_warnings():
        # A graph's layout is made from all its nodes, so a part of it is no fresh sample.
        choice = None if space.is_graph else _repeated_choice(request, X, labels)

    estimator, other_k = fit.estimator, None
    if isinstance(estimator, AutoCluster):
        if len(estimator.alternatives_) > 1:
            other_k = estimator.alternatives_.head(_MOST_ALTERNATIVES)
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
    other_k = other_k[["n_clusters", "dip"]].assign(chosen=other_k["n_clusters"] == k)
    other_k = other_k.rename(columns={"dip": "valley"}).sort_values("n_clusters")  # as in the JSON
    silhouette = metrics.silhouette(X, labels)
    return Checks(structure, sample, apart, choice, jaccard, n_repeats, silhouette, other_k)


def _structure(
    request: Request, space: MetricSpace, fit: Fit, missing: Bools | None
) -> StructureTest:
    """With the seed that `AutoCluster` gets, so that its test can stand in for this one."""
    (seed,) = draw_seeds(request.seed, 1)
    rows = space.tested_rows
    if missing is not None and missing.any() and space.coordinates is None:
        rows = np.where(missing, np.nan, rows)
    is_known = rows is space.rows and isinstance(fit.estimator, AutoCluster)
    known = fit.estimator.structure_ if is_known else None
    return known or structure_test(rows, seed, metric="euclidean")


def _separated(space: MetricSpace, fit: Fit, missing: Bools | None) -> dict[int, bool]:
    """Filled values crowd where the clusters are, so the better known rows are judged alone."""
    representation = getattr(getattr(fit.estimator, "predictor_", None), "representation", None)
    rows, labels = space.tested_rows if space.is_graph else space.rows, fit.labels
    if missing is not None and missing.any():
        shares = missing.mean(axis=1)
        known = shares <= max(_FEW_MISSING, np.median(shares))
        rows, labels = rows[known], labels[known]
    return separated(rows, labels, representation)


def _repeated_choice(request: Request, X: Floats, labels: Ints) -> Choice | None:
    """None where nothing was chosen, or where a part would hold too few rows of each cluster."""
    k, method = count_clusters(labels), find_method(request.method)
    is_chosen = request.is_auto or (method.needs_k and not request.k_given)
    if not is_chosen or request.like is not None or k * _CHOICE_ROWS_PER_CLUSTER > _CHOICE_ROWS:
        return None
    size, rng = min(int(_CHOICE_SHARE * len(X)), _CHOICE_ROWS), generator(request.seed)
    if "min_cluster_size" in request.parameters:  # the smallest cluster's share meets it
        least = np.bincount(labels[labels != NOISE])
        least = min(request.parameters["min_cluster_size"], least[least > 0].min()) * size // len(X)
        request = replace(
            request, parameters={**request.parameters, "min_cluster_size": int(least) or 1}
        )
    # Numbers far past k lost the first time, and take most of the search.
    asked = request.n_clusters if request.k_given else request.n_clusters or range(2, 2 * k + 3)
    counts, n_same = [], 0
    for repeat in range(_CHOICE_REPEATS + 2):
        if repeat == _CHOICE_REPEATS and (n_same in (0, repeat) or size == _CHOICE_ROWS):
            break
        part = stratified_sample(labels, size, rng.permutation(len(X)))
        with suppress(ValueError):  # such as too few distinct rows
            found = request.fit(X[part], asked).labels
            counts.append(count_clusters(found))
            agreement = Contingency.of(labels[part], found).adjusted_rand
            n_same += counts[-1] == k and agreement >= _SAME_PARTITION
    return Choice(size, counts, n_same) if counts else None


def _stability(estimator: Any, X: Floats, labels: Ints, seed: int) -> tuple[dict[int, float], int]:
    """Each cluster's Jaccard score, and the number of refits behind it."""
    result = stability(
        estimator, X, "subsample", n_repeats=_REPEATS, labels=labels, random_state=seed
    )
    scores = zip(result.clusters.tolist(), result.per_cluster.tolist(), strict=True)
    return dict(scores), len(result.per_repeat)


def _nearby_counts(request: Request, X: Floats, labels: Ints) -> pd.DataFrame:
    k = count_clusters(labels)
    partitions = {k: labels}
    if find_method(request.method).k_parameter is not None:
        for other in sorted({*range(max(2, k - _NEARBY), k + _NEARBY + 1)} - {k}):
            with suppress(ValueError):  # such as too few distinct rows for that many clusters
                found = request.fit(X, other).labels
                partitions.setdefault(count_clusters(found), found)
    examined = map(Criterion([graph_as_given(X)], np.ones(len(X))).examine, partitions.values())
    dips = [each.mean_dip for each in examined]
    return pd.DataFrame({"n_clusters": list(partitions), "dip": dips})


def count_clusters(labels: Ints) -> int:
    return len(np.setdiff1d(labels, NOISE))
