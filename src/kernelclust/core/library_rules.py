"""The rules by which scikit-learn's clusterers label new rows, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from kernelclust.core.arrays import Floats, Ints, Matrix, dense
from kernelclust.core.distances import DistancesTo
from kernelclust.core.parallel import parallel_map, row_slices

_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class NearestCentre:
    """A row takes the cluster of its nearest centre. A cluster may have several centres."""

    centres: Floats
    clusters: Ints

    @property
    def holds_rows(self) -> bool:
        # Where clusters have several centres, a centre often stands for one row alone.
        return len(np.unique(self.clusters)) < len(self.clusters)

    def labels(self, X: Matrix) -> Ints:
        distances = DistancesTo(self.centres, np.float64)
        return _by_blocks(lambda rows: self.clusters[distances(rows).argmin(axis=1)], X)

    def memberships(self, X: Matrix) -> None:
        return None


@dataclass(frozen=True)
class MixtureRule:
    """Gaussian components: the log odds of one are `constant - |(x - mean) factor|^2 / 2`.

    `factors` holds a matrix for each component, or only its diagonal.
    """

    means: Floats
    factors: Floats
    constants: Floats

    @property
    def holds_rows(self) -> bool:
        return False

    def labels(self, X: Matrix) -> Ints:
        return _by_blocks(lambda rows: self._log_odds(dense(rows)).argmax(axis=1), X)

    def memberships(self, X: Matrix) -> Floats:
        return _by_blocks(lambda rows: softmax(self._log_odds(dense(rows)), axis=1), X)

    def _log_odds(self, X: Floats) -> Floats:
        whiten = np.matmul if self.factors.ndim == 3 else np.multiply
        squares = [
            np.square(whiten(X - mean, factor)).sum(axis=1)
            for mean, factor in zip(self.means, self.factors, strict=True)
        ]
        return np.asarray(self.constants - np.column_stack(squares) / 2)


def _by_blocks(function: Callable[[Matrix], Floats], X: Matrix) -> Floats:
    blocks = row_slices(X.shape[0], _BLOCK_ROWS)
    return np.concatenate(parallel_map(lambda rows: function(X[rows]), blocks))
