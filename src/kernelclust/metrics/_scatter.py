"""Indexes of the scatter around cluster means. Both favour round clusters.

Both are ratios that grow without bound when the outer rows of a cluster are called noise. So
a noise row is measured with the cluster of the nearest mean before the coverage is charged.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import cdist

from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.labels import NOISE
from kernelclust._utils.threads import stacked_blocks
from kernelclust.metrics._labels import cluster_means, cluster_sizes, scorable_codes
from kernelclust.metrics._rows import centred, checked_rows

_BLOCK_CELLS = 2**16


def calinski_harabasz(X: Matrix, labels: ArrayLike) -> float:
    """The variance between clusters over the variance within them. Higher is better.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
        Noise (-1) is measured with the nearest cluster, and the index multiplied by the coverage.
    """
    X = checked_rows(X)
    return Scatter.of(centred(X), scorable_codes(labels, X.shape[0])).calinski_harabasz


def davies_bouldin(X: Matrix, labels: ArrayLike) -> float:
    """The mean ratio of spread to distance of a cluster and its closest rival. Lower is better.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_rows, n_columns)
    labels : array-like of shape (n_rows,)
        Noise (-1) is measured with the nearest cluster, and the index divided by the coverage.
    """
    X = checked_rows(X)
    return Scatter.of(centred(X), scorable_codes(labels, X.shape[0])).davies_bouldin


@dataclass(frozen=True)
class Scatter:
    """The cluster means, and each row's squared distance to its own."""

    codes: Ints
    means: Floats
    squares: Floats
    coverage: float

    @classmethod
    def of(cls, X: Matrix, codes: Ints) -> Self:
        noise = codes == NOISE
        means = cluster_means(X, codes)
        if noise.any():
            codes = codes.copy()
            codes[noise] = nearest_neighbours(means, X[noise], 1)[1][:, 0]
            means = cluster_means(X, codes)
        return cls(codes, means, _squares(X, means, codes), float(np.mean(~noise)))

    @property
    def calinski_harabasz(self) -> float:
        sizes = cluster_sizes(self.codes)
        offsets = self.means - np.average(self.means, axis=0, weights=sizes)
        between = float(np.einsum("i,ij,ij->", sizes, offsets, offsets)) / (len(sizes) - 1)
        freedom, within = len(self.codes) - len(sizes), float(self.squares.sum())
        if not (between and freedom):
            return 0.0
        return self.coverage * between * freedom / within if within else math.inf

    @property
    def davies_bouldin(self) -> float:
        spreads = np.bincount(self.codes, np.sqrt(self.squares)) / cluster_sizes(self.codes)

        def worst_ratios(block: slice) -> Floats:
            separation = cdist(self.means[block], self.means)
            np.fill_diagonal(separation[:, block], np.inf)
            ratios = np.full(separation.shape, np.inf)
            np.divide(spreads[block, None] + spreads, separation, out=ratios, where=separation > 0)
            return np.asarray(ratios.max(axis=1))

        worst = stacked_blocks(worst_ratios, len(spreads), 128)
        return float(worst.mean()) / self.coverage


def _squares(X: Matrix, means: Floats, codes: Ints) -> Floats:
    if sparse.issparse(X):
        cells = X.tocoo(copy=True)
        cells.sum_duplicates()
        changes = cells.data * (cells.data - 2 * means[codes[cells.row], cells.col])
        at_origin = np.square(means).sum(axis=1)[codes]
        return np.asarray(np.maximum(at_origin + np.bincount(cells.row, changes, len(codes)), 0))

    def block_squares(rows: slice) -> Floats:
        offsets = X[rows] - means.take(codes[rows], axis=0)
        return np.asarray(np.einsum("ij,ij->i", offsets, offsets))

    return stacked_blocks(block_squares, len(X), max(1, _BLOCK_CELLS // X.shape[1]))
