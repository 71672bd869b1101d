"""The rules by which scikit-learn's clusterers label new rows, as plain data."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import digamma
from sklearn.cluster import DBSCAN, Birch, KMeans, MeanShift, MiniBatchKMeans
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

from kernelclust._numerics.distances import distant_origin, moved
from kernelclust._numerics.predictors import MixtureRule, NearestCentre, NeighbourVote, Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.labels import NOISE
from kernelclust._utils.threads import serial_blas

_NEAREST_CENTRE = (KMeans, MiniBatchKMeans, MeanShift)
_MIXTURES = (GaussianMixture, BayesianGaussianMixture)
_POSITION_PARAMETERS = ("init", "seeds", "means_init", "mean_prior")
_POSITIONS = ("cluster_centers_", "means_", "mean_prior_", "components_")
_COVARIANCES = ("covariances_", "precisions_", "precisions_cholesky_")


def fit_rule(estimator: Any, X: Matrix) -> tuple[Ints, Predictor]:
    """Fit `estimator`: its labels, and its own rule if that is known or else a neighbour vote."""
    origin, rows = np.zeros(X.shape[1]), X
    if _is_translatable(estimator) and not sparse.issparse(X):
        # These methods lose digits to an offset, so they see moved rows and are moved back.
        distant = distant_origin(X)
        origin, rows = origin if distant is None else distant, moved(X, distant, np.float64)
    # A mixture calls NumPy's and SciPy's BLAS in turn, whose threads then wait on each other.
    # KMeans sets the count of threads and puts it back, which is safe only while we hold it.
    with serial_blas() if isinstance(estimator, (*_MIXTURES, KMeans)) else nullcontext():
        labels = np.asarray(estimator.fit_predict(rows))
    if labels.shape != (X.shape[0],):
        raise ValueError(f"fit_predict gave shape {labels.shape} for {X.shape[0]} rows.")
    if origin.any():
        for name in vars(estimator).keys() & _POSITIONS:
            setattr(estimator, name, getattr(estimator, name) + origin)

    kind = type(estimator)
    rule: Predictor
    if kind in _MIXTURES:
        rule = _mixture_rule(estimator)
    elif kind is Birch:
        rule = NearestCentre(estimator.subcluster_centers_ + origin, estimator.subcluster_labels_)
    elif kind in _NEAREST_CENTRE and getattr(estimator, "cluster_all", True):
        centres = estimator.cluster_centers_
        rule = NearestCentre(centres, np.arange(len(centres)))
        estimator.cluster_centers_ = centres.astype(X.dtype)  # `predict` demands the rows' type
    else:
        return labels, NeighbourVote(X, labels)
    return rule.labels(X), rule


def places(labels: Ints, clusters: Ints) -> Ints:
    """Each label's place in `clusters`. Any other label is noise."""
    order = np.argsort(clusters)
    found = np.append(order, NOISE)[np.searchsorted(clusters[order], labels)]
    return np.where(np.isin(labels, clusters), found, NOISE)


def keeping(rule: Predictor, clusters: Ints) -> Predictor:
    """A rule from `fit_rule` with only these clusters, numbered in this order."""
    if isinstance(rule, MixtureRule):
        return MixtureRule(rule.means[clusters], rule.factors[clusters], rule.constants[clusters])
    if isinstance(rule, NearestCentre):
        numbers = places(rule.clusters, clusters)
        kept = np.argsort(numbers, kind="stable")[np.sum(numbers == NOISE) :]
        return NearestCentre(rule.centres[kept], numbers[kept])
    assert isinstance(rule, NeighbourVote)
    return replace(rule, row_labels=places(rule.row_labels, clusters))


def reorder(estimator: Any, clusters: Ints) -> None:
    """Put these clusters of a fitted estimator first, if its public attributes allow that."""
    names = tuple(vars(estimator).keys() & {"centroids_", "medoids_"})  # HDBSCAN's
    if type(estimator) in _NEAREST_CENTRE:
        names = ("cluster_centers_",)
    elif type(estimator) is GaussianMixture:
        names = (
            "weights_",
            "means_",
            *(() if estimator.covariance_type == "tied" else _COVARIANCES),
        )
    elif hasattr(estimator, "predict"):
        return
    for name in names:
        values = getattr(estimator, name)
        setattr(estimator, name, np.concatenate([values[clusters], np.delete(values, clusters, 0)]))
    if hasattr(estimator, "labels_"):
        estimator.labels_ = places(np.asarray(estimator.labels_), clusters)


def _is_translatable(estimator: Any) -> bool:
    if type(estimator) not in (*_NEAREST_CENTRE, *_MIXTURES, Birch, DBSCAN):
        return False
    has_positions = any(np.ndim(getattr(estimator, name, 0)) for name in _POSITION_PARAMETERS)
    return not has_positions and getattr(estimator, "metric", "euclidean") == "euclidean"


def _mixture_rule(mixture: Any) -> MixtureRule:
    n_components, n_columns = mixture.means_.shape
    factors = mixture.precisions_cholesky_
    if mixture.covariance_type == "tied":
        factors = np.tile(factors, (n_components, 1, 1))
    elif mixture.covariance_type == "spherical":
        factors = np.tile(factors[:, None], n_columns)
    diagonals = np.diagonal(factors, axis1=1, axis2=2) if factors.ndim == 3 else factors
    log_weights = (
        np.log(mixture.weights_)
        if type(mixture) is GaussianMixture
        else _variational_log_weights(mixture)
    )
    return MixtureRule(mixture.means_, factors, log_weights + np.log(diagonals).sum(axis=1))


def _variational_log_weights(mixture: Any) -> Floats:
    """The expected log weight of each component, less the cost of doubt about its shape."""
    if mixture.weight_concentration_prior_type == "dirichlet_process":
        taken, left = digamma(mixture.weight_concentration_)
        whole = digamma(np.sum(mixture.weight_concentration_, axis=0))
        log_weights = taken - whole + np.r_[0, np.cumsum(left - whole)[:-1]]
    else:
        log_weights = digamma(mixture.weight_concentration_)
    n_columns = mixture.means_.shape[1]
    freedom = np.atleast_1d(mixture.degrees_of_freedom_)[:, None]
    shape_terms = (digamma((freedom - np.arange(n_columns)) / 2) - np.log(freedom)).sum(axis=1)
    return np.asarray(log_weights + (shape_terms - n_columns / mixture.mean_precision_) / 2)
