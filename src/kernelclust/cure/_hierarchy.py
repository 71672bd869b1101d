"""CURE's hierarchy: merge the two clusters whose representatives are closest.

A representative is a well-scattered row `p` moved a share `a` of the way to its cluster's mean
`m`. With `b = 1 - a` and `D` the squared distance, `D` between two of them is

    b^2 D(p, q) + a^2 D(m, n) + a b (D(p, n) + D(q, m) - D(p, m) - D(q, n)).

Every term follows from the distances between rows, so the columns cost nothing further.
"""

import heapq
from typing import NamedTuple

import numpy as np

from kernelclust._numerics.distances import DistancesTo
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense
from kernelclust._utils.jit import jit
from kernelclust._utils.labels import NOISE, renumber

_TIE = 1 + 1e-9


class _Merge(NamedTuple):
    """Rows are nodes 0 to n - 1 of the hierarchy, and each merge makes the next node."""

    children: tuple[int, int]
    distance: float
    lighter_weight: float
    scattered: Ints


class _Clusters(NamedTuple):
    """The present clusters, each named by one of its rows. All distances are squared."""

    between_rows: Floats
    from_means: Floats  # clusters x rows
    from_own_mean: Floats
    row_weights: Floats
    weights: Floats
    owner: Ints  # the cluster of each row
    is_scattered: Ints


def cure(
    X: Matrix,
    weights: Floats,
    n_clusters: int,
    n_representatives: int,
    shrink: float,
    small_weight: float,
) -> tuple[Floats, Ints]:
    """The representatives of `n_clusters` clusters of distinct rows, and the cluster of each."""
    merges = _hierarchy(X, weights, n_representatives, shrink)
    n_rows = len(weights)
    node_of_row = _cut(merges, n_clusters, small_weight)
    labels = renumber(node_of_row)

    def representatives(label: int) -> Floats:
        members = np.flatnonzero(labels == label)
        node = node_of_row[members[0]]
        scattered = dense(X[members if node < n_rows else merges[node - n_rows].scattered])
        mean = (weights[members] / weights[members].sum()) @ X[members]
        return np.asarray(scattered + shrink * (mean - scattered), dtype=X.dtype)

    found = [representatives(label) for label in range(n_clusters)]
    return np.concatenate(found), np.repeat(np.arange(n_clusters), list(map(len, found)))


def _cut(merges: list[_Merge], n_clusters: int, small_weight: float) -> Ints:
    """Undo the merges of greatest distance, and give each row's node; outliers are noise.

    A merge counts for less where one side is lighter than `small_weight`. So stray rows, which
    are merged last, make no cluster unless they are very far from the rest.
    """
    n_rows = len(merges) + 1
    scores = np.maximum.accumulate([merge.distance for merge in merges])
    if small_weight:
        scores *= np.sqrt([min(1, merge.lighter_weight / small_weight) for merge in merges])
    undone = set(np.argsort(scores, kind="stable")[n_rows - n_clusters :].tolist())
    is_whole = [True] * n_rows
    for turn, merge in enumerate(merges):
        is_whole.append(turn not in undone and all(is_whole[child] for child in merge.children))

    cluster = np.full(len(is_whole), NOISE if undone else len(is_whole) - 1)
    for turn in reversed(range(len(merges))):
        for child in merges[turn].children:
            begins = turn in undone and is_whole[child]
            cluster[child] = child if begins else cluster[n_rows + turn]
    return cluster[:n_rows]


