"""Kernel functions, and the checks on a kernel matrix that a user supplies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from sklearn.metrics.pairwise import manhattan_distances
from sklearn.preprocessing import normalize

from kernelclust._numerics.distances import (
    DistancesTo,
    inner_products,
    median_of_pairs,
    squared_distances,
    squared_norms,
)
from kernelclust._numerics.objects import are_objects, as_given, float_type
from kernelclust._utils.arrays import Floats, Matrix, dense, weighted_median, with_int32_indices
from kernelclust._utils.sampling import some_rows
from kernelclust._utils.threads import row_slices

KernelFunction: TypeAlias = Callable[[Matrix, Matrix], Floats]
Columns: TypeAlias = Callable[[Matrix], Floats]

RADIAL = ("rbf", "laplacian")
NAMES = (*RADIAL, "polynomial", "linear", "cosine", "tanimoto")


@dataclass(frozen=True)
class Kernel:
    """A kernel by name, or a function of two sets of rows that returns their matrix.

    ============  ==================================
    rbf           exp(-|a - b|^2 / (2 sigma^2))
    laplacian     exp(-|a - b|_1 / sigma)
    polynomial    (a.b / sigma^2 + coef0)^degree
    linear        a.b
    cosine        a.b / (|a| |b|)
    tanimoto      a.b / (|a|^2 + |b|^2 - a.b)
    ============  ==================================
    """

    name: str | KernelFunction = "rbf"
    sigma: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    @property
    def is_radial(self) -> bool:
        return self.name in RADIAL

    @property
    def has_width(self) -> bool:
        return self.is_radial or self.name == "polynomial"

    def __call__(self, A: Matrix, B: Matrix) -> Floats:
        return self.against(B, np.result_type(float_type(A), float_type(B)))(A)

    def against(self, B: Matrix, dtype: DTypeLike) -> Columns:
        """The function from rows to their kernel with `B`, which is prepared once."""
        if callable(self.name):
            return partial(_checked_call, self.name, B=B, dtype=dtype)
        if self.name == "rbf":
            squared = DistancesTo(B, dtype)
            return lambda A: _decay(squared(A), 0.5 / self.sigma**2)
        if self.name == "laplacian":
            return lambda A: _decay(_manhattan(A, B).astype(dtype), 1 / self.sigma)
        scaled = self._scaled(B, dtype)
        if self.name == "tanimoto":
            return lambda A: _tanimoto(self._scaled(A, dtype), scaled)
        return lambda A: self._of_products(inner_products(self._scaled(A, dtype), scaled))

    def diagonal(self, X: Matrix) -> Floats:
        """k(x, x) for each row."""
        if self.is_radial or self.name == "tanimoto":
            return np.ones(X.shape[0])
        if callable(self.name):
            size = 1 if are_objects(X) else 64  # for numbers, calls cost more than pairs
            tiles = (X[rows] for rows in row_slices(X.shape[0], size))
            return np.concatenate([self(tile, tile).diagonal() for tile in tiles])
        return self._of_products(squared_norms(self._scaled(X, np.float64)))

    def natural_width(self, X: Matrix, weights: Floats | None = None) -> float:
        """The width at which a typical pair of rows is neither alike nor unrelated."""
        if self.name == "polynomial":
            return float(np.sqrt(weighted_median(squared_norms(X), weights))) or 1.0
        probe = some_rows(X, 400).astype(np.float64)
        weights = None if weights is None else some_rows(weights, 400)
        if self.name == "laplacian":
            return median_of_pairs(_manhattan(probe, probe), weights)
        return float(np.sqrt(median_of_pairs(squared_distances(probe, probe), weights)))

    def _scaled(self, X: Matrix, dtype: DTypeLike) -> Matrix:
        X = X.astype(dtype, copy=False)
        if self.name == "cosine":
            return normalize(X)
        return X / self.sigma if self.name == "polynomial" else X

    def _of_products(self, products: Floats) -> Floats:
        if self.name != "polynomial":
            return products
        products += self.coef0
        result = products.copy()
        with np.errstate(over="ignore"):
            for _ in range(self.degree - 1):  # many times faster than a power of negative numbers
                result *= products
        if not np.isfinite(result).all():
            raise ValueError("The polynomial kernel overflows: raise sigma or lower degree.")
        return result


def _manhattan(A: Matrix, B: Matrix) -> Floats:
    return np.asarray(manhattan_distances(with_int32_indices(A), with_int32_indices(B)))


def _tanimoto(A: Matrix, B: Matrix) -> Floats:
    products = inner_products(A, B)
    unions = squared_norms(A)[:, None] + squared_norms(B) - products
    return np.asarray(np.divide(products, unions, out=np.ones_like(products), where=unions > 0))


def _decay(distances: Floats, rate: float) -> Floats:
    with np.errstate(over="ignore"):
        distances *= -rate
    # Processors are many times slower on results, and later on products, that underflow.
    np.maximum(distances, np.log(np.finfo(distances.dtype).tiny) / 2, out=distances)
    return np.exp(distances, out=distances)


def _checked_call(function: KernelFunction, A: Matrix, B: Matrix, dtype: DTypeLike) -> Floats:
    matrix = np.asarray(dense(function(as_given(A), as_given(B))), dtype)
    expected = (A.shape[0], B.shape[0])
    if matrix.shape != expected:
        raise ValueError(
            f"A callable kernel takes two sets of rows and returns their matrix, here of shape "
            f"{expected}; it returned shape {matrix.shape}."
        )
    if not np.isfinite(matrix).all():
        raise ValueError("The callable kernel returned NaN or infinity.")
    return matrix


def check_kernel_matrix(K: Matrix, source: str) -> None:
    """Refuse a matrix that cannot be a kernel between the training rows."""
    if K.shape[0] != K.shape[1]:
        raise ValueError(
            f"The {source} kernel must be square, but it is {K.shape[0]} x {K.shape[1]}. "
            "For a table of features, name a kernel such as 'rbf'."
        )
    diagonal = K.diagonal()
    if not diagonal.any() and K.max() > 0:
        raise ValueError(
            f"The {source} matrix has a zero diagonal, as distances do, but a kernel holds "
            "similarities. Convert distances D with exp(-D**2 / (2 * sigma**2))."
        )
    slack = 1e-5 * abs(diagonal).max()
    transposed = K.T.tocsr() if sparse.issparse(K) else K.T
    for rows in row_slices(K.shape[0], 256):
        tile = dense(K[rows])
        if abs(tile - dense(transposed[rows])).max() > slack:
            raise ValueError(f"The {source} kernel must be symmetric, but it is not.")
        if (2 * tile - diagonal[rows, None] - diagonal).max() > 4 * slack:
            raise ValueError(
                f"The {source} matrix is not a kernel: some rows are more similar to another "
                "row than to themselves, which makes their squared distance negative."
            )
