"""Starts from the kNN graph, for clusters that are not convex and that k-means++ seldom finds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from kernelclust._criterion.density_tree import DensityTree
from kernelclust._criterion.knn_graph import KnnGraph, continuous_rows, stray_rows
from kernelclust._criterion.partitions import Linkage, smoothed
from kernelclust._criterion.scores import Criterion
from kernelclust._numerics.coreset import Sample
from kernelclust._numerics.graphs import local_affinity, normalised_cut
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.labels import renumber
from kernelclust._utils.sampling import generator
from kernelclust.cmeans._centres import nearest
from kernelclust.cmeans._geometry import Geometry
from kernelclust.cmeans._kmeans import spectral_labels
from kernelclust.cmeans._loop import Schedule, iterate
from kernelclust.cmeans._rules import Hard
from kernelclust.cmeans._seeding import from_labels

_PILOT_ROWS = 1000
_ROWS_PER_CLUSTER = 10
_MOST_CLUSTERS = 200  # the work on the graph grows with their cube
_NEIGHBOURS = 10
_NO_CUT = 1e-3  # normalised cuts that differ by less are equal
_KEPT = 0.95  # the share of rows that must stay in their cluster for a start to be stable
_SETTLE = Schedule(max_iter=5, tol=0.0)
_MOST_ROUNDS = 40


@dataclass(frozen=True)
class GraphStarts:
    """Partitions of the kNN graph of a pilot: some rows of the sample."""

    pilot: Ints  # the places of its rows in the sample
    weights: Floats
    affinity: Matrix
    partitions: list[Ints]
    nearest: Ints  # for each row of the sample, the place of the nearest row in the pilot
    criterion: Criterion | None = None  # it needs rows, and not only their distances

    @classmethod
    def of_rows(cls, sample: Sample, n_clusters: int) -> Self | None:
        """A spectral start and two by linkage, from the neighbours in input space.

        A Gaussian or Laplacian kernel has the same neighbours, but cannot rank the far ones.
        """
        pilot = _pilot(sample, n_clusters)
        if pilot is None:
            return None
        weights, places = sample.weights, pilot
        if len(pilot) < len(sample):
            pilot = np.r_[pilot, stray_rows(sample.X[pilot], sample.X)]
            weights = np.ones(len(pilot))
            places = nearest_neighbours(sample.X[pilot], sample.X, 1)[1][:, 0]
        graph = KnnGraph.of(continuous_rows(sample.X[pilot]))
        affinity, tree = graph.affinity, DensityTree.of(graph, 2)
        partitions = [
            spectral_labels(affinity, n_clusters, generator(0)),
            Linkage.of(affinity, tree, Linkage.n_pieces(len(pilot), n_clusters)).labels(n_clusters),
            smoothed(affinity, tree.widest_gaps(n_clusters, 0.25)),
        ]
        whole = {each.tobytes(): each for each in map(renumber, partitions)}
        partitions = [each for each in whole.values() if len(set(each[places])) == n_clusters]
        if not partitions:
            return None
        criterion = Criterion(graph, weights)
        return cls(pilot, weights, _weighted(affinity, weights), partitions, places, criterion)

    @classmethod
    def of_geometry(cls, geometry: Geometry, sample: Sample, n_clusters: int) -> Self | None:
        """A spectral start, from the neighbours in feature space."""
        pilot = _pilot(sample, n_clusters)
        if pilot is None:
            return None
        squares = geometry.from_rows(pilot)
        search = NearestNeighbors(
            n_neighbors=min(_NEIGHBOURS, len(pilot) - 1), metric="precomputed"
        )
        near, indices = search.fit(np.maximum(squares.take(pilot, axis=1), 0)).kneighbors()
        affinity = local_affinity(np.sqrt(near, dtype=np.float64), indices)
        weights = sample.weights if len(pilot) == len(sample) else np.ones(len(pilot))
        partitions = [spectral_labels(affinity, n_clusters, generator(0))]
        return cls(pilot, weights, _weighted(affinity, weights), partitions, nearest(squares))

    def centres(self, geometry: Geometry, n_clusters: int) -> Floats:
        """A run of centres for each partition, in a geometry of the sample."""
        return from_labels(geometry, np.array(self.partitions)[:, self.nearest], n_clusters)

    @cached_property
    def _cuts(self) -> Floats:
        return np.array([normalised_cut(self.affinity, each) for each in self.partitions])

    def endorses(self, labels: Ints) -> bool:
        """Whether labels of the pilot cut as little of the graph as any of the partitions."""
        return bool(normalised_cut(self.affinity, labels) <= self._cuts.min() + _NO_CUT)

    def rivals(self, labels: Ints, ratio: float = 0.5) -> list[Ints]:
        """The partitions that cut under `ratio` of what `labels` cut, the least first."""
        most = ratio * normalised_cut(self.affinity, labels) - _NO_CUT
        return [self.partitions[at] for at in np.argsort(self._cuts) if self._cuts[at] < most]

    def overruling(self, geometry: Geometry, optimum: Floats) -> Floats | None:
        """A local optimum that follows the graph where `optimum` does not, if there is one.

        The lowest objective often cuts through a curved cluster, or sets a dense patch apart.
        """
        labels = geometry.labels(optimum)[self.pilot]
        for partition in self.rivals(labels):
            centres = _stable_centres(geometry, partition[self.nearest], optimum.shape[1])
            if centres is not None and not self.scores([partition, labels]).argmax():
                return centres
        return None

    def scores(self, candidates: list[Ints]) -> Floats:
        """The label-free score of each partition of the pilot; all alike without a criterion."""
        if self.criterion is None:
            return np.zeros(len(candidates))
        return self.criterion.verdict(candidates).scores


def _stable_centres(geometry: Geometry, labels: Ints, n_clusters: int) -> Floats | None:
    """The hard optimum reached from a partition, unless the partition is lost on the way."""
    centres = from_labels(geometry, labels[None], n_clusters)
    for _ in range(_MOST_ROUNDS):
        run = iterate(geometry, Hard(), centres, _SETTLE)
        centres = run.centres
        if np.average(geometry.labels(centres) == labels, weights=geometry.weights) < _KEPT:
            break
        if run.converged[0]:
            return centres
    return None


def _pilot(sample: Sample, n_clusters: int) -> Ints | None:
    if 1 < n_clusters < min(len(sample) / 3, _MOST_CLUSTERS):
        return sample.pilot(max(_PILOT_ROWS, _ROWS_PER_CLUSTER * n_clusters))
    return None


def _weighted(affinity: Matrix, weights: Floats) -> Matrix:
    scaling = sparse.diags_array(weights / weights.max())
    return (scaling @ affinity @ scaling).tocoo()
