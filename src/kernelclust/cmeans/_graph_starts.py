"""Starts from the kNN graph, for clusters that are not convex and that k-means++ seldom finds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from kernelclust._criterion.criterion import Criterion
from kernelclust._criterion.density_tree import DensityTree
from kernelclust._criterion.knn_graph import graph_as_given
from kernelclust._criterion.partitions import Linkage, smoothed
from kernelclust._numerics.coreset import Sample
from kernelclust._numerics.distances import squared_distances
from kernelclust._numerics.graphs import local_affinity, normalised_cut
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.labels import renumber
from kernelclust._utils.sampling import generator
from kernelclust.cmeans._centres import nearest
from kernelclust.cmeans._geometry import Geometry
from kernelclust.cmeans._kmeans import spectral_labels
from kernelclust.cmeans._loop import MANY_CLUSTERS, Schedule, iterate
from kernelclust.cmeans._rules import Hard
from kernelclust.cmeans._seeding import from_labels

_PILOT_ROWS = 1000
_NEIGHBOURS = 10
_MOST_STRAYS = 50
_STRAY_RATIO = 4  # to the distance within which the pilot has a row for 99% of the data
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
    nearest: Ints  # for each row of the sample, the place of the nearest row in the pilot
    partition: Callable[[], list[Ints]]  # called only if there is a cut to improve on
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
            pilot, places = _with_strays(sample, pilot)
            weights = np.ones(len(pilot))
        graph = graph_as_given(sample.X[pilot])

        @cache
        def partition() -> list[Ints]:
            affinity, tree = graph.affinity, DensityTree.of(graph, 2)
            linkage = Linkage.of(affinity, tree, Linkage.n_pieces(len(pilot), n_clusters))
            found = [
                spectral_labels(affinity, n_clusters, generator(0)),
                linkage.labels(n_clusters),
                smoothed(affinity, tree.widest_gaps(n_clusters, 0.25)),
            ]
            distinct = {each.tobytes(): each for each in map(renumber, found)}.values()
            return [each for each in distinct if len(set(each[places])) == n_clusters]

        affinity = _weighted(graph.affinity, weights)
        return cls(pilot, weights, affinity, places, partition, Criterion([graph], weights))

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
        partition = cache(lambda: [spectral_labels(affinity, n_clusters, generator(0))])
        return cls(pilot, weights, _weighted(affinity, weights), nearest(squares), partition)

    def rivals(self, labels: Ints, ratio: float = 0.5) -> list[Ints]:
        """The partitions that cut under `ratio` of what `labels` cut, the least first."""
        most = ratio * normalised_cut(self.affinity, labels) - _NO_CUT
        return [each for cut, each in self._ranked if cut < most] if most > 0 else []

    @cached_property
    def _ranked(self) -> list[tuple[float, Ints]]:
        cuts = [(normalised_cut(self.affinity, each), each) for each in self.partition()]
        return sorted(cuts, key=lambda pair: pair[0])

    def endorses(self, labels: Ints) -> bool:
        """Whether labels of the pilot cut as little of the graph as any of the partitions."""
        return not self.rivals(labels, 1)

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
        return self.criterion.score(candidates).scores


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
    if 1 < n_clusters < min(len(sample) / 3, MANY_CLUSTERS):
        return sample.pilot(_PILOT_ROWS)
    return None


def _with_strays(sample: Sample, pilot: Ints) -> tuple[Ints, Ints]:
    """The pilot with rows of any far groups that it missed, and each row's nearest row in it."""
    squares = squared_distances(sample.X[pilot], sample.X)
    least = squares.min(axis=0)
    usual = np.quantile(least, 0.99, weights=sample.weights, method="inverted_cdf")
    strays = np.argsort(-least, kind="stable")[:_MOST_STRAYS]
    strays = strays[least[strays] > _STRAY_RATIO**2 * usual]
    if len(strays):
        squares = np.vstack([squares, squared_distances(sample.X[strays], sample.X)])
    return np.r_[pilot, strays], nearest(squares)


def _weighted(affinity: Matrix, weights: Floats) -> Matrix:
    scaling = sparse.diags_array(weights / weights.max())
    return (scaling @ affinity @ scaling).tocsr()
