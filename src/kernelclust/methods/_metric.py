"""Fitting any clusterer under a metric: on the distances if it can, else on coordinates."""

from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.cluster import DBSCAN, HDBSCAN, OPTICS, AgglomerativeClustering
from sklearn.pipeline import Pipeline

from kernelclust._base import Clusterer
from kernelclust._numerics.coordinates import OF_ROWS, MetricLike, MetricSpace
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.parameters import parameter
from kernelclust.kmedoids._kmedoids import KMedoids
from kernelclust.methods._fitting import takes_pairs
from kernelclust.methods._grids import Scales

_OF_DISTANCES = (KMedoids, DBSCAN, HDBSCAN, OPTICS, AgglomerativeClustering)


def why_not_in(space: MetricSpace, estimator: Any) -> str:
    """Why the estimator cannot use the metric; empty if it can."""
    if space.coordinates is None:
        return ""
    if isinstance(estimator, Pipeline) and len(estimator) > 1:
        return "its first steps need the columns, which would undo the metric"
    own = {name: getattr(estimator, name, None) for name in ("metric", "kernel")}
    if own["metric"] not in (None, "precomputed", *OF_ROWS):
        return f"it has a metric of its own, {own['metric']!r:.40}"
    if takes_pairs(estimator) and not _gets_distances(space, estimator):
        return "it takes a precomputed matrix of its own"
    if callable(own["kernel"]) or own["kernel"] in ("cosine", "tanimoto", "polynomial"):
        return "its kernel needs the columns, not their distances"
    return ""


def in_space(space: MetricSpace, estimator: Any) -> tuple[Any, Matrix]:
    """The estimator, and what to fit it on: the distances if it takes them, else coordinates."""
    if reason := why_not_in(space, estimator):
        name = type(estimator).__name__
        raise ValueError(f"{name} cannot use {parameter('metric')}: {reason}.")
    if space.metric != "auto" and _takes_any_metric(estimator) and estimator.metric == "auto":
        return clone(estimator).set_params(metric="euclidean"), space.rows
    if _gets_distances(space, estimator):
        return clone(estimator).set_params(metric="precomputed"), space.distances
    return estimator, space.rows


def scales_in(space: MetricSpace, estimator: Any) -> Scales:
    """The lengths from which the estimator's defaults come, in what `in_space` fits it on."""
    if _gets_distances(space, estimator):
        assert space.distances is not None
        return _ScalesOfPairs(space.rows, space.distances)
    return Scales(space.rows)


class _ScalesOfPairs(Scales):
    def __init__(self, rows: Matrix, distances: Floats) -> None:
        super().__init__(rows)
        self._distances = distances

    def neighbour_distances(self, rank: int, metric: Any = None, power: float = 2) -> Floats:
        found = np.sort(self._distances[self._probes])[:, min(rank, self.n_rows - 1)]
        return found[found > 0] if found.any() else np.array([self.median_distance / 10])


def own_metric(estimator: Any, metric: MetricLike) -> tuple[Any, MetricLike]:
    """The metric that applies, taken off an estimator that would only turn it into coordinates."""
    if _takes_any_metric(estimator) and metric in ("auto", estimator.metric):
        return clone(estimator).set_params(metric="auto"), estimator.metric
    return estimator, "euclidean" if metric == "auto" and takes_pairs(estimator) else metric


def _takes_any_metric(estimator: Any) -> bool:
    own = signature(type(estimator)).parameters.get("metric")
    return isinstance(estimator, Clusterer) and own is not None and own.default == "auto"


def _gets_distances(space: MetricSpace, estimator: Any) -> bool:
    can = isinstance(estimator, _OF_DISTANCES) and getattr(estimator, "linkage", None) != "ward"
    return can and space.distances is not None
