"""Support Vector Clustering."""

import warnings
from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from kernelclust._base import Clusterer
from kernelclust._numerics.coreset import merge_duplicates
from kernelclust._utils.arrays import Floats, Matrix
from kernelclust._utils.checks import check_choice, check_enough_rows, check_number, check_weights
from kernelclust._utils.sampling import Seed, draw_seed, generator
from kernelclust._utils.threads import serial_blas
from kernelclust._warnings import CollapseWarning
from kernelclust.svc._contours import Cloud, Contours, marking_outliers
from kernelclust.svc._width import ContourFits

_EXACT_ROW_LIMIT = 20_000
_CORE_NU = 0.7  # the contours then hold only the dense cores, which stay apart where edges touch
_ADVICE = "Where clusters touch, try another nu, or AutoCluster."


class SupportVectorClustering(Clusterer):
    """Clusters of any shape, as the contours of a sphere in a Gaussian kernel's feature space.

    The smallest sphere that holds the rows is, in the input space, a set of closed contours.
    Two rows are joined if 20 evenly spaced points between them are all inside, and clusters
    are the connected components (Ben-Hur, Horn, Siegelmann and Vapnik, 2001).

    Parameters
    ----------
    sigma : float or "auto", default="auto"
        Width of the kernel `exp(-|a - b|^2 / (2 sigma^2))`. "auto" tries widths from one
        cluster down to many, and chooses among the partitions without labels.
    C : float, default=1.0
        A row's coefficient is at most `C` times its weight. At 1 or more `nu` decides.
    n_clusters : int, optional
        Search for a width that gives this many clusters, single rows included. If none does,
        or the given `sigma` does not, the fit warns and keeps the nearest number. It also
        warns if some of the clusters are only fragments at the edge of another.
    nu : float in (0, 1], "auto" or None, default="auto"
        The largest share of the rows that may stay outside: `1 / (C * n_rows)`. Give this or `C`.
        With None, `C` of 1 or more keeps every row inside. So does "auto", unless the search for
        `n_clusters` then fails, as it does where clusters touch: it searches again at 0.7, and
        keeps the nearer result. It does not with `outliers="mark"`.
    outliers : {"assign", "mark"}, default="assign"
        Whether a row outside the sphere joins the nearest cluster or is labelled -1.
    max_exact_rows : int, default=5000
        Every pair is tested up to this many distinct rows (at most 20,000). Beyond, the test
        runs on a sample of this size and the boundary rows, and the rest are labelled as by
        `predict`. The sphere too comes from a sample, as small as 1,000 rows, if it needs
        thousands of support vectors or if only the sample shows the clusters.
    random_state : int, Generator or RandomState, default=0
        Seeds the samples. There are none up to 1,000 rows, or for an exact fit at a given width.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    n_clusters_ : int
    sigma_ : float
    nu_ : float or None
        Given back with the same `random_state` and `n_clusters`, the two repeat the fit.
    support_vectors_ : ndarray or sparse matrix of shape (n_vectors, n_columns)
    dual_coef_ : ndarray of shape (n_vectors,)
        The support vectors' coefficients, which sum to 1.
    exact_ : bool
        Whether every pair of rows was tested.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(300, noise=0.05, random_state=0)
    >>> SupportVectorClustering().fit(X).n_clusters_
    2
    """

    _accepts_sparse = True

    predictor_: Contours

    def __init__(
        self,
        sigma: float | str = "auto",
        C: float = 1.0,
        n_clusters: int | None = None,
        *,
        nu: float | str | None = "auto",
        outliers: str = "assign",
        max_exact_rows: int = 5000,
        random_state: Seed = 0,
    ) -> None:
        self.sigma = sigma
        self.C = C
        self.n_clusters = n_clusters
        self.nu = nu
        self.outliers = outliers
        self.max_exact_rows = max_exact_rows
        self.random_state = random_state

    def check_params(self) -> None:
        check_number("sigma", self.sigma, above=0, also=["auto"])
        check_number("sigma", self.sigma, at_least=1e-140, at_most=1e140, also=["auto"])
        check_number("C", self.C, above=0)
        check_number("n_clusters", self.n_clusters, at_least=1, whole=True, also=[None])
        check_number("nu", self.nu, above=0, at_most=1, also=["auto", None])
        check_choice("outliers", self.outliers, ["assign", "mark"])
        check_number(
            "max_exact_rows", self.max_exact_rows, at_least=50, at_most=_EXACT_ROW_LIMIT, whole=True
        )
        if self.nu not in ("auto", None) and self.C != 1:
            raise ValueError(f"Give C or nu, not both; got C={self.C!r} and nu={self.nu!r}.")

    @serial_blas()
    def fit(self, X: Matrix, y: object = None, sample_weight: object = None) -> Self:
        """Cluster the rows of `X`, an array or sparse matrix of shape (n_rows, n_columns)."""
        X = self._training_rows(X)
        distinct, weights = merge_duplicates(X, check_weights(sample_weight, X.shape[0]))
        self.nu_ = None if isinstance(self.nu, str) else self.nu
        cloud = Cloud(X[distinct], weights, self.nu_ or self._outside_share(float(weights.sum())))
        if self.n_clusters is not None:
            check_enough_rows(cloud.rows, self.n_clusters)
        seed = draw_seed(generator(self.random_state))
        contours = self._contours(cloud, seed)
        is_free = (self.nu, self.sigma, self.outliers) == ("auto", "auto", "assign") and self.C >= 1
        if is_free and (miss := self._miss(contours)):
            cores = self._contours(replace(cloud, nu=_CORE_NU), seed)
            if self._miss(cores) < miss:
                contours, self.nu_ = cores, _CORE_NU
        self.predictor_ = marking_outliers(contours, cloud) if self.outliers == "mark" else contours
        self.labels_ = self.predictor_.labels(X)
        self.n_clusters_ = contours.n_clusters
        self.sigma_ = contours.sphere.sigma
        self.support_vectors_ = contours.sphere.vectors
        self.dual_coef_ = contours.sphere.coefficients
        self.exact_ = len(cloud) <= self.max_exact_rows
        if self.n_clusters == self.n_clusters_:
            self._warn_of_fragments()
        elif self.n_clusters is not None:
            self._warn_of_other_count()
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """The squared radius less each row's squared distance from the sphere's centre.

        Returns
        -------
        ndarray of shape (n_rows,)
            Zero on the contours, positive inside them and negative outside.
        """
        X = self._new_rows(X)
        sphere = self.predictor_.sphere
        return np.asarray(2 * (sphere.heights(X) - sphere.level), dtype=X.dtype)

    def _contours(self, cloud: Cloud, seed: int) -> Contours:
        fits = ContourFits(cloud, self.n_clusters, self.max_exact_rows, seed)
        return fits.at(fits.best_width() if isinstance(self.sigma, str) else float(self.sigma))

    def _miss(self, contours: Contours) -> int:
        """By how many clusters they miss `n_clusters`. A fragment is a miss."""
        if self.n_clusters is None:
            return 0
        return abs(contours.n_clusters - self.n_clusters) + contours.count_fragments()

    def _outside_share(self, total_weight: float) -> float:
        if self.C >= 1:
            return 0.0
        if self.C * total_weight < 1 and not np.isclose(self.C * total_weight, 1):
            raise ValueError(
                f"C must be at least {1 / total_weight:.3g}, one over the number of rows (or "
                f"their total weight), for the coefficients to sum to 1; got {self.C!r}."
            )
        return min(1.0, 1 / (self.C * total_weight))

    def _warn_of_fragments(self) -> None:
        if count := self.predictor_.count_fragments():
            message = (
                f"In {count} of the {self.n_clusters_} clusters there are only a few rows from the "
                f"edge of another. {_ADVICE}"
            )
            warnings.warn(message, CollapseWarning, stacklevel=4)

    def _warn_of_other_count(self) -> None:
        found = f"sigma={self.sigma_:.4g} gives {self.n_clusters_}"
        if isinstance(self.sigma, str):
            message = (
                f"No width was found that gives n_clusters={self.n_clusters}; the nearest, "
                f"{found}. {_ADVICE}"
            )
        else:
            message = f"n_clusters={self.n_clusters}, but {found}. Use sigma='auto' to search."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
