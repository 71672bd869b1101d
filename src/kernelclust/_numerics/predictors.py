"""Predictors: what a fit keeps in order to label new rows, and the three that methods share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import logsumexp, softmax

from kernelclust._numerics.distances import DistancesTo
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.threads import stacked_blocks

_BLOCK_ROWS = 2048


class Predictor(Protocol):
    """A frozen dataclass of arrays, numbers, strings and further such dataclasses.

    Being plain data, it is all that a model file has to store.
    """

    @property
    def holds_rows(self) -> bool:
        """Whether training rows can be read back from it."""

    def labels(self, X: Matrix) -> Ints:
        """The cluster of each row, or -1 for noise."""

    def memberships(self, X: Matrix) -> Floats | None:
        """Rows x clusters, or None where the method has no memberships."""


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

    def log_likelihood(self, X: Floats) -> float:
        """Up to a term that depends only on the numbers of rows and columns."""
        return float(logsumexp(self._log_odds(X), axis=1).sum())

    def _log_odds(self, X: Floats) -> Floats:
        whiten = np.matmul if self.factors.ndim == 3 else np.multiply
        squares = [
            np.square(whiten(X - mean, factor)).sum(axis=1)
            for mean, factor in zip(self.means, self.factors, strict=True)
        ]
        return np.asarray(self.constants - np.column_stack(squares) / 2)


def _by_blocks(function: Callable[[Matrix], Floats], X: Matrix) -> Floats:
    return stacked_blocks(lambda rows: function(X[rows]), X.shape[0], _BLOCK_ROWS)


@dataclass(frozen=True)
class NeighbourVote:
    """Labels a row by a vote of its nearest training rows, weighted by closeness.

    A training row gets its own label. Noise is a label like any other.
    """

    rows: Matrix
    row_labels: Ints
    n_neighbours: int = 5

    @property
    def holds_rows(self) -> bool:
        return True

    def labels(self, X: Matrix) -> Ints:
        distances, indices = nearest_neighbours(self.rows, X, self.n_neighbours)
        votes = self.row_labels[indices]
        closeness = np.divide(
            distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0
        )
        support = np.column_stack(
            [(closeness * (votes == vote[:, None])).sum(axis=1) for vote in votes.T]
        )
        return np.asarray(votes[np.arange(len(votes)), support.argmax(axis=1)])

    def memberships(self, X: Matrix) -> None:
        return None
