"""Fitting any scikit-learn clusterer, and keeping its rule for new rows as plain data."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import digamma
from sklearn.cluster import DBSCAN, Birch, KMeans, MeanShift, MiniBatchKMeans
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.utils import get_tags

from kernelclust._base import Clusterer
from kernelclust._numerics.predictors import MixtureRule, NearestCentre, NeighbourVote, Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.labels import renumber

_DENSE_CELLS = 50_000_000
_NEAREST_CENTRE = (KMeans, MiniBatchKMeans, MeanShift)
_MIXTURES = (GaussianMixture, BayesianGaussianMixture)
_POSITION_PARAMETERS = ("init", "seeds", "means_init", "mean_prior")
_TRANSLATABLE = (*_NEAREST_CENTRE, *_MIXTURES, Birch, DBSCAN)


def fit_labels(estimator: Any, X: Matrix) -> Ints:
    """Fit `estimator` and return the cluster of each row."""
    X = _readable(estimator, X)
    origin = _origin(estimator, X)
    labels = np.asarray(estimator.fit_predict(X if origin is None else X - origin))
    if labels.shape != (X.shape[0],):
        raise ValueError(f"fit_predict gave shape {labels.shape} for {X.shape[0]} rows.")
    return labels if isinstance(estimator, Clusterer) else renumber(labels)


def fit_predictor(estimator: Any, X: Matrix) -> tuple[Ints, Predictor]:
    """Fit `estimator`: the cluster of each row, and the rule for new rows.

    The rule is the method's own where that is known, and else a vote of neighbours.
    """
    X = _readable(estimator, X)
    labels = fit_labels(estimator, X)
    if isinstance(estimator, Clusterer):
        return labels, estimator.predictor_
    origin = _origin(estimator, X)
    shift = 0.0 if origin is None else origin
    kind = type(estimator)
    if kind in _MIXTURES:
        rule = _mixture_rule(estimator)
        return _without_empty_components(replace(rule, means=rule.means + shift), X)
    if kind is Birch:
        centres = estimator.subcluster_centers_ + shift
        return assign_to_centres(X, centres, estimator.subcluster_labels_)
    if kind in _NEAREST_CENTRE and getattr(estimator, "cluster_all", True):
        return assign_to_centres(X, estimator.cluster_centers_ + shift)
    return labels, NeighbourVote(X, labels)


def assign_to_centres(
    X: Matrix, centres: Floats, clusters: Ints | None = None
) -> tuple[Ints, Predictor]:
    """Labels and rule by the nearest centre, without the clusters that get no row."""
    clusters = np.arange(len(centres)) if clusters is None else clusters
    used, labels = np.unique(NearestCentre(centres, clusters).labels(X), return_inverse=True)
    kept = np.isin(clusters, used)
    return labels, NearestCentre(centres[kept], np.searchsorted(used, clusters[kept]))


def _readable(estimator: Any, X: Matrix) -> Matrix:
    """Sparse rows in a form that the estimator takes."""
    if not sparse.issparse(X):
        return X
    if get_tags(estimator).input_tags.sparse:
        # A csr_matrix narrows its indices to the 32 bits that KMeans demands.
        return sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape)
    if X.shape[0] * X.shape[1] > _DENSE_CELLS:
        raise ValueError(
            f"{type(estimator).__name__} needs dense rows, and {X.shape[0]:,} x {X.shape[1]:,} "
            "is too large for that. Reduce the columns first, as with TruncatedSVD."
        )
    return X.toarray()


def _origin(estimator: Any, X: Matrix) -> Floats | None:
    """What to subtract from the rows, for methods that would lose their digits to an offset."""
    if type(estimator) not in _TRANSLATABLE or sparse.issparse(X):
        return None
    params = estimator.get_params()
    has_positions = any(np.ndim(params.get(name)) for name in _POSITION_PARAMETERS)
    if has_positions or params.get("metric", "euclidean") != "euclidean":
        return None
    return np.asarray(X.mean(axis=0, dtype=np.float64))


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


def _without_empty_components(rule: MixtureRule, X: Matrix) -> tuple[Ints, Predictor]:
    used, labels = np.unique(rule.labels(X), return_inverse=True)
    return labels, MixtureRule(rule.means[used], rule.factors[used], rule.constants[used])
