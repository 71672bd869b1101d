"""Methods that work from the kNN graph of the rows. On one graph they share their work."""

from functools import partial
from typing import Any, Self

import numpy as np

from kernelclust._base import Clusterer
from kernelclust._criterion.density_tree import DensityTree, components
from kernelclust._criterion.knn_graph import KnnGraph, graph_as_given
from kernelclust._criterion.partitions import Linkage, mixture_labels, smoothed
from kernelclust._numerics.neighbour_embedding import embed_graph, rank_graph, smoothed_rows
from kernelclust._numerics.predictors import NeighbourVote
from kernelclust._numerics.principal_axes import principal_components
from kernelclust._numerics.representation import unit_rows
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust._utils.cache import shared
from kernelclust._utils.checks import check_choice, check_enough_rows, check_number
from kernelclust._utils.labels import renumber
from kernelclust._utils.sampling import Seed, draw_seed, generator
from kernelclust._utils.threads import serial_blas
from kernelclust.cmeans._kmeans import kmeans_labels, spectral_labels
from kernelclust.methods._ward import ward_merges

_STARTS = 3
_SMOOTHING_STEPS = 10
_SMOOTHED_RANK = 50
_MOST_MIXTURE_COLUMNS, _MIXTURE_RANK = 40, 20


class KnnClusterer(Clusterer):
    """Partitions a kNN graph into `n_clusters`; new rows follow their neighbours."""

    _accepts_sparse = True

    def __init__(self, n_clusters: int = 8, *, random_state: Seed = None) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def check_params(self) -> None:
        check_number("n_clusters", self.n_clusters, at_least=1, whole=True)

    @serial_blas()
    def fit(self, X: Matrix, y: Any = None) -> Self:
        X = self._training_rows(X)
        check_enough_rows(X, self.n_clusters)
        self.labels_ = np.zeros(X.shape[0], np.intp)
        if self.n_clusters > 1:
            seed = draw_seed(generator(self.random_state))
            self.labels_ = renumber(self.partition(self._graph(X), self.n_clusters, seed))
        self.predictor_ = NeighbourVote(X, self.labels_)
        return self

    def _graph(self, X: Matrix) -> KnnGraph:
        return graph_as_given(X)

    def partition(self, graph: KnnGraph, k: int, seed: int) -> Ints:
        raise NotImplementedError

    def merge_heights(self, graph: KnnGraph, seed: int) -> Floats:
        """Of a hierarchy, falling: the height of the merge that leaves 1, 2, ... clusters."""
        return np.empty(0)


class SpectralCut(KnnClusterer):
    """The relaxed minimum normalised cut: k-means on the graph's leading eigenvectors."""

    def __init__(
        self, n_clusters: int = 8, *, n_neighbors: int = 15, random_state: Seed = None
    ) -> None:
        super().__init__(n_clusters, random_state=random_state)
        self.n_neighbors = n_neighbors

    def check_params(self) -> None:
        super().check_params()
        check_number("n_neighbors", self.n_neighbors, at_least=1, whole=True)

    def _graph(self, X: Matrix) -> KnnGraph:
        return KnnGraph.of(X, self.n_neighbors)

    def partition(self, graph: KnnGraph, k: int, seed: int) -> Ints:
        def cut() -> Ints:
            return spectral_labels(graph.affinity_of(self.n_neighbors), k, generator(seed))

        return shared(graph.cache, ("spectral", self.n_neighbors, k), cut)


class SmoothedKMeans(KnnClusterer):
    """K-means after each row has been averaged with its neighbours ten times."""

    def partition(self, graph: KnnGraph, k: int, seed: int) -> Ints:
        return _kmeans(_smoothed(graph)[:, : max(20, k)], k, seed)


