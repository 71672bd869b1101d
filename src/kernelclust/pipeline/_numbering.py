"""Giving a fit's clusters the numbers that users see."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from kernelclust._base import Clusterer
from kernelclust._utils.arrays import Floats, Ints
from kernelclust._utils.labels import NOISE
from kernelclust._utils.sampling import some_rows
from kernelclust.methods._fitting import Renumbered, Solution
from kernelclust.model._numbered import Numbered
from kernelclust.selection._fit_method import Fit

# Fitted values of this package's estimators and predictors, with an entry for each cluster.
_BY_CLUSTER = {
    *("cluster_centers_", "covariances_", "medoid_indices_", "memberships_"),
    *("vectors", "norms", "medoids"),
}
_LABELS = {"labels_", "representative_labels_", "clusters", "anchor_labels", "row_labels"}
_CHECKED_ROWS = 500


def numbers_by_size(fit: Fit, X: Floats) -> Ints:
    """For each of the fit's clusters, its place when the largest comes first."""
    memberships = fit.predictor.memberships(X[:1])  # a soft cluster may have no row
    n_clusters = max(fit.n_clusters, 0 if memberships is None else memberships.shape[1])
    sizes = np.bincount(fit.labels[fit.labels != NOISE], minlength=n_clusters)
    return np.argsort(np.argsort(-sizes, kind="stable"))


def renumbered(fit: Fit, numbers: Ints, X: Floats) -> tuple[Fit, Any]:
    """The fit with cluster i under `numbers[i]`, and an estimator that predicts those numbers.

    The returned fit keeps the first estimator, for the checks to read and refit.
    """
    if np.array_equal(numbers, np.arange(len(numbers))):
        return fit, fit.estimator
    labels = np.append(numbers, NOISE)[fit.labels]
    fit = replace(fit, labels=labels, predictor=Numbered(fit.predictor, numbers))
    solution = Solution(fit.estimator, labels, fit.predictor)
    if numbers.max() < len(numbers):  # an estimator's arrays leave no room for an unused number
        estimator = deepcopy(fit.estimator)
        if not isinstance(estimator, Clusterer):
            solution = replace(solution, estimator=estimator, clusters=np.argsort(numbers))
            return fit, solution.matching_estimator(X)
        for name, value in _permuted(estimator, numbers).items():
            setattr(estimator, name, value)
        rule = estimator.predictor_
        estimator.predictor_ = replace(rule, **_permuted(rule, numbers))  # type: ignore[type-var]
        rows = some_rows(X, _CHECKED_ROWS)
        if np.array_equal(estimator.predictor_.labels(rows), fit.predictor.labels(rows)):
            return fit, estimator
    return fit, Renumbered(fit.estimator).adopt(solution)


def _permuted(fitted: Any, numbers: Ints) -> dict[str, Any]:
    values, order = {k: v for k, v in vars(fitted).items() if v is not None}, np.argsort(numbers)
    return {
        name: values[name][:, order] if name == "memberships_" else values[name][order]
        for name in values.keys() & _BY_CLUSTER
    } | {name: np.append(numbers, NOISE)[values[name]] for name in values.keys() & _LABELS}
