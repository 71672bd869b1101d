"""The candidates from which `AutoCluster` chooses: varied methods that share their work."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.preprocessing import normalize

from kernelclust._criterion.density_tree import DensityTree
from kernelclust._criterion.knn_graph import KnnGraph
from kernelclust._criterion.partitions import Linkage, mixture_labels, smoothed
from kernelclust._numerics.graphs import local_affinity, spectral_embedding
from kernelclust._numerics.kernels import Kernel
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.cache import Cache, shared
from kernelclust._utils.labels import renumber
from kernelclust._utils.sampling import generator
from kernelclust._utils.threads import parallel_map
from kernelclust.cmeans._fuzzy_cmeans import FuzzyCMeans
from kernelclust.cmeans._kernel_kmeans import KernelKMeans
from kernelclust.cmeans._kmeans import kmeans_labels

NEIGHBOURS = 30  # the most that any method asks of the terrain
_STARTS = 4
_KERNEL_RANK = 32


@dataclass(frozen=True)
class Candidate:
    method: str
    labels: Ints

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1


class Pool:
    """Fits the methods in `METHODS` to one sample, given as it came and as a terrain."""

    def __init__(self, X: Matrix, terrain: KnnGraph, seed: int) -> None:
        self._terrain = terrain
        # Centres are not misled by coded columns, so they get the rows without added noise.
        rows = dense(X).astype(np.float64) if X.shape[1] == terrain.rows.shape[1] else terrain.rows
        rows = rows - np.median(rows, axis=0)
        self._rows = rows / (abs(rows).max() or 1.0)
        self._seed = seed
        self._cache: Cache = {}

    def fit(self, requests: Iterable[tuple[str, int]]) -> list[Candidate]:
        """The partition by each method into its number of clusters, unless it found fewer."""
        requests = list(requests)
        fitted = parallel_map(lambda pair: Candidate(pair[0], self._labels(*pair)), requests)
        return [fit for fit, (_, k) in zip(fitted, requests, strict=True) if fit.n_clusters == k]

    def _labels(self, method: str, k: int) -> Ints:
        return shared(self._cache, (method, k), lambda: renumber(METHODS[method](self, k)))

    def _kmeans_of(self, rows: Floats, k: int) -> Ints:
        return kmeans_labels(rows, k, _STARTS, generator(self._seed), improve=k > 2)

    def _tree(self, smoothing: int) -> DensityTree:
        return shared(self._cache, smoothing, lambda: DensityTree.of(self._terrain, smoothing))

    def _best_run(self, estimator: FuzzyCMeans | KernelKMeans) -> Ints:
        runs = estimator.fit_runs(self._rows, _STARTS, self._cache)
        return min(runs, key=lambda run: run.objective).labels

    def kmeans(self, k: int) -> Ints:
        return self._kmeans_of(self._rows, k)

    def kmeans_of_directions(self, k: int) -> Ints:
        return self._kmeans_of(normalize(self._rows - self._rows.mean(axis=0)), k)

    def fuzzy(self, k: int) -> Ints:
        return self._best_run(FuzzyCMeans(k, m=1.3, tol=1e-2, random_state=self._seed))

    def kernel_kmeans(self, k: int, width: float) -> Ints:
        natural = shared(self._cache, "width", lambda: Kernel().natural_width(self._rows))
        rank = max(_KERNEL_RANK, 2 * k)
        return self._best_run(
            KernelKMeans(k, sigma=width * natural, rank=rank, tol=1e-2, random_state=self._seed)
        )

    def mixture(self, k: int, start: str, one_shape: bool = False) -> Ints:
        return mixture_labels(self._terrain.rows, self._labels(start, k), one_shape=one_shape)

    def spectral(self, k: int, n_neighbours: int) -> Ints:
        distances, indices = self._terrain.distances, self._terrain.indices
        affinity = local_affinity(distances[:, :n_neighbours], indices[:, :n_neighbours])
        return self._kmeans_of(normalize(spectral_embedding(affinity, k)), k)

    def graph_linkage(self, k: int) -> Ints:
        n_pieces = Linkage.n_pieces(len(self._rows), k)
        build = partial(Linkage.of, self._terrain.affinity, self._tree(2), n_pieces)
        return shared(self._cache, ("linkage", n_pieces), build).labels(k)

    def spanning_tree(self, k: int, smoothing: int, least_share: float) -> Ints:
        return smoothed(self._terrain.affinity, self._tree(smoothing).widest_gaps(k, least_share))

    def density_modes(self, k: int, smoothing: int) -> Ints:
        return smoothed(self._terrain.affinity, self._tree(smoothing).strongest_modes(k))


# Of methods that find the same partition, the first gets the credit.
METHODS: dict[str, Callable[[Pool, int], Ints]] = {
    "k-means": Pool.kmeans,
    "fuzzy c-means": Pool.fuzzy,
    "Gaussian mixture": partial(Pool.mixture, start="k-means"),
    "Gaussian mixture, one shape": partial(Pool.mixture, start="k-means", one_shape=True),
    "Gaussian mixture, spectral start": partial(Pool.mixture, start="spectral, 12 neighbours"),
    "kernel k-means, median width": partial(Pool.kernel_kmeans, width=1.0),
    "kernel k-means, half width": partial(Pool.kernel_kmeans, width=0.5),
    "spectral, 12 neighbours": partial(Pool.spectral, n_neighbours=12),
    "spectral, 6 neighbours": partial(Pool.spectral, n_neighbours=6),
    "spectral, 30 neighbours": partial(Pool.spectral, n_neighbours=NEIGHBOURS),
    "graph linkage": Pool.graph_linkage,
    "density modes, 5 neighbours": partial(Pool.density_modes, smoothing=5),
    "density modes, 2 neighbours": partial(Pool.density_modes, smoothing=2),
    "spanning tree": partial(Pool.spanning_tree, smoothing=2, least_share=0.25),
    "spanning tree, small clusters": partial(Pool.spanning_tree, smoothing=5, least_share=0.05),
    "k-means of directions": Pool.kmeans_of_directions,
}
