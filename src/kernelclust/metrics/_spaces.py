"""Distances between rows, a tile at a time, in a metric or in a kernel's feature space."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypedDict

import numpy as np
from sklearn.preprocessing import normalize

from kernelclust._numerics.dissimilarity import Metric, check_distances
from kernelclust._numerics.distances import DistancesTo, inner_products
from kernelclust._numerics.kernels import NAMES, Kernel, KernelFunction, check_kernel_matrix
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.checks import check_choice, check_number
from kernelclust._utils.jit import jit
from kernelclust.metrics._distance_sums import Tiles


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
    if p != 2 and metric != "minkowski":
        raise ValueError("p is the power of a Minkowski distance: give metric='minkowski' too.")
    if metric == "precomputed":
        distances = np.ascontiguousarray(dense(X))
        check_distances(distances)
        return _stored(distances, order)
    if kernel == "precomputed":
        check_kernel_matrix(X, "precomputed")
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
    check_number("p", p, above=0)
    options = {"p": p} if metric == "minkowski" else {}
    measure = Metric.for_rows(metric, options, X, np.ones(X.shape[0]))
    return _between(rows, lambda B: partial(measure, B=B))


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
