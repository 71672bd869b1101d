"""CURE: clustering using representatives."""

from typing import Self

from kernelclust._base import Clusterer
from kernelclust._numerics.coreset import coreset, merge_duplicates
from kernelclust._numerics.predictors import NearestCentre
from kernelclust._utils.arrays import Matrix
from kernelclust._utils.checks import check_enough_rows, check_number, check_weights
from kernelclust._utils.sampling import Seed, generator
from kernelclust._utils.threads import serial_blas
from kernelclust.cure._hierarchy import cure

_SAMPLE_LIMIT = 15_000
_SAMPLE_ROWS_PER_CLUSTER = 5


class CURE(Clusterer):
    """Agglomerative clustering in which a few scattered rows represent each cluster.

    The two clusters with the closest representatives are merged, again and again, and each row
    finally joins its nearest representative (Guha, Rastogi and Shim, 1998). That suits clusters
    that are elongated or of very different sizes.

    Parameters
    ----------
    n_clusters : int, default=8
        At most 3,000.
    n_representatives : int, default=10
        Per cluster. More can follow a more winding shape.
    shrink : float in [0, 1], default=0.2
        How far representatives move towards their cluster's mean. Near 0 the method is like
        single linkage, and at 1 it is centroid linkage.
    outlier_size : float in [0, 1], default=0.5
        A group smaller than this share of an average cluster is taken for outliers, and joins
        the nearest cluster, unless it is far enough away to make up for its size. With 0,
        the clusters are simply the last `n_clusters` to be left.
    sample_size : int, default=2500
        Past this many distinct rows (at most 15,000), a sample of about this size is merged.
        Time and memory grow with its square.
    random_state : int, Generator or RandomState, default=0
        Seeds the sample.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    representatives_ : ndarray of shape (n_points, n_columns)
    representative_labels_ : ndarray of shape (n_points,)

    Examples
    --------
    >>> CURE(2).fit_predict([[0], [1], [2], [3], [10], [11]]).tolist()
    [0, 0, 0, 0, 1, 1]
    """

    _accepts_sparse = True

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_representatives: int = 10,
        shrink: float = 0.2,
        outlier_size: float = 0.5,
        sample_size: int = 2500,
        random_state: Seed = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_representatives = n_representatives
        self.shrink = shrink
        self.outlier_size = outlier_size
        self.sample_size = sample_size
        self.random_state = random_state

    def check_params(self) -> None:
        most_clusters = _SAMPLE_LIMIT // _SAMPLE_ROWS_PER_CLUSTER
        check_number("n_clusters", self.n_clusters, at_least=1, at_most=most_clusters, whole=True)
        check_number("n_representatives", self.n_representatives, at_least=1, whole=True)
        check_number("shrink", self.shrink, at_least=0, at_most=1)
        check_number("outlier_size", self.outlier_size, at_least=0, at_most=1)
        check_number(
            "sample_size", self.sample_size, at_least=50, at_most=_SAMPLE_LIMIT, whole=True
        )

    @serial_blas()
    def fit(self, X: Matrix, y: object = None, sample_weight: object = None) -> Self:
        """Cluster the rows of `X`, an array or sparse matrix of shape (n_rows, n_columns)."""
        X = self._training_rows(X)
        distinct, weights = merge_duplicates(X, check_weights(sample_weight, X.shape[0]))
        rows = X[distinct]
        check_enough_rows(rows, self.n_clusters)
        size = max(self.sample_size, _SAMPLE_ROWS_PER_CLUSTER * self.n_clusters)
        sampled, weights = coreset(rows, weights, size, generator(self.random_state))
        self.representatives_, self.representative_labels_ = cure(
            rows[sampled],
            weights,
            self.n_clusters,
            self.n_representatives,
            self.shrink,
            self.outlier_size * weights.sum() / self.n_clusters,
        )
        self.predictor_ = NearestCentre(self.representatives_, self.representative_labels_)
        self.labels_ = self.predictor_.labels(X)
        return self
