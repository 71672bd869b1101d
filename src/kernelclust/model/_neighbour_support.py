"""The confidence of `AutoCluster` in model files of version 1. No new fit uses it."""

from dataclasses import dataclass

import numpy as np

from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._numerics.predictors import Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix

_NEIGHBOURS = 5


@dataclass(frozen=True)
class NeighbourSupport:
    """A rule, and sample rows with the share of the candidates' votes for each cluster."""

    rule: Predictor
    rows: Matrix
    support: Floats  # (rows, clusters)

    @property
    def holds_rows(self) -> bool:
        return True

    def labels(self, X: Matrix) -> Ints:
        return self.rule.labels(X)

    def memberships(self, X: Matrix) -> None:
        return None

    def confidence(self, X: Matrix) -> Floats:
        """The mean support for each row's cluster among the nearest sample rows."""
        labels = self.labels(X)
        if self.support.shape[1] == 1:
            return np.ones(len(labels))
        nearest = nearest_neighbours(self.rows, X, _NEIGHBOURS)[1]
        support = self.support[nearest, labels[:, None]].mean(axis=1, dtype=float)
        return np.asarray(np.minimum(support, 1))
