"""Distances between rows, a tile at a time, in a metric or in a kernel's feature space."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, TypedDict

import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import normalize

from kernelclust.core.arrays import Floats, Ints, Matrix, dense
from kernelclust.core.checks import check_choice, check_number
from kernelclust.core.distances import DistancesTo, inner_products
from kernelclust.core.jit import jit
from kernelclust.core.kernels import NAMES, Kernel, KernelFunction, check_precomputed
from kernelclust.core.parallel import row_slices
from kernelclust.metrics.distance_sums import Tiles


class Space(TypedDict, total=False):
    """The keywords that say how distances are measured; see `silhouette`."""

    metric: str | Callable[..., float]
    p: float
    kernel: str | KernelFunction | None
    sigma: float | None


def distance_tiles(
    X: Matrix,
    order: Ints,
    metric: str | Callable[..., float] = "euclidean",
    p: float = 2,
    kernel: str | KernelFunction | None = None,
    sigma: float | None = None,
) -> Tiles:
    """The tiles of distances among the rows `X[order]`."""
    if kernel is not None and metric != "euclidean":
        raise ValueError("Give a metric or a kernel, not both.")
    if kernel is None and sigma is not None:
        raise ValueError("sigma is the width of a kernel: give kernel='rbf' or another too.")
    if metric == "precomputed":
        _check_distances(dense(X))
        return _stored(dense(X), order)
    if kernel == "precomputed":
        check_precomputed(X)
        return _in_feature_space(_stored(X, order), X.diagonal()[order])

    rows = X[order].astype(np.float64, copy=False)
    if kernel is not None and kernel != "linear":
        function = _kernel(X, kernel, sigma)
        gram = _between(rows, partial(function.against, dtype=np.float64))
        return _in_feature_space(gram, function.diagonal(rows))
    if metric in ("euclidean", "l2"):
        return _between(rows, _euclidean_to)
    if metric == "cosine":
        return _between(normalize(rows), lambda B: lambda A: (1 - inner_products(A, B)).clip(0))
    parameters = _metric_parameters(X, metric, p)
    return _between(rows, lambda B: partial(_in_metric, B=B, metric=metric, **parameters))


def _between(X: Matrix, prepare: Callable[[Matrix], Callable[[Matrix], Floats]]) -> Tiles:
    def towards(columns: slice) -> Callable[[slice], Floats]:
        measure = prepare(X[columns])
        return lambda rows: measure(X[rows])

    return towards


def _stored(matrix: Matrix, order: Ints) -> Tiles:
    def cells(rows: slice, columns: slice) -> Floats:
        return dense(matrix[np.ix_(order[rows], order[columns])]).astype(np.float64, copy=False)

    return lambda columns: partial(cells, columns=columns)


def _euclidean_to(B: Matrix) -> Callable[[Matrix], Floats]:
    squared = DistancesTo(B)
    return lambda A: _roots(squared(A))


@jit
def _roots(squares: Floats) -> Floats:
    """Square roots in place. NumPy's do not use the wide registers, and take thrice as long."""
    for i in range(squares.shape[0]):
        for j in range(squares.shape[1]):
            squares[i, j] = np.sqrt(max(squares[i, j], 0.0))
    return squares


def _in_feature_space(gram: Tiles, diagonal: Floats) -> Tiles:
    def towards(columns: slice) -> Callable[[slice], Floats]:
        products = gram(columns)

        def measure(rows: slice) -> Floats:
            tile = -2 * products(rows)
            tile += diagonal[rows, None]
            tile += diagonal[columns]
            return _roots(tile)

        return measure

    return towards


def _kernel(X: Matrix, name: str | KernelFunction, sigma: float | None) -> Kernel:
    if not callable(name):
        check_choice("kernel", name, [*NAMES, "precomputed"])
    check_number("sigma", sigma, above=0, also=[None])
    kernel = Kernel(name)
    return replace(kernel, sigma=sigma or kernel.natural_width(X)) if kernel.has_width else kernel


def _in_metric(A: Matrix, B: Matrix, metric: object, **parameters: Any) -> Floats:
    distances: Floats = pairwise_distances(A, B, metric=metric, **parameters)
    if not np.isfinite(distances).all():
        raise ValueError(f"The metric {metric!r} is not defined for some pairs of these rows.")
    return distances


def _metric_parameters(X: Matrix, metric: object, p: float) -> dict[str, Any]:
    """Left to itself, SciPy would estimate a metric's scales afresh on every tile."""
    if metric == "minkowski":
        check_number("p", p, above=0)
        return {"p": p}
    if metric == "seuclidean":
        variances = dense(X).var(axis=0, ddof=1)
        return {"V": np.where(variances > 0, variances, 1)}
    if metric == "mahalanobis":
        return {"VI": np.linalg.pinv(np.atleast_2d(np.cov(dense(X), rowvar=False)))}
    return {}


def _check_distances(matrix: Floats) -> None:
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"Precomputed distances must be square; got shape {matrix.shape}.")
    slack = 1e-5 * matrix.max()
    if matrix.diagonal().max() > slack or matrix.min() < -slack:
        raise ValueError(
            "Precomputed distances have a zero diagonal and no negative value. "
            "For similarities, use kernel='precomputed'."
        )
    for a, b in combinations_with_replacement(row_slices(len(matrix), 256), 2):
        if np.abs(matrix[a, b] - matrix[b, a].T).max() > slack:
            raise ValueError("Precomputed distances must be symmetric, but these are not.")
