"""Where a fit starts from. Nothing here depends on the fuzziness."""

from dataclasses import dataclass

import numpy as np

from kernelclust._numerics.distances import squared_distances
from kernelclust._utils.arrays import Floats
from kernelclust.cmeans._centres import nearest
from kernelclust.cmeans._kmeans import spectral_labels
from kernelclust.cmeans._loop import Schedule
from kernelclust.cmeans._rules import Rule
from kernelclust.cmeans._search import best_partitions
from kernelclust.cmeans._seeding import draw_starts, from_labels
from kernelclust.cmeans._spaces import Space


@dataclass(frozen=True)
class Starts:
    centres: Floats  # on the sample: (runs, clusters, coordinates)
    are_optima: bool = False  # of the hard rule, the best first
    follow_graph: bool = False  # whether a graph vouches for the partition


def drawn_starts(
    space: Space, init: str, n_clusters: int, n_runs: int, rng: np.random.Generator
) -> Floats:
    """Independent starts on the sample."""
    if init != "k-means++" or space.affinity is None:
        return draw_starts(space.small, init, n_clusters, n_runs, rng)
    return np.concatenate([_spectral_start(space, n_clusters, 3, rng) for _ in range(n_runs)])


def given_start(space: Space, points: Floats, rule: Rule) -> Floats:
    if space.affinity is None:
        return space.small.near(points, rule)
    labels = nearest(squared_distances(points, space.sample.X))
    return from_labels(space.small, labels[None], len(points))


def searched_starts(
    space: Space,
    n_clusters: int,
    n_init: int,
    most: int,
    schedule: Schedule,
    rng: np.random.Generator,
) -> Starts:
    """The default: up to `most` of the best hard optima, or one that follows the kNN graph."""
    geometry = space.small
    if space.affinity is not None:
        start = _spectral_start(space, n_clusters, n_init, rng)
        return Starts(best_partitions(geometry, start, 1, improve=False), True, True)
    starts = draw_starts(geometry, "k-means++", n_clusters, n_init, rng)
    optima = best_partitions(geometry, starts, most, schedule, improve=True)
    graph = space.graph_starts(n_clusters) if space.graph_starts else None
    if graph and graph.endorses(geometry.labels(optima[:1])[graph.pilot]):
        return Starts(optima[:1], True, True)
    rival = graph.overruling(geometry, optima[:1]) if graph else None
    return Starts(optima, True) if rival is None else Starts(rival, True, True)


def _spectral_start(space: Space, n_clusters: int, n_init: int, rng: np.random.Generator) -> Floats:
    """k-means++ for the graph kernel, in which a centre on a row reaches only its neighbours."""
    labels = spectral_labels(space.affinity, n_clusters, rng, n_init)
    return from_labels(space.small, labels[None], n_clusters)