class NeighbourEmbedding(KnnClusterer):
    """Ward's hierarchy of an embedding of the graph in up to eight dimensions."""

    def partition(self, graph: KnnGraph, k: int, seed: int) -> Ints:
        n_rows = len(graph.rows)
        return components(self._tree(graph, seed)[0][:, : max(n_rows - k, 0)], n_rows)

    def merge_heights(self, graph: KnnGraph, seed: int) -> Floats:
        return self._tree(graph, seed)[1][::-1]

    def _tree(self, graph: KnnGraph, seed: int) -> tuple[Ints, Floats]:
        def build() -> tuple[Ints, Floats]:
            start = np.pad(_smoothed(graph), [(0, 0), (0, 8)])
            return ward_merges(embed_graph(rank_graph(graph.indices), start, seed))

        return shared(graph.cache, "embedding", build)


class RegularisedMixture(KnnClusterer):
    """A Gaussian mixture whose shapes are drawn towards their common one."""

    def __init__(
        self, n_clusters: int = 8, *, start: str = "k-means", random_state: Seed = None
    ) -> None:
        super().__init__(n_clusters, random_state=random_state)
        self.start = start

    def check_params(self) -> None:
        super().check_params()
        check_choice("start", self.start, ["k-means", "spectral"])

    def partition(self, graph: KnnGraph, k: int, seed: int) -> Ints:
        rows = graph.rows
        if rows.shape[1] > _MOST_MIXTURE_COLUMNS:
            rows = shared(
                graph.cache, "components", partial(principal_components, rows, _MIXTURE_RANK)
            )
        if self.start == "spectral":
            return mixture_labels(rows, SpectralCut(n_neighbors=12).partition(graph, k, seed))
        return mixture_labels(rows, _kmeans(graph.rows, k, seed))


class GraphLinkage(KnnClusterer):
    """Small dense branches, merged in order of how much they are tied in the graph."""

    def partition(self, graph: KnnGraph, k: int, seed: int) -> Ints:
        n_pieces = Linkage.n_pieces(len(graph.rows), k)
        build = partial(Linkage.of, graph.affinity, _density_tree(graph, 2), n_pieces)
        return shared(graph.cache, ("linkage", n_pieces), build).labels(k)


class DensityModes(KnnClusterer):
    """The modes with the most mass above their passes. `n_neighbors` rows measure the density."""

    def __init__(
        self, n_clusters: int = 8, *, n_neighbors: int = 5, random_state: Seed = None
    ) -> None:
        super().__init__(n_clusters, random_state=random_state)
        self.n_neighbors = n_neighbors

    def check_params(self) -> None:
        super().check_params()
        check_number("n_neighbors", self.n_neighbors, at_least=1, at_most=15, whole=True)

    def partition(self, graph: KnnGraph, k: int, seed: int) -> Ints:
        return smoothed(graph.affinity, _density_tree(graph, self.n_neighbors).strongest_modes(k))

    def merge_heights(self, graph: KnnGraph, seed: int) -> Floats:
        masses = _density_tree(graph, self.n_neighbors).masses
        return np.asarray(np.sort(np.maximum(masses, 0))[::-1] + 1)


def _kmeans(rows: Floats, k: int, seed: int) -> Ints:
    return kmeans_labels(np.ascontiguousarray(rows), k, _STARTS, generator(seed), improve=k > 2)


def _density_tree(graph: KnnGraph, smoothing: int) -> DensityTree:
    return shared(graph.cache, ("tree", smoothing), partial(DensityTree.of, graph, smoothing))


def _smoothed(graph: KnnGraph) -> Floats:
    def build() -> Floats:
        centred = graph.rows - graph.rows.mean(axis=0)
        rows = smoothed_rows(rank_graph(graph.indices), centred, _SMOOTHING_STEPS)
        # Smoothing draws rows between clusters to the mean, where they would form one more.
        return principal_components(unit_rows(rows) if rows.shape[1] > 2 else rows, _SMOOTHED_RANK)

    return shared(graph.cache, "smoothed", build)