def _hierarchy(X: Matrix, weights: Floats, n_representatives: int, shrink: float) -> list[_Merge]:
    """All merges in order. A cluster's nearest is looked up again only when it is needed."""
    n_rows = len(weights)
    between = DistancesTo(X, np.float64)(X)
    rows = np.arange(n_rows)
    clusters = _Clusters(
        between, between.copy(), np.zeros(n_rows), weights, weights.copy(), rows, np.ones_like(rows)
    )
    node = {row: row for row in range(n_rows)}  # of each present cluster
    merges: list[_Merge] = []

    def nearest_to(cluster: int) -> tuple[float, int, int, int]:
        distance, other = _nearest(clusters, cluster, float(shrink))
        return distance, cluster, other, node[other]

    np.fill_diagonal(between, np.inf)
    queue = [(between[row, to], row, to, to) for row, to in enumerate(between.argmin(1).tolist())]
    np.fill_diagonal(between, 0)
    heapq.heapify(queue)
    while len(node) > 1:
        squared, cluster, other, other_node = heapq.heappop(queue)
        if cluster not in node:
            continue
        if node.get(other) == other_node:
            lighter = min(clusters.weights[cluster], clusters.weights[other])
            scattered = _merge(clusters, cluster, other, n_representatives)
            merges.append(
                _Merge((node[cluster], node.pop(other)), squared**0.5, lighter, scattered)
            )
            node[cluster] = n_rows + len(merges) - 1
        heapq.heappush(queue, nearest_to(cluster))
    return merges


@jit
def _merge(clusters: _Clusters, kept: int, absorbed: int, n_representatives: int) -> Ints:
    """Merge two clusters, and return the scattered rows of the new one."""
    members = np.empty(len(clusters.owner), np.intp)
    size, between_means = 0, 0.0
    from_mean, from_other = clusters.from_means[kept], clusters.from_means[absorbed]
    for row in range(len(members)):
        if clusters.owner[row] == absorbed:
            between_means += clusters.row_weights[row] * (from_mean[row] - from_other[row])
            clusters.owner[row] = kept
        if clusters.owner[row] == kept:
            members[size] = row
            size += 1
    between_means /= clusters.weights[absorbed]
    clusters.weights[kept] += clusters.weights[absorbed]
    share = clusters.weights[absorbed] / clusters.weights[kept]
    for row in range(len(members)):
        from_mean[row] += share * (from_other[row] - from_mean[row] - (1 - share) * between_means)

    # First the row farthest from the mean, then each time the one farthest from those chosen.
    remoteness = np.empty(size)
    for place in range(size):
        remoteness[place] = clusters.from_own_mean[members[place]] = from_mean[members[place]]
        clusters.is_scattered[members[place]] = 0
    scattered = np.empty(min(size, n_representatives), np.intp)
    for turn in range(len(scattered)):
        farthest = 0
        for place in range(size):
            if remoteness[place] > _TIE * remoteness[farthest]:
                farthest = place
        scattered[turn] = members[farthest]
        clusters.is_scattered[scattered[turn]] = 1
        for place in range(size):
            distance = clusters.between_rows[scattered[turn], members[place]]
            remoteness[place] = min(remoteness[place], distance) if turn else distance
    return scattered


@jit
def _nearest(clusters: _Clusters, cluster: int, shrink: float) -> tuple[float, int]:
    """The squared distance to the nearest other cluster, and that cluster."""
    owner, own, from_mean = clusters.owner, clusters.from_own_mean, clusters.from_means[cluster]
    between_means = np.zeros(len(owner))
    mine = np.empty(len(owner), np.intp)
    n_mine = 0
    for row in range(len(owner)):
        share = clusters.row_weights[row] / clusters.weights[owner[row]]
        between_means[owner[row]] += share * (from_mean[row] - own[row])
        if owner[row] == cluster and clusters.is_scattered[row]:
            mine[n_mine] = row
            n_mine += 1

    kept, mixed = (1 - shrink) ** 2, shrink * (1 - shrink)
    least, nearest = np.inf, cluster
    for q in range(len(owner)):
        other = owner[q]
        if other == cluster or not clusters.is_scattered[q]:
            continue
        common = shrink**2 * between_means[other] + mixed * (from_mean[q] - own[q])
        for p in mine[:n_mine]:
            distance = common + kept * clusters.between_rows[p, q]
            distance += mixed * (clusters.from_means[other, p] - own[p])
            if distance < least:
                least, nearest = distance, other
    return max(least, 0.0), nearest
