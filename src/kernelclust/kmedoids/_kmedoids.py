"""K-medoids."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from kernelclust._base import Clusterer
from kernelclust._numerics.coreset import coreset, merge_duplicates
from kernelclust._numerics.dissimilarity import Metric, NearestMedoid, check_distances
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.checks import check_choice, check_enough_rows, check_number, check_weights
from kernelclust._utils.labels import appearance_order
from kernelclust._utils.sampling import Seed, generator
from kernelclust._utils.threads import serial_blas
from kernelclust.kmedoids._searches import clarans, pam, too_few_rows
from kernelclust.kmedoids._swaps import Medoids

_AUTO_PAM_ROWS = 5000
_PAM_ROW_LIMIT = 30_000
_SAMPLE_ROWS = 2500
_SAMPLE_GROWTH = 400  # rows, times the root of the number of clusters


class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):  # type: ignore[misc]
    """Clusters around medoids: the rows whose total distance from the others is least.

    Parameters
    ----------
    n_clusters : int, default=8
    metric : str or callable, default="euclidean"
        Any metric of `sklearn.metrics.pairwise_distances`, or a symmetric function of two rows.
        With "precomputed", `fit` takes the distances between the rows, and `predict` those from
        new rows to the training rows.
    metric_params : dict, optional
        Options of the metric, such as `{"p": 3}` for "minkowski".
    method : {"auto", "pam", "clarans"}, default="auto"
        "pam" holds all distances in memory, up to 30,000 rows, and swaps medoids for other rows
        until no swap helps. "clarans" starts from PAM on a sample and tries random and
        promising swaps on all rows. "auto" is PAM up to 5,000 distinct rows, and for
        precomputed distances.
    n_init : int or "auto", default="auto"
        PAM's random starts. "auto" is one; but while `n_rows**2 * n_clusters` is at most ten
        million it is four and the original PAM, whose cost is therefore never lower.
    random_state : int, Generator or RandomState, optional

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    medoid_indices_ : ndarray of shape (n_clusters,)
    cluster_centers_ : ndarray or sparse matrix of shape (n_clusters, n_columns)
        The medoids. Not set for precomputed distances.
    objective_ : float
        The weighted sum of the rows' distances to their medoids.

    Examples
    --------
    >>> KMedoids(2, metric="manhattan").fit([[0], [1], [5], [20], [22], [23]]).cluster_centers_
    array([[ 1.],
           [22.]])
    """

    predictor_: NearestMedoid

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        method: str = "auto",
        n_init: int | str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.method = method
        self.n_init = n_init
        self.random_state = random_state

    @property
    def _accepts_sparse(self) -> bool:  # type: ignore[override]
        return self.metric != "precomputed"

    def check_params(self) -> None:
        check_number("n_clusters", self.n_clusters, at_least=1, whole=True)
        check_choice("method", self.method, ["auto", "pam", "clarans"])
        check_number("n_init", self.n_init, at_least=1, whole=True, also=["auto"])
        if not isinstance(self.metric_params, Mapping | None):
            raise ValueError(f"metric_params must be a dict or None; got {self.metric_params!r}.")
        if self.metric == "precomputed" and self.method == "clarans":
            raise ValueError(
                "method='clarans' avoids the matrix of distances; with one, use 'pam'."
            )

    @serial_blas()
    def fit(self, X: Matrix, y: object = None, sample_weight: object = None) -> Self:
        """Cluster the rows of `X`, an array or sparse matrix of shape (n_rows, n_columns)."""
        X = self._training_rows(X)
        weights = check_weights(sample_weight, X.shape[0])
        rng = generator(self.random_state)
        metric = None
        if self.metric == "precomputed":
            kept, medoids = self._search_matrix(X, weights, rng)
        else:
            kept, weights = merge_duplicates(X, weights)
            rows = X[kept]
            check_enough_rows(rows, self.n_clusters)
            metric = Metric.for_rows(self.metric, self.metric_params or {}, rows, weights)
            medoids = self._search_rows(rows, weights, metric, rng)

        order = appearance_order(medoids.nearest, self.n_clusters)
        self.medoid_indices_ = kept[medoids.rows[order]]
        self.objective_ = medoids.cost
        if metric is None:
            self.predictor_ = NearestMedoid(None, self.medoid_indices_)
        else:
            self.cluster_centers_ = X[self.medoid_indices_]
            self.predictor_ = NearestMedoid(metric, self.cluster_centers_)
        self.labels_ = self.predictor_.labels(X)
        if (n_found := np.count_nonzero(np.bincount(self.labels_))) < self.n_clusters:
            raise too_few_rows(self.n_clusters, int(n_found))
        self._n_features_out = self.n_clusters
        return self

    def transform(self, X: Matrix) -> Floats:
        """Each row's distance to each medoid, of shape (n_rows, n_clusters)."""
        X = self._new_rows(X)
        return self.predictor_.distances(X)

    def score(self, X: Matrix, y: object = None, sample_weight: object = None) -> float:
        """Minus the weighted sum of the rows' distances to their nearest medoids."""
        X = self._new_rows(X)
        nearest = self.predictor_.distances(X).min(axis=1)
        weights = check_weights(sample_weight, len(nearest))
        return -float(nearest.sum() if weights is None else nearest @ weights)

    def _search_matrix(
        self, distances: Floats, weights: Floats | None, rng: np.random.Generator
    ) -> tuple[Ints, Medoids]:
        distances = np.ascontiguousarray(distances)
        check_distances(distances)
        weights = np.ones(len(distances)) if weights is None else weights
        kept = np.flatnonzero(weights)
        if len(kept) < len(weights):
            distances = distances[np.ix_(kept, kept)]
        return kept, self._pam(distances, weights[kept], rng)

    def _search_rows(
        self, X: Matrix, weights: Floats, metric: Metric, rng: np.random.Generator
    ) -> Medoids:
        n_rows = len(weights)
        if self.method == "pam" and n_rows > _PAM_ROW_LIMIT:
            raise ValueError(
                f"method='pam' holds every distance, so it takes at most {_PAM_ROW_LIMIT:,} "
                f"distinct rows; got {n_rows:,}. Use method='auto'."
            )
        if self.method == "pam" or (self.method == "auto" and n_rows <= _AUTO_PAM_ROWS):
            return self._pam(metric(X, X), weights, rng)
        size = max(_SAMPLE_ROWS, int(_SAMPLE_GROWTH * self.n_clusters**0.5), 3 * self.n_clusters)
        sampled, sample_weights = coreset(X, weights, size, rng)
        start = self._pam(metric(X[sampled], X[sampled]), sample_weights, rng)
        return clarans(X, metric, weights, sampled[start.rows], rng)

    def _pam(self, distances: Floats, weights: Floats, rng: np.random.Generator) -> Medoids:
        n_init = None if isinstance(self.n_init, str) else self.n_init
        return pam(distances, weights, self.n_clusters, n_init, rng)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.metric == "precomputed"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
