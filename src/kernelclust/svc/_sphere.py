"""The smallest sphere around the rows in a Gaussian kernel's feature space.

Its centre is a weighted mean of the support vectors, with the weights `b` that minimise
`b'Kb` subject to `sum(b) = 1` and `0 <= b <= upper`. A point is inside where its height,
`sum_s b_s k(x, s)`, reaches the sphere's level.

libsvm solves the same problem, but stores the kernel in single precision, which is too
coarse to tell whether a segment along the boundary is inside.
"""

from dataclasses import dataclass

import numpy as np

from kernelclust._numerics.distances import DistancesTo
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.threads import serial_blas, stacked_blocks
from kernelclust.svc._simplex import minimise_on_simplex

# Products of two such factors stay clear of the slow subnormal numbers.
_LEAST_EXPONENT = -350.0

_PRECISION = 1e-10  # of the solution, relative to the level
_ROUGH_PRECISION = 0.03  # of the largest violation, while rows are still being added
_BOUNDARY_TOLERANCE = 1e-7  # support vectors lie on the boundary, and must count as inside
_WORKING_ROWS = 128
_MAX_ROUNDS = 100
_BLOCK_CELLS = 2**17


@dataclass(frozen=True)
class TabulatedRows:
    """Stands in for rows whose squared distances are cheaper to look up than to compute again."""

    table: Floats
    numbers: Ints

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape

    def __getitem__(self, rows: Ints | slice) -> "TabulatedRows":
        return TabulatedRows(self.table, self.numbers[rows])


def exponents(A: Matrix, B: Matrix, sigma: float) -> Floats:
    """The logarithm of the kernel between the rows of `A` and `B`, in float64."""
    result: Floats
    if isinstance(A, TabulatedRows):
        result = A.table[np.ix_(A.numbers, B.numbers)]
    else:
        result = DistancesTo(B, np.float64)(A)
    result *= -0.5 / sigma**2
    return result


def exponential(exponent: Floats) -> Floats:
    """Overwrite exponents by their exponentials, rounding the negligible ones up."""
    return np.exp(np.maximum(exponent, _LEAST_EXPONENT, out=exponent), out=exponent)


@dataclass(frozen=True)
class Sphere:
    """Support vectors, their coefficients, and the least height that counts as inside."""

    vectors: Matrix
    coefficients: Floats
    sigma: float
    level: float

    def heights(self, X: Matrix) -> Floats:
        return _heights(X, self.vectors, self.coefficients, self.sigma)


@serial_blas()
def enclosing_sphere(X: Matrix, upper: Floats, sigma: float) -> Sphere:
    """The sphere around the rows of `X`, whose coefficients are at most `upper`."""
    coefficients = np.clip(1 - (np.cumsum(upper) - upper), 0, upper)
    heights = _solve(X, upper, sigma, coefficients, _PRECISION)
    support = np.flatnonzero(coefficients)
    level = heights[coefficients < upper].min(initial=heights[support].max())
    return Sphere(
        X[support], coefficients[support], sigma, float(level * (1 - _BOUNDARY_TOLERANCE))
    )


def _heights(X: Matrix, vectors: Matrix, coefficients: Floats, sigma: float) -> Floats:
    def block_heights(rows: slice) -> Floats:
        return exponential(exponents(X[rows], vectors, sigma)) @ coefficients

    return stacked_blocks(block_heights, X.shape[0], max(256, _BLOCK_CELLS // len(coefficients)))


def _solve(
    X: Matrix, upper: Floats, sigma: float, coefficients: Floats, precision: float
) -> Floats:
    """Improve feasible coefficients in place, and return the rows' heights.

    Few rows are support vectors, so each round solves a smaller problem: the present support
    vectors and some of the rows that they leave outside.
    """
    for _ in range(_MAX_ROUNDS):
        support = np.flatnonzero(coefficients)
        heights = _heights(X, X[support], coefficients[support], sigma)
        top = heights[support].max()
        violation = 1 - heights[coefficients < upper].min(initial=top) / top
        if violation <= precision:
            break
        room = max(_WORKING_ROWS, len(support))
        working = np.union1d(support, _lowest(heights, coefficients, top, room))
        part = coefficients[working]
        goal = max(precision / 2, min(_ROUGH_PRECISION, violation) * violation)
        if len(working) > len(support) + room:
            _solve(X[working], upper[working], sigma, part, goal)
        else:
            gram = exponential(exponents(X[working], X[working], sigma))
            minimise_on_simplex(gram, upper[working], part, goal)
        coefficients[working] = part
    return heights


def _lowest(heights: Floats, coefficients: Floats, level: float, room: int) -> Ints:
    """Rows to try as support vectors. The lowest all lie together, so take an even spread."""
    others = np.flatnonzero(coefficients == 0)
    n_outside = int(np.count_nonzero(heights[others] < level))
    count = max(min(room, _WORKING_ROWS + 2 * n_outside), len(heights) // 32)
    pool = max(count, n_outside)
    if pool < len(others):
        others = others[np.argpartition(heights[others], pool)[:pool]]
    return others[np.argsort(heights[others])][:: -(-pool // count)]
