"""The default kernel width."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from sklearn.preprocessing import normalize

from kernelclust._criterion.density_tree import DensityTree
from kernelclust._criterion.knn_graph import KnnGraph, continuous_rows, stray_rows
from kernelclust._criterion.partitions import Linkage, smoothed
from kernelclust._criterion.scores import Criterion
from kernelclust._numerics.coreset import Sample
from kernelclust._numerics.embeddings import KernelColumns, kernel_dtype
from kernelclust._numerics.kernels import Kernel
from kernelclust._numerics.neighbours import nearest_neighbours
from kernelclust._numerics.rows import Rows
from kernelclust._utils.arrays import Ints
from kernelclust._utils.sampling import generator
from kernelclust._utils.threads import parallel_map
from kernelclust.cmeans._geometry import FeatureSpace
from kernelclust.cmeans._kmeans import kmeans_labels, spectral_labels
from kernelclust.cmeans._loop import Schedule, iterate
from kernelclust.cmeans._rules import Hard
from kernelclust.cmeans._search import ROUGH
from kernelclust.cmeans._seeding import draw_starts, from_labels

_PILOT_ROWS = 1000
_SHRINKAGES = (1, 2, 4, 8, 16, 32)
_DRAWN_STARTS = 2
_DRIFT = Schedule(max_iter=20, tol=0.0)
_SLACK = 0.02  # the score, or share of rows, that a wider kernel may lose and still be preferred


@dataclass(frozen=True)
class Width:
    sigma: float
    # The partition of the sample that earned the width. The fit starts from it alone, since
    # another start can reach a lower objective and a worse partition.
    labels: Ints | None = None


def choose_width(kernel: Kernel, sample: Sample, n_clusters: int) -> Width:
    """Let the label-free criterion pick a partition of a pilot, and find a width that holds it.

    Objectives are never compared across widths: a narrower kernel always has a larger one.
    """
    pilot = sample.pilot(max(_PILOT_ROWS, 10 * n_clusters))
    weights = sample.weights if len(pilot) == len(sample) else np.ones(len(pilot))
    natural = kernel.natural_width(sample.X[pilot].astype(np.float64), weights)
    if not kernel.is_radial or not 1 < n_clusters < len(pilot) / 3:
        return Width(natural)

    if len(pilot) < len(sample):
        pilot = np.r_[pilot, stray_rows(sample.X[pilot], sample.X)]
        weights = np.ones(len(pilot))
    X = sample.X[pilot].astype(np.float64)

    @cache
    def geometry(shrinkage: int) -> FeatureSpace:
        narrowed = replace(kernel, sigma=natural / shrinkage)
        embedding = KernelColumns(narrowed, X, kernel_dtype(narrowed, X))
        return FeatureSpace(Rows(X, embedding, weights).stored())

    terrain = KnnGraph.of(continuous_rows(X))
    rows = terrain.rows
    directions = normalize(rows - rows.mean(axis=0))
    rng = generator(0)
    start = np.array(
        [
            kmeans_labels(rows, n_clusters, 2, rng, improve=n_clusters > 2),
            kmeans_labels(directions, n_clusters, 2, rng, improve=False),
        ]
    )
    searches: list[Callable[[], list[Ints]]] = [
        lambda: _optima(geometry(1), start, n_clusters) + _optima(geometry(2), start, n_clusters),
        lambda: _graph_partitions(terrain, n_clusters),
    ]
    round_ones, curved_ones = parallel_map(lambda search: search(), searches)
    candidates = round_ones + curved_ones
    scores = Criterion(terrain, weights).verdict(candidates).scores
    scores[[len(np.unique(labels)) < n_clusters for labels in candidates]] = -1
    best = int(np.argmax(scores >= scores.max() - _SLACK))
    if best == 0 and len(pilot) < len(sample):  # a full search may find what the pilot missed
        return Width(natural)
    labels = candidates[best]
    if best < len(round_ones):
        shrinkage = 1 if best < len(round_ones) / 2 else 2
    else:
        shrinkage = _holding_shrinkage(geometry, labels, n_clusters)
    nearest = nearest_neighbours(X, sample.X, 1)[1][:, 0]
    return Width(natural / shrinkage, labels[nearest])


def _optima(geometry: FeatureSpace, start: Ints, n_clusters: int) -> list[Ints]:
    """Runs from each partition in `start` and from random rows, the lowest objective first."""
    drawn = draw_starts(geometry, "k-means++", n_clusters, _DRAWN_STARTS, generator(0))
    starts = np.concatenate([drawn, from_labels(geometry, start, n_clusters)])
    runs = iterate(geometry, Hard(), starts, ROUGH)
    labels = geometry.distances(runs.centres).argmin(axis=1)
    return list(labels[np.argsort(runs.cost, kind="stable")])


def _graph_partitions(terrain: KnnGraph, n_clusters: int) -> list[Ints]:
    """Partitions that follow chains of neighbours, which random starts seldom stumble on."""
    affinity, tree = terrain.affinity, DensityTree.of(terrain, 2)
    linkage = Linkage.of(affinity, tree, Linkage.n_pieces(len(terrain.rows), n_clusters))
    return [
        spectral_labels(affinity, n_clusters, generator(0)),
        linkage.labels(n_clusters),
        smoothed(affinity, tree.widest_gaps(n_clusters, 0.25)),
    ]


def _holding_shrinkage(
    geometry: Callable[[int], FeatureSpace], labels: Ints, n_clusters: int
) -> int:
    """The widest kernel at which kernel k-means leaves the partition as it is, or most nearly."""
    held: list[float] = []
    for shrinkage in _SHRINKAGES:
        held.append(_share_held(geometry(shrinkage), labels, n_clusters))
        if held[0] > 1 - _SLACK:
            return 1
        # The first width to hold a curved partition barely does, and fuzzy rules drift off it.
        if min(held[-2:]) > 1 - _SLACK / 4:
            return shrinkage
    return _SHRINKAGES[int(np.argmax(np.array(held) >= max(held) - _SLACK / 4))]


def _share_held(geometry: FeatureSpace, labels: Ints, n_clusters: int) -> float:
    """The share of rows that stay in their cluster, to the end of a run and if they were new.

    A narrow kernel lets any row hold itself in place, so each is also left out of its centre.
    """
    centres, weights = from_labels(geometry, labels[None], n_clusters), geometry.weights
    distances = geometry.distances(centres)[0]
    rest = 1 - weights / np.bincount(labels, weights)[labels]
    distances[labels, np.arange(len(labels))] /= np.where(rest > 0, rest, 1) ** 2
    ended = geometry.labels(iterate(geometry, Hard(), centres, _DRIFT).centres)
    stayed = (distances.argmin(axis=0) == labels) & (ended == labels)
    return float(np.average(stayed, weights=weights))
