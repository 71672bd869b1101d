"""Library methods that need a graph or seeds prepared for them: Leiden and mean shift."""

from typing import Any, Self

import numpy as np
import pandas as pd
from graspologic_native import leiden_csr
from sklearn.cluster import MeanShift, kmeans_plusplus

from kernelclust._base import Clusterer
from kernelclust._numerics.graphs import neighbour_graph
from kernelclust._numerics.predictors import NearestCentre, NeighbourVote
from kernelclust._utils.arrays import Matrix
from kernelclust._utils.checks import check_enough_rows, check_number
from kernelclust._utils.labels import renumber
from kernelclust._utils.sampling import Seed, draw_seed, generator
from kernelclust.methods._library_rules import keeping


class GraphCommunities(Clusterer):
    """Leiden communities of the locally scaled neighbour graph; new rows follow their neighbours.

    A higher `resolution` gives more of them.
    """

    _accepts_sparse = True

    def __init__(
        self, resolution: float = 1.0, *, n_neighbors: int = 15, random_state: Seed = None
    ) -> None:
        self.resolution = resolution
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def check_params(self) -> None:
        check_number("n_neighbors", self.n_neighbors, at_least=1, whole=True)
        check_number("resolution", self.resolution, above=0)

    def fit(self, X: Matrix, y: Any = None) -> Self:
        X, seed = self._training_rows(X), draw_seed(generator(self.random_state))
        check_enough_rows(X, 2)
        _, affinity = neighbour_graph(X, self.n_neighbors)
        arrays = affinity.indptr.astype(np.int64), affinity.indices.astype(np.int32), affinity.data
        _, communities = leiden_csr(
            *arrays, X.shape[0], resolution=self.resolution, iterations=2, seed=seed
        )
        self.labels_ = renumber(np.array([communities[row] for row in range(X.shape[0])]))
        self.predictor_ = NeighbourVote(X, self.labels_)
        return self


class SeededMeanShift(Clusterer):
    """Mean shift from `n_seeds` well-spread rows, since a climb from every row takes minutes."""

    def __init__(
        self, bandwidth: float | None = None, *, n_seeds: int = 64, random_state: Seed = None
    ) -> None:
        self.bandwidth = bandwidth
        self.n_seeds = n_seeds
        self.random_state = random_state

    def check_params(self) -> None:
        check_number("bandwidth", self.bandwidth, above=0, also=[None])
        check_number("n_seeds", self.n_seeds, at_least=1, whole=True)

    def fit(self, X: Matrix, y: Any = None) -> Self:
        X, seed = self._training_rows(X), draw_seed(generator(self.random_state))
        origin = X.mean(axis=0, dtype=np.float64)
        centred = X - origin
        seeds, _ = kmeans_plusplus(centred, min(self.n_seeds, len(X)), random_state=seed)
        shift = MeanShift(bandwidth=self.bandwidth, seeds=seeds).fit(centred)
        centres = shift.cluster_centers_ + origin
        rule = NearestCentre(centres, np.arange(len(centres)))
        self.predictor_ = keeping(rule, pd.unique(rule.labels(X)))
        self.labels_ = self.predictor_.labels(X)
        return self
