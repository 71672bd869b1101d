"""Distances in any metric, and labelling rows by their nearest medoid."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances

from kernelclust._numerics.distances import DistancesTo
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense, with_int32_indices
from kernelclust._utils.jit import jit
from kernelclust._utils.parameters import parameter
from kernelclust._utils.threads import parallel_map, row_slices, stacked_blocks

_BLOCK_CELLS = 2**18
_SPARSE_METRICS = ("euclidean", "l2", "manhattan", "cityblock", "l1", "cosine")
_BOOLEAN_METRICS = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
_TILE = 64
_ASYMMETRY = 1e-5  # relative to the largest distance


@dataclass(frozen=True)
class Metric:
    """A metric of `sklearn.metrics.pairwise_distances`, with its options."""

    name: str | Callable[..., float]
    options: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def for_rows(
        cls,
        name: str | Callable[..., float],
        options: Mapping[str, Any],
        X: Matrix,
        weights: Floats,
    ) -> "Metric":
        """Fix the options that a metric would otherwise take anew from each block of rows."""
        options = dict(options)
        if name == "seuclidean" and "V" not in options:
            X = dense(X)
            squares = (X - np.average(X, axis=0, weights=weights)) ** 2
            variances = np.average(squares, axis=0, weights=weights)
            options["V"] = np.where(variances > 0, variances, 1)
        if name == "mahalanobis" and "VI" not in options:
            covariance = np.cov(dense(X).T, aweights=weights, bias=True)
            options["VI"] = np.linalg.pinv(np.atleast_2d(covariance), hermitian=True)
        metric = cls(name, tuple(options.items()))
        try:
            metric(X[:1], X[:1])
        except ValueError:  # scikit-learn's error for an unknown name is a TypeError too
            raise
        except TypeError as error:
            raise ValueError(f"metric={name!r} cannot take the options {list(options)}.") from error
        return metric

    def __call__(self, A: Matrix, B: Matrix) -> Floats:
        """Distances of shape (len(A), len(B))."""
        distances = np.empty((A.shape[0], B.shape[0]), dtype=np.result_type(A.dtype, B.dtype))
        is_euclidean = self.name in ("euclidean", "l2") and not self.options
        squared_to = DistancesTo(B, np.float64) if is_euclidean else None
        targets, options = self._suited(B), dict(self.options)

        def fill(rows: slice) -> None:
            if squared_to:
                np.sqrt(squared_to(A[rows]), out=distances[rows])
                return
            block = pairwise_distances(self._suited(A[rows]), targets, self.name, **options)
            if not 0 <= block.min() <= block.max() < np.inf:
                raise ValueError(f"metric={self.name!r} gives NaN, infinite or negative distances.")
            distances[rows] = block

        width = B.shape[0] if sparse.issparse(targets) else max(B.shape)
        parallel_map(fill, row_slices(A.shape[0], max(64, _BLOCK_CELLS // width)))
        return distances

    def _suited(self, X: Matrix) -> Matrix:
        if self.name in _SPARSE_METRICS:
            return with_int32_indices(X)
        return dense(X) != 0 if self.name in _BOOLEAN_METRICS else dense(X)


@dataclass(frozen=True)
class NearestMedoid:
    """Without a metric, rows are distances to the training rows and `medoids` are their numbers."""

    metric: Metric | None
    medoids: Matrix

    @property
    def holds_rows(self) -> bool:
        return self.metric is not None

    def distances(self, X: Matrix) -> Floats:
        return dense(X[:, self.medoids]) if self.metric is None else self.metric(X, self.medoids)

    def labels(self, X: Matrix) -> Ints:
        size = max(256, _BLOCK_CELLS // self.medoids.shape[0])
        return stacked_blocks(lambda at: self.distances(X[at]).argmin(axis=1), X.shape[0], size)

    def memberships(self, X: Matrix) -> None:
        return None


def check_distances(D: Floats) -> None:
    """Refuse a matrix that cannot hold the distances between the training rows."""
    if D.shape[0] != D.shape[1]:
        raise ValueError(
            f"Precomputed distances must be square, but this matrix is {D.shape[0]} x "
            f"{D.shape[1]}. For a table of features, name a metric such as 'euclidean'."
        )
    bands = parallel_map(lambda rows: _survey(D, rows.start, rows.stop), row_slices(len(D), _TILE))
    n_negative, n_asymmetric = np.sum(bands, axis=0)
    if n_negative:
        raise ValueError("Negative values in data: precomputed distances cannot be below zero.")
    if D.diagonal().max() > _ASYMMETRY * D[0].max():
        raise ValueError(
            "Precomputed distances must be zero on the diagonal. Is this a kernel? AutoCluster "
            f"takes one with {parameter('metric', 'similarity')}; or convert a kernel K with "
            "sqrt(K[i, i] + K[j, j] - 2 K[i, j])."
        )
    if n_asymmetric:
        raise ValueError("Precomputed distances must be symmetric, but this matrix is not.")


@jit
def _survey(D: Floats, start: int, stop: int) -> tuple[int, int]:
    """Count the negative and the asymmetric pairs in a band of rows, in one pass."""
    slack = 0.0
    for column in range(len(D)):
        slack = max(slack, _ASYMMETRY * D[start, column])
    n_negative = n_asymmetric = 0
    for column in range(start, len(D)):
        mirrored = D[column, start:stop]
        for offset in range(len(mirrored)):
            one, other = D[start + offset, column], mirrored[offset]
            n_negative += (one < 0) | (other < 0)
            n_asymmetric += abs(one - other) > slack
    return n_negative, n_asymmetric
